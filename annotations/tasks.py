import hashlib
import io
from typing import Any

from django.conf import settings
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext as _

from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright, write_pyramid
from annotations.ingest import Intake, add_upload
from annotations.models import Mural, Reference, Upload
from muralsite.errors import NoRoom, Refusal
from muralsite.jobs.running import Run, job_task
from muralsite.jobs.sweeping import tidying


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


class _Followed(io.FileIO):
    """Reading it moves the job's progress, and stops if the job is cancelled."""

    def __init__(self, upload: Upload, run: Run) -> None:
        super().__init__(upload.path)
        self.run, self.done, self.total = run, 0, upload.size * (2 if upload.sha256 else 1)

    def readinto(self, buffer: Any) -> int:
        count = super().readinto(buffer) or 0
        self.done += count
        self.run.progress(min(self.done / self.total, 0.99))
        return count


def _take(upload: Upload, run: Run) -> Intake:
    if not upload.path.exists() or upload.path.stat().st_size != upload.size:
        raise Refusal(_("%(name)s is no longer on the server. Send it again.") % {"name": upload.name})
    with io.BufferedReader(_Followed(upload, run)) as file:
        if upload.sha256 and hashlib.file_digest(file, "sha256").hexdigest() != upload.sha256.lower():
            problem = _("%(name)s does not have the SHA-256 that was announced. Send it again.")
            raise Refusal(problem % {"name": upload.name})
        file.seek(0)
        return add_upload(upload.collection, file, upload.name, upload.user, since=run.job.created_at)


@job_task
def take_upload(run: Run) -> None:
    """Fails only for what trying again can mend. A file that is refused is a result."""
    upload = Upload.objects.filter(pk=run.job.subject).first()
    if not upload:
        raise Refusal(_("This upload has been discarded."))
    try:
        intake = _take(upload, run)
    except NoRoom:
        raise
    except Refusal as refusal:
        intake = Intake(refused=[str(refusal)])
    with run.finishing():
        upload.added.set(intake.added)
        upload.refused, upload.touched_at = intake.refused, timezone.now()
        upload.save(update_fields=["refused", "touched_at"])
    upload.path.unlink(missing_ok=True)


@receiver(tidying)
def clear_abandoned_uploads(**kwargs: Any) -> None:
    Upload.clear_abandoned()
