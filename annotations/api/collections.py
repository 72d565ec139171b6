from typing import Any

from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.classes import DamageClassSerializer
from annotations.api.murals import MuralSerializer
from annotations.ingest import add_upload
from annotations.models import Collection
from muralsite.accounts.models import User
from muralsite.api import caller, validated
from muralsite.jobs.models import Job


class CollectionSerializer(serializers.ModelSerializer):
    classes = DamageClassSerializer(many=True, read_only=True)
    page = serializers.SerializerMethodField()

    class Meta:
        model = Collection
        fields = ["id", "name", "description", "classes", "created_at", "page"]

    def get_page(self, collection: Collection) -> str:
        return reverse("collection", args=[collection.pk])

    def create(self, validated_data: dict[str, Any]) -> Collection:
        return Collection.start(founder(self.context["request"]), **validated_data)


def founder(request: Request) -> User:
    if not caller(request).may_create_collections:
        raise PermissionDenied(_("Only curators and administrators can make a collection."))
    return caller(request)


class UploadSerializer(serializers.Serializer):
    file = serializers.FileField(help_text="A photograph, or a zip of them.")


class IntakeSerializer(serializers.Serializer):
    added = MuralSerializer(many=True)
    refused = serializers.ListField(child=serializers.CharField(), help_text="Why, for each file of a zip left out.")


class Collections(viewsets.ModelViewSet):
    """The collections that you belong to. Only their curators change them."""

    serializer_class = CollectionSerializer
    queryset = Collection.objects.none()

    def get_queryset(self) -> QuerySet[Collection]:
        return Collection.visible_to(self.request.user).prefetch_related("classes")

    def check_object_permissions(self, request: Request, collection: Collection) -> None:
        if request.method not in permissions.SAFE_METHODS:
            collection.require_curator(request.user)

    def perform_destroy(self, instance: Collection) -> None:
        instance.discard()
        Job.cancel_all(team=instance)

    @extend_schema(request=UploadSerializer, responses={201: IntakeSerializer})
    @action(detail=True, methods=["post"], parser_classes=[MultiPartParser])
    def upload(self, request: Request, pk: str) -> Response:
        """In one request. `/api/uploads/` takes a large file in parts, and resumes."""
        collection, file = self.get_object(), validated(UploadSerializer, request.data)["file"]
        return Response(IntakeSerializer(add_upload(collection, file, file.name, caller(request))).data, 201)
