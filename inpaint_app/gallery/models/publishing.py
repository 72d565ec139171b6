from collections.abc import Sequence
from typing import Any

from django.db import models, transaction
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext as _

from annotations.imaging.pyramid import top_level
from annotations.models import Collection, Mural, Revision
from inpaint_app.engine.methods.registry import DEFAULT_METHOD
from inpaint_app.gallery.models.catalogue import Entry, mask_digest
from inpaint_app.gallery.models.versions import Derivative
from inpaint_app.models import Restoration
from muralsite.errors import Refusal
from muralsite.records import Record, batches


def preferred(murals: models.QuerySet[Mural]) -> list[Restoration]:
    """For each restored mural, its version of record; failing that its newest mask, by the default method if used."""
    finished = Restoration.finished().filter(mural__in=murals).select_related("mural")
    ranked = finished.alias(chosen=Exists(Entry.objects.filter(record=OuterRef("pk"))), usual=Q(method=DEFAULT_METHOD))
    # The last one wins.
    ranked = ranked.order_by("chosen", "revision__created_at", "usual", "created_at")
    return list({each.mural_id: each for each in ranked}.values())


class Gallery(Record):
    """A collection's public face. It shows only its exhibits, so later work never goes public by itself."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="gallery")
    published = models.BooleanField(default=False)

    class Meta:
        ordering = ["collection__name", "created_at"]

    @classmethod
    def public(cls) -> models.QuerySet["Gallery"]:
        """With its last mural, even a gallery's name goes."""
        return cls.objects.filter(Exists(Exhibit.public().filter(gallery=OuterRef("pk")))).select_related("collection")

    @classmethod
    def of(cls, collection: Collection) -> "Gallery":
        return cls.objects.get_or_create(collection=collection)[0]

    @classmethod
    def publish(cls, collection: Collection) -> "Gallery":
        """Show every exhibit. If the curator has chosen none, every restored mural becomes one."""
        gallery = cls.of(collection)
        if not gallery.exhibits.exists():
            for restorations in batches(preferred(collection.live_murals())):
                gallery.pin(restorations)
        if not Exhibit.live().filter(gallery=gallery).exists():
            raise Refusal(_("Restore a mural first, or choose a restoration for the gallery on its page."))
        gallery.exhibits.update(held=False)
        cls.objects.filter(pk=gallery.pk).update(published=True)
        return gallery

    @transaction.atomic
    def pin(self, restorations: Sequence[Restoration], **terms: Any) -> None:
        """Make these the versions that it shows of their murals. Terms that are not given stay as they were."""
        Derivative.complete(restorations)
        revisions = Revision.objects.filter(pk__in=[each.revision_id for each in restorations])
        digests = {pk: mask_digest(layers) for pk, layers in revisions.values_list("pk", "layers").iterator()}
        exhibits = (
            Exhibit(gallery=self, mural=each.mural, restoration=each, mask_digest=digests[each.revision_id], **terms)
            for each in restorations
        )
        changed = ["gallery", "restoration", "mask_digest", *terms]
        Exhibit.objects.bulk_create(exhibits, update_conflicts=True, update_fields=changed, unique_fields=["mural"])

    @transaction.atomic
    def release(self, restorations: Sequence[Restoration]) -> None:
        """Show these now. Others that were waiting for the whole gallery to open stay private."""
        if Gallery.objects.filter(pk=self.pk, published=False).update(published=True):
            self.exhibits.update(held=True)
        self.exhibits.filter(restoration__in=restorations).update(held=False)

    def shown(self) -> models.QuerySet["Exhibit"]:
        return Exhibit.public().filter(gallery=self)


class Exhibit(Record):
    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="exhibits")
    mural = models.OneToOneField(Mural, models.CASCADE, related_name="exhibit")
    restoration = models.ForeignKey(Restoration, models.PROTECT, related_name="+")
    # Of the restoration's mask. Once the mural's own differs, the exhibit is outdated.
    mask_digest = models.CharField(max_length=64, default="")
    # Private although its gallery is open.
    held = models.BooleanField(default=False)
    largest = models.PositiveIntegerField(
        null=True, blank=True, help_text="The public gets the first halving whose sides fit this. Null is full size."
    )
    downloads = models.BooleanField(default=False)
    names = models.BooleanField(default=False, help_text="Its public provenance names the people who worked on it.")

    class Meta:
        ordering = ["mural__title", "created_at"]

    @classmethod
    def live(cls) -> models.QuerySet["Exhibit"]:
        return cls.objects.filter(mural__deleted_at=None, restoration__deleted_at=None).select_related(
            "mural", "restoration__mural"
        )

    @classmethod
    def public(cls) -> models.QuerySet["Exhibit"]:
        return cls.live().filter(held=False, gallery__published=True, gallery__collection__deleted_at=None)

    @property
    def published(self) -> bool:
        return self.gallery.published and not self.held

    @property
    def outdated(self) -> bool:
        """As of the last indexing."""
        return self.mask_digest != self.mural.entry.mask_digest

    @property
    def finest_level(self) -> int:
        """No finer tile, and no larger picture, leaves by any public route."""
        return top_level(self.mural.width, self.mural.height, self.largest) if self.largest else 0

    @property
    def size(self) -> tuple[int, int]:
        return self.mural.width >> self.finest_level, self.mural.height >> self.finest_level
