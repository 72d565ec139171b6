from collections.abc import Sequence

from django.http import HttpResponse
from django.template.loader import render_to_string
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import CollectionRoutes, MuralRoutes
from annotations.api.murals import JPEG, MuralSerializer
from annotations.condition import Extent, as_csv, map_level, outline, survey, totals
from annotations.imaging.pyramid import jpeg, open_level
from annotations.models import MaskSet, Mural
from muralsite.api import validated
from muralsite.http import disposition, private_image

CSV = {(200, "text/csv"): bytes}


class ScaleSerializer(serializers.Serializer):
    pixels = serializers.FloatField(min_value=1, max_value=10**7, help_text="A known length, on the photograph.")
    centimetres = serializers.FloatField(min_value=0.001, max_value=10**6, help_text="The same, on the wall.")


class ExtentSerializer(serializers.Serializer):
    mural = serializers.UUIDField(source="mural.pk", allow_null=True, help_text="Null in a collection's totals.")
    layer = serializers.CharField(source="damage.key")
    name = serializers.CharField(source="damage.name")
    treatment = serializers.CharField(source="damage.treatment")
    pixels = serializers.IntegerField()
    percent = serializers.FloatField()
    area_cm2 = serializers.FloatField(allow_null=True)
    length_px = serializers.FloatField(allow_null=True)
    length_cm = serializers.FloatField(allow_null=True)


def _csv(extents: Sequence[Extent], title: str) -> HttpResponse:
    headers = {"Content-Disposition": disposition(f"{title}-condition.csv")}
    return HttpResponse(as_csv(extents), content_type="text/csv; charset=utf-8", headers=headers)


class MuralCondition(MuralRoutes):
    pagination_class = None

    def extents(self) -> list[Extent]:
        mural = self.get_object()
        return survey(mural.collection, Mural.objects.filter(pk=mural.pk))

    @extend_schema(request=ScaleSerializer, responses=MuralSerializer)
    @action(detail=True, methods=["put"])
    def scale(self, request: Request, pk: str) -> Response:
        """Set the scale from a known length. Any member may."""
        mural, known = self.get_object(), validated(ScaleSerializer, request.data)
        mural.pixels_per_cm = known["pixels"] / known["centimetres"]
        mural.save(update_fields=["pixels_per_cm"])
        return Response(MuralSerializer(mural).data)

    @extend_schema(responses=ExtentSerializer(many=True))
    @action(detail=True)
    def condition(self, request: Request, pk: str) -> Response:
        """Area, and for cracks length, of each class in the main mask."""
        return Response(ExtentSerializer(self.extents(), many=True).data)

    @extend_schema(responses=CSV)
    @action(detail=True, url_path="condition/csv")
    def csv(self, request: Request, pk: str) -> HttpResponse:
        return _csv(self.extents(), self.get_object().title)

    @extend_schema(responses={(200, "image/svg+xml"): bytes})
    @action(detail=True, url_path="condition/map")
    def map(self, request: Request, pk: str) -> HttpResponse:
        """Each class hatched, on a clear ground, to lay over `overview`."""
        mural = self.get_object()
        level, layers = map_level(mural), MaskSet.main(mural).layers()
        classes = [each for each in mural.collection.classes.all() if each.key in layers]
        context = {
            "width": mural.width / 2**level,
            "height": mural.height / 2**level,
            "unit": max(mural.width, mural.height) / 2**level / 700,
            "outlines": [(each, outline(layers[each.key].reduced(level))) for each in classes],
        }
        return HttpResponse(render_to_string("annotations/map.svg", context), content_type="image/svg+xml")

    @extend_schema(responses=JPEG)
    @action(detail=True)
    def overview(self, request: Request, pk: str) -> HttpResponse:
        """The whole photograph, at most 2,048 px a side."""
        mural = self.get_object()
        return private_image(jpeg(open_level(mural.working_path, map_level(mural))))


class CollectionCondition(CollectionRoutes):
    def extents(self) -> list[Extent]:
        collection = self.get_object()
        extents = survey(collection, collection.live_murals())
        return totals(extents, collection.live_murals()) + extents

    @extend_schema(responses=ExtentSerializer(many=True))
    @action(detail=True)
    def condition(self, request: Request, pk: str) -> Response:
        """The totals by class, then each mural's."""
        return self.get_paginated_response(ExtentSerializer(self.paginate_queryset(self.extents()), many=True).data)

    @extend_schema(responses=CSV)
    @action(detail=True, url_path="condition/csv")
    def csv(self, request: Request, pk: str) -> HttpResponse:
        return _csv(self.extents(), self.get_object().name)
