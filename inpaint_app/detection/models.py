"""A mural's proposal and what people said to it; which masked pixels came from it; and how each fill was judged."""

import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from django.db import models, transaction
from django.db.models import F
from django.dispatch import receiver

from annotations import bits
from annotations.imaging import TILE, Cell
from annotations.imaging.masks import Tile
from annotations.models import MaskSet, Mural, Revision, masks
from annotations.regions import Region
from inpaint_app.detection.detectors import detector_for
from inpaint_app.engine.arrays import Array
from inpaint_app.engine.detection.grades import by_kind
from inpaint_app.models import Restoration
from inpaint_app.signals import losses_judged
from muralsite.accounts.models import User
from muralsite.jobs.models import Job, Queue, State
from muralsite.records import Record

# Up to here a search takes seconds, so it need not wait behind restorations.
QUICK_PIXELS = 25_000_000


class Mark(models.TextChoices):
    """The signs keep these apart from the keys of damage classes."""

    REJECTED = "@rejected"
    DAMAGE = "@damage"
    INTACT = "@intact"


STROKES = (Mark.DAMAGE, Mark.INTACT)


class Proposal(Record):
    """What the detector makes of one mural. It is no mask: only a person's edit puts any of it into one."""

    mural = models.OneToOneField(Mural, models.CASCADE, related_name="+")
    # The latest search or refinement.
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    # Written when a search ends: the file that refinements work from, relative to the data folder, and whose it is.
    evidence = models.CharField(max_length=255, blank=True)
    weights_sha256 = models.CharField(max_length=64, blank=True)
    detector = models.CharField(max_length=100, blank=True, help_text="A model's name; empty for the shipped one.")
    generation = models.PositiveIntegerField(default=0, help_text="Counts the times that its tiles have changed.")
    # Counts edits of its marks.
    version = models.PositiveIntegerField(default=0)

    @classmethod
    @transaction.atomic
    def request(cls, mural: Mural, user: User) -> "Proposal":
        """Queue whatever it still lacks, which may be nothing."""
        mural.require_ready()
        proposal = cls.objects.get_or_create(mural=mural)[0].locked()
        if proposal.weights_sha256 != detector_for(mural.collection_id).sha256:
            if not proposal.searching:
                quick = mural.width * mural.height <= QUICK_PIXELS
                proposal.queue("find_damage", Queue.CPU if quick else Queue.GPU, user)
        elif proposal.job and not proposal.job.active and proposal.job.state != State.DONE:
            proposal.queue("refine_damage", Queue.CPU, user)
        return proposal

    def locked(self) -> "Proposal":
        """As it stands now, and held until the transaction ends."""
        Proposal.objects.filter(pk=self.pk).update(version=F("version"))
        self.refresh_from_db()
        return self

    @property
    def searching(self) -> bool:
        return bool(self.job and self.job.active and self.job.kind == "find_damage")

    def queue(self, task: str, queue: Queue, user: User | None) -> None:
        # Deleting a job also stops it, and nobody will want the result that this one replaces.
        if self.job_id:
            Job.objects.filter(pk=self.job_id).delete()
        self.job = Job.submit(task, self.mural_id, self.mural.collection_id, queue, user)
        self.save(update_fields=["job"])

    @transaction.atomic
    def mark(self, changes: Sequence[masks.Change], user: User) -> int:
        """Returns the version that this made. Strokes queue a refinement."""
        self.locked().version += 1
        self.save(update_fields=["version"])
        for layer, value, tiles, _origin in changes:
            self.paint(layer, value, tiles)
        if self.evidence and not self.searching and any(change.layer in STROKES for change in changes):
            self.queue("refine_damage", Queue.CPU, user)
        return self.version

    def paint(self, layer: str, value: bool, tiles: Iterable[tuple[Cell, Tile]]) -> None:
        for (column, row), tile in tiles:
            place: dict[str, Any] = {"layer": layer, "column": column, "row": row}
            old = self.marks.filter(**place).first()
            if old or value:
                before = bits.unpack(old.bits if old else b"")
                after = bits.pack(before | tile if value else before & ~tile)
                self.marks.update_or_create(**place, defaults={"bits": after, "version": self.version})

    def marked(self, layer: str) -> Region:
        tiles = self.marks.filter(layer=layer).values_list("column", "row", "bits")
        return Region.from_packed(self.mural.width, self.mural.height, (((x, y), bytes(data)) for x, y, data in tiles))

    def keep(self, tiles: Iterable["ProposedTile"], **fields: Any) -> None:
        ProposedTile.objects.bulk_create(
            tiles,
            batch_size=100,
            update_conflicts=True,
            update_fields=["deflated", "refined"],
            unique_fields=["proposal", "column", "row"],
        )
        Proposal.objects.filter(pk=self.pk).update(generation=F("generation") + 1, **fields)

    def proposed(self, sensitivity: int) -> Iterator[tuple[str, int, int, bytes]]:
        """Each kind of damage in each tile, as a mask's bits."""
        for tile in self.tiles.all():
            for kind, found in by_kind(tile.grades, sensitivity):
                yield kind, tile.column, tile.row, bits.pack(found)


