"""Each imports what it needs, so that a worker starts without torch."""

from django.utils.translation import gettext as _
from filelock import FileLock

from inpaint_app.tuning.models import OwnModel
from muralsite.errors import Refusal
from muralsite.jobs.running import Run, job_task


def _model(run: Run) -> OwnModel:
    if not (model := OwnModel.objects.filter(pk=run.job.subject, deleted_at=None).first()):
        raise Refusal(_("This model has been deleted."))
    return model


@job_task
def fine_tune(run: Run) -> None:
    from inpaint_app.tuning.slices import Slice

    (folder := _model(run).folder).mkdir(parents=True, exist_ok=True)
    # A stopped attempt may still be writing when another worker resumes it.
    with FileLock(folder / "lock"):
        Slice(run, _model(run)).perform()
