from collections.abc import Iterator

from django.conf import settings

from inpaint_app.detection.models import Proposal
from muralsite.operations.stored import StoredFile, lists_files, read_zip


@lists_files
def evidence() -> Iterator[StoredFile]:
    for file in Proposal.objects.exclude(evidence="").values_list("evidence", flat=True):
        yield StoredFile(settings.DATA_DIR / file, "the detector’s evidence", read=read_zip)
