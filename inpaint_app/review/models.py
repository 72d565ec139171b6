import hashlib
import secrets
from collections import defaultdict
from typing import Any

from django.contrib.auth.models import AnonymousUser
from django.db import models, transaction
from django.utils.translation import gettext as _

from annotations.models import Collection
from inpaint_app.engine.regions import crops_around
from inpaint_app.engine.sparse import Box
from inpaint_app.models import Restoration, method_label
from muralsite.accounts.models import Role, User, teams_of
from muralsite.errors import Refusal
from muralsite.records import Discardable, Record

CROP_SIDE = 512
LOWEST, HIGHEST = 1, 10


def new_key() -> str:
    return secrets.token_urlsafe(16)


class Study(Record, Discardable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="studies")
    title = models.CharField(max_length=200)
    # The secret in the volunteers' link.
    key = models.CharField(max_length=40, unique=True, default=new_key)
    open = models.BooleanField(default=True)

    class Meta:
        ordering = ["-created_at"]

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["Study"]:
        return cls.live().filter(collection__in=teams_of(user, Role.CURATOR))

    @classmethod
    def live(cls) -> models.QuerySet["Study"]:
        return cls.objects.filter(deleted_at=None, collection__deleted_at=None)

    @classmethod
    def launch(cls, collection: Collection, title: str) -> "Study":
        """Freeze one crop of each restored mural, the same for every method that restored its newest mask."""
        chosen: dict[Any, dict[str, Restoration]] = defaultdict(dict)
        restorations = Restoration.finished().filter(mural__collection=collection).select_related("mural")
        for each in restorations.order_by("-revision__number", "-created_at"):
            rivals = chosen[each.mural_id]
            if all(rival.revision_id == each.revision_id for rival in rivals.values()):
                rivals.setdefault(each.method, each)
        if not chosen:
            raise Refusal(_("Restore a mural first: a study shows finished restorations."))
        study, stimuli = cls(collection=collection, title=title), []
        for rivals in chosen.values():
            [box] = crops_around(next(iter(rivals.values())).archive.mask(), CROP_SIDE, 1)
            stimuli += [Stimulus(study=study, restoration=each, **box._asdict()) for each in rivals.values()]
        with transaction.atomic():
            study.save()
            Stimulus.objects.bulk_create(stimuli)
        return study

    def results(self) -> dict[str, Any]:
        totals = {"mean": models.Avg("votes__score"), "count": models.Count("votes")}
        methods = self.stimuli.values(method=models.F("restoration__method")).annotate(**totals).order_by("method")
        stimuli = self.stimuli.values(
            "restoration", method=models.F("restoration__method"), mural=models.F("restoration__mural__title")
        )
        return {
            "raters": self.raters.filter(votes__isnull=False).distinct().count(),
            "methods": [{**row, "label": method_label(row["method"])} for row in methods],
            "stimuli": [
                {**row, "label": method_label(row["method"])}
                for row in stimuli.annotate(**totals).order_by("mural", "method")
            ],
        }


class Stimulus(Record):
    study = models.ForeignKey(Study, models.CASCADE, related_name="stimuli")
    restoration = models.ForeignKey(Restoration, models.PROTECT, related_name="+")
    left = models.PositiveIntegerField()
    top = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.width, self.height)


class Rater(Record):
    """A volunteer, known only by the secret that their browser keeps."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    key = models.CharField(max_length=40, unique=True, default=new_key)

    def trials(self) -> list[Stimulus]:
        """In this rater's own random order. They see only positions, which say nothing of the method."""
        stimuli = self.study.stimuli.all()
        return sorted(stimuli, key=lambda stimulus: hashlib.sha256(self.pk.bytes + stimulus.pk.bytes).digest())

    def unrated(self) -> list[int]:
        rated = set(self.votes.values_list("stimulus", flat=True))
        return [position for position, stimulus in enumerate(self.trials()) if stimulus.pk not in rated]


class Vote(Record):
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="votes")
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="votes")
    score = models.PositiveSmallIntegerField()

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["rater", "stimulus"], name="one_vote_a_stimulus"),
            models.CheckConstraint(condition=models.Q(score__range=(LOWEST, HIGHEST)), name="a_vote_is_on_the_scale"),
        ]
