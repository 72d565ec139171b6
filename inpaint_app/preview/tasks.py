from inpaint_app.engine.sparse import Box
from inpaint_app.preview.models import Preview, Shows
from inpaint_app.preview.rendering import render, warm_filler
from inpaint_app.preview.tracing import trace
from muralsite.jobs.running import Run, job_task


@job_task
def preview(run: Run) -> None:
    asked = Preview.objects.get(pk=run.job.subject)
    if asked.shows == Shows.LINES:
        rendering = trace(asked.mask_set, Box(*asked.box), asked.level, run.progress)
    else:
        rendering = render(asked.mask_set, Box(*asked.box), asked.level, asked.patient, run.progress)
    with run.finishing():
        Preview.objects.filter(pk=asked.pk).update(**rendering._asdict())


@job_task
def warm_preview(run: Run) -> None:
    warm_filler(run.job.team_id)
    with run.finishing():
        pass
