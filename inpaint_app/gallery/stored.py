from collections.abc import Iterator

from django.conf import settings

from inpaint_app.gallery.models import Derivative
from muralsite.operations.stored import StoredFile, lists_files, read_zip


@lists_files
def derivatives() -> Iterator[StoredFile]:
    for each in Derivative.objects.select_related("restoration__mural").iterator():
        what = f"a restoration of “{each.restoration.mural.title}”"
        if each.file:
            yield StoredFile(settings.DATA_DIR / each.file, f"a rendering of {what}", read=read_zip)
        if each.findings:
            yield StoredFile(settings.DATA_DIR / each.restoration.file, what, each.findings["file_sha256"])
