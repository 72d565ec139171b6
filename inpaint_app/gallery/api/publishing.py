from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.fields import empty
from rest_framework.generics import GenericAPIView, get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.imaging import TILE
from annotations.models import Collection, Mural
from inpaint_app.gallery.indexing import refresh
from inpaint_app.gallery.models import Exhibit, Gallery
from inpaint_app.models import Restoration
from muralsite.accounts.api import by_collection
from muralsite.api import narrowed


class GallerySerializer(serializers.ModelSerializer):
    name = serializers.CharField(source="collection.name")
    description = serializers.CharField(source="collection.description")
    page = serializers.SerializerMethodField()

    class Meta:
        model = Gallery
        fields = ["collection", "name", "description", "page"]

    def get_page(self, gallery: Gallery) -> str:
        return reverse("gallery", args=[gallery.collection_id])


class OnShowSerializer(serializers.ModelSerializer):
    restoration = serializers.UUIDField(source="restoration_id")
    title = serializers.CharField(source="mural.title", read_only=True)
    synthetic = serializers.BooleanField(source="mural.synthetic", read_only=True)
    width = serializers.IntegerField(source="mural.width", read_only=True)
    height = serializers.IntegerField(source="mural.height", read_only=True)
    method = serializers.CharField(source="restoration.method", read_only=True)
    finest_level = serializers.IntegerField(read_only=True, help_text="The public has no tiles below this level.")

    class Meta:
        model = Exhibit
        fields = ["id", "restoration", "title", "synthetic", "width", "height", "method", "finest_level", "downloads"]


class Flag(serializers.BooleanField):
    """Left out of a form, it is not given, where DRF would take it for an unticked box."""

    default_empty_html = empty

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)


class TermsSerializer(serializers.Serializer):
    """Whatever is left out stays as it was. At first that is full size, no downloads and no names."""

    largest = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=TILE,
        max_value=2**31 - 1,
        help_text="The public gets the first halving whose sides fit this many pixels. Null is full size.",
    )
    downloads = Flag()
    names = Flag(help_text="Name the people in its public provenance.")


class ExhibitSerializer(TermsSerializer, OnShowSerializer):
    published = Flag(help_text="True shows this one mural now. Left out, a new exhibit shows when its gallery does.")
    outdated = serializers.BooleanField(read_only=True, help_text="The mask has changed since the pinned version.")

    class Meta(OnShowSerializer.Meta):
        fields = [*OnShowSerializer.Meta.fields, "largest", "names", "published", "outdated"]

    @transaction.atomic
    def create(self, validated_data: dict[str, Any]) -> Exhibit:
        user, published = self.context["request"].user, validated_data.pop("published", None)
        restoration = get_object_or_404(Restoration.visible_to(user), pk=validated_data.pop("restoration_id"))
        restoration.mural.collection.require_curator(user)
        gallery = Gallery.of(restoration.mural.collection)
        gallery.pin([restoration], **validated_data, **({"held": True} if published is False else {}))
        if published:
            gallery.release([restoration])
        refresh()
        return Exhibit.objects.get(mural=restoration.mural)


class Publication(GenericAPIView):
    serializer_class = GallerySerializer

    def get_object(self) -> Collection:
        return curated(self.request, self.kwargs["pk"])

    @extend_schema(request=None)
    def put(self, request: Request, pk: str) -> Response:
        """Publish the collection's exhibits. If it has none, every restored mural becomes one."""
        return Response(GallerySerializer(Gallery.publish(self.get_object())).data)

    def delete(self, request: Request, pk: str) -> Response:
        """Make it private again, at once."""
        Gallery.objects.filter(collection=self.get_object()).update(published=False)
        return Response(status=204)


@by_collection
class Exhibits(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """The version of each mural that the public sees, and on what terms. Post again to change either."""

    serializer_class = ExhibitSerializer
    queryset = Exhibit.objects.none()

    def get_queryset(self) -> QuerySet[Exhibit]:
        murals = narrowed(Mural.visible_to(self.request.user), self.request, collection="collection")
        refresh()
        return Exhibit.live().filter(mural__in=murals).select_related("gallery", "mural__entry")

    def perform_destroy(self, instance: Exhibit) -> None:
        instance.mural.collection.require_curator(self.request.user)
        instance.delete()
