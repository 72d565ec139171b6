"""Each imports what it needs, so that a worker starts without torch."""

from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.models import Restoration
from inpaint_app.scoring import device_for, judge_losses
from muralsite.jobs.running import Run, job_task


@job_task
def find_damage(run: Run) -> None:
    from inpaint_app.detection.proposing import search

    search(run)


@job_task
def refine_damage(run: Run) -> None:
    from inpaint_app.detection.proposing import refine

    refine(run)


@job_task
def rank_losses(run: Run) -> None:
    metric = METRICS["fill_quality"]
    judge_losses(Restoration.objects.get(pk=run.job.subject), metric.load(device_for(metric)), run.progress)
    with run.finishing():
        pass
