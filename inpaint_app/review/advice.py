"""How long a design will take a volunteer, and what a reviewer would hold against it."""

import math
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from django.db.models import F
from django.utils.translation import gettext as _

from inpaint_app.review.models import Anchor, Study
from inpaint_app.review.plan import Planned, plan

# Assumed, not measured. A report gives the times that its volunteers really took.
SECONDS_TO_READ, SECONDS_TO_LOOK, SECONDS_A_SCORE = 60, 4, 2
# ITU-R BT.500 asks for at least 15 observers, and sessions of at most half an hour.
FEWEST_RATERS, MOST_MINUTES = 15, 30
FEWEST_MURALS, MOST_MEGABYTES = 10, 150


def outlook(study: Study) -> dict[str, Any]:
    planned = plan(study, list(study.crops.all()))
    expected = length(study, planned)
    return expected | {"warnings": [*_weaknesses(study, planned), *_burdens(expected)] if planned else []}


def length(study: Study, planned: list[Planned]) -> dict[str, Any]:
    counted = {each.crop for each in planned if not each.practice}
    unseen = max(len(counted) - (study.crops_per_rater or len(counted)), 0)
    trials = len(planned) - unseen * len(study.methods)
    seconds = SECONDS_TO_READ + trials * (SECONDS_TO_LOOK + SECONDS_A_SCORE * len(study.criteria))
    return {
        "trials": trials,
        "minutes": math.ceil(seconds / 60),
        "megabytes": math.ceil(trials * max((6 * crop.width * crop.height for crop in counted), default=0) / 1e6),
        "raters_needed": math.ceil(FEWEST_RATERS * len(counted) / (len(counted) - unseen)) if counted else 0,
    }


def _weaknesses(study: Study, planned: list[Planned]) -> Iterator[str]:
    murals = Counter(each.crop.mural_id for each in planned if not each.practice)
    anchors = {each.anchor for each in planned if not each.practice}
    if len(study.methods) < 2:
        yield _("With one method there is nothing to compare.")
    if len(murals) == 1:
        yield _("One mural says nothing about others, so the methods will get no intervals and no tests.")
    elif len(murals) < FEWEST_MURALS:
        yield _(
            "With only %(count)d murals the intervals will be wide, however many people vote. Aim for %(enough)d."
        ) % {"count": len(murals), "enough": FEWEST_MURALS}
    if 2 * max(murals.values()) > murals.total() + 1:
        yield _("One mural supplies most of the trials, so it will sometimes come twice running.")
    if Anchor.POOR not in anchors:
        yield _("Without the poor fill there is no attention check.")
    if Anchor.REFERENCE in study.anchors and Anchor.REFERENCE not in anchors:
        yield _(
            "No mural has an undamaged part as large as a crop, so there is no hidden reference. Try smaller crops."
        )
    if not study.practice:
        yield _("Without practice, the first votes come before a volunteer knows the range of quality.")
    if study.points < 5:
        yield _("A scale of fewer than 5 points hides small differences.")
    margins = set(study.restorations.values_list("mural", "margin"))
    if len(margins) > len(dict(margins)):
        yield _("Some methods were given a wider margin around the mask than their rivals.")
    if study.restorations.filter(revision__mask_set__revisions__number__gt=F("revision__number")).exists():
        yield _("Some murals have a newer mask than the one that all of these methods filled.")
    shown = " ".join([study.consent, study.instructions, *(text for each in study.criteria for text in each.values())])
    for label in map(study.label, study.methods):
        if re.search(rf"(?<!\w){re.escape(label)}(?!\w)", shown, re.I):
            yield _("The text that volunteers read names the method “%(method)s”.") % {"method": label}


def _burdens(expected: dict[str, int]) -> Iterator[str]:
    if expected["minutes"] > MOST_MINUTES:
        yield _("Attention fades after half an hour. Show each volunteer fewer crops.")
    if expected["megabytes"] > MOST_MEGABYTES:
        yield (
            _("Each volunteer downloads %(megabytes)d MB, which is a lot on a phone. Use fewer or smaller crops.")
            % expected
        )
