import shutil
import uuid
from functools import partial
from pathlib import Path
from typing import Any

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models, transaction
from django.db.models import F, Q
from django.dispatch import receiver
from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.models import Collection
from inpaint_app.engine.methods.registry import METHODS, methods_on
from inpaint_app.tuning.kinds import KINDS
from muralsite.accounts.models import User, teams_of
from muralsite.errors import Refusal
from muralsite.jobs.models import ACTIVE, Job, Queue
from muralsite.records import Discardable, Record

# Leaves room in a method's name for a sampler's.
LONGEST_NAME = 80
LEAST_STEPS, USUAL_STEPS, MOST_STEPS = 2, 1000, 200_000


class OwnModel(Record, Discardable):
    """Weights that belong to one collection, fine-tuned here or uploaded. Once it is ready, they never change."""

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME)
    # One of `KINDS`, or "onnx". An upload has none until a worker has looked at it.
    kind = models.CharField(max_length=40, blank=True)
    made_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # The latest: fine-tuning takes a new one for each slice.
    job = models.ForeignKey(Job, models.RESTRICT, related_name="+")
    chosen = models.BooleanField(default=False, help_text="Stands in for the shipped weights in its collection.")
    upload_name = models.CharField(max_length=255, blank=True)
    # Only for fine-tuning.
    steps = models.PositiveIntegerField(default=0)
    step = models.PositiveIntegerField(default=0)
    seconds = models.FloatField(default=0, help_text="Spent on those steps.")
    curve = models.JSONField(default=list, help_text="Scores on held-out data. The lowest `loss` is the one kept.")
    comparison = models.JSONField(default=dict)
    # Written when it is ready.
    sha256 = models.CharField(max_length=64, blank=True)
    facts = models.JSONField(default=dict)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.UniqueConstraint(fields=["collection", "kind"], condition=Q(chosen=True), name="one_chosen_a_kind")
        ]

    def __str__(self) -> str:
        return self.name

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["OwnModel"]:
        return cls.objects.filter(deleted_at=None, collection__in=teams_of(user))

    @classmethod
    def chosen_for(cls, collection_id: uuid.UUID, kind: str) -> "OwnModel | None":
        return cls.objects.filter(collection=collection_id, kind=kind, chosen=True).first()

    @property
    def ready(self) -> bool:
        return bool(self.sha256)

    @property
    def choosable(self) -> bool:
        return self.ready and self.kind in KINDS

    @property
    def kind_label(self) -> str:
        return str(KINDS[self.kind].label) if self.kind in KINDS else self.facts.get("layout", "")

    @property
    def page(self) -> str:
        return reverse("model", args=[self.pk])

    @property
    def folder(self) -> Path:
        return settings.DATA_DIR / "tuning" / str(self.pk)

    @property
    def weights(self) -> Path:
        """With no suffix, since what a file holds is told from its bytes."""
        return self.folder / "weights"

    @property
    def sheets(self) -> list[str]:
        return [f"sheet-{row['step']:07}.jpg" for row in self.curve]

    @property
    def pictures(self) -> list[str]:
        return self.sheets + [name for row in self.comparison.get("pictures", []) for name in row]

    def queue(self) -> None:
        """At the back, so that whatever has queued meanwhile goes first."""
        task = "check_model" if self.upload_name else "fine_tune"
        self.job = Job.submit(task, self.pk, self.collection_id, Queue.GPU)
        self.save(update_fields=None if self._state.adding else ["job"])

    def stop(self) -> None:
        # Again, if a slice queued the next one just as it was cancelled.
        while Job.objects.filter(subject=self.pk, state__in=ACTIVE).exists():
            Job.cancel_all(subject=self.pk)

    @transaction.atomic
    def conclude(self) -> None:
        """End a stopped run where it stands. One more step has that state judged too."""
        if self.ready or self.job.active or not self.step:
            raise Refusal(_("Only fine-tuning that has begun, and is stopped, can be ended early."))
        OwnModel.objects.filter(pk=self.pk, step__lt=F("steps")).update(steps=F("step") + 1)
        self.job.retry()

    @transaction.atomic
    def choose(self, chosen: bool) -> None:
        if chosen and not self.choosable:
            raise Refusal(_("Only a finished model of one of Muralsite’s own networks can stand in for it."))
        if chosen and self._slows_a_quick_method():
            raise Refusal(_("This model is too slow to stand in for the shipped one. Pick it by name instead."))
        take_turns(self.collection_id)
        rivals = OwnModel.objects.filter(collection=self.collection_id, kind=self.kind, deleted_at=None)
        if chosen:
            rivals.update(chosen=False)
        rivals.filter(pk=self.pk).update(chosen=chosen)

    def _slows_a_quick_method(self) -> bool:
        return any(
            each.slow and not METHODS[each.name].slow for each in methods_on(self.kind, self.weights, self.facts)
        )

    def discard(self) -> None:
        """Its files stay, so that it can be put back, and for the restorations already queued with it."""
        self.stop()
        with transaction.atomic():
            self.choose(False)
            super().discard()


def take_turns(collection_id: uuid.UUID) -> None:
    """Until the transaction ends, so that two curators cannot take one name, or choose at once."""
    Collection.objects.filter(pk=collection_id).update(description=F("description"))


@receiver(models.signals.post_delete, sender=OwnModel)
def _remove_files(instance: OwnModel, **_: Any) -> None:
    """A signal, because the row goes by cascade when its collection is deleted for good."""
    transaction.on_commit(partial(shutil.rmtree, instance.folder, ignore_errors=True))
