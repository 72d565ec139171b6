import secrets
import uuid
from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models
from django.db.models import F, Q
from django.utils.translation import gettext_lazy as _

from annotations.models import Collection, Mural
from inpaint_app.engine.sparse import Box
from inpaint_app.models import Restoration, method_label
from inpaint_app.review.presets import MOST_POINTS
from inpaint_app.review.stats import ratings
from muralsite.accounts.models import Role, User, teams_of
from muralsite.errors import Refusal
from muralsite.jobs.models import Job
from muralsite.records import Discardable, Record


def new_key() -> str:
    return secrets.token_urlsafe(16)


def default_anchors() -> list[str]:
    return [ratings.POOR]


class Anchor(models.TextChoices):
    UNRESTORED = ratings.UNRESTORED, _("Unrestored")
    POOR = ratings.POOR, _("Poor fill")
    REFERENCE = ratings.REFERENCE, _("Hidden reference")


class Expertise(models.TextChoices):
    NONE = "none", _("No training in art or conservation")
    SOME = "some", _("I have studied art, art history or imaging")
    EXPERT = "expert", _("I work on wall paintings or in conservation")


class Study(Record, Discardable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="studies")
    title = models.CharField(max_length=200)
    # The secret in the volunteers' link.
    key = models.CharField(max_length=40, unique=True, default=new_key)
    open = models.BooleanField(default=True)
    withdrawals = models.PositiveIntegerField(default=0)

    # The design, which launching freezes. There is one restoration for each chosen mural and method.
    restorations = models.ManyToManyField(Restoration, related_name="+")
    methods = models.JSONField(default=list)
    # [{"name": ..., "question": ...}]
    criteria = models.JSONField()
    points = models.PositiveSmallIntegerField(default=MOST_POINTS, help_text="Scores run from 1 to this.")
    low_label = models.CharField(max_length=40)
    high_label = models.CharField(max_length=40)
    anchors = models.JSONField(default=default_anchors)
    crop_side = models.PositiveSmallIntegerField(default=512)
    crops_per_mural = models.PositiveSmallIntegerField(default=1)
    crops_per_rater = models.PositiveSmallIntegerField(null=True, help_text="Null shows every crop to everyone.")
    practice = models.PositiveSmallIntegerField(default=2, help_text="Trials that do not count.")
    consent = models.TextField(max_length=20_000)
    instructions = models.TextField(max_length=20_000)
    completion_code = models.SlugField(blank=True, db_index=False, help_text="Prolific's.")
    simulated = models.BooleanField(default=False, help_text="A rehearsal: every result is labelled as simulated.")

    # It chooses a draft's crops, and after the launch makes the stimuli.
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    scoring = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    launched_at = models.DateTimeField(null=True)
    # Written with the stimuli: the SHA-256 of the design and of every picture, and what made them.
    fingerprint = models.CharField(max_length=64, blank=True)
    software = models.CharField(max_length=40, blank=True)

    class Meta:
        ordering = ["-created_at"]

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["Study"]:
        return cls.objects.filter(deleted_at=None, collection__in=teams_of(user, Role.CURATOR))

    @property
    def state(self) -> str:
        # A deleted study's votes stay in the database, so its volunteers must still be able to withdraw them.
        if self.deleted_at or self.collection.deleted_at:
            return "closed"
        if not self.fingerprint:
            return "preparing" if self.launched_at else "draft"
        return "open" if self.open else "closed"

    @property
    def scale(self) -> range:
        return range(1, self.points + 1)

    def label(self, method: str) -> str:
        """Results are kept apart by label, so two methods must not share one."""
        labels = [method_label(each) for each in self.methods]
        return method if labels.count(method_label(method)) > 1 else method_label(method)

    def lock(self) -> None:
        """Until the transaction ends, so that an edit cannot slip in after a launch, nor two enrolments cross."""
        Study.objects.filter(pk=self.pk).update(open=F("open"))
        self.refresh_from_db()

    def require_draft(self) -> None:
        if self.launched_at:
            raise Refusal(_("Launching froze this study’s design. Copy the study to change it."))

    def require_open(self) -> None:
        if self.state != "open":
            raise Refusal(
                _("This study has closed.") if self.state == "closed" else _("This study has not opened yet.")
            )

    def picture_path(self, stimulus: uuid.UUID | str) -> Path:
        return settings.DATA_DIR / "studies" / str(self.pk) / f"{stimulus}.png"


class Crop(Record):
    """A part of a mural around real fills, which every method is judged on."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="crops")
    mural = models.ForeignKey(Mural, models.CASCADE, related_name="+")
    left = models.PositiveIntegerField()
    top = models.PositiveIntegerField()
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    practice = models.BooleanField(default=False)
    # [left, top] of undamaged paint of this size on the same mural, for a hidden reference.
    intact = models.JSONField(null=True)

    class Meta:
        ordering = ["practice", "mural__title", "mural", "created_at"]

    @property
    def box(self) -> Box:
        return Box(self.left, self.top, self.width, self.height)

    def restorations(self) -> dict[str, Restoration]:
        return {each.method: each for each in self.study.restorations.filter(mural=self.mural_id).order_by("method")}


class Stimulus(Record):
    """One frozen picture. The names are copies, so that renaming a mural later changes no report."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="stimuli")
    crop = models.ForeignKey(Crop, models.CASCADE, related_name="+")
    restoration = models.ForeignKey(Restoration, models.PROTECT, null=True, related_name="+")
    anchor = models.CharField(max_length=20, choices=Anchor, blank=True)
    practice = models.BooleanField(default=False)
    name = models.TextField()
    mural = models.TextField()
    method = models.TextField()
    sha256 = models.CharField(max_length=64)
    # No-reference scores of the very pixels that volunteers see: {metric: value}.
    metrics = models.JSONField(default=dict)

    class Meta:
        ordering = ["mural", "anchor", "name"]


class Rater(Record):
    """A volunteer, known only by the secret that their browser keeps. The row is made when they consent."""

    study = models.ForeignKey(Study, models.CASCADE, related_name="raters")
    key = models.CharField(max_length=64, unique=True, default=new_key)
    expertise = models.CharField(max_length=20, choices=Expertise)
    # Stimulus ids, of which the first `practice` do not count. The volunteer only ever sees positions in this list.
    trials = models.JSONField()
    practice = models.PositiveSmallIntegerField()
    prolific_pid = models.CharField(max_length=64, blank=True)
    prolific_study = models.CharField(max_length=64, blank=True)
    prolific_session = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["created_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["study", "prolific_pid"], condition=~Q(prolific_pid=""), name="one_rater_a_prolific_id"
            )
        ]

    @property
    def name(self) -> str:
        """For reports. It begins with a letter, so that no spreadsheet takes it for a number."""
        return f"r{self.pk.hex[:10]}"

    def unrated(self) -> list[int]:
        rated = set(self.votes.values_list("position", flat=True))
        return [position for position in range(len(self.trials)) if position not in rated]


class Vote(models.Model):
    rater = models.ForeignKey(Rater, models.CASCADE, related_name="votes", db_index=False)
    stimulus = models.ForeignKey(Stimulus, models.CASCADE, related_name="votes")
    position = models.PositiveIntegerField()
    # One for each criterion.
    scores = models.JSONField()
    # From when the picture showed, by the volunteer's clock.
    milliseconds = models.PositiveIntegerField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["rater", "stimulus"], name="one_vote_a_stimulus")]

    def __str__(self) -> str:
        return str(self.scores)
