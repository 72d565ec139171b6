"""A mask is a binary layer for each damage class, stored as the tiles that hold anything.

One more layer holds drawn lines. They are edited and frozen with the rest, but are no damage, so `layers` and
`regions` leave them out.
"""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from django.db import models, transaction
from django.db.models import F
from django.dispatch import Signal
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from annotations import bits
from annotations.imaging import TILE, Cell
from annotations.imaging.masks import Tile
from annotations.models.collections import Mural, Treatment
from annotations.regions import Box, Region
from muralsite.accounts.models import User
from muralsite.errors import Refusal
from muralsite.records import Record

# For the apps above this one. Each is sent by a `MaskSet`, inside its transaction and while it is locked.
# With `layer`, `origin`, and as `tiles` the pixels that were not masked before.
painted = Signal()
# With the new `revision`.
frozen = Signal()
# With the earlier `revision` that the draft now equals, before the draft is frozen.
reverted = Signal()

# The layer of drawn lines, and what stands for its treatment. No class's key starts with an underscore.
LINES = "_lines"


class Origin(models.TextChoices):
    HAND = "hand"
    SUGGESTION = "suggestion"
    # Put back by an undo or a revert, so whatever they were before.
    EARLIER = "earlier"


class Change(NamedTuple):
    layer: str
    # True paints the tiles' pixels and False erases them.
    value: bool
    tiles: Iterable[tuple[Cell, Tile]]
    origin: str = Origin.HAND


class Status(models.TextChoices):
    DRAFT = "draft", _("Draft")
    SUBMITTED = "submitted", _("Submitted")
    CHANGES_REQUESTED = "changes_requested", _("Changes requested")
    APPROVED = "approved", _("Approved")


# By class key.
Layers = dict[str, Region]


def _layers(mural: Mural, tiles: Iterable[tuple[str, int, int, Any]]) -> Layers:
    packed = defaultdict(list)
    for layer, column, row, data in tiles:
        packed[layer].append(((column, row), data))
    return {layer: Region.from_packed(mural.width, mural.height, found) for layer, found in packed.items()}


