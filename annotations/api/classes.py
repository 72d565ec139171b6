import secrets
from typing import Any

from django.db.models import QuerySet
from django.utils.text import slugify
from django.utils.translation import gettext as _
from rest_framework import mixins, serializers, viewsets

from annotations.api.access import curated
from annotations.formats.sheets import folded
from annotations.models import Collection, DamageClass
from annotations.models.collections import MOST_CLASSES
from muralsite.accounts.api import by_collection
from muralsite.api import narrowed
from muralsite.errors import Refusal


class DamageClassSerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(source="collection_id")
    colour = serializers.RegexField(r"^#[0-9a-fA-F]{6}$", help_text="As #rrggbb.")

    class Meta:
        model = DamageClass
        fields = ["id", "collection", "key", "name", "colour", "treatment", "linear", "retired"]
        read_only_fields = ["key"]
        validators: list[Any] = []

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        own = self.instance
        if isinstance(own, DamageClass):
            attrs["collection_id"] = own.collection_id
        collection = curated(self.context["request"], attrs["collection_id"])
        others = [each for each in collection.classes.all() if each != own]
        # Imports find a class by its name.
        if folded(attrs.get("name", "")) in {folded(each.name) for each in others}:
            raise Refusal(_("There is already a class called “%(name)s”.") % attrs)
        if not own:
            if len(others) >= MOST_CLASSES:
                raise Refusal(_("A collection can have %(most)d classes.") % {"most": MOST_CLASSES})
            key = slugify(attrs["name"])[:40]
            attrs["key"] = key if key and key not in {each.key for each in others} else f"class-{secrets.token_hex(3)}"
            attrs["position"] = len(others)
        return attrs


@by_collection
class DamageClasses(mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """A collection's kinds of damage, which curators edit. A class is retired, never deleted, so no mask loses it."""

    serializer_class = DamageClassSerializer
    queryset = DamageClass.objects.none()

    def get_queryset(self) -> QuerySet[DamageClass]:
        mine = DamageClass.objects.filter(collection__in=Collection.visible_to(self.request.user))
        return narrowed(mine, self.request, collection="collection")
