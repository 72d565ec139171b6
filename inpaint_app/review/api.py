"""The curator's side of a study."""

from typing import Any

from django.db.models import QuerySet
from django.urls import reverse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.models import Collection
from inpaint_app.review.models import Study
from muralsite.accounts.api import by_collection
from muralsite.api import narrowed
from muralsite.links import absolute


class StudySerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(source="collection_id")
    link = serializers.SerializerMethodField(help_text="For volunteers.")
    page = serializers.SerializerMethodField()

    class Meta:
        model = Study
        fields = ["id", "collection", "title", "open", "link", "page", "created_at"]

    def get_link(self, study: Study) -> str:
        return absolute(self.context["request"], reverse("rate", args=[study.key]))

    def get_page(self, study: Study) -> str:
        return reverse("study", args=[study.pk])

    def create(self, validated_data: dict[str, Any]) -> Study:
        user = self.context["request"].user
        collection = get_object_or_404(Collection.visible_to(user), pk=validated_data["collection_id"])
        collection.require_curator(user)
        return Study.launch(collection, validated_data["title"])

    def update(self, instance: Study, validated_data: dict[str, Any]) -> Study:
        validated_data.pop("collection_id", None)
        return super().update(instance, validated_data)


class MethodMeanSerializer(serializers.Serializer):
    method = serializers.CharField()
    mean = serializers.FloatField(allow_null=True)
    count = serializers.IntegerField()


class StimulusMeanSerializer(MethodMeanSerializer):
    mural = serializers.CharField()
    restoration = serializers.UUIDField()


class ResultsSerializer(serializers.Serializer):
    raters = serializers.IntegerField()
    methods = MethodMeanSerializer(many=True)
    stimuli = StimulusMeanSerializer(many=True)


@by_collection
class Studies(viewsets.ModelViewSet):
    """Blind rating studies of the collections that you curate. Making one freezes what it shows."""

    serializer_class = StudySerializer
    queryset = Study.objects.none()

    def get_queryset(self) -> QuerySet[Study]:
        return narrowed(Study.visible_to(self.request.user), self.request, collection="collection")

    def perform_destroy(self, instance: Study) -> None:
        instance.discard()

    @extend_schema(responses=ResultsSerializer)
    @action(detail=True)
    def results(self, request: Request, pk: str) -> Response:
        return Response(ResultsSerializer(self.get_object().results()).data)
