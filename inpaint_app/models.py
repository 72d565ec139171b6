import uuid
from typing import IO, Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models, transaction
from django.utils.translation import gettext as _

from annotations.models import MaskSet, Mural, Revision, Treatment
from inpaint_app.archive import Archive, open_archive
from inpaint_app.engine.methods.registry import METHODS
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.outside import keep_result, method_name
from muralsite.accounts.models import User, teams_of
from muralsite.errors import Refusal
from muralsite.jobs.models import Job, Queue
from muralsite.records import Discardable, Record


def method_label(name: str) -> str:
    return _(METHODS[name].label) if name in METHODS else name


class Restoration(Record, Discardable):
    """One method's fill of one mask revision. It always derives from the original, so nothing drifts."""

    mural = models.ForeignKey(Mural, models.CASCADE, related_name="restorations")
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    method = models.CharField(max_length=100)
    seed = models.PositiveIntegerField(default=0)
    margin = models.PositiveSmallIntegerField(default=0)
    ignore_lines = models.BooleanField(default=False, help_text="Fill as if no lines were drawn.")
    requested_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    scoring = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    # Only for a result made elsewhere: the file as it came, relative to the data folder.
    upload = models.CharField(max_length=255, blank=True)
    upload_name = models.CharField(max_length=255, blank=True)
    upload_sha256 = models.CharField(max_length=64, blank=True)
    # The rest is written when `job` ends. The file is relative to the data folder.
    file = models.CharField(max_length=255, blank=True)
    filled_pixels = models.PositiveBigIntegerField(null=True)
    weights_sha256 = models.CharField(max_length=64, blank=True)
    line_pixels = models.PositiveBigIntegerField(default=0, help_text="Of the drawn lines that it followed.")
    lines_sha256 = models.CharField(
        max_length=64,
        blank=True,
        help_text="Of those pixels’ runs in reading order: y, x, length, as little-endian uint32.",
    )
    line_weights_sha256 = models.CharField(
        max_length=64, blank=True, help_text="Of the line-guided network, where another method had it follow the lines."
    )
    line_extractor = models.CharField(
        max_length=100, blank=True, help_text="What found the intact paint’s lines, where that network ran."
    )
    software = models.CharField(max_length=40, blank=True)
    device = models.CharField(max_length=20, blank=True)
    seconds = models.FloatField(null=True)
    ignored_pixels = models.PositiveBigIntegerField(
        null=True, help_text="How many pixels an uploaded result had changed outside the mask. None was taken."
    )

    class Meta:
        ordering = ["-created_at"]

    @classmethod
    def request(
        cls, mural: Mural, user: User | None, method: str, seed: int = 0, margin: int = 0, **more: Any
    ) -> "Restoration":
        """Freeze the mural's mask as it stands, and queue its restoration."""
        return cls._start(mural, user, "restore", method=method, seed=seed, margin=margin, **more)

    @classmethod
    def bring(cls, mural: Mural, user: User | None, method: str, file: IO[bytes], name: str) -> "Restoration":
        """As `request`, with the fill taken from a picture that was restored elsewhere."""
        method = method_name(method, cls.outside_methods(mural.collection_id))
        upload = keep_result(file, name, mural.width, mural.height)
        return cls._start(mural, user, "take_result", method=method, **upload)

    @classmethod
    def outside_methods(cls, collection_id: uuid.UUID) -> list[str]:
        brought = cls.objects.filter(deleted_at=None, mural__collection=collection_id).exclude(upload="")
        return list(brought.order_by("method").values_list("method", flat=True).distinct())

    @classmethod
    @transaction.atomic
    def _start(cls, mural: Mural, user: User | None, task: str, **fields: Any) -> "Restoration":
        mural.require_ready()
        revision = MaskSet.main(mural).freeze(user)
        if not any(tile.any() for _cell, tile in revision.to_fill()):
            raise Refusal(_("Nothing is masked for filling yet. Paint over the damage first."))
        new = cls(id=uuid.uuid4(), mural=mural, revision=revision, **fields)
        new.requested_by, new.job = user, Job.submit(task, new.pk, mural.collection_id, Queue.GPU, user)
        new.save()
        return new

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["Restoration"]:
        return cls.objects.filter(deleted_at=None, mural__deleted_at=None, mural__collection__in=teams_of(user))

    @classmethod
    def finished(cls) -> models.QuerySet["Restoration"]:
        return cls.objects.filter(deleted_at=None, mural__deleted_at=None).exclude(file="")

    @property
    def ready(self) -> bool:
        return bool(self.file)

    @property
    def label(self) -> str:
        # A result made elsewhere may be older than a method of the same name.
        return self.method if self.upload else method_label(self.method)

    @property
    def mask_approved(self) -> bool:
        return self.revision.approved_at is not None

    @property
    def filled_percent(self) -> float:
        return 100 * (self.filled_pixels or 0) / (self.mural.width * self.mural.height)

    @property
    def archive(self) -> Archive:
        if not self.ready:
            raise Refusal(_("This restoration has not finished."))
        return open_archive(settings.DATA_DIR / self.file, self.mural.working_path)

    def masks(self) -> tuple[SparseMask, SparseMask]:
        """What to fill, with its margin; and all damage, which is never context."""
        filled, spared, damage = treated(self.mural, self.revision)
        return filled.dilated(self.margin) - spared, damage

    def lines_in(self, mask: SparseMask) -> SparseMask:
        """The revision's drawn lines, as far as they lie in `mask`."""
        return SparseMask(self.mural.width, self.mural.height, self.revision.lines().tiles()) & mask


