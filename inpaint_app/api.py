import uuid
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import generics, mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.collections import CollectionSerializer, founder
from annotations.api.murals import JPEG, TILE_PATH, tile_place
from annotations.models import Collection, Mural
from inpaint_app.costs import windows_of
from inpaint_app.engine.methods.registry import DEFAULT_METHOD, METHODS, Method
from inpaint_app.limits import MOST_FILLS, MOST_MARGIN, MOST_SEED, seeds_for
from inpaint_app.models import Restoration, Score
from inpaint_app.outside import LONGEST_NAME
from inpaint_app.tuning import methods
from muralsite.api import caller, narrowed, validated
from muralsite.errors import Refusal
from muralsite.http import private_image
from muralsite.jobs.api import JobSerializer
from muralsite.jobs.models import Job, Queue


class MethodSerializer(serializers.Serializer):
    name = serializers.CharField()
    label = serializers.CharField()  # type: ignore[assignment]
    description = serializers.CharField()
    slow = serializers.BooleanField(help_text="Nothing runs it unasked.")
    seconds = serializers.FloatField(help_text="Roughly, for one of `/api/workload/`’s windows, on one CPU core.")
    seeded = serializers.BooleanField(help_text="Whether another seed gives another fill.")
    takes_lines = serializers.BooleanField(help_text="Whether it follows drawn lines. The others ignore them.")


@extend_schema(parameters=[OpenApiParameter("collection", description="Also list those of its own models.")])
class Methods(generics.ListAPIView):
    serializer_class = MethodSerializer

    def get_queryset(self) -> Any:
        if not (collection := self.request.query_params.get("collection")):
            return list(METHODS.values())
        found = generics.get_object_or_404(Collection.visible_to(self.request.user), pk=collection)
        return list(methods.offered(found.pk).values())


class WorkloadSerializer(serializers.Serializer):
    windows = serializers.DictField(child=serializers.FloatField(), help_text="By mural.")


class Workload(generics.GenericAPIView):
    @extend_schema(parameters=[OpenApiParameter("collection"), OpenApiParameter("mural")], responses=WorkloadSerializer)
    def get(self, request: Request) -> Response:
        """How many windows of 256 px it takes to restore each mural's mask as it stands."""
        murals = narrowed(Mural.visible_to(request.user), request, collection="collection", mural="pk")
        return Response(WorkloadSerializer({"windows": windows_of(murals)}).data)


class ScoreSerializer(serializers.ModelSerializer):
    explanation = serializers.CharField(read_only=True)
    needs_reference = serializers.BooleanField(read_only=True)

    class Meta:
        model = Score
        exclude = ["id", "restoration", "created_at"]


class RestorationSerializer(serializers.ModelSerializer):
    mural = serializers.UUIDField(source="mural_id")
    method = serializers.CharField(
        default=DEFAULT_METHOD,
        help_text="From `/api/methods/`. Where a model chosen for the collection stands in, the answer bears its name.",
    )
    shipped = serializers.BooleanField(default=False, write_only=True, help_text="Let no chosen model stand in.")
    seed = serializers.IntegerField(default=0, min_value=0, max_value=MOST_SEED)
    margin = serializers.IntegerField(
        default=0, min_value=0, max_value=MOST_MARGIN, help_text="Pixels around the mask."
    )
    revision = serializers.IntegerField(source="revision.number", read_only=True)
    mask_approved = serializers.BooleanField(read_only=True, help_text="Whether a curator approved that revision.")
    ready = serializers.BooleanField(read_only=True)
    job = JobSerializer(read_only=True)
    scoring = JobSerializer(read_only=True, allow_null=True)
    scores = ScoreSerializer(many=True, read_only=True)
    page = serializers.SerializerMethodField()

    class Meta:
        model = Restoration
        exclude = ["file", "deleted_at", "requested_by", "upload"]
        read_only_fields = ["filled_pixels", "weights_sha256", "software", "device", "seconds"]
        read_only_fields += ["upload_name", "upload_sha256", "ignored_pixels"]
        read_only_fields += ["line_pixels", "lines_sha256", "line_weights_sha256", "line_extractor"]

    def get_page(self, restoration: Restoration) -> str:
        return reverse("mural", args=[restoration.mural_id], query={"version": str(restoration.pk)})

    def create(self, validated_data: dict[str, Any]) -> Restoration:
        return _request(self.context["request"], **validated_data)[0]


