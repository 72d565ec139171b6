"""A version put together loss by loss from others."""

import uuid
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
from django.db import transaction
from django.utils.translation import gettext as _

from annotations.imaging import Cell
from annotations.imaging.masks import encode_tile
from annotations.imaging.patches import combine_fills
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.gallery.losses import Losses, losses_in
from inpaint_app.gallery.models import Composite, Pick
from inpaint_app.models import Restoration
from muralsite.accounts.models import User
from muralsite.errors import Refusal
from muralsite.jobs.models import Job, Queue

# By loss number. None leaves it unfilled.
Sources = Mapping[int, Restoration | None]


def recipe(version: Restoration) -> tuple[Restoration, Sources]:
    """Whose losses it has, and those of them that it takes from elsewhere."""
    composite = Composite.of(version)
    return (composite.base, composite.sources()) if composite else (version, {})


def losses_of(version: Restoration) -> list[dict[str, Any]]:
    """Each loss with its `number`, `box`, `pixels`, the `source` of its fill, and how many pixels that `filled`."""
    base, picks = recipe(version)
    losses = losses_in(base.archive)
    pixels = losses.pixels()
    filled = losses.pixels(losses_in(version.archive).region) if picks else pixels
    return [
        {"number": number, "box": box, "pixels": size, "filled": done, "source": picks.get(number, base)}
        for number, (box, size, done) in enumerate(zip(losses.boxes, pixels, filled, strict=True), 1)
    ]


def compose(version: Restoration, changes: Sources, user: User) -> Restoration:
    """Queue a new version that is `version` but for these losses. It starts with no scores and no ratings."""
    base, before = recipe(version)
    picks = {loss: source for loss, source in {**before, **changes}.items() if source != base}
    if picks == before or not picks:
        raise Refusal(_("That is a version that you already have. Choose another fill for at least one loss."))
    _check(losses_in(base.archive), picks)
    with transaction.atomic():
        job = Job.submit("compose", pk := uuid.uuid4(), base.mural.collection_id, Queue.GPU, user)
        inherited = {"mural": base.mural, "revision_id": base.revision_id, "margin": base.margin}
        new = Restoration.objects.create(id=pk, method=Composite.METHOD, requested_by=user, job=job, **inherited)
        composite = Composite.objects.create(restoration=new, base=base)
        Pick.objects.bulk_create(Pick(composite=composite, loss=loss, source=each) for loss, each in picks.items())
    return new


def _check(losses: Losses, picks: Sources) -> None:
    count = len(losses.boxes)
    if not all(1 <= loss <= count for loss in picks):
        raise Refusal(_("This version’s losses are numbered from 1 to %(count)d.") % {"count": count})
    if len(picks) == count and not any(picks.values()):
        raise Refusal(_("With every loss left unfilled, that would be the original."))
    for source in filter(None, set(picks.values())):
        if Composite.of(source):
            raise Refusal(_("Take a loss from the version that made its fill, and not from a composite."))
        reached = losses.pixels(losses_in(source.archive).region)
        if missed := [loss for loss, each in picks.items() if each == source and not reached[loss - 1]]:
            problem = _("%(method)s was made with another mask, and fills nothing of loss %(loss)d.")
            raise Refusal(problem % {"method": source.label, "loss": missed[0]})


def followed_lines(version: Restoration) -> dict[Restoration, SparseMask]:
    """The drawn lines in its fills, by the version that followed them. One that gave it none is left out."""
    base, picks = recipe(version)
    found = {each: each.lines_in(each.archive.mask()) for each in (base, *picks.values()) if each and each.line_pixels}
    if picks and found:
        losses = losses_in(base.archive)
        for source, lines in found.items():
            own = [loss for loss in range(1, len(losses.boxes) + 1) if picks.get(loss, base) == source]
            tiles = ((cell, tile & np.isin(losses.numbers(lines.box(cell)), own)) for cell, tile in lines.tiles())
            found[source] = SparseMask(lines.frame.width, lines.frame.height, tiles)
    return {source: lines for source, lines in found.items() if lines.cells}


def lines_of(version: Restoration) -> SparseMask:
    tiles = (tile for lines in followed_lines(version).values() for tile in lines.tiles())
    return SparseMask(version.mural.width, version.mural.height, tiles)


def composed_fills(version: Restoration, progress: Callable[[float], None]) -> Iterator[tuple[Cell, bytes, bytes]]:
    """As `pipeline.fills`. A source gives its very values, and only inside the base's loss."""
    base, picks = recipe(version)
    losses, whole = losses_in(base.archive), base.archive.mask()
    masks = {source: source.archive.mask() for source in filter(None, set(picks.values()))}
    for done, cell in enumerate(whole.cells):
        progress(done / len(whole.cells))
        numbers = losses.numbers(whole.box(cell))
        parts = {base: (numbers > 0) & ~np.isin(numbers, list(picks))}
        for source, mask in masks.items():
            parts[source] = mask.tile(cell) & np.isin(numbers, [loss for loss in picks if picks[loss] == source])
        taken = [(encode_tile(part), source.archive.patched(cell)) for source, part in parts.items() if part.any()]
        if taken:
            yield cell, encode_tile(np.logical_or.reduce(list(parts.values()))), combine_fills(taken)
