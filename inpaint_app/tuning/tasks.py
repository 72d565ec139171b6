"""Each imports what it needs, so that a worker starts without torch."""

from django.utils.translation import gettext as _
from filelock import FileLock

from inpaint_app.engine.methods.foreign import inspect
from inpaint_app.engine.methods.registry import sha256_of
from inpaint_app.tuning.models import OwnModel
from inpaint_app.weights import blaming_weights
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


@job_task
def check_model(run: Run) -> None:
    model = _model(run)
    with blaming_weights(model.upload_name):
        kind, facts = inspect(model.weights, run.progress)
    sha256 = sha256_of(model.weights)
    with run.finishing():
        OwnModel.objects.filter(pk=model.pk).update(kind=kind, facts=facts, sha256=sha256)
