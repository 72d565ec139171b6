from django.conf import settings

from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright, write_pyramid
from annotations.models import Mural
from muralsite.jobs.running import Run, job_task


@job_task
def build_tiles(run: Run) -> None:
    mural = Mural.objects.get(pk=run.job.subject)
    working_copy = f"murals/{mural.pk}/working-{run.job.attempt}.tif"
    with blaming(mural.file_name):
        image = open_upright(mural.original_path, mural.file_name)
        write_pyramid(image, settings.DATA_DIR / working_copy, run.progress)
    with run.finishing():
        mural.working_copy = working_copy
        mural.save(update_fields=["working_copy"])
