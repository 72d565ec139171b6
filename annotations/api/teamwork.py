from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404, HttpResponseBase
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.generics import get_object_or_404
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.agreement import Panel
from annotations.api.base import PACKED, WHICH_MASK, MuralRoutes, TilesSerializer, layers_response
from annotations.api.masks import RevisionSerializer
from annotations.models import Assignment, Comment, MaskSet, Mural, Status
from annotations.models.teamwork import masks_visible_to
from muralsite.accounts.api import by_collection
from muralsite.accounts.models import User, teams_of
from muralsite.api import caller, narrowed, validated
from muralsite.errors import Refusal


class MaskSetSerializer(serializers.ModelSerializer):
    owner = serializers.CharField(source="owner.username", allow_null=True, help_text="Null for the main mask.")
    page = serializers.CharField()

    class Meta:
        model = MaskSet
        fields = ["id", "mural", "owner", "status", "note", "version", "page"]
        validators: list[Any] = []


class StatusSerializer(serializers.Serializer):
    status = serializers.ChoiceField(Status.choices)
    note = serializers.CharField(default="", allow_blank=True, max_length=2000)


class AgreementSerializer(serializers.Serializer):
    first = serializers.CharField()
    second = serializers.CharField()
    layer = serializers.CharField(allow_null=True, help_text="Null for all damage, whatever its class.")
    name = serializers.CharField()
    iou = serializers.FloatField(allow_null=True)
    dice = serializers.FloatField(allow_null=True)


class VotesSerializer(serializers.Serializer):
    votes = serializers.IntegerField(required=False, min_value=1, help_text="By default, more than half.")


class Review(MuralRoutes):
    pagination_class = None

    @extend_schema(responses=MaskSetSerializer(many=True))
    @action(detail=True, url_path="mask/sets")
    def sets(self, request: Request, pk: str) -> Response:
        """The main mask, and the independent ones that you may see."""
        masks = masks_visible_to(caller(request)).filter(mural=self.get_object()).select_related("owner")
        return Response(MaskSetSerializer(masks.order_by("created_at"), many=True).data)

    @extend_schema(parameters=[WHICH_MASK], request=StatusSerializer, responses=MaskSetSerializer)
    @action(detail=True, methods=["post"], url_path="mask/status")
    def status(self, request: Request, pk: str) -> Response:
        """Submit or withdraw; for curators, also approve or request changes. Painting undoes an approval."""
        mask_set = self.mask_set()
        mask_set.set_status(user=caller(request), **validated(StatusSerializer, request.data))
        return Response(MaskSetSerializer(mask_set).data)

    def panel(self) -> Panel:
        mural = self.get_object()
        mural.collection.require_curator(self.request.user)
        return Panel(mural)

    @extend_schema(responses=AgreementSerializer(many=True))
    @action(detail=True, url_path="mask/agreement")
    def agreement(self, request: Request, pk: str) -> Response:
        """IoU and Dice for each pair of independent masks. For curators."""
        return Response(self.panel().scores())

    @extend_schema(parameters=[PACKED], responses=TilesSerializer)
    @action(detail=True, url_path="mask/disagreement")
    def disagreement(self, request: Request, pk: str) -> HttpResponseBase:
        """Layers `agreed`, which everyone marked as damage, and `disputed`, which only some did."""
        return layers_response(request, self.panel().disagreement())

    @extend_schema(request=VotesSerializer, responses={201: RevisionSerializer})
    @action(detail=True, methods=["post"], url_path="mask/consensus")
    def consensus(self, request: Request, pk: str) -> Response:
        """Replace the main mask with what enough people marked. What it held is kept as a revision first."""
        layers = self.panel().consensus(**validated(VotesSerializer, request.data))
        revision = MaskSet.main(self.get_object()).take(layers, caller(request), replace=True)
        return Response(RevisionSerializer(revision).data, 201)


class AssignmentSerializer(serializers.ModelSerializer):
    user = serializers.CharField(source="user.username")
    mask = MaskSetSerializer(source="mask_set")

    class Meta:
        model = Assignment
        fields = ["id", "user", "mask", "created_at"]


