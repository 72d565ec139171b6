"""Samples, previews and damaged copies. The simulator is imported on first use, to keep the server's start quick."""

from dataclasses import fields
from typing import TYPE_CHECKING, Any

from django.db.models import QuerySet
from django.http import HttpResponse
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import generics, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.api.murals import JPEG, MuralSerializer
from annotations.models import Mural
from inpaint_app.engine.damage.kinds import KINDS, Options
from inpaint_app.lab.api.common import KeptViewSet
from inpaint_app.lab.arguments import explained
from inpaint_app.lab.models import DamageSample
from inpaint_app.limits import MOST_SEED
from inpaint_app.models import GroundTruth
from muralsite.accounts.api import by_collection
from muralsite.api import caller, narrowed, validated
from muralsite.http import private_image

if TYPE_CHECKING:
    from inpaint_app.lab.copies import Recipe


class DamageSampleSerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(source="collection_id")
    file = serializers.FileField(write_only=True, help_text="Real damage on a plain wall.")

    class Meta:
        model = DamageSample
        fields = ["id", "collection", "kind", "file", "name", "coverage", "created_at"]
        read_only_fields = ["name", "coverage"]


@by_collection
class DamageSamples(KeptViewSet):
    """Photographs of real damage, which the simulator transfers onto murals."""

    serializer_class = DamageSampleSerializer
    queryset = DamageSample.objects.none()
    parser_classes = [MultiPartParser]

    def create(self, request: Request) -> Response:
        from inpaint_app.lab.copies import add_sample

        given = validated(DamageSampleSerializer, request.data)
        sample = add_sample(curated(request, given["collection_id"]), given["kind"], given["file"], given["file"].name)
        return Response(DamageSampleSerializer(sample).data, 201)

    @extend_schema(responses={(200, "image/png"): bytes})
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        """A thumbnail, beside the damage that was found in it."""
        return private_image((self.get_object().folder / "found.png").read_bytes(), "image/png")


class DamageSerializer(serializers.Serializer):
    mural = serializers.UUIDField(help_text="The clean mural.")
    damage = serializers.ChoiceField(KINDS)
    sample = serializers.UUIDField(default=None, allow_null=True, help_text="Without one, the damage is procedural.")
    seed = serializers.IntegerField(default=0, min_value=0, max_value=MOST_SEED)
    percent = serializers.FloatField(default=None, allow_null=True, min_value=0.1, max_value=90, help_text="To damage.")
    low = serializers.FloatField(default=None, allow_null=True, help_text="The sample is damaged where darker.")
    high = serializers.FloatField(default=None, allow_null=True, help_text="Or lighter; for peeling and wrinkles.")
    keep_colour = serializers.BooleanField(default=False)
    mould_strength = serializers.FloatField(default=Options.mould_strength)
    mould_floor = serializers.FloatField(default=Options.mould_floor)


class DamagePreviewSerializer(DamageSerializer):
    show = serializers.ChoiceField(["damaged", "mask"], default="damaged")


class DamagedCopySerializer(serializers.ModelSerializer):
    mural = MuralSerializer(help_text="The copy.")
    page = serializers.SerializerMethodField()

    class Meta:
        model = GroundTruth
        fields = ["id", "mural", "source", "recipe", "created_at", "page"]

    def get_page(self, truth: GroundTruth) -> str:
        return reverse("mural", args=[truth.mural_id])


@by_collection
class DamagedCopies(viewsets.ReadOnlyModelViewSet):
    """Murals with simulated damage and its exact mask. Their restorations are scored against their `source`."""

    serializer_class = DamagedCopySerializer
    queryset = GroundTruth.objects.none()

    def get_queryset(self) -> QuerySet[GroundTruth]:
        mine = GroundTruth.objects.filter(mural__in=Mural.visible_to(self.request.user)).select_related("mural__job")
        return narrowed(mine.order_by("-created_at"), self.request, collection="mural__collection")

    @extend_schema(request=DamageSerializer, responses={201: DamagedCopySerializer})
    def create(self, request: Request) -> Response:
        from inpaint_app.lab.copies import make_copy

        mural, recipe = self._asked(validated(DamageSerializer, request.data))
        mural.collection.require_curator(request.user)
        return Response(DamagedCopySerializer(make_copy(mural, recipe, caller(request))).data, 201)

    @extend_schema(parameters=[DamagePreviewSerializer], responses=JPEG)
    @action(detail=False)
    def preview(self, request: Request) -> HttpResponse:
        """The copy that these settings would make, scaled down. The header `Damaged-Share` has its coverage."""
        from inpaint_app.lab.copies import preview

        given = validated(DamagePreviewSerializer, request.query_params)
        picture, share = preview(*self._asked(given), mask=given["show"] == "mask")
        response = private_image(picture)
        response["Damaged-Share"] = f"{share:.4f}"
        return response

    @explained()
    def _asked(self, given: dict[str, Any]) -> tuple[Mural, "Recipe"]:
        from inpaint_app.lab.copies import Recipe

        mural = generics.get_object_or_404(Mural.visible_to(self.request.user), pk=given["mural"])
        samples = DamageSample.visible_to(self.request.user).filter(collection=mural.collection_id)
        sample = given["sample"] and generics.get_object_or_404(samples, pk=given["sample"])
        options = Options(**{field.name: given[field.name] for field in fields(Options)})
        return mural, Recipe(
            given["damage"], given["seed"], given["percent"] and given["percent"] / 100, sample, options
        )
