from collections.abc import Iterable
from typing import Any

from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.agreement import difference
from annotations.api.base import PACKED, WHICH_MASK, MuralRoutes, TilesSerializer, layers_response, tiles_response
from annotations.imaging import Cell
from annotations.imaging.drawings import drawing_png
from annotations.imaging.masks import Tile, mask_png
from annotations.models import MaskSet, Mural, Revision, Status
from annotations.models.masks import LINES, Change, Origin
from annotations.regions import Region
from muralsite.api import caller, validated
from muralsite.http import disposition

REVISION = "mask/revisions/(?P<number>[0-9]{1,9})"


@extend_schema_field({"type": "array", "items": {"type": "integer"}})
class Runs(serializers.Field):
    """A ListField would take a second over the numbers of one long stroke."""

    def to_internal_value(self, data: Any) -> list[int]:
        if not isinstance(data, list) or not all(type(number) is int and abs(number) < 2**31 for number in data):
            raise serializers.ValidationError(_("Must be a list of whole numbers."))
        return data


class ChangeSerializer(serializers.Serializer):
    layer = serializers.SlugField(help_text=f"A damage class's key, or `{LINES}` for drawn lines.")
    value = serializers.BooleanField(help_text="True paints, false erases.")
    runs = Runs(help_text="Flat: y, x, length, y, x, length and so on, in the upright photograph's pixels.")
    origin = serializers.ChoiceField(
        Origin.choices,
        default=Origin.HAND,
        help_text="Of painted pixels, for the revision's record. `earlier` puts back what they were before an erasure.",
    )


class EditSerializer(serializers.Serializer):
    id = serializers.UUIDField(help_text="Your own. An edit sent twice is applied once.")
    changes = serializers.ListField(child=ChangeSerializer(), max_length=200)


class VersionSerializer(serializers.Serializer):
    version = serializers.IntegerField()


class SinceSerializer(serializers.Serializer):
    since = serializers.IntegerField(default=0, min_value=0, help_text="Only the tiles changed after this version.")


class DraftQuerySerializer(SinceSerializer):
    lines = serializers.BooleanField(default=False, help_text=f"Also the drawn lines, as the layer `{LINES}`.")


class DraftSerializer(VersionSerializer, TilesSerializer):
    status = serializers.ChoiceField(Status.choices)


class AgainstSerializer(serializers.Serializer):
    against = serializers.IntegerField(
        required=False, min_value=0, max_value=10**9, help_text="A later revision, or 0 for the draft."
    )


class RevisionSerializer(serializers.ModelSerializer):
    author = serializers.CharField(source="author.username", read_only=True, allow_null=True)

    class Meta:
        model = Revision
        fields = ["id", "number", "author", "created_at", "approved_at"]
        read_only_fields = fields


def drawing_response(mural: Mural, tiles: Iterable[tuple[Cell, Tile]]) -> HttpResponse:
    headers = {"Content-Disposition": disposition(f"{mural.title}-lines.png")}
    return HttpResponse(drawing_png(mural.width, mural.height, tiles), content_type="image/png", headers=headers)


@extend_schema(parameters=[WHICH_MASK])
class Masks(MuralRoutes):
    """A mural's mask, which any member may paint."""

    serializer_class = RevisionSerializer

    @extend_schema(parameters=[DraftQuerySerializer, PACKED], responses=DraftSerializer)
    @action(detail=True)
    def mask(self, request: Request, pk: str) -> HttpResponseBase:
        """The draft."""
        # The version is read first: an edit that lands in between is then sent twice rather than never.
        mask_set, asked = self.mask_set(), validated(DraftQuerySerializer, request.query_params)
        tiles = mask_set.tiles.filter(version__gt=asked["since"])
        rows = (tiles if asked["lines"] else tiles.exclude(layer=LINES)).values_list("layer", "column", "row", "bits")
        return tiles_response(request, rows, version=mask_set.version, status=mask_set.status)

    @extend_schema(request=EditSerializer, responses=VersionSerializer)
    @action(detail=True, methods=["post"], url_path="mask/edits")
    def edit(self, request: Request, pk: str) -> Response:
        """Paint or erase runs of pixels. The answer comes once the edit is on disk."""
        mask_set, edit = self.own_mask_set(), validated(EditSerializer, request.data)
        size = mask_set.mural.width, mask_set.mural.height
        changes = [
            Change(change["layer"], change["value"], Region.from_edit(*size, change["runs"]).tiles(), change["origin"])
            for change in edit["changes"]
        ]
        return Response({"version": mask_set.apply(changes, caller(request), edit["id"])})

    @extend_schema(responses=RevisionSerializer(many=True))
    @action(detail=True, url_path="mask/revisions")
    def revisions(self, request: Request, pk: str) -> Response:
        revisions = self.mask_set().revisions.select_related("author").defer("layers")
        return self.get_paginated_response(RevisionSerializer(self.paginate_queryset(revisions), many=True).data)

    @extend_schema(request=None, responses={201: RevisionSerializer})
    @revisions.mapping.post
    def freeze(self, request: Request, pk: str) -> Response:
        """Keep the draft as a revision, which never changes."""
        return Response(RevisionSerializer(self.mask_set().freeze(caller(request))).data, 201)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True, url_path=f"{REVISION}/image")
    def image(self, request: Request, pk: str, number: str) -> HttpResponse:
        """White where the revision would be filled."""
        mask_set = self.mask_set()
        mural, revision = mask_set.mural, get_object_or_404(mask_set.revisions.all(), number=number)
        png = mask_png(mural.width, mural.height, revision.to_fill())
        headers = {"Content-Disposition": disposition(f"{mural.title}-mask-{number}.png")}
        return HttpResponse(png, content_type="image/png", headers=headers)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True, url_path=f"{REVISION}/lines")
    def lines(self, request: Request, pk: str, number: str) -> HttpResponse:
        """The revision's drawn lines, black on white."""
        mask_set = self.mask_set()
        mural, revision = mask_set.mural, get_object_or_404(mask_set.revisions.all(), number=number)
        return drawing_response(mural, revision.lines().tiles())

    @extend_schema(parameters=[AgainstSerializer, PACKED], responses=TilesSerializer)
    @action(detail=True, url_path=f"{REVISION}/difference")
    def difference(self, request: Request, pk: str, number: str) -> HttpResponseBase:
        """Layers `added`, `removed`, `reclassed` and `kept`: what it changed, or with `against`, what changed since.

        Drawn lines are apart, as `lines_added`, `lines_removed` and `lines_kept`.
        """
        mask_set, against = self.mask_set(), validated(AgainstSerializer, request.query_params).get("against")
        revisions = mask_set.revisions.all()
        own = get_object_or_404(revisions, number=number)
        after: Revision | MaskSet
        if against is None:
            before, after = revisions.filter(number__lt=number).first(), own
        else:
            before, after = own, get_object_or_404(revisions, number=against) if against else mask_set
        return layers_response(request, difference(mask_set.mural, before, after))

    @extend_schema(request=None, responses={201: RevisionSerializer})
    @action(detail=True, methods=["post"], url_path=f"{REVISION}/revert")
    def revert(self, request: Request, pk: str, number: str) -> Response:
        """Make the draft as this revision was. What it held is kept as a revision first."""
        mask_set = self.own_mask_set()
        earlier = get_object_or_404(mask_set.revisions.all(), number=number)
        revision = mask_set.take(earlier.regions(), caller(request), replace=True, earlier=earlier)
        return Response(RevisionSerializer(revision).data, 201)
