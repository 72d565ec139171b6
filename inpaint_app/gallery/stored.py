import zlib
from collections.abc import Iterator
from zipfile import BadZipFile

from django.conf import settings

from inpaint_app.gallery.composing import lines_of
from inpaint_app.gallery.models import Derivative
from inpaint_app.lines import drawing_record
from inpaint_app.models import Restoration
from muralsite.operations.stored import StoredFile, checks_rows, lists_files, read_zip


@lists_files
def derivatives() -> Iterator[StoredFile]:
    for each in Derivative.objects.select_related("restoration__mural").iterator():
        what = f"a restoration of “{each.restoration.mural.title}”"
        if each.file:
            yield StoredFile(settings.DATA_DIR / each.file, f"a rendering of {what}", read=read_zip)
        if each.findings:
            yield StoredFile(settings.DATA_DIR / each.restoration.file, what, each.findings["file_sha256"])


@checks_rows
def drawn_lines() -> Iterator[str]:
    for each in Restoration.objects.exclude(lines_sha256="").select_related("mural"):
        try:
            found = drawing_record(lines_of(each)).get("lines_sha256")
        except (OSError, KeyError, ValueError, BadZipFile, zlib.error):
            # The other checks name the file or tile that is at fault.
            found = None
        if found != each.lines_sha256:
            yield f"The lines that a restoration of “{each.mural.title}” followed no longer match their hash."
