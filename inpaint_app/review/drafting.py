"""From a curator's choices to a launched study."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any
from uuid import UUID

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.models import Collection, MaskSet, Mural
from inpaint_app.engine.methods.registry import Method
from inpaint_app.models import Restoration
from inpaint_app.review.models import Crop, Stimulus, Study
from inpaint_app.review.presets import DEFAULT_PRESET, presets, starting_texts
from inpaint_app.tuning.methods import offered, request
from muralsite.accounts.models import User
from muralsite.errors import Refusal
from muralsite.jobs.models import ACTIVE, Job, Queue, State

# Besides the murals, the methods and the crops.
DESIGN = (
    *("criteria", "points", "low_label", "high_label", "anchors", "crop_side", "crops_per_mural", "crops_per_rater"),
    *("practice", "consent", "instructions", "completion_code", "simulated"),
)


def fingerprint(study: Study, stimuli: Iterable[Stimulus]) -> str:
    frozen = [[getattr(study, name) for name in DESIGN], sorted([each.name, each.sha256] for each in stimuli)]
    return hashlib.sha256(json.dumps(frozen).encode()).hexdigest()


@transaction.atomic
def start(collection: Collection, user: User, title: str, **choices: Any) -> Study:
    """A draft. Whatever is not chosen gets its default."""
    study = Study.objects.create(collection=collection, title=title, **presets()[DEFAULT_PRESET], **starting_texts())
    if "murals" not in choices or "methods" not in choices:
        choices = _finished_work(collection, choices.get("murals"), choices.get("methods")) | choices
    revise(study, user, **choices)
    return study


def _finished_work(collection: Collection, murals: list[UUID] | None, methods: list[str] | None) -> dict[str, Any]:
    """The largest block of murals by methods that needs nothing queued, preferring one that compares."""
    done = defaultdict(set)
    finished = Restoration.finished().filter(mural__collection=collection)
    for mural, revision, method in finished.values_list("mural", "revision", "method"):
        if murals is None or mural in murals:
            done[mural, revision].add(method)
    rivals = [methods] if methods else sorted(map(sorted, done.values()))
    blocks = [(names, {mural for (mural, _mask), has in done.items() if has >= set(names)}) for names in rivals]
    names, having = max(blocks, key=lambda b: (len(b[0]) > 1, len(b[0]) * len(b[1])), default=([], set()))
    if murals and not methods and set(murals) - having:
        # What the other murals lack will be queued, and nobody has asked for a slow method.
        slow = {name for name, method in runnable(collection.pk).items() if method.slow}
        names = [name for name in names if name not in slow]
    return {"methods": names, "murals": list(having)}


@transaction.atomic
def revise(study: Study, user: User, preset: str = "", **choices: Any) -> None:
    """Change a draft, and queue the restorations and crops that it now lacks."""
    study.lock()
    study.require_draft()
    before = list(study.restorations.select_related("mural"))
    murals = choices.pop("murals", {each.mural_id for each in before if not each.mural.deleted_at})
    if any(
        choices.get(name, getattr(study, name)) != getattr(study, name) for name in ("crop_side", "crops_per_mural")
    ):
        study.crops.all().delete()
    for name, value in (presets().get(preset, {}) | choices).items():
        setattr(study, name, value)
    found = study.collection.murals.filter(deleted_at=None).in_bulk(murals)
    if len(found) < len(set(murals)):
        raise Refusal(_("One of those murals is not in this collection."))
    if found and not study.methods:
        raise Refusal(_("Choose at least one method for those murals."))
    chosen = [each for mural in found.values() for each in _rivals(mural, study.methods, user)]
    study.restorations.set(chosen)
    # A crop stays as the curator left it, for as long as its mural's mask does.
    kept = {each.revision_id for each in before}
    study.crops.exclude(mural__in=[each.mural_id for each in chosen if each.revision_id in kept]).delete()
    _prepare(study)


def runnable(collection_id: UUID) -> dict[str, Method]:
    """Not a name under which results were brought before a release gave it to one of ours: the two would mix."""
    brought = Restoration.outside_methods(collection_id)
    return {name: method for name, method in offered(collection_id).items() if name not in brought}


def _rivals(mural: Mural, methods: Sequence[str], user: User) -> list[Restoration]:
    """One restoration for each method, all of one mask: methods that filled different damage cannot be compared."""
    if not methods:
        return []
    by_mask: dict[UUID, dict[str, Restoration]] = defaultdict(dict)
    usable = mural.restorations.filter(deleted_at=None, method__in=methods, job__state__in=[*ACTIVE, State.DONE])
    for each in sorted(usable.order_by("-revision__number", "-created_at"), key=lambda each: not each.ready):
        by_mask[each.revision_id].setdefault(each.method, each)
    for rivals in by_mask.values():
        if len(rivals) == len(methods):
            return list(rivals.values())
    rivals = by_mask[MaskSet.main(mural).freeze(user).pk]
    margin = max((each.margin for each in rivals.values()), default=0)
    here = runnable(mural.collection_id)
    try:
        for method in (method for method in methods if method not in rivals):
            if method not in here:
                problem = _("It has no result of “%(method)s” for its present mask, and this site cannot make one.")
                raise Refusal(problem % {"method": method})
            rivals[method] = request(mural, user, here[method], margin=margin)
    except Refusal as refusal:
        raise Refusal(f"{mural.title}: {refusal}") from refusal
    return list(rivals.values())


def _prepare(study: Study) -> None:
    # Cancelling fences off the earlier job, which may be working from the earlier design.
    Job.cancel_all(subject=study.pk)
    study.job = Job.submit("prepare_study", study.pk, study.collection_id, Queue.CPU)
    study.save()


def obstacle(study: Study) -> str:
    """Why it cannot be launched yet, if it cannot."""
    restorations = study.restorations.select_related("mural")
    if not restorations:
        return _("A study needs at least one restored mural. Choose murals and methods, or restore one first.")
    for each in restorations:
        names = {"mural": each.mural.title, "method": each.label}
        if each.deleted_at or each.mural.deleted_at:
            return _("%(mural)s, or its restoration by %(method)s, was deleted. Save the design again.") % names
        if not each.ready:
            return _("%(method)s has not finished restoring %(mural)s.") % names
    return ""


@transaction.atomic
def launch(study: Study) -> None:
    """Freeze the design now. The study opens when a worker has made its pictures."""
    study.lock()
    if study.launched_at:
        return
    if reason := obstacle(study):
        raise Refusal(reason)
    study.launched_at = timezone.now()
    _prepare(study)


@transaction.atomic
def copy(study: Study, user: User) -> Study:
    """A draft with the same design and crops, and no votes."""
    design = {name: getattr(study, name) for name in (*DESIGN, "methods")}
    title = _("%(title)s (copy)") % {"title": study.title[:180]}
    twin = Study.objects.create(collection=study.collection, title=title, **design)
    twin.restorations.set(study.restorations.all())
    for crop in study.crops.all():
        twin.crops.create(mural_id=crop.mural_id, practice=crop.practice, intact=crop.intact, **crop.box._asdict())
    revise(twin, user)
    return twin


@transaction.atomic
def move(crop: Crop, left: int, top: int) -> None:
    crop.study.lock()
    crop.study.require_draft()
    crop.left, crop.top = min(left, crop.mural.width - crop.width), min(top, crop.mural.height - crop.height)
    if not any(each.masks()[0].read(crop.box).any() for each in crop.restorations().values()):
        raise Refusal(_("Nothing is filled there, so every method would look the same."))
    crop.save(update_fields=["left", "top"])