class MaskSet(Record):
    """The draft that annotators paint on. Each mural has a main one, whose name is empty."""

    mural = models.ForeignKey(Mural, models.CASCADE, related_name="mask_sets")
    name = models.CharField(max_length=100, blank=True)
    # Whose independent mask it is. Only they paint on it, and only they and curators see it.
    owner = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    # Counts edits.
    version = models.PositiveIntegerField(default=0)
    status = models.CharField(max_length=20, choices=Status, default=Status.DRAFT)
    # From whoever last changed the status.
    note = models.TextField(blank=True)
    # Kept because thinning a wall's cracks takes seconds: {class key: [version, length in pixels]}.
    lengths = models.JSONField(default=dict)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mural", "name"], name="one_mask_set_a_name")]

    @classmethod
    def main(cls, mural: Mural) -> "MaskSet":
        return mural.mask_sets.get(name="")

    @classmethod
    def mains(cls, murals: models.QuerySet[Mural]) -> models.QuerySet["MaskSet"]:
        found = cls.objects.filter(name="", mural__in=murals).select_related("mural")
        return found.order_by("mural__title", "mural__created_at")

    @property
    def page(self) -> str:
        return reverse("editor", args=[self.mural_id], query={"set": str(self.pk)})

    def layers(self, around: Box | None = None) -> Layers:
        """The classes that hold anything; with `around`, only as far as the tiles that touch it."""
        return self._read(self.tiles.painted(), around)

    def lines(self, around: Box | None = None) -> Region:
        return self._read(self.tiles.drawn(), around).get(LINES, Region(self.mural.width, self.mural.height))

    def _read(self, tiles: models.QuerySet["DraftTile"], around: Box | None) -> Layers:
        if around:
            left, top, width, height = around
            tiles = tiles.filter(
                column__range=(left // TILE, (left + width) // TILE), row__range=(top // TILE, (top + height) // TILE)
            )
        return _layers(self.mural, tiles.values_list("layer", "column", "row", "bits"))

    @transaction.atomic
    def apply(self, changes: Sequence[Change], author: User | None, edit_id: uuid.UUID | None = None) -> int:
        """Apply one edit and return the version that it made. Sending an `edit_id` again changes nothing."""
        self._lock()
        if edit_id and (earlier := self.edits.filter(client_id=edit_id).first()):
            return earlier.version
        known = set(self.mural.collection.classes.values_list("key", flat=True))
        self.version += 1
        drew = False
        for layer, value, tiles, origin in changes:
            if layer == LINES and self.owner_id:
                raise Refusal(_("Lines are drawn on the main mask, since restorations use no other."))
            if layer not in known and layer != LINES:
                raise Refusal(_("This collection has no damage class “%(key)s”.") % {"key": layer})
            remaining = iter(tiles)
            while batch := list(islice(remaining, 100)):
                if self._paint(layer, value, batch, origin):
                    drew |= layer == LINES and value and origin != Origin.EARLIER
                    if self.status == Status.APPROVED:
                        self.status, self.note = Status.DRAFT, ""
        masked = any(change.layer != LINES for change in changes)
        self.edits.create(
            client_id=edit_id or uuid.uuid4(), author=author, version=self.version, masked=masked, drew=drew
        )
        self.save(update_fields=["version", "status", "note"])
        return self.version

    def _paint(self, layer: str, value: bool, tiles: list[tuple[Cell, Tile]], origin: str) -> bool:
        columns, rows = zip(*(cell for cell, _tile in tiles), strict=True)
        near = self.tiles.filter(layer=layer, column__in=set(columns), row__in=set(rows))
        stored = {(column, row): bytes(data) for column, row, data in near.values_list("column", "row", "bits")}
        changed, added = {}, []
        for (column, row), tile in tiles:
            before = bits.unpack(old := stored.get((column, row), b""))
            after = before | bits.whole(tile) if value else before & ~bits.whole(tile)
            if (new := bits.pack(after)) != old:
                stored[column, row] = new
                added.append(((column, row), after & ~before))
                place = {"mask_set": self, "layer": layer, "column": column, "row": row}
                pixels = int(np.count_nonzero(after))
                changed[column, row] = DraftTile(**place, bits=new, pixels=pixels, version=self.version)
        DraftTile.objects.bulk_create(
            changed.values(),
            update_conflicts=True,
            update_fields=["bits", "pixels", "version"],
            unique_fields=["mask_set", "layer", "column", "row"],
        )
        if value and changed and layer != LINES:
            painted.send(self, layer=layer, origin=origin, tiles=added)
        return bool(changed)

    @transaction.atomic
    def take(
        self, layers: Mapping[str, Region], author: User | None, *, replace: bool, earlier: "Revision | None" = None
    ) -> "Revision":
        """Add to the draft or replace it, between two revisions, so that what it held can always be had back.

        Drawn lines stay, unless it goes back to an `earlier` revision, and so to that one's lines.
        """
        self._lock()
        present, drawn = self.layers(), self.lines()
        if present or drawn:
            self.freeze(author)
        nothing = Region(self.mural.width, self.mural.height)
        changes = [Change(key, True, (new - present.get(key, nothing)).tiles()) for key, new in layers.items()]
        if replace:
            changes += [Change(key, False, (old - layers.get(key, nothing)).tiles()) for key, old in present.items()]
        if earlier:
            lines = earlier.lines()
            changes += [
                Change(LINES, value, region.tiles(), Origin.EARLIER)
                for value, region in ((True, lines - drawn), (False, drawn - lines))
                if region
            ]
        self.apply(changes, author)
        if earlier:
            reverted.send(self, revision=earlier)
        return self.freeze(author)

    @transaction.atomic
    def set_status(self, status: str, user: User, note: str = "") -> None:
        """Keeps a revision, which is what was submitted or judged."""
        self._lock()
        judging = {status, self.status} & {Status.APPROVED} or status == Status.CHANGES_REQUESTED
        if judging:
            self.mural.collection.require_curator(user)
        withdrawn, self.status, self.note = self.status == Status.APPROVED, status, note
        self.save(update_fields=["status", "note"])
        revision = self.freeze(user)
        if withdrawn and status != Status.APPROVED:
            self.revisions.filter(pk=revision.pk).update(approved_at=None, approved_by=None)
        elif status == Status.APPROVED:
            self.revisions.filter(pk=revision.pk).update(approved_at=timezone.now(), approved_by=user)

    @transaction.atomic
    def freeze(self, author: User | None) -> "Revision":
        """The draft as an immutable revision: the latest one, if nothing has changed since."""
        self._lock()
        treatments = dict(self.mural.collection.classes.values_list("key", "treatment")) | {LINES: LINES}
        layers: dict[str, Any] = {}
        kept = {}
        for tile in self.tiles.filter(pixels__gt=0).order_by("layer", "row", "column"):
            sha256 = hashlib.sha256(tile.bits).hexdigest()
            kept[sha256] = FrozenTile(sha256=sha256, bits=tile.bits)
            layer = layers.setdefault(tile.layer, {"treatment": treatments[tile.layer], "tiles": []})
            layer["tiles"].append([tile.column, tile.row, sha256])
        latest = self.revisions.first()
        if latest and latest.layers == layers:
            return latest
        FrozenTile.objects.bulk_create([kept[key] for key in sorted(kept)], ignore_conflicts=True)
        new = Revision(mask_set=self, number=latest.number + 1 if latest else 1, author=author, layers=layers)
        # The same pixels as were approved: only a class's treatment has been switched since.
        if latest and self.status == Status.APPROVED:
            new.approved_at, new.approved_by_id = latest.approved_at, latest.approved_by_id
        new.save()
        frozen.send(self, revision=new)
        return new

    def _lock(self) -> None:
        """Edits take turns, so that two people's strokes on one tile both survive."""
        MaskSet.objects.filter(pk=self.pk).update(version=F("version"))
        self.refresh_from_db(fields=["version", "status", "note"])


class DraftTiles(models.QuerySet["DraftTile"]):
    def painted(self) -> "DraftTiles":
        """Those that hold anything of a class."""
        return self.filter(pixels__gt=0).exclude(layer=LINES)

    def drawn(self) -> "DraftTiles":
        """Those that hold any lines."""
        return self.filter(pixels__gt=0, layer=LINES)


class DraftTile(models.Model):
    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="tiles")
    layer = models.SlugField()
    column = models.PositiveIntegerField()
    row = models.PositiveIntegerField()
    bits = models.BinaryField()
    pixels = models.PositiveIntegerField(default=0)
    # The edit that last changed it. An emptied tile stays, so that other browsers learn of it.
    version = models.PositiveIntegerField()

    objects = DraftTiles.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mask_set", "layer", "column", "row"], name="one_tile_a_place")]

    def __str__(self) -> str:
        return f"{self.layer} {self.column},{self.row}"


