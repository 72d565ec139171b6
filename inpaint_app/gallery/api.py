from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.utils.cache import get_conditional_response
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import GenericAPIView, get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.api.murals import JPEG, TILE_PATH, tile_place
from annotations.imaging.pyramid import tile_jpeg
from annotations.models import Collection, Mural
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


class ExhibitSerializer(serializers.ModelSerializer):
    restoration = serializers.UUIDField(source="restoration_id")
    title = serializers.CharField(source="mural.title", read_only=True)
    synthetic = serializers.BooleanField(source="mural.synthetic", read_only=True)
    width = serializers.IntegerField(source="mural.width", read_only=True)
    height = serializers.IntegerField(source="mural.height", read_only=True)
    method = serializers.CharField(source="restoration.method", read_only=True)

    class Meta:
        model = Exhibit
        fields = ["id", "restoration", "title", "synthetic", "width", "height", "method"]

    def create(self, validated_data: dict[str, Any]) -> Exhibit:
        user = self.context["request"].user
        restoration = get_object_or_404(Restoration.visible_to(user), pk=validated_data["restoration_id"])
        restoration.mural.collection.require_curator(user)
        return Exhibit.pin(restoration)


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
    """The version of each mural that its collection's gallery shows, or will show once published."""

    serializer_class = ExhibitSerializer
    queryset = Exhibit.objects.none()

    def get_queryset(self) -> QuerySet[Exhibit]:
        mine = Exhibit.live().filter(mural__in=Mural.visible_to(self.request.user))
        return narrowed(mine, self.request, collection="mural__collection")

    def perform_destroy(self, instance: Exhibit) -> None:
        instance.mural.collection.require_curator(self.request.user)
        instance.delete()


class PublicGalleries(mixins.ListModelMixin, viewsets.GenericViewSet):
    authentication_classes = []
    permission_classes = []
    serializer_class = GallerySerializer
    queryset = Gallery.public()


@by_collection
class PublicExhibits(viewsets.ReadOnlyModelViewSet):
    authentication_classes = []
    permission_classes = []
    serializer_class = ExhibitSerializer
    queryset = Exhibit.public()

    def get_queryset(self) -> QuerySet[Exhibit]:
        return narrowed(super().get_queryset(), self.request, collection="mural__collection")

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path="(?P<side>original|restored)/" + TILE_PATH)
    def tile(self, request: Request, pk: str, side: str, level: str, column: str, row: str) -> HttpResponse:
        exhibit = self.get_object()
        place, tag = tile_place(exhibit.mural, level, column, row), f'"{exhibit.restoration_id}"'
        response = get_conditional_response(request, etag=tag) or HttpResponse(
            exhibit.restoration.archive.tile(*place)
            if side == "restored"
            else tile_jpeg(exhibit.mural.working_path, *place),
            content_type="image/jpeg",
        )
        # Caches must ask each time, so that unpublishing takes effect at once.
        response["ETag"], response["Cache-Control"] = tag, "no-cache"
        return response
