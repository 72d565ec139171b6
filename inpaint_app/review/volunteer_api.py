"""The volunteer's side of a study. No answer here depends on the method: not a URL, a header or a size."""

from django.http import HttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from inpaint_app.review import volunteering
from inpaint_app.review.models import Expertise, Rater, Study, new_key
from muralsite.api import validated
from muralsite.http import private_image

TRIAL = "trials/(?P<position>[0-9]{1,6})"
PNG = {(200, "image/png"): bytes}
LONGEST_ANSWER = 2**31 - 1


def _prolific(parameter: str) -> serializers.Field:
    return serializers.CharField(default="", allow_blank=True, max_length=64, help_text=f"Prolific's `{parameter}`.")


class EnrolmentSerializer(serializers.Serializer):
    study = serializers.SlugField(help_text="The last part of the study's link.")
    consent = serializers.BooleanField()
    expertise = serializers.ChoiceField(Expertise.choices)
    key = serializers.SlugField(
        default=new_key, min_length=22, max_length=64, help_text="Send a random one of your own, and a retry is safe."
    )
    prolific_pid = _prolific("PROLIFIC_PID")
    prolific_study = _prolific("STUDY_ID")
    prolific_session = _prolific("SESSION_ID")

    def validate_consent(self, given: bool) -> bool:
        if not given:
            raise serializers.ValidationError(_("Nobody can take part without consenting."))
        return given


class ProgressSerializer(serializers.Serializer):
    key = serializers.CharField()
    total = serializers.IntegerField()
    practice = serializers.IntegerField(help_text="How many of the first trials do not count.")
    unrated = serializers.ListField(child=serializers.IntegerField(), help_text="Positions of the trials left.")
    completion_code = serializers.CharField(help_text="For a Prolific participant who has finished.")


class VoteSerializer(serializers.Serializer):
    scores = serializers.ListField(child=serializers.IntegerField(), help_text="One for each criterion.")
    milliseconds = serializers.IntegerField(min_value=0, max_value=LONGEST_ANSWER, help_text="Since it showed.")


class Raters(viewsets.GenericViewSet):
    """Needs no account: a rater's key is the only credential."""

    authentication_classes = []
    permission_classes = []
    serializer_class = ProgressSerializer
    # Only what a vote needs, since this query is most of its cost.
    queryset = Rater.objects.select_related("study__collection").only(
        *("key", "trials", "practice", "prolific_pid", "study__collection__deleted_at"),
        *(f"study__{name}" for name in ("deleted_at", "open", "fingerprint", "criteria", "points")),
    )
    lookup_field = "key"
    lookup_value_regex = "[-A-Za-z0-9_]+"

    @extend_schema(request=EnrolmentSerializer)
    def create(self, request: Request) -> Response:
        fields = validated(EnrolmentSerializer, request.data)
        del fields["consent"]
        study = get_object_or_404(Study.objects, key=fields.pop("study"))
        return Response(volunteering.progress(volunteering.enrol(study, **fields)), 201)

    def retrieve(self, request: Request, key: str) -> Response:
        return Response(volunteering.progress(self.get_object()))

    def destroy(self, request: Request, key: str) -> Response:
        """Withdraw, which deletes the rater and their votes. It works after the study has closed, too."""
        volunteering.withdraw(self.get_object())
        return Response(status=204)

    @extend_schema(responses=PNG)
    @action(detail=True, url_path=TRIAL + "/picture")
    def picture(self, request: Request, key: str, position: str) -> HttpResponse:
        """The damaged crop on the left, and the version to rate on the right."""
        rater = self.get_object()
        path = rater.study.picture_path(volunteering.stimulus_at(rater, int(position)))
        return private_image(path.read_bytes(), "image/png")

    @extend_schema(request=VoteSerializer, responses={204: None})
    @action(detail=True, methods=["put"], url_path=TRIAL)
    def vote(self, request: Request, key: str, position: str) -> Response:
        """The first vote stands, so sending one again is safe."""
        volunteering.vote(self.get_object(), int(position), **validated(VoteSerializer, request.data))
        return Response(status=204)
