"""What anyone may read. Nothing here can be kept by a cache, so that unpublishing takes effect at once."""

from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.utils.cache import get_conditional_response
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.murals import FILE, JPEG, TILE_PATH, tile_place
from inpaint_app.gallery.api.common import EXPORT_PATH, STYLE, LossSerializer, exported
from inpaint_app.gallery.api.publishing import GallerySerializer, OnShowSerializer
from inpaint_app.gallery.composing import losses_of
from inpaint_app.gallery.losses import losses_in
from inpaint_app.gallery.models import Exhibit, Gallery
from inpaint_app.gallery.pictures import STYLES, Picture
from inpaint_app.gallery.provenance import provenance
from muralsite.accounts.api import by_collection
from muralsite.api import narrowed


class Open(viewsets.GenericViewSet):
    authentication_classes = []
    permission_classes = []

    def finalize_response(self, request: Request, response: Any, *args: Any, **kwargs: Any) -> Any:
        response["Cache-Control"] = "no-cache"
        return super().finalize_response(request, response, *args, **kwargs)


class PublicGalleries(mixins.ListModelMixin, Open):
    serializer_class = GallerySerializer
    queryset = Gallery.public()


@by_collection
class PublicExhibits(mixins.ListModelMixin, mixins.RetrieveModelMixin, Open):
    serializer_class = OnShowSerializer
    queryset = Exhibit.public()

    def get_queryset(self) -> QuerySet[Exhibit]:
        return narrowed(super().get_queryset(), self.request, collection="mural__collection")

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=f"(?P<side>{'|'.join(STYLES)}|outline)/{TILE_PATH}")
    def tile(self, request: Request, pk: str, side: str, level: str, column: str, row: str) -> HttpResponse:
        """From the exhibit's `finest_level` up. An outline is a PNG."""
        exhibit = self.get_object()
        version, place = exhibit.restoration, tile_place(exhibit.mural, level, column, row)
        if place[0] < exhibit.finest_level:
            raise Http404
        response = get_conditional_response(request, etag=(tag := f'"{version.pk}"')) or (
            HttpResponse(losses_in(version.archive).outline(*place), "image/png")
            if side == "outline"
            else HttpResponse(Picture.of(version, side).tile(*place), "image/jpeg")
        )
        response["ETag"] = tag
        return response

    @extend_schema(responses=LossSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def parts(self, request: Request, pk: str) -> Response:
        """Its losses in reading order, on the photograph at full size."""
        return Response(LossSerializer(losses_of(self.get_object().restoration), many=True).data)

    @extend_schema(responses=dict)
    @action(detail=True)
    def provenance(self, request: Request, pk: str) -> Response:
        exhibit = self.get_object()
        return Response(provenance(exhibit.restoration, exhibit))

    @extend_schema(responses=FILE, parameters=[STYLE])
    @action(detail=True, url_path=EXPORT_PATH)
    def export(self, request: Request, pk: str, form: str) -> StreamingHttpResponse:
        """At its public size, if its curator allows downloads."""
        exhibit = self.get_object()
        if not exhibit.downloads:
            raise PermissionDenied(_("This mural’s curator does not offer it for download."))
        return exported(request, exhibit.restoration, form, exhibit.finest_level)
