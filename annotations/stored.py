import hashlib
from collections.abc import Iterator
from pathlib import Path

from django.conf import settings

from annotations.imaging.soundness import read_pyramid
from annotations.models import Mural, Reference, Revision, Upload
from annotations.models.masks import FrozenTile
from muralsite.jobs.models import ACTIVE
from muralsite.operations.stored import StoredFile, checks_rows, lists_files


@lists_files
def photographs() -> Iterator[StoredFile]:
    for mural in Mural.objects.iterator():
        yield from _photograph(mural, mural.sha256, f"the photograph of “{mural.title}”")
    for reference in Reference.objects.iterator():
        yield from _photograph(reference, Path(reference.original).stem, f"the reference “{reference.file_name}”")


def _photograph(photograph: Mural | Reference, sha256: str, what: str) -> Iterator[StoredFile]:
    yield StoredFile(settings.DATA_DIR / photograph.original, what, sha256)
    if photograph.ready:
        yield StoredFile(photograph.working_path, f"the working copy of {what}", read=read_pyramid)


@lists_files
def uploads() -> Iterator[StoredFile]:
    """Those that have arrived and wait for a worker. An unfinished one resumes from whatever is there."""
    for upload in Upload.objects.filter(job__state__in=ACTIVE):
        yield StoredFile(upload.path, f"the upload “{upload.name}”", size=upload.size)


@checks_rows
def revisions() -> Iterator[str]:
    tiles = FrozenTile.objects.values_list("sha256", "bits").iterator()
    whole = {sha256 for sha256, bits in tiles if hashlib.sha256(bits).hexdigest() == sha256}
    for title, number, layers in Revision.objects.values_list("mask_set__mural__title", "number", "layers").iterator():
        if any(sha256 not in whole for layer in layers.values() for *_place, sha256 in layer["tiles"]):
            yield f"Revision {number} of a mask of “{title}” has a tile that is missing or has changed."
