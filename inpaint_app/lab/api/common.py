from typing import Any

from django.db.models import QuerySet
from rest_framework import mixins, permissions, viewsets
from rest_framework.request import Request

from inpaint_app.lab.models import Kept
from muralsite.api import narrowed


class KeptViewSet(mixins.DestroyModelMixin, viewsets.ReadOnlyModelViewSet):
    # Members read; curators change.

    def get_queryset(self) -> QuerySet[Any]:
        mine = super().get_queryset().model.visible_to(self.request.user)
        return narrowed(mine, self.request, collection="collection")

    def check_object_permissions(self, request: Request, kept: Kept) -> None:
        if request.method not in permissions.SAFE_METHODS:
            kept.collection.require_curator(request.user)

    def perform_destroy(self, instance: Kept) -> None:
        instance.discard()
