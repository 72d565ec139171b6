import shutil
from pathlib import Path
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponse, StreamingHttpResponse
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, permissions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.api.murals import FILE, JPEG
from inpaint_app.engine.methods.foreign import file_format
from inpaint_app.tuning.kinds import KINDS
from inpaint_app.tuning.methods import methods_of, name_for_model
from inpaint_app.tuning.models import LEAST_STEPS, LONGEST_NAME, MOST_STEPS, USUAL_STEPS, OwnModel, take_turns
from inpaint_app.weights import blaming_weights
from muralsite.accounts.api import by_collection
from muralsite.api import caller, narrowed, validated
from muralsite.durable import replacing
from muralsite.errors import Refusal
from muralsite.http import attachment, private_image
from muralsite.jobs.api import JobSerializer


class OwnModelSerializer(serializers.ModelSerializer):
    job = JobSerializer()
    ready = serializers.BooleanField()
    page = serializers.CharField()
    pictures = serializers.ListField(child=serializers.CharField(), help_text="Those under `pictures/{name}/`.")
    methods = serializers.SerializerMethodField(help_text="The names under which it restores.")

    class Meta:
        model = OwnModel
        exclude = ["deleted_at", "made_by"]

    def get_methods(self, model: OwnModel) -> list[str]:
        return [method.name for method in methods_of(model).values()]


class NewModelSerializer(serializers.Serializer):
    collection = serializers.UUIDField()
    name = serializers.CharField(max_length=LONGEST_NAME, help_text="Its name as a method.")


class FineTuningSerializer(NewModelSerializer):
    kind = serializers.CharField(help_text="The network to fine-tune, such as `apldiff` or `auto`.")
    steps = serializers.IntegerField(default=USUAL_STEPS, min_value=LEAST_STEPS, max_value=MOST_STEPS)

    def validate_kind(self, kind: str) -> str:
        if kind not in KINDS:
            raise serializers.ValidationError(_("Choose from: %(kinds)s.") % {"kinds": ", ".join(KINDS)})
        return kind


class WeightsUploadSerializer(NewModelSerializer):
    file = serializers.FileField(help_text="Safetensors from Muralsite’s trainer, or LaMa or MI-GAN as ONNX.")


def _verb(function: Any) -> Any:
    return extend_schema(request=None)(action(detail=True, methods=["post"])(function))


@by_collection
class OwnModels(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """A collection's own weights. Members see and use them; curators make and change them."""

    serializer_class = OwnModelSerializer
    queryset = OwnModel.objects.none()

    def get_queryset(self) -> QuerySet[OwnModel]:
        mine = OwnModel.visible_to(self.request.user).select_related("job")
        return narrowed(mine, self.request, collection="collection")

    def check_object_permissions(self, request: Request, model: OwnModel) -> None:
        if request.method not in permissions.SAFE_METHODS or self.action == "weights":
            model.collection.require_curator(request.user)

    @extend_schema(request=FineTuningSerializer, responses={201: OwnModelSerializer})
    def create(self, request: Request) -> Response:
        """Fine-tune a shipped network on the collection."""
        given = validated(FineTuningSerializer, request.data)
        collection = curated(request, given.pop("collection"))
        KINDS[given["kind"]].check(collection)
        return self._start(OwnModel(collection=collection, **given))

    @extend_schema(request=WeightsUploadSerializer, responses={201: OwnModelSerializer})
    @action(detail=False, methods=["post"], parser_classes=[MultiPartParser])
    def upload(self, request: Request) -> Response:
        """Add weights trained elsewhere. Its job tries them out, and fails with the cause if they cannot be used."""
        given = validated(WeightsUploadSerializer, request.data)
        collection, file = curated(request, given["collection"]), given["file"]
        with blaming_weights(file.name):
            file_format(Path(file.temporary_file_path()))
        model = OwnModel(collection=collection, name=given["name"], upload_name=file.name[-255:])
        try:
            with replacing(model.weights) as partial:
                shutil.copyfile(file.temporary_file_path(), partial)
            return self._start(model)
        except Exception:
            shutil.rmtree(model.folder, ignore_errors=True)
            raise

    @transaction.atomic
    def _start(self, model: OwnModel) -> Response:
        take_turns(model.collection_id)
        model.name, model.made_by = name_for_model(model.collection_id, model.name), caller(self.request)
        model.queue()
        return Response(OwnModelSerializer(model).data, 201)

    def perform_destroy(self, instance: OwnModel) -> None:
        instance.discard()

    def _now(self) -> Response:
        return Response(OwnModelSerializer(self.get_object()).data)

    @_verb
    def stop(self, request: Request, pk: str) -> Response:
        """All but the last few seconds of training are kept."""
        self.get_object().stop()
        return self._now()

    @_verb
    def resume(self, request: Request, pk: str) -> Response:
        self.get_object().job.retry()
        return self._now()

    @_verb
    def finish(self, request: Request, pk: str) -> Response:
        """End a stopped run with what it has learned, and compare that with the shipped model."""
        self.get_object().conclude()
        return self._now()

    @extend_schema(request=None, responses=OwnModelSerializer)
    @action(detail=True, methods=["put", "delete"])
    def choice(self, request: Request, pk: str) -> Response:
        """Have it stand in for the shipped weights in its collection, or go back to those."""
        self.get_object().choose(request.method == "PUT")
        return self._now()

    @extend_schema(responses=JPEG)
    @action(detail=True, url_path=r"pictures/(?P<name>[-\w]+\.jpg)")
    def picture(self, request: Request, pk: str, name: str) -> HttpResponse:
        if name not in (model := self.get_object()).pictures:
            raise Http404
        return private_image((model.folder / name).read_bytes())

    @extend_schema(responses=FILE)
    @action(detail=True)
    def weights(self, request: Request, pk: str) -> StreamingHttpResponse:
        """For `manage.py restore --weights`, or to upload to another collection. Curators only."""
        if not (model := self.get_object()).ready:
            raise Refusal(_("This model is not ready."))
        return attachment(model.weights.open("rb"), model.upload_name or f"{model.name}.safetensors")
