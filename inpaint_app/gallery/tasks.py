from django.conf import settings

from inpaint_app.archive import open_archive, write_archive
from inpaint_app.gallery.checking import check
from inpaint_app.gallery.composing import composed_fills, lines_of
from inpaint_app.gallery.models import Derivative, Kind
from inpaint_app.gallery.renderings import rendered_fills
from inpaint_app.lines import drawing_record
from inpaint_app.models import Restoration
from inpaint_app.tasks import filling, finish, write_fills
from muralsite.jobs.running import Run, job_task


@job_task
def compose(run: Run) -> None:
    version = Restoration.objects.get(pk=run.job.subject)
    file = write_fills(run, version, composed_fills(version, filling(run)))
    stored = open_archive(settings.DATA_DIR / file, version.mural.working_path)
    finish(run, version, file=file, filled_pixels=stored.mask().count(), **drawing_record(lines_of(version)))


@job_task
def derive(run: Run) -> None:
    derivative = Derivative.objects.get(pk=run.job.subject)
    version, kind = derivative.restoration, derivative.kind
    if kind == Kind.CHECK:
        derivative.findings = check(version)
    else:
        derivative.file = f"murals/{version.mural_id}/{kind}-{version.pk}-{run.job.pk}-{run.job.attempt}.zip"
        fills = rendered_fills(version, kind, filling(run))
        write_archive(settings.DATA_DIR / derivative.file, version.mural.working_path, fills)
    with run.finishing():
        derivative.save(update_fields=["file", "findings"])
