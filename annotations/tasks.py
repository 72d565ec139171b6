from django.conf import settings

from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright, write_pyramid
from annotations.models import Mural, Reference
from muralsite.jobs.running import Run, job_task


def _build(run: Run, photograph: Mural | Reference, working_copy: str) -> None:
    with blaming(photograph.file_name):
        image = open_upright(settings.DATA_DIR / photograph.original, photograph.file_name, once=True)
        write_pyramid(image, settings.DATA_DIR / working_copy, run.progress)
    with run.finishing():
        photograph.working_copy = working_copy
        photograph.save(update_fields=["working_copy"])


@job_task
def build_tiles(run: Run) -> None:
    mural = Mural.objects.get(pk=run.job.subject)
    _build(run, mural, f"murals/{mural.pk}/working-{run.job.attempt}.tif")


@job_task
def build_reference(run: Run) -> None:
    reference = Reference.objects.get(pk=run.job.subject)
    _build(run, reference, f"murals/{reference.mural_id}/reference-{reference.pk}-{run.job.attempt}.tif")
