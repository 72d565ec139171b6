"""What curators make from restorations: composites, conservators' renderings, and the check."""

from collections.abc import Sequence

from django.conf import settings
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from inpaint_app.archive import Archive, open_archive
from inpaint_app.models import Restoration
from muralsite.errors import Refusal
from muralsite.jobs.models import Job, Queue, State
from muralsite.records import Record


class Composite(models.Model):
    """Marks a restoration as `base`, except in the losses that are picked."""

    METHOD = "Composite"

    restoration = models.OneToOneField(Restoration, models.CASCADE, primary_key=True, related_name="composite")
    base = models.ForeignKey(Restoration, models.PROTECT, related_name="+")

    def __str__(self) -> str:
        return str(self.pk)

    @classmethod
    def of(cls, restoration: Restoration) -> "Composite | None":
        return getattr(restoration, "composite", None) if restoration.method == cls.METHOD else None

    def sources(self) -> dict[int, Restoration | None]:
        """By the number of each picked loss."""
        return {pick.loss: pick.source for pick in self.picks.select_related("source__mural")}


class Pick(models.Model):
    composite = models.ForeignKey(Composite, models.CASCADE, related_name="picks")
    # Counted from 1 in the base's fill, as `losses` numbers them.
    loss = models.PositiveIntegerField()
    # None leaves it unfilled.
    source = models.ForeignKey(Restoration, models.PROTECT, null=True, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["composite", "loss"], name="one_pick_a_loss")]

    def __str__(self) -> str:
        return str(self.loss)


class Kind(models.TextChoices):
    TRATTEGGIO = "tratteggio", _("Tratteggio")
    NEUTRAL = "neutral", _("Neutral tone")
    CHECK = "check", _("Check")


RENDERINGS = (Kind.TRATTEGGIO, Kind.NEUTRAL)


def _lock(restorations: Sequence[Restoration]) -> None:
    """So that two people who ask at once share one job."""
    if not all(each.ready for each in restorations):
        raise Refusal(_("This restoration has not finished."))
    chosen = Restoration.objects.filter(pk__in=[each.pk for each in restorations])
    list(chosen.select_for_update().order_by("pk").values_list("pk"))


class Derivative(Record):
    """Made only when someone asks for it or publishes its restoration, since each reads every fill."""

    restoration = models.ForeignKey(Restoration, models.CASCADE, related_name="derivatives")
    kind = models.CharField(max_length=20, choices=Kind)
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    # Written when the job ends. A rendering is a file like its restoration's; a check has findings.
    file = models.CharField(max_length=255, blank=True)
    findings = models.JSONField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["restoration", "kind"], name="one_derivative_a_kind")]

    @classmethod
    @transaction.atomic
    def request(cls, restoration: Restoration, kind: str) -> "Derivative":
        """A rendering is made once. A check is made afresh, since files can change on a disk."""
        _lock([restoration])
        found = restoration.derivatives.filter(kind=kind).first() or cls(restoration=restoration, kind=kind)
        cls._queue([found])
        return found

    @classmethod
    @transaction.atomic
    def complete(cls, restorations: Sequence[Restoration]) -> None:
        """Have every kind made that they lack. A check that has its findings stands."""
        _lock(restorations)
        known = cls.objects.filter(restoration__in=restorations).select_related("job", "restoration__mural")
        found = {(each.restoration_id, each.kind): each for each in known}
        every = (found.get((of.pk, kind)) or cls(restoration=of, kind=kind) for of in restorations for kind in Kind)
        cls._queue([each for each in every if each.findings is None])

    @classmethod
    def _queue(cls, wanted: Sequence["Derivative"]) -> None:
        due = [each for each in wanted if not each._in_hand]
        for each in due:
            team = each.restoration.mural.collection_id
            each.job = Job(kind="derive", subject=each.pk, team_id=team, queue=Queue.GPU)
        Job.submit_all(each.job for each in due)
        Derivative.objects.bulk_create(due, update_conflicts=True, update_fields=["job"], unique_fields=["id"])

    @property
    def _in_hand(self) -> bool:
        return not self._state.adding and (self.job.active or (self.job.state == State.DONE and bool(self.file)))

    @property
    def archive(self) -> Archive:
        return open_archive(settings.DATA_DIR / self.file, self.restoration.mural.working_path)
