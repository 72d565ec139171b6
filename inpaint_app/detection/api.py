from typing import Any

from django.db import transaction
from django.http import HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.base import PACKED, MuralRoutes, TilesSerializer, tiles_response
from annotations.api.masks import REVISION, Runs, SinceSerializer, VersionSerializer
from annotations.models import MaskSet
from annotations.models.masks import Change
from annotations.regions import Region
from inpaint_app.detection.models import JudgedLosses, Mark, Proposal, Suggested
from inpaint_app.engine.detection.grades import MOST_SENSITIVE, USUAL
from inpaint_app.models import Restoration
from muralsite.api import caller, validated
from muralsite.errors import Refusal
from muralsite.jobs.api import JobSerializer
from muralsite.jobs.models import ACTIVE, Job, Queue


class ProposalSerializer(serializers.ModelSerializer):
    job = JobSerializer(allow_null=True)
    may_cancel = serializers.SerializerMethodField(help_text="Whether you may cancel that job.")

    class Meta:
        model = Proposal
        fields = ["job", "may_cancel", "generation", "detector", "weights_sha256"]

    def get_may_cancel(self, proposal: Proposal) -> bool:
        job = proposal.job
        return bool(job and job.active and job.answers_to(caller(self.context["request"])))


class SensitivitySerializer(serializers.Serializer):
    sensitivity = serializers.IntegerField(default=USUAL, min_value=1, max_value=MOST_SENSITIVE)


class MarkSerializer(serializers.Serializer):
    layer = serializers.ChoiceField(Mark.choices)
    value = serializers.BooleanField(help_text="True marks, false clears.")
    runs = Runs(help_text="As in a mask's edits.")


class MarkingSerializer(serializers.Serializer):
    changes = serializers.ListField(child=MarkSerializer(), max_length=200)


class MarksSerializer(VersionSerializer, TilesSerializer):
    pass


class SuggestedSerializer(TilesSerializer):
    pixels = serializers.IntegerField()


class Suggestions(MuralRoutes):
    """What the detector proposes for a mural's main mask. To accept some, send an edit with that `origin`."""

    serializer_class = ProposalSerializer

    def proposal(self) -> Proposal:
        return get_object_or_404(Proposal.objects.select_related("job", "mural"), mural=self.get_object())

    @action(detail=True)
    def suggestions(self, request: Request, pk: str) -> Response:
        return Response(self.get_serializer(self.proposal()).data)

    @extend_schema(request=None, responses={202: ProposalSerializer})
    @suggestions.mapping.post
    def suggest(self, request: Request, pk: str) -> Response:
        """Search the whole mural as a job, unless the collection's detector already has."""
        return Response(self.get_serializer(Proposal.request(self.get_object(), caller(request))).data, 202)

    @extend_schema(parameters=[SensitivitySerializer, PACKED], responses=TilesSerializer)
    @action(detail=True, url_path="suggestions/tiles")
    def tiles(self, request: Request, pk: str) -> HttpResponseBase:
        """A layer for each kind of damage. It includes what has been rejected or masked."""
        proposal = self.proposal()
        return tiles_response(request, proposal.proposed(**validated(SensitivitySerializer, request.query_params)))

    @extend_schema(parameters=[SinceSerializer, PACKED], responses=MarksSerializer)
    @action(detail=True, url_path="suggestions/marks")
    def marks(self, request: Request, pk: str) -> HttpResponseBase:
        """What was rejected, and the strokes that refine the proposal."""
        proposal, since = self.proposal(), validated(SinceSerializer, request.query_params)["since"]
        tiles = proposal.marks.filter(layer__in=Mark.values, version__gt=since)
        return tiles_response(request, tiles.values_list("layer", "column", "row", "bits"), version=proposal.version)

    @extend_schema(request=MarkingSerializer, responses=VersionSerializer)
    @action(detail=True, methods=["post"], url_path="suggestions/marks/edits")
    def mark(self, request: Request, pk: str) -> Response:
        """A change to `@damage` or `@intact` queues a refinement."""
        proposal = self.proposal()
        size = proposal.mural.width, proposal.mural.height
        changes = [
            Change(each["layer"], each["value"], Region.from_edit(*size, each["runs"]).tiles())
            for each in validated(MarkingSerializer, request.data)["changes"]
        ]
        return Response({"version": proposal.mark(changes, caller(request))})

    @extend_schema(parameters=[PACKED], responses=SuggestedSerializer)
    @action(detail=True, url_path=f"{REVISION}/suggested")
    def suggested(self, request: Request, pk: str, number: str) -> HttpResponseBase:
        """The pixels of a revision that were accepted from the detector, as the layer `suggested`."""
        revision = get_object_or_404(MaskSet.main(self.get_object()).revisions.all(), number=number)
        record = Suggested.objects.filter(revision=revision).first()
        tiles = (("suggested", *cell, data) for cell, data in (record.region().packed() if record else ()))
        return tiles_response(request, tiles, pixels=record.pixels if record else 0)


class JudgedLossSerializer(serializers.Serializer):
    box = serializers.ListField(child=serializers.IntegerField(), help_text="Left, top, width and height.")
    pixels = serializers.IntegerField()
    fill_quality = serializers.FloatField(help_text="From 0 to 1; higher is better. An aid to looking, and no more.")


class JudgedLossesSerializer(serializers.Serializer):
    losses = JudgedLossSerializer(many=True)


class Losses(viewsets.GenericViewSet):
    serializer_class = JudgedLossesSerializer
    queryset = Restoration.objects.none()

    def get_queryset(self) -> Any:
        return Restoration.visible_to(self.request.user)

    @action(detail=True)
    def losses(self, request: Request, pk: str) -> Response:
        """Worst fill first. Empty until the restoration has been scored."""
        judged = JudgedLosses.objects.filter(restoration=self.get_object()).first()
        rows = judged.losses if judged else []
        return Response({"losses": [{"box": box, "pixels": n, "fill_quality": each} for box, n, each in rows]})

    @extend_schema(request=None, responses={202: JobSerializer})
    @losses.mapping.post
    @transaction.atomic
    def judge(self, request: Request, pk: str) -> Response:
        """Judge the losses of a restoration that was scored without `fill_quality`."""
        restoration = self.get_object()
        if not restoration.ready:
            raise Refusal(_("This restoration has not finished."))
        job = Job.objects.filter(kind="rank_losses", subject=restoration.pk, state__in=ACTIVE).first()
        team, user = restoration.mural.collection_id, caller(request)
        return Response(
            JobSerializer(job or Job.submit("rank_losses", restoration.pk, team, Queue.GPU, user)).data, 202
        )