class Placed(models.Model):
    column = models.PositiveIntegerField()
    row = models.PositiveIntegerField()

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.column},{self.row}"


class ProposedTile(Placed):
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="tiles")
    # The engine's grades, a byte a pixel in rows of a whole tile's width, deflated.
    deflated = models.BinaryField()
    refined = models.BooleanField(default=False, help_text="By strokes.")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["proposal", "column", "row"], name="one_proposal_a_place")]

    @classmethod
    def of(cls, proposal: Proposal, cell: Cell, grades: Array, refined: bool = False) -> "ProposedTile":
        deflated = zlib.compress(bits.whole(grades).tobytes(), 1)
        return cls(proposal=proposal, column=cell[0], row=cell[1], deflated=deflated, refined=refined)

    @property
    def grades(self) -> Array:
        return np.frombuffer(zlib.decompress(self.deflated), np.uint8).reshape(TILE, TILE)


class MarkedTile(Placed):
    proposal = models.ForeignKey(Proposal, models.CASCADE, related_name="marks")
    # A `Mark`; or a class's key, for the pixels that were last painted in that class by accepting them.
    layer = models.CharField(max_length=50)
    bits = models.BinaryField()
    version = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["proposal", "layer", "column", "row"], name="one_mark_a_place")]


class Suggested(models.Model):
    """The pixels of a revision that a person accepted from the detector. A revision with none has no row."""

    revision = models.OneToOneField(Revision, models.CASCADE, primary_key=True, related_name="suggested")
    pixels = models.PositiveBigIntegerField()
    # A `Region`'s edges, as little-endian int64, deflated.
    deflated = models.BinaryField()

    def __str__(self) -> str:
        return f"{self.pixels} px"

    def region(self) -> Region:
        mural = self.revision.mask_set.mural
        return Region(mural.width, mural.height, np.frombuffer(zlib.decompress(self.deflated), "<i8"))


class JudgedLosses(models.Model):
    restoration = models.OneToOneField(Restoration, models.CASCADE, primary_key=True, related_name="+")
    # Worst first: [[[left, top, width, height], pixels, fill quality], ...]
    losses = models.JSONField()

    def __str__(self) -> str:
        return f"{len(self.losses)} losses"


# Signals, because masks and scoring lie below this app and cannot call it.
@receiver(masks.painted)
def _note_origin(sender: MaskSet, layer: str, origin: str, tiles: list[tuple[Cell, Tile]], **_: Any) -> None:
    if sender.name or origin == masks.Origin.EARLIER:
        return
    if origin == masks.Origin.SUGGESTION:
        Proposal.objects.get_or_create(mural=sender.mural)[0].paint(layer, True, tiles)
    elif proposal := Proposal.objects.filter(mural=sender.mural_id).first():
        proposal.paint(layer, False, tiles)


@receiver(masks.reverted)
def _revert_origins(sender: MaskSet, revision: Revision, **_: Any) -> None:
    if sender.name or not (proposal := Proposal.objects.filter(mural=sender.mural_id).first()):
        return
    record = Suggested.objects.filter(revision=revision).first()
    for key, region in revision.regions().items():
        proposal.paint(key, False, region.tiles())
        if record:
            proposal.paint(key, True, (region & record.region()).tiles())


@receiver(masks.frozen)
def _record_suggested(sender: MaskSet, revision: Revision, **_: Any) -> None:
    if sender.name or not (proposal := Proposal.objects.filter(mural=sender.mural_id).first()):
        return
    accepted = (proposal.marked(key) & region for key, region in revision.regions().items())
    if found := Region(sender.mural.width, sender.mural.height).union(accepted):
        deflated = zlib.compress(found.edges.astype("<i8").tobytes(), 1)
        Suggested.objects.create(revision=revision, pixels=found.area, deflated=deflated)


@receiver(losses_judged)
def _keep_losses(sender: Restoration, losses: list[Any], **_: Any) -> None:
    rows = [[box, pixels, round(quality, 4)] for box, pixels, quality in losses]
    JudgedLosses.objects.update_or_create(restoration=sender, defaults={"losses": rows})
