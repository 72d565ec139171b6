import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from django.http import StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import WHICH_MASK, CollectionRoutes, MuralRoutes
from annotations.api.masks import RevisionSerializer
from annotations.api.murals import FILE
from annotations.exchange import Import, export
from annotations.formats import files
from annotations.models import Collection, MaskSet
from annotations.models.collections import UNCLASSIFIED
from muralsite.api import caller, validated
from muralsite.errors import Refusal
from muralsite.http import attachment


class ImportSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="A mask image; a COCO, CVAT, Label Studio or LabelMe file; or a zip.")
    layer = serializers.SlugField(default=UNCLASSIFIED, help_text="For plain images and unknown labels.")
    invert = serializers.BooleanField(default=False, help_text="For masks that are black on damage.")
    replace = serializers.BooleanField(default=False, help_text="Instead of adding to what is painted.")
    dry_run = serializers.BooleanField(default=False, help_text="Only say what would be imported.")


class ArrivalSerializer(serializers.Serializer):
    mural = serializers.UUIDField(source="mask_set.mural_id")
    title = serializers.CharField(source="mask_set.mural.title")
    percent = serializers.FloatField(help_text="How much of the photograph the file's mask covers.")


class CoverageSerializer(serializers.Serializer):
    arrivals = ArrivalSerializer(many=True)
    labels = serializers.DictField(child=serializers.CharField(), help_text="The class that each label goes to.")
    refused = serializers.ListField(child=serializers.CharField(), help_text="Why, for each mask left out.")


class ExportSerializer(serializers.Serializer):
    to = serializers.ChoiceField(files.CHOICES)
    layer = serializers.SlugField(default="", allow_blank=True, help_text="Only this class.")


def _import(
    request: Request, collection: Collection, plan: Callable[[Import, files.Reading], Import]
) -> tuple[Import, list[Any]]:
    given = validated(ImportSerializer, request.data)
    reading = files.read(Path(given["file"].temporary_file_path()), given["file"].name)
    planned = plan(Import(collection, given["layer"], given["invert"]), reading)
    return planned, [] if given["dry_run"] else planned.save(caller(request), replace=given["replace"])


def _export(request: Request, collection: Collection, masks: Sequence[MaskSet], title: str) -> StreamingHttpResponse:
    asked = validated(ExportSerializer, request.query_params)
    sheets = export(collection, masks, asked["to"], asked["layer"])
    if not any(sheet.layers for sheet in sheets):
        raise Refusal(_("There is nothing to export: no such damage is masked yet."))
    written, file = list(files.WRITERS[asked["to"]](sheets)), tempfile.TemporaryFile()  # noqa: SIM115
    if len(written) > 1:
        files.write_zip(written, file)
        return attachment(file, f"{title}-{asked['to']}.zip")
    [(name, data)] = written
    file.write(data)
    # These two are paired with their photograph by name.
    own = {"png": f"{Path(name).stem}_mask.png", "labelme": name}
    return attachment(file, own.get(asked["to"], f"{title}-{name}"))


@extend_schema(parameters=[WHICH_MASK])
class MuralExchange(MuralRoutes):
    @extend_schema(request=ImportSerializer, responses={200: CoverageSerializer, 201: RevisionSerializer})
    @action(detail=True, methods=["post"], url_path="mask/import", parser_classes=[MultiPartParser])
    def upload(self, request: Request, pk: str) -> Response:
        """Import a mask in any format. What was painted before is kept as a revision."""
        mask_set = self.own_mask_set()
        planned, kept = _import(request, mask_set.mural.collection, lambda new, read: new.for_mask(read, mask_set))
        return Response(RevisionSerializer(kept[0]).data, 201) if kept else Response(CoverageSerializer(planned).data)

    @extend_schema(parameters=[ExportSerializer], responses=FILE)
    @action(detail=True, url_path="mask/export")
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The draft."""
        mask_set = self.mask_set()
        return _export(request, mask_set.mural.collection, [mask_set], mask_set.mural.title)


class CollectionExchange(CollectionRoutes):
    @extend_schema(request=ImportSerializer, responses={200: CoverageSerializer, 201: CoverageSerializer})
    @action(detail=True, methods=["post"], url_path="masks/import", parser_classes=[MultiPartParser])
    def upload(self, request: Request, pk: str) -> Response:
        """Import masks for many murals, paired by file name or title. For curators."""
        collection = self.get_object()
        collection.require_curator(request.user)
        planned, kept = _import(request, collection, Import.for_collection)
        return Response(CoverageSerializer(planned).data, 201 if kept else 200)

    @extend_schema(parameters=[ExportSerializer], responses=FILE)
    @action(detail=True, url_path="masks/export")
    def export(self, request: Request, pk: str) -> StreamingHttpResponse:
        """Every main mask that has been begun."""
        collection = self.get_object()
        masks = MaskSet.mains(collection.live_murals()).filter(version__gt=0)
        return _export(request, collection, list(masks), collection.name)
