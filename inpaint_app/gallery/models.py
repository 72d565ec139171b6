from django.db import models, transaction
from django.utils.translation import gettext as _

from annotations.models import Collection, Mural
from inpaint_app.engine.methods.registry import DEFAULT_METHOD
from inpaint_app.models import Restoration
from muralsite.errors import Refusal
from muralsite.records import Record


class Gallery(Record):
    """A collection's public face. It shows only its exhibits, so later work never goes public by itself."""

    collection = models.OneToOneField(Collection, models.CASCADE, related_name="gallery")
    published = models.BooleanField(default=False)

    class Meta:
        ordering = ["collection__name", "created_at"]

    @classmethod
    def public(cls) -> models.QuerySet["Gallery"]:
        return cls.objects.filter(published=True, collection__deleted_at=None).select_related("collection")

    @classmethod
    @transaction.atomic
    def publish(cls, collection: Collection) -> "Gallery":
        """Open the gallery. If the curator has chosen nothing for it, every restored mural goes in."""
        gallery, _new = cls.objects.update_or_create(collection=collection, defaults={"published": True})
        if not gallery.exhibits.exists():
            restorations = Restoration.finished().filter(mural__collection=collection).select_related("mural")
            # The last one wins: the newest mask, by the default method if it has been used.
            ranked = restorations.alias(default=models.Q(method=DEFAULT_METHOD))
            ranked = ranked.order_by("revision__created_at", "default", "created_at")
            for restoration in {each.mural_id: each for each in ranked}.values():
                Exhibit.pin(restoration)
        if not gallery.shown().exists():
            raise Refusal(_("Restore a mural first, or choose a restoration for the gallery on its page."))
        return gallery

    def shown(self) -> models.QuerySet["Exhibit"]:
        return Exhibit.live().filter(gallery=self)


class Exhibit(Record):
    gallery = models.ForeignKey(Gallery, models.CASCADE, related_name="exhibits")
    mural = models.OneToOneField(Mural, models.CASCADE, related_name="exhibit")
    restoration = models.ForeignKey(Restoration, models.PROTECT, related_name="+")

    class Meta:
        ordering = ["mural__title", "created_at"]

    @classmethod
    def live(cls) -> models.QuerySet["Exhibit"]:
        return cls.objects.filter(mural__deleted_at=None, restoration__deleted_at=None).select_related(
            "mural", "restoration__mural"
        )

    @classmethod
    def public(cls) -> models.QuerySet["Exhibit"]:
        return cls.live().filter(gallery__in=Gallery.public())

    @classmethod
    def pin(cls, restoration: Restoration) -> "Exhibit":
        """Make this the version of its mural that the gallery shows."""
        if not restoration.ready:
            raise Refusal(_("This restoration has not finished."))
        gallery, _new = Gallery.objects.get_or_create(collection=restoration.mural.collection)
        chosen = {"gallery": gallery, "restoration": restoration}
        return cls.objects.update_or_create(mural=restoration.mural, defaults=chosen)[0]
