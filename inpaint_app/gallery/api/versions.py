from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.masks import drawing_response
from annotations.api.murals import FILE, JPEG, TILE_PATH, tile_place
from inpaint_app.api import RestorationSerializer
from inpaint_app.gallery.api.common import EXPORT_PATH, PNG, STYLE, LossSerializer, exported
from inpaint_app.gallery.composing import compose, lines_of, losses_of
from inpaint_app.gallery.losses import losses_in
from inpaint_app.gallery.models import Derivative
from inpaint_app.gallery.pictures import Picture
from inpaint_app.gallery.provenance import provenance
from inpaint_app.models import Restoration
from muralsite.api import caller, validated
from muralsite.errors import Refusal
from muralsite.http import private_image
from muralsite.jobs.api import JobSerializer


class PickSerializer(serializers.Serializer):
    loss = serializers.IntegerField(help_text="Its number in `parts`.")
    version = serializers.UUIDField(allow_null=True, help_text="Whose fill to take. Null leaves the loss unfilled.")


class CompositeSerializer(serializers.Serializer):
    picks = PickSerializer(many=True, allow_empty=False)


class DerivativeSerializer(serializers.ModelSerializer):
    job = JobSerializer(read_only=True)

    class Meta:
        model = Derivative
        fields = ["kind", "job"]


class Versions(viewsets.GenericViewSet):
    queryset = Restoration.objects.none()

    def get_queryset(self) -> QuerySet[Restoration]:
        return Restoration.visible_to(self.request.user).select_related("mural")

    @extend_schema(responses=LossSerializer(many=True))
    @action(detail=True, pagination_class=None)
    def parts(self, request: Request, pk: str) -> Response:
        """Its losses in reading order, numbered as a composite picks them."""
        return Response(LossSerializer(losses_of(self.get_object()), many=True).data)

    @extend_schema(request=CompositeSerializer, responses={201: RestorationSerializer})
    @action(detail=True, methods=["post"])
    def composite(self, request: Request, pk: str) -> Response:
        """Make a new version that is this one, except in the losses picked."""
        version = self.get_object()
        version.mural.collection.require_curator(request.user)
        picks = {each["loss"]: each["version"] for each in validated(CompositeSerializer, request.data)["picks"]}
        wanted = set(picks.values()) - {None}
        sources = Restoration.finished().filter(mural=version.mural).in_bulk(wanted)
        if len(sources) < len(wanted):
            raise Refusal(_("A fill must come from a finished version of this same mural."))
        new = compose(version, {loss: sources.get(source) for loss, source in picks.items()}, caller(request))
        return Response(RestorationSerializer(new).data, 201)

    @extend_schema(request=DerivativeSerializer, responses={202: DerivativeSerializer})
    @action(detail=True, methods=["post"])
    def derivatives(self, request: Request, pk: str) -> Response:
        """Have a rendering made, or the stored file checked."""
        version, kind = self.get_object(), validated(DerivativeSerializer, request.data)["kind"]
        return Response(DerivativeSerializer(Derivative.request(version, kind)).data, 202)

    @extend_schema(responses=JPEG, operation_id="restorations_rendering_tiles_retrieve")
    @action(detail=True, url_path="(?P<style>tratteggio|neutral)/" + TILE_PATH)
    def rendering(self, request: Request, pk: str, style: str, level: str, column: str, row: str) -> HttpResponse:
        """As a mural's tiles, once that rendering has been made."""
        version = self.get_object()
        return private_image(Picture.of(version, style).tile(*tile_place(version.mural, level, column, row)))

    @extend_schema(responses=PNG)
    @action(detail=True, url_path="outline/" + TILE_PATH)
    def outline(self, request: Request, pk: str, level: str, column: str, row: str) -> HttpResponse:
        """Clear tiles with a line around every reconstructed pixel."""
        version = self.get_object()
        place = tile_place(version.mural, level, column, row)
        return private_image(losses_in(version.archive).outline(*place), "image/png")

    @extend_schema(responses=PNG)
    @action(detail=True)
    def lines(self, request: Request, pk: str) -> HttpResponse:
        """The drawn lines that it followed, black on white, as `manage.py restore --lines` takes them."""
        version = self.get_object()
        if not version.line_pixels:
            raise Refusal(_("This restoration has followed no drawn lines."))
        return drawing_response(version.mural, lines_of(version).tiles())

    @extend_schema(responses=dict)
    @action(detail=True)
    def provenance(self, request: Request, pk: str) -> Response:
        return Response(provenance(self.get_object()))

    @extend_schema(responses=FILE, parameters=[STYLE])
    @action(detail=True, url_path=EXPORT_PATH)
    def export(self, request: Request, pk: str, form: str) -> StreamingHttpResponse:
        """`master` is lossless, `web` is an sRGB JPEG, and `fill` is clear wherever nothing was filled."""
        return exported(request, self.get_object(), form)

    @extend_schema(responses=FILE)
    @action(detail=True)
    def download(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The master: lossless, with the original's depth and profile. TIFF for a TIFF, otherwise PNG."""
        return exported(request, self.get_object(), "master")
