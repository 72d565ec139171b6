"""What the collection and mural pages show of the studio. Each tag makes a fixed number of queries."""

from typing import Any

from django import template
from django.db.models import Count, Q

from annotations.formats.files import CHOICES
from annotations.models import Assignment, Collection, MaskSet, Mural, Status, Upload
from muralsite.accounts.models import User
from muralsite.jobs.models import State

register = template.Library()

# Strokes on a 12 × 12 square. They differ in direction and shape, so that the legend needs no colour.
HATCHES = [
    "M-3 3 3-3M0 12 12 0M9 15 15 9",
    "M9-3 15 3M0 0 12 12M-3 9 3 15",
    "M0 1H12M0 3H12M0 5H12M0 7H12M0 9H12M0 11H12",
    "M2 3h2M3 2v2M8 9h2M9 8v2",
    "M3 0V12M9 0V12",
    "M0 0 12 12M0 12 12 0",
    "M0 3H12M0 9H12",
    "M0 6H12M6 0V12",
    "M3 6a3 3 0 1 0 6 0a3 3 0 1 0-6 0",
    "M0 9 6 3 12 9",
    "M3 3H9V9H3z",
    "M0 3H6M6 9H12",
    "M2 9 6 2 10 9z",
    "M3 0V6M9 6V12",
]


@register.filter
def hatch(position: int) -> str:
    return HATCHES[position % len(HATCHES)]


@register.filter
def hatch_turn(position: int) -> int:
    """In degrees: once the patterns run out, they come again at a slant."""
    return 18 * (position // len(HATCHES))


@register.simple_tag(takes_context=True)
def masking(context: Any, collection: Collection) -> dict[str, Any]:
    masks, user = MaskSet.objects.filter(mural__collection=collection, mural__deleted_at=None), context["user"]
    begun = {value: Count("pk", filter=Q(name="", version__gt=0, status=value)) for value in Status.values}
    counts = masks.aggregate(**begun, to_review=Count("pk", filter=Q(status=Status.SUBMITTED)))
    # As many as `waiting_for` gives, without reading them.
    queued = Assignment.queue(user).filter(mask_set__mural__collection=collection).count()
    return {
        "statuses": [(label, counts[value]) for value, label in Status.choices if counts[value]],
        "waiting": queued + (counts["to_review"] if collection.is_curated_by(user) else 0),
    }


@register.simple_tag(takes_context=True)
def main_mask(context: Any, mural: Mural) -> MaskSet | None:
    """Asked once for each card, so the first call fetches those of the whole page."""
    known = vars(context["request"]).setdefault("main_masks", {})
    if mural.pk not in known:
        murals = {mural.pk, *(each.pk for each in context.get("page", ()))}
        known |= {mask.mural_id: mask for mask in MaskSet.objects.filter(name="", mural__in=murals)}
    return known.get(mural.pk)


@register.simple_tag
def exchange_choices(collection: Collection) -> dict[str, Any]:
    return {"classes": list(collection.classes.all()), "formats": CHOICES}


@register.simple_tag
def open_uploads(collection: Collection, user: User) -> list[Upload]:
    """Those that are not simply done."""
    mine = collection.uploads.filter(user=user).select_related("job")
    return list(mine.exclude(job__state=State.DONE, refused=[]))
