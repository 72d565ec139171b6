"""A study's methods paragraph, written from its frozen design and the votes so far."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from statistics import median

from django.utils.translation import gettext as _

from inpaint_app.models import GroundTruth
from inpaint_app.review.models import Anchor, Expertise
from inpaint_app.review.results import Results
from inpaint_app.review.stats.screening import HASTY_MILLISECONDS


def methods_paragraph(results: Results) -> str:
    return " ".join([*_design(results), *_people(results), *_statistics(results)])


def _design(results: Results) -> Iterator[str]:
    study = results.study
    fills = [each for each in results.stimuli if not each.anchor]
    crops = list(study.crops.filter(practice=False).select_related("mural"))
    murals = {crop.mural for crop in crops}
    facts = {
        "methods": ", ".join(dict.fromkeys(each.method for each in fills)),
        "murals": len(murals),
        "crops": len(crops),
        "stimuli": len(fills),
        "side": max(max(crop.width, crop.height) for crop in crops),
        "points": study.points,
        "low": study.low_label,
        "high": study.high_label,
        "questions": "; ".join(f"{each['name']} (“{each['question']}”)" for each in study.criteria),
        "practice": study.practice,
        "subset": study.crops_per_rater,
    }
    if study.simulated:
        yield _("The votes in this study are simulated: they are nobody’s opinion.")
    yield (
        _(
            "Restorations (%(methods)s) were rated in a blind web study, adapted from ITU-R BT.500 and ITU-T P.910 "
            "but not compliant with them: screens and viewing conditions were not controlled. The stimuli (n = "
            "%(stimuli)d) were lossless sRGB crops of up to %(side)d × %(side)d pixels at native resolution around "
            "filled damage (crops: %(crops)d; murals: %(murals)d). Every method was shown on the same crops, beside "
            "the damaged original, on neutral grey, reduced to fit small screens, with linked zoom and no time limit. "
            "Scores ran from 1 (“%(low)s”) to %(points)d (“%(high)s”) on: %(questions)s."
        )
        % facts
    )
    if synthetic := sum(mural.synthetic for mural in murals):
        yield _("Of the murals, %(count)d were synthetic, not real walls.") % {"count": synthetic}
    if copies := GroundTruth.objects.filter(mural__in=murals).count():
        yield _("On %(count)d of the murals the damage was simulated.") % {"count": copies}
    for method, guided in _guided(results).items():
        yield _("On %(count)d of the murals, %(method)s followed contours that a person had drawn in the losses.") % {
            "count": len(guided),
            "method": method,
        }
    if anchors := Counter(each.anchor for each in results.stimuli if each.anchor):
        meanings = {
            Anchor.UNRESTORED: _("the unrestored crop"),
            Anchor.POOR: _("a deliberately poor fill"),
            Anchor.REFERENCE: _("intact paint as a hidden reference, beside a copy with damage laid on it"),
        }
        listed = "; ".join(f"{meanings[Anchor(anchor)]} (n = {count})" for anchor, count in anchors.items())
        yield _("Unmarked anchors were mixed in: %(anchors)s.") % {"anchors": listed}
    if study.practice:
        yield _("Practice trials (n = %(practice)d) came first and were discarded.") % facts
    if study.crops_per_rater and study.crops_per_rater < len(crops):
        yield _("Each rater saw every method on the %(subset)d crops least rated so far.") % facts
    yield _("The order was random for each rater and balanced across methods.")
    if _murals_kept_apart(results):
        yield _("No mural came twice running.")


def _guided(results: Results) -> dict[str, set[str]]:
    """For each method, the murals on which it had knowledge that its rivals may have lacked."""
    found = defaultdict(set)
    for each in results.study.stimuli.filter(practice=False, anchor="", restoration__line_pixels__gt=0):
        found[each.method].add(each.mural)
    return dict(sorted(found.items()))


def _murals_kept_apart(results: Results) -> bool:
    """Checked on the orders that were dealt, since a lopsided design can make it impossible."""
    mural = {str(each.pk): each.mural for each in results.stimuli}
    orders = (rater.trials[rater.practice :] for rater in results.raters)
    return all(mural[a] != mural[b] for order in orders for a, b in zip(order, order[1:], strict=False))


def _people(results: Results) -> Iterator[str]:
    study, found = results.study, results.analysis
    if not results.answers:
        return
    facts = {
        "who": _("Simulated raters") if study.simulated else _("Consenting volunteers"),
        "raters": found["raters"],
        "experts": sum(rater.expertise == Expertise.EXPERT for rater in results.raters),
        "prolific": sum(bool(rater.prolific_pid) for rater in results.raters),
        "finished": sum(each["rated"] == each["trials"] for each in results.participants),
        "votes": found["votes"],
        "seconds": median(each.milliseconds for each in results.answers) / 1000,
        "withdrawals": study.withdrawals,
        "limit": HASTY_MILLISECONDS,
        "kept": found["raters"] - len(found["excluded"]),
        **{flag: len(found[flag]) for flag in ("bt500_rejected", "inattentive", "hasty")},
    }
    yield (
        _(
            "%(who)s (n = %(raters)d, of whom %(finished)d finished; self-declared experts: %(experts)d) gave "
            "%(votes)d scores, taking a median of %(seconds).1f s a trial."
        )
        % facts
    )
    if facts["prolific"]:
        yield _("Of these, %(prolific)d came through Prolific.") % facts
    if study.withdrawals:
        yield _("Another %(withdrawals)d withdrew, and their votes were deleted.") % facts
    yield (
        _(
            "Raters were set aside by BT.500’s kurtosis screening (n = %(bt500_rejected)d) and for answering most "
            "trials in under %(limit)d ms (n = %(hasty)d)."
        )
        % facts
    )
    if any(each.anchor == Anchor.POOR for each in results.stimuli):
        yield (
            _(
                "So were those who rated the poor fills no lower than the hidden references or, having seen none, "
                "than the restorations (n = %(inattentive)d)."
            )
            % facts
        )
    yield _("That left %(kept)d; results are given before and after.") % facts


def _statistics(results: Results) -> Iterator[str]:
    yield _(
        "Methods’ means and their paired differences have 95% intervals from a model with crossed random effects for "
        "rater and mural (Henderson’s method III, Satterthwaite’s degrees of freedom), in which every mural counts "
        "equally. Tests are two-sided, with Holm’s correction over the pairs of methods within each criterion. Rater "
        "bias and inconsistency follow P.910 Annex E."
    )
    facts = {"version": results.study.software, "fingerprint": results.study.fingerprint[:16]}
    yield _("The design was frozen before the first vote (Muralsite %(version)s, fingerprint %(fingerprint)s).") % facts
