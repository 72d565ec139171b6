"""Experiments, realism reports and data sets: made by curators, worked on by the batch worker."""

from dataclasses import fields
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, HttpResponseBase
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.api.murals import FILE
from inpaint_app.engine.damage.kinds import KINDS, PHOTOGRAPHED_KINDS
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.lab.api.common import KeptViewSet
from inpaint_app.lab.experiment.design import SETUPS, SMALLEST, Design
from inpaint_app.lab.labels import KIND_LABELS
from inpaint_app.lab.models import LabRun, Work, originals
from inpaint_app.limits import MOST_MARGIN, MOST_SEED
from inpaint_app.outside import LONGEST_NAME
from inpaint_app.tuning.methods import offered
from muralsite.accounts.api import by_collection
from muralsite.api import validated
from muralsite.errors import Refusal
from muralsite.http import attachment
from muralsite.jobs.api import JobSerializer
from muralsite.policy import REPORTS

# Cutting an experiment's crops is the one step that is not sliced.
MOST_CROPS, LARGEST_CROP = 1000, 2048


def some_of(choices: Any, default: Any = serializers.empty) -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField(list(choices)), allow_empty=False, default=default)


class LabRunSerializer(serializers.ModelSerializer):
    job = JobSerializer()
    files = serializers.ListField(child=serializers.CharField(), help_text="Those ready under `files/{name}/`.")
    page = serializers.SerializerMethodField()

    class Meta:
        model = LabRun
        fields = ["id", "collection", "title", "options", "job", "summary", "files", "created_at", "page"]

    def get_page(self, run: LabRun) -> str:
        if run.work == Work.EXPERIMENT:
            return reverse("experiment", args=[run.pk])
        return reverse("lab", args=[run.collection_id])


class StartSerializer(serializers.Serializer):
    collection = serializers.UUIDField()
    title = serializers.CharField(max_length=200, default="", allow_blank=True)
    use_samples = serializers.BooleanField(default=False, help_text="The collection’s photographs of damage.")
    seed = serializers.IntegerField(default=0, min_value=0, max_value=MOST_SEED)


class CropsSerializer(StartSerializer):
    crop = serializers.IntegerField(default=256, min_value=SMALLEST, max_value=LARGEST_CROP, help_text="As cut.")
    size = serializers.IntegerField(default=256, min_value=SMALLEST, help_text="As scaled down.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        Design(**{field.name: attrs[field.name] for field in fields(Design) if field.name in attrs})
        return attrs


class ExperimentSerializer(CropsSerializer):
    methods = serializers.ListField(
        child=serializers.CharField(), allow_empty=False, help_text="From `/api/methods/`. No chosen model stands in."
    )
    setups = some_of(SETUPS, list(SETUPS))
    metrics = some_of(METRICS, list(METRICS))
    crops = serializers.IntegerField(default=Design.crops, min_value=1, max_value=MOST_CROPS, help_text="At most.")
    margin = serializers.IntegerField(default=0, min_value=0, max_value=MOST_MARGIN, help_text="Around inexact masks.")
    every_kind = serializers.BooleanField(default=False, help_text="All four on each crop, instead of in turn.")


class DatasetSerializer(CropsSerializer):
    crop = serializers.IntegerField(default=512, min_value=SMALLEST, max_value=LARGEST_CROP, help_text="As cut.")
    kinds = some_of(KIND_LABELS.items(), list(KINDS))
    test_share = serializers.FloatField(default=0.1, min_value=0, max_value=0.9, help_text="Of the murals.")


class RealismSerializer(StartSerializer):
    kinds = some_of(KIND_LABELS.items(), list(PHOTOGRAPHED_KINDS))
    repeats = serializers.IntegerField(default=3, min_value=1, max_value=20)


class ExperimentResultsSerializer(serializers.Serializer):
    method = serializers.CharField(max_length=LONGEST_NAME, help_text="Its name in the tables, such as LaMa.")
    file = serializers.FileField(help_text="A zip of pictures, named after those in `inputs.zip`.")


class BroughtSerializer(serializers.Serializer):
    method = serializers.CharField()
    taken = serializers.IntegerField()
    missing = serializers.IntegerField(help_text="Cases for which it still has no result.")
    changed_outside = serializers.IntegerField(help_text="Results that differed from their input outside the mask.")


def started_by(serializer: type[StartSerializer]) -> Any:
    return extend_schema_view(create=extend_schema(request=serializer, responses={201: LabRunSerializer}))


@by_collection
class LabRuns(KeptViewSet):
    serializer_class = LabRunSerializer
    queryset = LabRun.objects.none()
    work: Work
    start: type[StartSerializer]

    def get_queryset(self) -> QuerySet[LabRun]:
        return super().get_queryset().filter(work=self.work).select_related("job")

    def create(self, request: Request) -> Response:
        options = dict(validated(self.start, request.data))
        collection = curated(request, options.pop("collection"))
        if not originals(collection).exists():
            raise Refusal(_("Add photographs to this collection first."))
        if unknown := set(options.get("methods", [])) - offered(collection.pk).keys():
            raise serializers.ValidationError({"methods": [_("There is no method “%s” here.") % min(unknown)]})
        return Response(LabRunSerializer(LabRun.start(self.work, collection, options.pop("title"), options)).data, 201)

    def perform_destroy(self, instance: Any) -> None:
        if instance.job.active:
            instance.job.cancel()
        instance.discard()

    @extend_schema(responses=FILE)
    @action(detail=True, url_path=r"files/(?P<name>[a-z]+\.[a-z]+)")
    def file(self, request: Request, pk: str, name: str) -> HttpResponseBase:
        run = self.get_object()
        if name not in run.files:
            raise Http404
        if name.endswith(".html"):
            return HttpResponse((run.folder / name).read_bytes(), headers=REPORTS)
        return attachment((run.folder / name).open("rb"), f"{run.title}-{name}")


@started_by(RealismSerializer)
class RealismReports(LabRuns):
    """The collection's masked damage, and its samples, measured against procedural damage."""

    work, start = Work.REALISM, RealismSerializer


@started_by(DatasetSerializer)
class Datasets(LabRuns):
    """Clean crops with damage and masks, split by mural."""

    work, start = Work.DATASET, DatasetSerializer


@started_by(ExperimentSerializer)
class Experiments(LabRuns):
    """Methods compared in four set-ups: three on the collection's unmarked paint, and one on its masked damage."""

    work, start = Work.EXPERIMENT, ExperimentSerializer

    @extend_schema(request=ExperimentResultsSerializer, responses={201: BroughtSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def results(self, request: Request, pk: str) -> Response:
        """Add results made elsewhere, and score them. Those of the same method for the same cases are replaced."""
        from inpaint_app.lab.experiment.outside import bring
        from inpaint_app.lab.experiment.store import Store

        run, given = self.get_object(), validated(ExperimentResultsSerializer, request.data)
        if run.job.active or "inputs.zip" not in run.files:
            raise Refusal(_("The experiment has not finished. Bring results when it has."))
        brought = bring(
            Store(run.folder), given["method"], Path(given["file"].temporary_file_path()), given["file"].name
        )
        with transaction.atomic():
            # Locked, so that two uploads at once share one job.
            if not (run := LabRun.objects.select_for_update().get(pk=run.pk)).job.active:
                run.resume()
        return Response(BroughtSerializer(brought).data, 201)
