from typing import Any

from django.core.exceptions import PermissionDenied
from django.db import transaction
from django.db.models import Q, QuerySet
from django.shortcuts import get_object_or_404
from django.urls import reverse
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, serializers, viewsets
from rest_framework.authentication import SessionAuthentication
from rest_framework.request import Request

from muralsite.accounts.authentication import BasicAuthentication, TokenAuthentication
from muralsite.accounts.models import Invitation, Membership, Role, Token, User, teams_of
from muralsite.api import caller, narrowed
from muralsite.errors import Refusal
from muralsite.links import absolute

by_collection = extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("collection", str)]))


class TokenSerializer(serializers.ModelSerializer):
    class Meta:
        model = Token
        fields = ["id", "name", "created_at"]


class NewTokenSerializer(TokenSerializer):
    token = serializers.CharField(read_only=True, help_text="Given only this once.")

    class Meta(TokenSerializer.Meta):
        fields = [*TokenSerializer.Meta.fields, "token"]

    def create(self, validated_data: dict[str, Any]) -> Token:
        token, secret = Token.issue(caller(self.context["request"]), validated_data["name"])
        vars(token)["token"] = secret
        return token


class Tokens(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Your API tokens. This one endpoint also takes a username and password, by HTTP Basic."""

    authentication_classes = [TokenAuthentication, SessionAuthentication, BasicAuthentication]
    queryset = Token.objects.all()

    def get_serializer_class(self) -> type[TokenSerializer]:
        return NewTokenSerializer if self.action == "create" else TokenSerializer

    def get_queryset(self) -> QuerySet[Token]:
        return super().get_queryset().filter(user=self.request.user.pk)


class InvitationSerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(
        source="team_id", required=False, allow_null=True, help_text="None for an administrator."
    )

    class Meta:
        model = Invitation
        fields = ["id", "collection", "role", "expires_at"]
        read_only_fields = ["expires_at"]


class NewInvitationSerializer(InvitationSerializer):
    link = serializers.URLField(read_only=True, help_text="Given only this once.")

    class Meta(InvitationSerializer.Meta):
        fields = [*InvitationSerializer.Meta.fields, "link"]

    def create(self, validated_data: dict[str, Any]) -> Invitation:
        request, role, team = self.context["request"], validated_data["role"], None
        if role == Role.ADMINISTRATOR:
            if not request.user.is_superuser:
                raise PermissionDenied(_("Only an administrator can invite another."))
        elif not validated_data.get("team_id"):
            raise Refusal(_("Name the collection to which they are invited."))
        else:
            team = get_object_or_404(teams_of(request.user), pk=validated_data["team_id"])
            team.require_curator(request.user)
        invitation, secret = Invitation.issue(team=team, role=role, created_by=request.user)
        vars(invitation)["link"] = absolute(request, reverse("join", args=[secret]))
        return invitation


@by_collection
class Invitations(mixins.ListModelMixin, mixins.CreateModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Unused invitation links, for the collections that you curate."""

    queryset = Invitation.objects.none()

    def get_serializer_class(self) -> type[InvitationSerializer]:
        return NewInvitationSerializer if self.action == "create" else InvitationSerializer

    def get_queryset(self) -> QuerySet[Invitation]:
        user = self.request.user
        curated = Q() if user.is_superuser else Q(team__in=teams_of(user, Role.CURATOR))
        return narrowed(Invitation.usable().filter(curated), self.request, collection="team")


class MembershipSerializer(serializers.ModelSerializer):
    collection = serializers.UUIDField(source="team_id", read_only=True)
    username = serializers.CharField(source="user.username", read_only=True)

    class Meta:
        model = Membership
        fields = ["id", "collection", "username", "role"]


@by_collection
class Members(mixins.ListModelMixin, mixins.UpdateModelMixin, mixins.DestroyModelMixin, viewsets.GenericViewSet):
    """Who belongs to your collections. Curators change roles and remove members."""

    serializer_class = MembershipSerializer
    queryset = Membership.objects.select_related("user", "team")

    def get_queryset(self) -> QuerySet[Membership]:
        mine = super().get_queryset().filter(team__in=teams_of(self.request.user))
        return narrowed(mine, self.request, collection="team")

    def perform_update(self, serializer: Any) -> None:
        self._change(serializer.instance, serializer.validated_data.get("role", serializer.instance.role))

    def perform_destroy(self, instance: Membership) -> None:
        self._change(instance, None)

    def _change(self, membership: Membership, role: str | None) -> None:
        membership.team.require_curator(self.request.user)
        if membership.user == self.request.user and not membership.user.is_superuser and role != Role.CURATOR:
            raise Refusal(_("Ask another curator to do that, so that the collection always keeps one."))
        membership.change(role)


class PersonSerializer(serializers.ModelSerializer):
    active = serializers.BooleanField(source="is_active", help_text="False ends their sessions, tokens and links.")
    administrator = serializers.BooleanField(source="is_superuser")

    class Meta:
        model = User
        fields = ["id", "username", "active", "administrator"]
        read_only_fields = ["username"]

    @transaction.atomic
    def update(self, instance: User, validated_data: dict[str, Any]) -> User:
        user = caller(self.context["request"])
        if instance == user:
            raise Refusal(_("Ask another administrator to do that, so that the site always keeps one."))
        # Locked, or two administrators could remove each other at once.
        if user not in User.objects.select_for_update().filter(is_superuser=True, is_active=True):
            raise PermissionDenied
        active = validated_data.get("is_active", instance.is_active)
        instance.change(active=active, administrator=validated_data.get("is_superuser", instance.is_superuser))
        return instance


class People(mixins.ListModelMixin, mixins.UpdateModelMixin, viewsets.GenericViewSet):
    """Every account, for administrators. Closing one keeps its work."""

    serializer_class = PersonSerializer
    queryset = User.objects.all()
    http_method_names = ["get", "patch", "head", "options"]

    def check_permissions(self, request: Request) -> None:
        super().check_permissions(request)
        if not request.user.is_superuser:
            raise PermissionDenied(_("Only administrators can do that."))