class Edit(Record):
    """Remembers that an edit was applied, so that a browser may safely send it again."""

    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="edits")
    client_id = models.UUIDField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    version = models.PositiveIntegerField()
    # For provenance: whether it was to a class, and whether it added lines.
    masked = models.BooleanField(default=True)
    drew = models.BooleanField(default=False)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mask_set", "client_id"], name="an_edit_applies_once")]


class FrozenTile(models.Model):
    """Named by its content, so revisions share whatever did not change between them."""

    sha256 = models.CharField(primary_key=True, max_length=64)
    bits = models.BinaryField()

    def __str__(self) -> str:
        return self.sha256


class Revision(Record):
    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="revisions")
    number = models.PositiveIntegerField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # {class key or LINES: {"treatment": as it was then, "tiles": [[column, row, sha256], ...]}}
    layers = models.JSONField()
    approved_at = models.DateTimeField(null=True)
    approved_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["mask_set", "number"], name="one_revision_a_number")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A revision never changes.")
        super().save(*args, **kwargs)

    def regions(self) -> Layers:
        return self._read(key for key in self.layers if key != LINES)

    def lines(self) -> Region:
        mural = self.mask_set.mural
        return self._read([LINES])[LINES] if self.has_lines else Region(mural.width, mural.height)

    @property
    def has_lines(self) -> bool:
        return LINES in self.layers

    def authors(self, **of_edits: bool) -> models.QuerySet[User]:
        """Those who had made such an edit to its mask by then."""
        edits = self.mask_set.edits.filter(created_at__lte=self.created_at, **of_edits)
        return User.objects.filter(pk__in=edits.values("author"))

    def _read(self, keys: Iterable[str]) -> Layers:
        places: list[Any] = [(key, *tile) for key in keys for tile in self.layers[key]["tiles"]]
        stored = FrozenTile.objects.in_bulk({sha256 for *_place, sha256 in places})
        return _layers(self.mask_set.mural, ((key, x, y, stored[sha256].bits) for key, x, y, sha256 in places))

    def tiles(self, treatment: str, minus: str = "") -> Iterator[tuple[Cell, Tile]]:
        """The union of the layers with one treatment, less those with another."""
        by_cell: dict[Cell, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
        for layer in self.layers.values():
            for column, row, sha256 in layer["tiles"]:
                by_cell[column, row][layer["treatment"]].append(sha256)
        wanted = {cell: hashes for cell, hashes in by_cell.items() if treatment in hashes}
        stored = FrozenTile.objects.in_bulk(
            {h for hashes in wanted.values() for h in hashes[treatment] + hashes[minus]}
        )

        def union(hashes: list[str]) -> Any:
            return np.any([bits.unpack(bytes(stored[sha256].bits)) for sha256 in hashes], axis=0)

        return ((cell, union(hashes[treatment]) & ~union(hashes[minus])) for cell, hashes in wanted.items())

    def to_fill(self) -> Iterator[tuple[Cell, Tile]]:
        return self.tiles(Treatment.FILLED, minus=Treatment.PROTECTED)