class SeveralSerializer(RestorationSerializer):
    count = serializers.IntegerField(default=1, min_value=1, max_value=MOST_FILLS, help_text="With the next seeds.")


class SeveralMadeSerializer(serializers.Serializer):
    restorations = RestorationSerializer(many=True)
    page = serializers.CharField(help_text="The first one’s.")


def method_asked(collection_id: uuid.UUID, name: str, *, shipped: bool = False) -> Method:
    try:
        return methods.find(collection_id, name, shipped=shipped)
    except Refusal as refusal:
        raise serializers.ValidationError({"method": [str(refusal)]}) from None


@transaction.atomic
def _request(
    request: Request, mural_id: uuid.UUID, method: str, shipped: bool, seed: int, count: int = 1, **settings: Any
) -> list[Restoration]:
    user = caller(request)
    mural = generics.get_object_or_404(Mural.visible_to(user), pk=mural_id)
    found = method_asked(mural.collection_id, method, shipped=shipped)
    return [methods.request(mural, user, found, each, **settings) for each in seeds_for(found, seed, count)]


class OutsideResultSerializer(serializers.Serializer):
    mural = serializers.UUIDField()
    method = serializers.CharField(max_length=LONGEST_NAME, help_text="Its name in tables and studies, such as LaMa.")
    file = serializers.FileField(help_text="The restored photograph, at the original’s size.")


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("collection"), OpenApiParameter("mural")]))
class Restorations(mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Making one freezes the mural's mask as a revision and queues a job."""

    serializer_class = RestorationSerializer
    queryset = Restoration.objects.none()

    def get_queryset(self) -> QuerySet[Restoration]:
        mine = Restoration.visible_to(self.request.user).select_related("mural")
        if self.action != "tile":
            mine = (
                mine.select_related("job", "scoring", "revision").defer("revision__layers").prefetch_related("scores")
            )
        return narrowed(mine, self.request, collection="mural__collection", mural="mural")

    def perform_destroy(self, instance: Restoration) -> None:
        # An annotator may clear away their own unfinished attempts.
        if instance.ready or instance.requested_by != self.request.user:
            instance.mural.collection.require_curator(self.request.user)
        if instance.job.active:
            instance.job.cancel()
        instance.discard()

    @extend_schema(request=SeveralSerializer, responses={201: SeveralMadeSerializer})
    @action(detail=False, methods=["post"])
    def several(self, request: Request) -> Response:
        """Several fills of one mask, each a restoration with its own seed and job."""
        made = RestorationSerializer(_request(request, **validated(SeveralSerializer, request.data)), many=True).data
        return Response({"restorations": made, "page": made[0]["page"]}, 201)

    @extend_schema(request=OutsideResultSerializer, responses={201: RestorationSerializer})
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    def upload(self, request: Request) -> Response:
        """Add a result made elsewhere. Only its pixels under the mural's mask are taken."""
        given, user = validated(OutsideResultSerializer, request.data), caller(request)
        mural = generics.get_object_or_404(Mural.visible_to(user), pk=given["mural"])
        name = methods.name_for_result(mural.collection_id, given["method"])
        restoration = Restoration.bring(mural, user, name, given["file"], given["file"].name)
        return Response(RestorationSerializer(restoration).data, 201)

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=TILE_PATH)
    def tile(self, request: Request, pk: str, level: str, column: str, row: str) -> HttpResponse:
        """As a mural's tiles."""
        restoration = self.get_object()
        return private_image(restoration.archive.tile(*tile_place(restoration.mural, level, column, row)))


class Demo(generics.GenericAPIView):
    @extend_schema(request=None, responses={201: CollectionSerializer})
    @transaction.atomic
    def post(self, request: Request) -> Response:
        """Make a collection of synthetic murals, already masked."""
        about = _("Muralsite painted and damaged these murals itself. They are synthetic: no real wall is shown.")
        collection = Collection.start(founder(request), _("Demo collection"), about)
        Job.submit("paint_demo", collection.pk, collection.pk, Queue.GPU)
        return Response(CollectionSerializer(collection).data, 201)
