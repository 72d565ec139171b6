"""The volunteer's side of a study. No answer here depends on the method: not a URL, a header or a size."""

from django.http import Http404, HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.imaging.arrays import png_bytes, srgb_array
from annotations.imaging.pyramid import open_level
from inpaint_app.review.models import HIGHEST, LOWEST, Rater, Stimulus, Study
from muralsite.api import validated
from muralsite.errors import Refusal
from muralsite.http import private_image

TRIAL = "trials/(?P<position>[0-9]{1,6})"


class EnrolmentSerializer(serializers.Serializer):
    study = serializers.CharField(help_text="The last part of the study's link.")


class RaterSerializer(serializers.ModelSerializer):
    total = serializers.IntegerField(source="study.stimuli.count")
    unrated = serializers.ListField(child=serializers.IntegerField(), help_text="Positions of the trials left.")

    class Meta:
        model = Rater
        fields = ["key", "total", "unrated"]


class VoteSerializer(serializers.Serializer):
    score = serializers.IntegerField(min_value=LOWEST, max_value=HIGHEST)


class Raters(viewsets.GenericViewSet):
    """Needs no account: a rater's key is the only credential."""

    authentication_classes = []
    permission_classes = []
    serializer_class = RaterSerializer
    queryset = Rater.objects.filter(study__in=Study.live()).select_related("study")
    lookup_field = "key"

    @extend_schema(request=EnrolmentSerializer)
    def create(self, request: Request) -> Response:
        study = get_object_or_404(Study.live(), key=validated(EnrolmentSerializer, request.data)["study"])
        return Response(RaterSerializer(_if_open(study).raters.create()).data, 201)

    def retrieve(self, request: Request, key: str) -> Response:
        return Response(RaterSerializer(self.get_object()).data)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True, url_path=TRIAL + "/(?P<side>damaged|restored)")
    def image(self, request: Request, key: str, position: str, side: str) -> HttpResponse:
        stimulus = _trial(self.get_object(), position)
        restoration, box = stimulus.restoration, stimulus.box
        original = open_level(restoration.mural.working_path)
        crop = original.crop(*box) if side == "damaged" else restoration.archive.composite(box)
        # Uncompressed, because a smooth fill would make a smaller file.
        return private_image(png_bytes(srgb_array(crop), compression=0), "image/png")

    @extend_schema(request=VoteSerializer, responses={204: None})
    @action(detail=True, methods=["put"], url_path=TRIAL)
    def vote(self, request: Request, key: str, position: str) -> Response:
        """The first vote stands, so sending one again is safe."""
        rater = self.get_object()
        rater.votes.get_or_create(stimulus=_trial(rater, position), defaults=validated(VoteSerializer, request.data))
        return Response(status=204)


def _if_open(study: Study) -> Study:
    if not study.open:
        raise Refusal(_("This study has closed."))
    return study


def _trial(rater: Rater, position: str) -> Stimulus:
    _if_open(rater.study)
    trials = rater.trials()
    if int(position) >= len(trials):
        raise Http404
    return trials[int(position)]
