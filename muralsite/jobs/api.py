from django.core.exceptions import PermissionDenied
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from drf_spectacular.utils import extend_schema
from rest_framework import permissions, serializers, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from muralsite.accounts.api import by_collection
from muralsite.accounts.models import teams_of
from muralsite.api import caller, narrowed
from muralsite.jobs.models import Job


class JobSerializer(serializers.ModelSerializer):
    label = serializers.CharField(source="get_state_display", read_only=True)  # type: ignore[assignment]

    class Meta:
        model = Job
        fields = ["id", "kind", "subject", "state", "label", "progress", "error", "created_at", "finished_at"]
        read_only_fields = fields


@by_collection
class Jobs(viewsets.ReadOnlyModelViewSet):
    """Background work. To follow it live, send `{"watch": [ids]}` to the WebSocket at `/ws/jobs/`."""

    serializer_class = JobSerializer
    queryset = Job.objects.all()

    def get_queryset(self) -> QuerySet[Job]:
        mine = super().get_queryset().filter(team__in=teams_of(self.request.user))
        return narrowed(mine, self.request, collection="team")

    def check_object_permissions(self, request: Request, job: Job) -> None:
        if request.method not in permissions.SAFE_METHODS and not job.answers_to(caller(request)):
            raise PermissionDenied(_("Only whoever started this job, or a curator, can do that."))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def cancel(self, request: Request, pk: str) -> Response:
        job = self.get_object()
        job.cancel()
        return Response(JobSerializer(job).data)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def retry(self, request: Request, pk: str) -> Response:
        job = self.get_object()
        job.retry()
        return Response(JobSerializer(job).data)
