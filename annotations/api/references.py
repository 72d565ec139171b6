from typing import Any

from django.db.models import F, QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.murals import JPEG, TILE_PATH, tile_place
from annotations.imaging.alignment import aligned_tile, homography
from annotations.imaging.pyramid import tile_jpeg
from annotations.ingest import keep_original
from annotations.models import Mural, Reference
from muralsite.api import caller, narrowed, validated
from muralsite.errors import Refusal
from muralsite.http import private_image
from muralsite.jobs.api import JobSerializer


class ReferenceSerializer(serializers.ModelSerializer):
    mural = serializers.UUIDField(source="mural_id")
    file = serializers.FileField(write_only=True)
    job = JobSerializer(read_only=True)
    page = serializers.SerializerMethodField()

    class Meta:
        model = Reference
        read_only_fields = ["file_name", "width", "height", "points"]
        fields = ["id", "mural", "file", "kind", *read_only_fields, "job", "page"]

    def get_page(self, reference: Reference) -> str:
        return reverse("align", args=[reference.pk])

    def create(self, validated_data: dict[str, Any]) -> Reference:
        mural = get_object_or_404(Mural.visible_to(self.context["request"].user), pk=validated_data.pop("mural_id"))
        file = validated_data.pop("file")
        path, image, _sha256, original = keep_original(file, file.name)
        size = {"width": image.width, "height": image.height}
        return Reference.attach(
            mural,
            caller(self.context["request"]),
            file_name=path.name[-255:],
            original=original,
            **size,
            **validated_data,
        )


class AlignmentSerializer(serializers.Serializer):
    points = serializers.ListField(
        child=serializers.ListField(
            child=serializers.FloatField(min_value=-(10**7), max_value=10**7), min_length=4, max_length=4
        ),
        min_length=4,
        max_length=4,
        help_text="Four of [x, y on the mural, x, y on this photograph].",
    )


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("mural")]))
class References(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Raking-light, infrared and archive photographs of a mural. Members attach and align; curators remove."""

    serializer_class = ReferenceSerializer
    queryset = Reference.objects.none()

    def get_queryset(self) -> QuerySet[Reference]:
        return narrowed(Reference.visible_to(self.request.user), self.request, mural="mural")

    def perform_destroy(self, instance: Reference) -> None:
        instance.mural.collection.require_curator(self.request.user)
        instance.discard()

    @extend_schema(request=AlignmentSerializer)
    @action(detail=True, methods=["put"])
    def alignment(self, request: Request, pk: str) -> Response:
        reference, points = self.get_object(), validated(AlignmentSerializer, request.data)["points"]
        homography(points)
        Reference.objects.filter(pk=reference.pk).update(points=points, alignment=F("alignment") + 1)
        return Response(ReferenceSerializer(self.get_object()).data)

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=TILE_PATH)
    def tile(self, request: Request, pk: str, level: str, column: str, row: str) -> HttpResponse:
        """As it was taken."""
        reference = self.get_object()
        place = tile_place(reference, level, column, row)
        return private_image(tile_jpeg(reference.working_path, *place))

    @extend_schema(responses={**JPEG, (200, "image/png"): bytes})
    @action(detail=True, url_path=f"aligned/(?P<alignment>[0-9]{{1,9}})/{TILE_PATH}")
    def aligned(self, request: Request, pk: str, alignment: str, level: str, column: str, row: str) -> HttpResponse:
        """Warped to lie over the mural's own tiles. `alignment` only tells caches apart."""
        reference = self.get_object()
        if not reference.points:
            raise Refusal(_("This photograph has not been aligned yet."))
        mural, place = reference.mural, tile_place(reference.mural, level, column, row)
        matrix = homography(reference.points)
        return private_image(*aligned_tile(reference.working_path, matrix, (mural.width, mural.height), *place))
