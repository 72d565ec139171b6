import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable
from typing import Any, Self

from django.db import models
from django.db.models import F, Q
from django.db.models.signals import post_save
from django.dispatch import receiver
from django.utils.translation import gettext_lazy as _

from annotations.models import DamageClass, MaskSet, Mural
from inpaint_app.gallery.rights import rights_uri
from inpaint_app.models import Restoration

# One line each. With "description" and "tags", they are all that a curator writes.
FACTS = ("site", "place", "period", "technique", "photographer", "rights")
FIELDS = (*FACTS, "description", "tags")
# Matched whole, since "CC BY" is not "CC BY-NC". The others match by their words, so "Tang" finds "High Tang".
WHOLE = ("rights", "tags")
STALE = Q(indexed__lt=F("changes"))


def searchable(text: str) -> str:
    """Without case or Latin accents. SQLite can ignore case only in ASCII, so it is done here."""
    return " ".join(re.sub("[\u0300-\u036f\0]", "", unicodedata.normalize("NFKD", text)).casefold().split())


def marks(field: str, value: str) -> list[str]:
    """What `Entry.marks` holds for this value, and what a filter looks for there."""
    words = [searchable(value)] if field in WHOLE else re.split(r"[\s,;()]+", searchable(value))
    return [f"\t{field}:{word}\t" for word in words if word]


def tidy_tags(tags: Iterable[str]) -> list[str]:
    """Commas and semicolons part them, and the first spelling of each stays."""
    found: dict[str, str] = {}
    for tag in re.split("[,;\uff0c\uff1b\u3001\n]", ",".join(tags)):
        found.setdefault(searchable(tag), " ".join(tag.split()))
    return [tag for key, tag in found.items() if key]


def mask_digest(layers: dict[str, Any]) -> str:
    """Of a revision's `layers`, or the same for a draft."""
    content = {key: [layer["treatment"], sorted(layer["tiles"])] for key, layer in layers.items()}
    return hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()


class Entry(models.Model):
    """A mural in the catalogue. Each has one."""

    mural = models.OneToOneField(Mural, models.CASCADE, primary_key=True, related_name="entry")

    # Counts changes to its mask; and how many there had been when `indexing` last wrote the next three fields.
    changes = models.PositiveIntegerField(default=1)
    indexed = models.PositiveIntegerField(default=0)
    damaged = models.FloatField(default=0, help_text="The percentage that is masked as damage of any class.")
    # " key:treatment " for each class that is painted.
    classes = models.TextField(default="")
    mask_digest = models.CharField(max_length=64, default="")

    record = models.ForeignKey(Restoration, models.SET_NULL, null=True, related_name="+")
    site = models.CharField(_("Site"), max_length=300, blank=True)
    place = models.CharField(_("Place on the wall"), max_length=300, blank=True)
    period = models.CharField(_("Period"), max_length=300, blank=True)
    technique = models.CharField(_("Technique"), max_length=300, blank=True)
    photographer = models.CharField(_("Photographer"), max_length=300, blank=True)
    rights = models.CharField(_("Rights"), max_length=300, blank=True)
    tags = models.JSONField(_("Tags"), default=list)
    # The title and those fields again, for filters and for the search box.
    names = models.TextField(default="")
    marks = models.TextField(default="")
    text = models.TextField(default="")
    description = models.TextField(_("Description"), max_length=10_000, blank=True)

    class Meta:
        indexes = [models.Index(fields=["mural"], condition=STALE, name="stale_entries")]

    def __str__(self) -> str:
        return self.names

    @classmethod
    def write_back(cls, entries: Iterable[Self], fields: list[str]) -> None:
        """As `bulk_update`, in a tenth of its time."""
        cls.objects.bulk_create(entries, 500, update_conflicts=True, update_fields=fields, unique_fields=["mural"])

    @classmethod
    def label(cls, field: str) -> str:
        return str(getattr(cls, field).field.verbose_name)

    def write(self, **fields: Any) -> None:
        """Set catalogue fields, without saving."""
        for name, value in fields.items():
            setattr(self, name, value)
        self.tags = tidy_tags(self.tags)
        values = [(name, getattr(self, name)) for name in FACTS] + [("tags", tag) for tag in self.tags]
        self.marks = "".join(mark for name, value in values for mark in marks(name, value))
        self.text = searchable(" ".join([*(value for _name, value in values), self.description]))

    @property
    def facts(self) -> list[tuple[str, str, str]]:
        """The name, label and value of each that is filled in."""
        return [(name, self.label(name), value) for name in FACTS if (value := getattr(self, name))]

    @property
    def caption(self) -> str:
        return " · ".join(filter(None, [self.site, self.period]))

    @property
    def rights_uri(self) -> str:
        return rights_uri(self.rights)


# Signals, because murals and masks lie below this app and cannot call it.
@receiver(post_save, sender=Mural)
def _enter(instance: Mural, created: bool, update_fields: Any, **_: Any) -> None:
    if created:
        Entry.objects.create(mural_id=instance.pk, names=searchable(instance.title))
    elif update_fields is None or "title" in update_fields:
        Entry.objects.filter(mural=instance).update(names=searchable(instance.title))


@receiver(post_save, sender=MaskSet)
def _count_edit(instance: MaskSet, update_fields: Any, **_: Any) -> None:
    if not instance.name and "version" in (update_fields or ()):
        Entry.objects.filter(mural=instance.mural_id).update(changes=F("changes") + 1)


@receiver(post_save, sender=DamageClass)
def _count_treatment(instance: DamageClass, **_: Any) -> None:
    painted, treated = (Q(classes__contains=f" {instance.key}:{way}") for way in ("", instance.treatment))
    affected = Entry.objects.filter(STALE | (painted & ~treated), mural__collection=instance.collection_id)
    affected.update(changes=F("changes") + 1)