class AssignSerializer(serializers.Serializer):
    murals = serializers.ListField(child=serializers.UUIDField(), max_length=10_000, default=list)
    users = serializers.ListField(child=serializers.CharField(), max_length=100, default=list, help_text="Usernames.")
    independent = serializers.BooleanField(default=False, help_text="Each person paints a mask that others cannot see.")


@by_collection
class Assignments(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    """Who is to mask what. Curators assign."""

    serializer_class = AssignmentSerializer
    queryset = Assignment.objects.none()

    def get_queryset(self) -> QuerySet[Assignment]:
        user = caller(self.request)
        found = Assignment.queue(user) if self.action == "queue" else Assignment.objects.all()
        found = found.filter(mask_set__in=masks_visible_to(user)).select_related("user", "mask_set__owner")
        return narrowed(found, self.request, collection="mask_set__mural__collection")

    @extend_schema(request=AssignSerializer, responses={201: AssignmentSerializer(many=True)})
    @transaction.atomic
    def create(self, request: Request) -> Response:
        """Give each of the murals to each of the people."""
        given = validated(AssignSerializer, request.data)
        if not given["murals"] or not given["users"]:
            raise Refusal(_("Choose at least one mural and one person."))
        found = Mural.visible_to(request.user).select_related("collection").in_bulk(given["murals"])
        if found.keys() != set(given["murals"]):
            raise Http404(_("One of those murals does not exist."))
        murals = [found[pk] for pk in given["murals"]]
        people = {name: User.objects.filter(username=name).first() for name in given["users"]}
        for collection in {mural.collection for mural in murals}:
            collection.require_curator(request.user)
            for name, person in people.items():
                if not person or not teams_of(person).filter(pk=collection.pk).exists():
                    raise Refusal(_("%(name)s is not a member of this collection.") % {"name": name})
        made = Assignment.give_all(murals, list(filter(None, people.values())), independent=given["independent"])
        return Response(AssignmentSerializer(made, many=True).data, 201)

    def perform_destroy(self, instance: Assignment) -> None:
        instance.mask_set.mural.collection.require_curator(self.request.user)
        instance.delete()

    @extend_schema(parameters=[OpenApiParameter("collection")], responses=AssignmentSerializer(many=True))
    @action(detail=False)
    def queue(self, request: Request) -> Response:
        """What waits for you. The first is next."""
        return self.list(request)


class CommentSerializer(serializers.ModelSerializer):
    mask = serializers.UUIDField(source="mask_set_id", help_text="From a mural's `mask/sets`.")
    author = serializers.CharField(source="author.username", read_only=True, allow_null=True)

    class Meta:
        model = Comment
        fields = ["id", "mask", "author", "x", "y", "text", "resolved", "created_at"]

    def create(self, validated_data: dict[str, Any]) -> Comment:
        author = caller(self.context["request"])
        mural = get_object_or_404(masks_visible_to(author), pk=validated_data["mask_set_id"]).mural
        if validated_data["x"] >= mural.width or validated_data["y"] >= mural.height:
            raise Refusal(_("That spot is outside the photograph."))
        return Comment.objects.create(author=author, **validated_data)

    def update(self, instance: Comment, validated_data: dict[str, Any]) -> Comment:
        if validated_data.keys() - {"resolved"}:
            raise Refusal(_("A comment can be resolved or reopened, but not rewritten."))
        return super().update(instance, validated_data)


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("mural"), OpenApiParameter("mask")]))
class Comments(mixins.CreateModelMixin, mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """Remarks pinned to a spot on a mask."""

    serializer_class = CommentSerializer
    queryset = Comment.objects.none()
    http_method_names = ["get", "post", "patch", "head", "options"]

    def get_queryset(self) -> QuerySet[Comment]:
        mine = Comment.objects.filter(mask_set__in=masks_visible_to(caller(self.request))).select_related("author")
        return narrowed(mine, self.request, mural="mask_set__mural", mask="mask_set")
