import uuid
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from annotations.imaging.arrays import read_srgb
from annotations.models import Collection, Mural
from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.lab.labels import KIND_LABELS
from muralsite.accounts.models import User, teams_of
from muralsite.jobs.models import Job, Queue
from muralsite.records import Discardable, Record


def originals(collection: Collection) -> models.QuerySet[Mural]:
    """What the laboratory works on. A damaged copy is neither a clean mural nor real damage."""
    return collection.murals.filter(deleted_at=None, ground_truth=None)


class Kept(Record, Discardable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")

    class Meta:
        abstract = True

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet[Any]:
        return cls._default_manager.filter(deleted_at=None, collection__in=teams_of(user))

    @property
    def folder(self) -> Path:
        return settings.DATA_DIR / "lab" / str(self.pk)


class DamageSample(Kept):
    """A photograph of real damage on a plain wall, for the simulator to transfer."""

    kind = models.CharField(max_length=20, choices=[(kind, KIND_LABELS[kind]) for kind in PHOTOGRAPHED_KINDS])
    name = models.CharField(max_length=255)
    coverage = models.FloatField(help_text="The share of it in which damage was found.")

    class Meta:
        ordering = ["kind", "name", "created_at"]

    def __str__(self) -> str:
        return self.name

    def pixels(self) -> Pixels:
        return read_srgb(self.folder / "sample.png")


class Work(models.TextChoices):
    """Each is also the name of the task that does it."""

    EXPERIMENT = "run_experiment", _("Experiment")
    REALISM = "check_realism", _("Realism report")
    DATASET = "make_dataset", _("Data set")


FILES: dict[str, tuple[str, ...]] = {
    Work.EXPERIMENT: ("report.html", "tables.csv", "scores.csv", "tables.md", "inputs.zip", "experiment.json"),
    Work.REALISM: ("report.html",),
    Work.DATASET: ("dataset.zip",),
}


class LabRun(Kept):
    """Long work on a collection, whose results are files."""

    work = models.CharField(max_length=40, choices=Work)
    title = models.CharField(max_length=200)
    options = models.JSONField()
    # The latest: an experiment takes a new one for each slice, and after results are brought to it.
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")
    # What its page shows.
    summary = models.JSONField(default=dict)

    class Meta:
        ordering = ["-created_at"]

    def __str__(self) -> str:
        return self.title

    @classmethod
    @transaction.atomic
    def start(cls, work: Work, collection: Collection, title: str, options: dict[str, Any]) -> "LabRun":
        job = Job.submit(work.value, pk := uuid.uuid4(), collection.pk, Queue.GPU)
        title = title or str(work.label)
        return cls.objects.create(id=pk, work=work, collection=collection, title=title, options=options, job=job)

    @transaction.atomic
    def resume(self) -> None:
        """Go on from the back of the queue."""
        self.job = Job.submit(self.work, self.pk, self.collection_id, Queue.GPU)
        self.save(update_fields=["job"])

    @property
    def files(self) -> list[str]:
        return [name for name in FILES[self.work] if (self.folder / name).is_file()]
