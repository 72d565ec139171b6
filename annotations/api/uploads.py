from typing import Any

from django.db.models import QuerySet
from django.http import Http404
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.api.murals import MuralSerializer
from annotations.ingest import check_name, is_zip, tidy_name
from annotations.models import Collection, Upload
from annotations.models.uploads import OutOfStep
from muralsite.accounts.api import by_collection
from muralsite.api import caller, narrowed
from muralsite.errors import Refusal
from muralsite.jobs.api import JobSerializer
from muralsite.room import check_bytes, check_room


class PartsSerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(source="collection_id")
    size = serializers.IntegerField(min_value=1, help_text="In bytes.")
    sha256 = serializers.RegexField("^[0-9a-fA-F]{64}$", default="", help_text="If given, the file must have it.")
    job = JobSerializer(read_only=True, allow_null=True, help_text="Adds the photographs, once every byte is here.")
    added = MuralSerializer(many=True, read_only=True)
    refused = serializers.ListField(child=serializers.CharField(), read_only=True, help_text="Why, for each file.")

    class Meta:
        model = Upload
        exclude = ["user"]
        read_only_fields = ["received", "touched_at"]


@by_collection
class Uploads(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Your own files that arrive in parts, and so can resume. One that is untouched for a week is removed."""

    serializer_class = PartsSerializer
    queryset = Upload.objects.none()

    def get_queryset(self) -> QuerySet[Upload]:
        user = caller(self.request)
        mine = Upload.objects.filter(user=user, collection__in=Collection.visible_to(user))
        return (
            narrowed(mine, self.request, collection="collection").select_related("job").prefetch_related("added__job")
        )

    def perform_destroy(self, instance: Upload) -> None:
        instance.discard()

    @extend_schema(responses={200: PartsSerializer, 201: PartsSerializer})
    def create(self, request: Request) -> Response:
        """Announce a photograph or a zip. With the fingerprint of one that is under way, you get that one."""
        given = self.get_serializer(data=request.data)
        given.is_valid(raise_exception=True)
        facts: dict[str, Any] = {**given.validated_data, "user": request.user}
        curated(request, facts["collection_id"])
        if not is_zip(name := facts["name"]):
            check_name(tidy_name(name))
        check_bytes(name, facts["size"])
        begun = self.get_queryset().filter(**facts, job=None).first() if facts.get("fingerprint") else None
        # The parts, and then the originals beside them. A zip may unpack into only half of what is free.
        check_room(name, (3 if is_zip(name) else 2) * facts["size"] - (begun.received if begun else 0))
        return Response(PartsSerializer(begun or Upload.objects.create(**facts)).data, 200 if begun else 201)

    @extend_schema(
        parameters=[OpenApiParameter("offset", int, "path")],
        request={"application/octet-stream": OpenApiTypes.BINARY},
        responses={200: PartsSerializer, 409: PartsSerializer},
    )
    @action(detail=True, methods=["put"], url_path="parts/(?P<offset>[0-9]{1,15})")
    def part(self, request: Request, pk: str, offset: str) -> Response:
        """Up to 64 MiB of the file, from `offset`. A 409 means that the next part starts elsewhere: at `received`."""
        upload = self.get_object()
        upload.collection.require_curator(request.user)
        if not (part := request.body):
            raise Refusal(_("This part is empty. Send the file’s bytes as the body, with their Content-Length."))
        check_room(upload.name, len(part))
        try:
            upload.append(int(offset), part)
        except OutOfStep:
            return Response(PartsSerializer(upload).data, 409)
        except Upload.DoesNotExist:
            raise Http404 from None
        return Response(PartsSerializer(upload).data)
