import base64
from pathlib import Path
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations import bits
from annotations.imaging.masks import mask_png, open_mask
from annotations.ingest import add_mask
from annotations.models import DraftTile, MaskSet, Mural, Revision
from annotations.models.masks import Change
from muralsite.api import caller, validated
from muralsite.http import disposition


@extend_schema_field({"type": "array", "items": {"type": "integer"}})
class Runs(serializers.Field):
    """A ListField would take a second over the numbers of one long stroke."""

    def to_internal_value(self, data: Any) -> list[int]:
        if not isinstance(data, list) or not all(type(number) is int and abs(number) < 2**31 for number in data):
            raise serializers.ValidationError(_("Must be a list of whole numbers."))
        return data


class ChangeSerializer(serializers.Serializer):
    layer = serializers.SlugField(help_text="A damage class's key.")
    value = serializers.BooleanField(help_text="True paints, false erases.")
    runs = Runs(help_text="Flat: y, x, length, y, x, length and so on, in the upright photograph's pixels.")


class EditSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Your own. An edit sent twice is applied once.")
    changes = serializers.ListField(child=ChangeSerializer(), max_length=100)


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField()


class SinceSerializer(serializers.Serializer):
    since = serializers.IntegerField(default=0, min_value=0, help_text="Only the tiles changed after this version.")


class TileSerializer(serializers.ModelSerializer):
    bits = serializers.SerializerMethodField(help_text="Base64 of zlib of 512 rows of 64 bytes, high bit first.")

    class Meta:
        model = DraftTile
        fields = ["layer", "column", "row", "bits"]

    def get_bits(self, tile: DraftTile) -> str:
        return base64.b64encode(tile.bits).decode()


class DraftSerializer(VersionSerializer):
    tiles = TileSerializer(many=True)


class MaskFileSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="An image of the photograph's size, white on damage.")


class RevisionSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.username", read_only=True, allow_null=True)

    class Meta:
        model = Revision
        fields = ["id", "number", "author", "created_at"]
        read_only_fields = fields


class Masks(viewsets.GenericViewSet):
    """A mural's mask, which any member may paint."""

    serializer_class = RevisionSerializer
    queryset = Mural.objects.none()

    def get_queryset(self) -> QuerySet[Mural]:
        return Mural.visible_to(self.request.user)

    @extend_schema(parameters=[SinceSerializer], responses=DraftSerializer)
    @action(detail=True)
    def mask(self, request: Request, pk: str) -> Response:
        """The draft."""
        # The version is read first: an edit that lands in between is then sent twice rather than never.
        mask_set = MaskSet.main(self.get_object())
        tiles = mask_set.tiles.filter(version__gt=validated(SinceSerializer, request.query_params)["since"])
        return Response(DraftSerializer({"version": mask_set.version, "tiles": tiles}).data)

    @extend_schema(request=EditSerializer, responses=VersionSerializer)
    @action(detail=True, methods=["post"], url_path="mask/edits")
    def edit(self, request: Request, pk: str) -> Response:
        """Paint or erase runs of pixels. The answer comes once the edit is on disk."""
        mural, edit = self.get_object(), validated(EditSerializer, request.data)
        changes = [
            Change(change["layer"], change["value"], bits.rasterise(change["runs"], mural.width, mural.height))
            for change in edit["changes"]
        ]
        return Response({"version": MaskSet.main(mural).apply(changes, caller(request), edit["id"])})

    @extend_schema(request=MaskFileSerializer, responses={201: RevisionSerializer})
    @action(detail=True, methods=["post"], url_path="mask/import", parser_classes=[MultiPartParser])
    def upload(self, request: Request, pk: str) -> Response:
        """Add a plain mask image to what is already painted."""
        mural, file = self.get_object(), validated(MaskFileSerializer, request.data)["file"]
        mask = open_mask(Path(file.temporary_file_path()), mural.width, mural.height, file.name)
        return Response(RevisionSerializer(add_mask(mural, mask, caller(request))).data, 201)

    @extend_schema(responses=RevisionSerializer(many=True))
    @action(detail=True, url_path="mask/revisions")
    def revisions(self, request: Request, pk: str) -> Response:
        revisions = MaskSet.main(self.get_object()).revisions.select_related("author").defer("layers")
        return self.get_paginated_response(RevisionSerializer(self.paginate_queryset(revisions), many=True).data)

    @extend_schema(request=None, responses={201: RevisionSerializer})
    @revisions.mapping.post
    def freeze(self, request: Request, pk: str) -> Response:
        """Keep the draft as a revision, which never changes."""
        return Response(RevisionSerializer(MaskSet.main(self.get_object()).freeze(caller(request))).data, 201)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True, url_path="mask/revisions/(?P<number>[0-9]{1,9})/image")
    def image(self, request: Request, pk: str, number: str) -> HttpResponse:
        """White where the revision would be filled."""
        mural = self.get_object()
        revision = get_object_or_404(MaskSet.main(mural).revisions.all(), number=number)
        png = mask_png(mural.width, mural.height, revision.to_fill())
        headers = {"Content-Disposition": disposition(f"{mural.title}-mask-{number}.png")}
        return HttpResponse(png, content_type="image/png", headers=headers)
