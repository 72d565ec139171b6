"""What the routes about masks share."""

import base64
import json
from collections.abc import Iterable
from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import HttpResponse, HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers, viewsets
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.models import Collection, MaskSet, Mural
from annotations.models.masks import Layers
from annotations.models.teamwork import masks_visible_to
from muralsite.api import caller

WHICH_MASK = OpenApiParameter("set", str, description="The id of an independent mask, instead of the main one.")
PACKED = OpenApiParameter(
    "packed",
    str,
    description="If present, the answer is binary: a little-endian uint32, that many bytes of the JSON with each "
    "tile's `bits` as their length, and then every tile's bits.",
)


class TileSerializer(serializers.Serializer):
    layer = serializers.CharField()
    column = serializers.IntegerField()
    row = serializers.IntegerField()
    bits = serializers.CharField(help_text="Base64 of runs in the 512 px tile: y, x, length, as little-endian uint16.")


class TilesSerializer(serializers.Serializer):
    tiles = TileSerializer(many=True)


def tiles_response(request: Request, tiles: Iterable[tuple[str, int, int, Any]], **facts: Any) -> HttpResponseBase:
    """From (layer, column, row, bits). Built by hand: a serializer would be slow over a large wall's thousands."""
    packed, found = "packed" in request.query_params, list(tiles)
    rows = [
        {"layer": key, "column": x, "row": y, "bits": len(data) if packed else base64.b64encode(data).decode()}
        for key, x, y, data in found
    ]
    if not packed:
        return Response({**facts, "tiles": rows})
    index = json.dumps({**facts, "tiles": rows}).encode()
    # Even, so that the browser can read the runs where they lie.
    index += b" " * (len(index) % 2)
    parts = [len(index).to_bytes(4, "little"), index, *(tile[3] for tile in found)]
    return HttpResponse(b"".join(parts), content_type="application/octet-stream")


def layers_response(request: Request, layers: Layers) -> HttpResponseBase:
    return tiles_response(request, ((key, *cell, data) for key, each in layers.items() for cell, data in each.packed()))


class MuralRoutes(viewsets.GenericViewSet):
    queryset = Mural.objects.none()

    def get_queryset(self) -> QuerySet[Mural]:
        return Mural.visible_to(self.request.user)

    def mask_set(self) -> MaskSet:
        """The main mask, or the one that `?set=` names."""
        mural = self.get_object()
        if chosen := self.request.query_params.get("set"):
            return get_object_or_404(masks_visible_to(caller(self.request)), mural=mural, pk=chosen)
        return MaskSet.main(mural)

    def own_mask_set(self) -> MaskSet:
        """As `mask_set`, for routes that paint."""
        mask_set = self.mask_set()
        if mask_set.owner_id not in (None, self.request.user.pk):
            raise PermissionDenied(_("This is someone else’s independent mask, so only they can paint on it."))
        return mask_set


class CollectionRoutes(viewsets.GenericViewSet):
    queryset = Collection.objects.none()

    def get_queryset(self) -> QuerySet[Collection]:
        return Collection.visible_to(self.request.user)