class GroundTruth(Record):
    """Marks a mural as a copy of another with simulated damage, and says how to make it again."""

    mural = models.OneToOneField(Mural, models.CASCADE, related_name="ground_truth")
    source = models.ForeignKey(Mural, models.PROTECT, related_name="damaged_copies")
    # The exact mask, however the copy's draft is edited later.
    revision = models.ForeignKey(Revision, models.PROTECT, related_name="+")
    recipe = models.JSONField()

    def damage(self) -> SparseMask:
        return marked(self.mural, self.revision)


def treated(mural: Mural, revision: Revision) -> tuple[SparseMask, SparseMask, SparseMask]:
    """The filled classes; what neither they nor a margin may alter; and all damage, filled or only recorded."""
    filled, recorded, protected = (SparseMask(mural.width, mural.height, revision.tiles(each)) for each in Treatment)
    return filled, protected | (recorded - filled), filled | recorded


def marked(mural: Mural, revision: Revision) -> SparseMask:
    """Everything painted, whatever its treatment."""
    return SparseMask(mural.width, mural.height, (tile for each in Treatment for tile in revision.tiles(each)))


class Score(Record):
    """A metric's mean over `crops`, in the original and in the restoration."""

    restoration = models.ForeignKey(Restoration, models.CASCADE, related_name="scores")
    metric = models.CharField(max_length=100)
    implementation = models.CharField(max_length=200)
    weights = models.CharField(max_length=400, blank=True)
    higher_is_better = models.BooleanField()
    # [[left, top, width, height], ...]
    crops = models.JSONField()
    before = models.FloatField(null=True)
    after = models.FloatField(null=True)
    # Against a ground truth, the same within the simulated damage alone.
    before_inside = models.FloatField(null=True)
    after_inside = models.FloatField(null=True)
    # Why there is no number.
    problem = models.TextField(blank=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["restoration", "metric"], name="one_score_a_metric")]

    @property
    def label(self) -> str:
        return METRICS[self.metric].label

    @property
    def needs_reference(self) -> bool:
        return METRICS[self.metric].needs_reference

    @property
    def decimals(self) -> int:
        return METRICS[self.metric].decimals

    @property
    def explanation(self) -> str:
        return _(METRICS[self.metric].explanation)
