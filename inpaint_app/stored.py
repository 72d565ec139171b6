from collections.abc import Iterator

from django.conf import settings

from inpaint_app.models import Restoration
from muralsite.operations.stored import StoredFile, lists_files, read_zip


@lists_files
def restorations() -> Iterator[StoredFile]:
    for each in Restoration.objects.select_related("mural").iterator():
        what = f"a restoration of “{each.mural.title}”"
        if each.upload:
            yield StoredFile(settings.DATA_DIR / each.upload, f"the upload behind {what}", each.upload_sha256)
        if each.ready:
            yield StoredFile(settings.DATA_DIR / each.file, what, read=read_zip)
