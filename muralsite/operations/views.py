import shutil
from collections.abc import Iterable

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.core.exceptions import PermissionDenied
from django.db.models import Count, Min, Q
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import gettext as _
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_safe

from muralsite.jobs.models import ACTIVE, Job, Queue, State
from muralsite.operations import health
from muralsite.operations.models import Worker

MOST_LISTED = 30


@login_not_required
@require_safe
@never_cache
def health_of(request: HttpRequest, names: Iterable[str]) -> HttpResponse:
    """Anyone may ask, so it says only yes or no. The log has the causes."""
    checks = health.examine(names)
    return JsonResponse({"ok": (ok := all(checks.values())), "checks": checks}, status=200 if ok else 503)


def operations(request: HttpRequest) -> HttpResponse:
    if not request.user.is_superuser:
        raise PermissionDenied(_("Only the site’s administrators can see this."))
    jobs, waiting = Job.objects.select_related("team", "requested_by"), Q(state=State.QUEUED)
    running = {job.pk: job for job in jobs.filter(state=State.RUNNING).order_by("created_at")}
    alive = list(Worker.alive())
    queues = [
        {"name": queue, "workers": sum(queue in worker.queues for worker in alive)}
        | Job.objects.filter(queue=queue, state__in=ACTIVE).aggregate(
            working=Count("pk", filter=~waiting),
            waiting=Count("pk", filter=waiting),
            oldest=Min("created_at", filter=waiting),
        )
        for queue in Queue.values
    ]
    context = {
        "troubles": [health.TROUBLES[name] for name, ok in health.examine().items() if not ok],
        "disk": shutil.disk_usage(settings.DATA_DIR),
        "queues": queues,
        "workers": [(each, each in alive, each.job and running.get(each.job)) for each in Worker.objects.all()],
        "active": [*running.values(), *jobs.filter(waiting).order_by("created_at")[:MOST_LISTED]],
        "failed": jobs.filter(state=State.FAILED, team__deleted_at=None).order_by("-finished_at")[:MOST_LISTED],
    }
    return render(request, "operations/operations.html", context)
