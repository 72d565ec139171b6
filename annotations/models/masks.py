"""A mask is a binary layer for each damage class, stored as the tiles that hold anything."""

import hashlib
import uuid
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from django.db import models, transaction
from django.db.models import F
from django.utils.translation import gettext as _

from annotations import bits
from annotations.imaging import Cell
from annotations.imaging.masks import Tile
from annotations.models.collections import Mural, Treatment
from muralsite.accounts.models import User
from muralsite.errors import Refusal
from muralsite.records import Record


class Change(NamedTuple):
    layer: str
    # True paints the tiles' pixels and False erases them.
    value: bool
    tiles: Iterable[tuple[Cell, Tile]]


class MaskSet(Record):
    """The draft that annotators paint on. Each mural has a main one, whose name is empty."""

    mural = models.ForeignKey(Mural, models.CASCADE, related_name="mask_sets")
    name = models.CharField(max_length=100, blank=True)
    # Counts edits.
    version = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mural", "name"], name="one_mask_set_a_name")]

    @classmethod
    def main(cls, mural: Mural) -> "MaskSet":
        return mural.mask_sets.get(name="")

    @transaction.atomic
    def apply(self, changes: Sequence[Change], author: User | None, edit_id: uuid.UUID | None = None) -> int:
        """Apply one edit and return the version that it made. Sending an `edit_id` again changes nothing."""
        self._lock()
        if edit_id and (earlier := self.edits.filter(client_id=edit_id).first()):
            return earlier.version
        known = set(self.mural.collection.classes.values_list("key", flat=True))
        self.version += 1
        for layer, value, tiles in changes:
            if layer not in known:
                raise Refusal(_("This collection has no damage class “%(key)s”.") % {"key": layer})
            for (column, row), tile in tiles:
                place = {"layer": layer, "column": column, "row": row}
                stored = self.tiles.filter(**place).first() or DraftTile(mask_set=self, **place)
                stored.paint(bits.whole(tile), value, self.version)
        self.edits.create(client_id=edit_id or uuid.uuid4(), author=author, version=self.version)
        self.save(update_fields=["version"])
        return self.version

    @transaction.atomic
    def freeze(self, author: User | None) -> "Revision":
        """The draft as an immutable revision: the latest one, if nothing has changed since."""
        self._lock()
        treatments = dict(self.mural.collection.classes.values_list("key", "treatment"))
        layers: dict[str, Any] = {}
        frozen = {}
        for tile in self.tiles.filter(pixels__gt=0).order_by("layer", "row", "column"):
            sha256 = hashlib.sha256(tile.bits).hexdigest()
            frozen[sha256] = FrozenTile(sha256=sha256, bits=tile.bits)
            layer = layers.setdefault(tile.layer, {"treatment": treatments[tile.layer], "tiles": []})
            layer["tiles"].append([tile.column, tile.row, sha256])
        latest = self.revisions.first()
        if latest and latest.layers == layers:
            return latest
        FrozenTile.objects.bulk_create([frozen[key] for key in sorted(frozen)], ignore_conflicts=True)
        return self.revisions.create(number=latest.number + 1 if latest else 1, author=author, layers=layers)

    def _lock(self) -> None:
        """Edits take turns, so that two people's strokes on one tile both survive."""
        MaskSet.objects.filter(pk=self.pk).update(version=F("version"))
        self.refresh_from_db(fields=["version"])


class DraftTile(models.Model):
    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="tiles")
    layer = models.SlugField()
    column = models.PositiveIntegerField()
    row = models.PositiveIntegerField()
    bits = models.BinaryField()
    pixels = models.PositiveIntegerField(default=0)
    # The edit that last changed it. An emptied tile stays, so that other browsers learn of it.
    version = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["mask_set", "layer", "column", "row"], name="one_tile_a_place")]

    def __str__(self) -> str:
        return f"{self.layer} {self.column},{self.row}"

    def paint(self, tile: Tile, value: bool, version: int) -> None:
        before = bits.unpack(bytes(self.bits)) if self.pk else np.zeros_like(tile)
        after = before | tile if value else before & ~tile
        # Painting only adds and erasing only takes away, so an equal count means no change.
        if (pixels := int(np.count_nonzero(after))) != self.pixels:
            self.bits, self.pixels, self.version = bits.pack(after), pixels, version
            self.save()


class Edit(Record):
    """Remembers that an edit was applied, so that a browser may safely send it again."""

    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="edits")
    client_id = models.UUIDField()
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    version = models.PositiveIntegerField()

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
    # {class key: {"treatment": as it was then, "tiles": [[column, row, sha256], ...]}}
    layers = models.JSONField()

    class Meta:
        ordering = ["-number"]
        constraints = [models.UniqueConstraint(fields=["mask_set", "number"], name="one_revision_a_number")]

    def save(self, *args: Any, **kwargs: Any) -> None:
        if not self._state.adding:
            raise TypeError("A revision never changes.")
        super().save(*args, **kwargs)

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
