from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse, StreamingHttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, permissions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request

from annotations.imaging import Cell
from annotations.imaging.pyramid import has_tile, tile_jpeg
from annotations.models import Mural, Reference
from muralsite.accounts.api import by_collection
from muralsite.api import narrowed
from muralsite.http import attachment, private_image
from muralsite.jobs.api import JobSerializer

TILE_PATH = r"tiles/(?P<level>[0-9]{1,2})/(?P<column>[0-9]{1,6})/(?P<row>[0-9]{1,6})"
FILE = {(200, "application/octet-stream"): bytes}
JPEG = {(200, "image/jpeg"): bytes}


def tile_place(mural: Mural | Reference, level: Any, column: Any, row: Any) -> tuple[int, Cell]:
    place = int(level), (int(column), int(row))
    if not mural.ready or not has_tile(mural.width, mural.height, *place):
        raise Http404
    return place


class MuralSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True, help_text="The building of its tiles.")
    ready = serializers.BooleanField(read_only=True)
    top_level = serializers.IntegerField(read_only=True, help_text="The tile level at which it fits one tile.")

    class Meta:
        model = Mural
        read_only_fields = ["collection", "file_name", "sha256", "width", "height", "pixels_per_cm", "synthetic"]
        fields = ["id", "title", *read_only_fields, "ready", "top_level", "job", "created_at"]
        validators: list[Any] = []

    def update(self, instance: Mural, validated_data: dict[str, Any]) -> Mural:
        # Saving the whole row could undo what a worker has just written to it.
        instance.title = validated_data.get("title", instance.title)
        instance.save(update_fields=["title"])
        return instance


@by_collection
class Murals(mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Photographs. Add them through their collection's `upload`."""

    serializer_class = MuralSerializer
    queryset = Mural.objects.none()

    def get_queryset(self) -> QuerySet[Mural]:
        murals = Mural.visible_to(self.request.user).select_related("job")
        return narrowed(murals, self.request, collection="collection")

    def check_object_permissions(self, request: Request, mural: Mural) -> None:
        if request.method not in permissions.SAFE_METHODS:
            mural.collection.require_curator(request.user)

    def perform_destroy(self, instance: Mural) -> None:
        instance.discard()

    @extend_schema(responses=FILE)
    @action(detail=True)
    def original(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The file as it was uploaded."""
        mural = self.get_object()
        return attachment(mural.original_path.open("rb"), mural.file_name)

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=TILE_PATH)
    def tile(self, request: Request, pk: str, level: str, column: str, row: str) -> HttpResponse:
        """512 px of sRGB. Level 0 is native resolution, and each next level halves it."""
        mural = self.get_object()
        place = tile_place(mural, level, column, row)
        return private_image(tile_jpeg(mural.working_path, *place))
