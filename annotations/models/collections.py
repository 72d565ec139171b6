from pathlib import Path

from django.conf import settings
from django.contrib.auth.models import AnonymousUser
from django.db import models, transaction
from django.utils.translation import gettext_lazy as _

from annotations.imaging.pyramid import top_level
from muralsite.accounts.models import Role, Team, User, teams_of
from muralsite.errors import Refusal
from muralsite.jobs.models import Job
from muralsite.records import Discardable, Record


class Treatment(models.TextChoices):
    FILLED = "filled", _("filled")
    RECORDED = "recorded", _("only recorded")
    PROTECTED = "protected", _("never altered")


# Where a plain black and white mask goes, since it names no class.
UNCLASSIFIED = "damage"
STARTING_CLASSES = [
    (UNCLASSIFIED, _("Damage"), "#ff2d95", Treatment.FILLED),
    ("peeling", _("Peeling"), "#a53dff", Treatment.FILLED),
    ("crack", _("Crack"), "#00e5ff", Treatment.FILLED),
    ("mould", _("Mould"), "#b6ff00", Treatment.FILLED),
    ("wrinkle", _("Wrinkle"), "#ff9f1c", Treatment.FILLED),
    ("lacuna", _("Lacuna"), "#ff3b30", Treatment.FILLED),
    ("repair", _("Earlier repair"), "#ffee00", Treatment.RECORDED),
    ("protected", _("Protected"), "#2979ff", Treatment.PROTECTED),
]
MOST_CLASSES = 64


class Collection(Team):
    description = models.TextField(blank=True)

    class Meta:
        ordering = ["name", "created_at"]

    @classmethod
    @transaction.atomic
    def start(cls, curator: User | None, name: str, description: str = "") -> "Collection":
        collection = cls.objects.create(name=name, description=description)
        if curator:
            collection.memberships.create(user=curator, role=Role.CURATOR)
        for position, (key, label, colour, treatment) in enumerate(STARTING_CLASSES):
            collection.classes.create(
                key=key, name=str(label), colour=colour, treatment=treatment, position=position, linear=key == "crack"
            )
        return collection

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["Collection"]:
        return cls.objects.filter(pk__in=teams_of(user))

    def live_murals(self) -> models.QuerySet["Mural"]:
        return self.murals.filter(deleted_at=None)


class DamageClass(Record):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="classes")
    # Names this class's layer in every mask, so it never changes.
    key = models.SlugField()
    name = models.CharField(max_length=100)
    colour = models.CharField(max_length=7)
    treatment = models.CharField(max_length=20, choices=Treatment, default=Treatment.FILLED)
    linear = models.BooleanField(default=False, help_text="Measured by length as well as area, as cracks are.")
    retired = models.BooleanField(default=False, help_text="No longer offered. What is painted with it stays.")
    position = models.PositiveSmallIntegerField()

    class Meta:
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["collection", "key"], name="one_class_a_key")]


class Mural(Record, Discardable):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="murals")
    title = models.CharField(max_length=255)
    synthetic = models.BooleanField(default=False, help_text="Painted by a program, and labelled so everywhere.")
    uploaded_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    file_name = models.CharField(max_length=255)
    sha256 = models.CharField(max_length=64, db_index=True)
    # Of the upright picture, to which every coordinate refers.
    width = models.PositiveIntegerField()
    height = models.PositiveIntegerField()
    pixels_per_cm = models.FloatField(null=True)
    # Relative to the data folder. The working copy is empty until `job` has built it.
    original = models.CharField(max_length=255)
    working_copy = models.CharField(max_length=255, blank=True)
    job = models.ForeignKey(Job, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["title", "created_at"]
        # Lists and counts need no more than this holds.
        indexes = [models.Index(fields=["collection", "deleted_at", "title", "created_at", "id"], name="murals_listed")]
        constraints = [
            models.UniqueConstraint(
                fields=["collection", "sha256"], condition=models.Q(deleted_at=None), name="one_copy_a_collection"
            )
        ]

    def __str__(self) -> str:
        return self.title

    @classmethod
    def visible_to(cls, user: User | AnonymousUser) -> models.QuerySet["Mural"]:
        return cls.objects.filter(deleted_at=None, collection__in=teams_of(user))

    @property
    def ready(self) -> bool:
        return bool(self.working_copy)

    @property
    def top_level(self) -> int:
        return top_level(self.width, self.height)

    @property
    def original_path(self) -> Path:
        return settings.DATA_DIR / self.original

    @property
    def working_path(self) -> Path:
        self.require_ready()
        return settings.DATA_DIR / self.working_copy

    def require_ready(self) -> None:
        if not self.ready:
            raise Refusal(self.job.error or _("This photograph’s tiles have not been built yet."))
