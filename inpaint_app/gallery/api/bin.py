from django.db.models import QuerySet
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.generics import GenericAPIView, get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.models import Collection
from inpaint_app.gallery.bin import SORTS, binned, contents, curated_by, empty, put_back
from muralsite.api import caller, narrowed, validated


class ItemSerializer(serializers.Serializer):
    sort = serializers.ChoiceField(list(SORTS))
    id = serializers.UUIDField(source="row.pk")
    name = serializers.CharField(read_only=True)
    deleted_at = serializers.DateTimeField(source="row.deleted_at", read_only=True)


class EmptiedSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="How many items were removed for good.")
    notes = serializers.ListField(child=serializers.CharField(), help_text="Why each of the others was spared.")


@extend_schema(parameters=[OpenApiParameter("collection")])
class Bin(GenericAPIView):
    """What has been deleted from the collections that you curate."""

    serializer_class = ItemSerializer

    def get_queryset(self) -> QuerySet[Collection]:
        return narrowed(curated_by(caller(self.request)), self.request, collection="pk")

    @extend_schema(responses=ItemSerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(contents(self.get_queryset()))
        return self.get_paginated_response(ItemSerializer(page, many=True).data)

    @extend_schema(responses={204: None})
    def post(self, request: Request) -> Response:
        """Put one item back, with whatever it lies in."""
        item = validated(ItemSerializer, request.data)
        put_back(get_object_or_404(binned(item["sort"], self.get_queryset()), pk=item["row"]["pk"]))
        return Response(status=204)

    @extend_schema(responses={200: EmptiedSerializer})
    def delete(self, request: Request) -> Response:
        """Empty it, sparing whatever a study, a publication or another version uses."""
        count, spared = empty(self.get_queryset())
        return Response({"count": count, "notes": spared})
