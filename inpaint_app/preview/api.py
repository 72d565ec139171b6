from typing import Any

from django.db.models import QuerySet
from django.http import Http404, HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.models import MaskSet
from annotations.models.teamwork import masks_visible_to
from inpaint_app.engine.sparse import Box
from inpaint_app.preview.models import Preview, Shows
from muralsite.api import caller, validated
from muralsite.errors import Refusal
from muralsite.http import private_image
from muralsite.jobs.api import JobSerializer
from muralsite.jobs.models import ACTIVE, Job, Queue


class MaskChoiceSerializer(serializers.Serializer):
    mask = serializers.UUIDField(source="mask_set_id", help_text="From a mural's `mask/sets`.")


def _mask_set(request: Request, given: dict[str, Any]) -> MaskSet:
    mask_set = get_object_or_404(masks_visible_to(caller(request)), pk=given["mask_set_id"])
    mask_set.mural.require_ready()
    return mask_set


class PreviewSerializer(MaskChoiceSerializer):
    id = serializers.UUIDField(read_only=True)
    box = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=10**7),
        min_length=4,
        max_length=4,
        help_text="Left, top, width and height of the view; once done, of the image.",
    )
    level = serializers.IntegerField(
        default=0, min_value=0, max_value=30, help_text="The finest tile level worth making; once done, the image's."
    )
    patient = serializers.BooleanField(default=False, help_text="Take some seconds, not one, for a finer level.")
    shows = serializers.ChoiceField(Shows.choices, default=Shows.FILL, help_text="`lines`: those in the intact paint.")
    job = JobSerializer(read_only=True)
    image = serializers.SerializerMethodField(help_text="Null until done, and if nothing in view is to be filled.")

    def get_image(self, preview: Preview) -> str | None:
        return reverse("preview-image", args=[preview.pk]) if preview.image else None

    def create(self, validated_data: dict[str, Any]) -> Preview:
        request = self.context["request"]
        mask_set = _mask_set(request, validated_data)
        view = Box(*validated_data["box"]).clipped(Box(0, 0, mask_set.mural.width, mask_set.mural.height))
        if min(view.width, view.height) < 1:
            raise Refusal(_("That view lies outside the photograph."))
        settings = {name: validated_data[name] for name in ("shows", "level", "patient")}
        return Preview.request(mask_set, caller(request), view, **settings)


class Previews(mixins.CreateModelMixin, mixins.RetrieveModelMixin, viewsets.GenericViewSet):
    """How the default method would fill the draft's damage in one view, or that view's lines. Kept for five minutes."""

    serializer_class = PreviewSerializer
    queryset = Preview.objects.none()

    def get_queryset(self) -> QuerySet[Preview]:
        return Preview.objects.filter(mask_set__in=masks_visible_to(caller(self.request))).select_related("job")

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True)
    def image(self, request: Request, pk: str) -> HttpResponse:
        if not (image := self.get_object().image):
            raise Http404
        return private_image(bytes(image), "image/png")

    @extend_schema(request=MaskChoiceSerializer, responses={202: JobSerializer})
    @action(detail=False, methods=["post"])
    def warm(self, request: Request) -> Response:
        """Have the worker load its model now, so that the first preview is as quick as the rest."""
        mask_set = _mask_set(request, validated(MaskChoiceSerializer, request.data))
        team = mask_set.mural.collection_id
        job = Job.objects.filter(kind="warm_preview", team=team, state__in=ACTIVE).first()
        return Response(JobSerializer(job or Job.submit("warm_preview", mask_set.pk, team, Queue.CPU)).data, 202)
