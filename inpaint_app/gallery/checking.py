"""Proof from the stored files, and not from the code that wrote them, that a restoration changed only its mask."""

import hashlib
import zipfile
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils import timezone

from annotations.imaging.copies import changed_outside
from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright
from annotations.imaging.masks import mask_image
from inpaint_app.archive import Archive
from inpaint_app.models import Restoration


def _sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check(version: Restoration) -> dict[str, Any]:
    """Compares the upload, decoded afresh, with what an export holds. The mask comes from the revision and margin."""
    mural, stored = version.mural, settings.DATA_DIR / version.file
    allowed = version.masks()[0]
    with blaming(mural.file_name), zipfile.ZipFile(stored) as file:
        restored = Archive(file, mural.working_path).composite()
        mask = mask_image(mural.width, mural.height, allowed.tiles())
        changed = changed_outside(open_upright(mural.original_path, mural.file_name), restored, mask)
    intact = _sha256(mural.original_path) == mural.sha256
    return {
        "passed": intact and not changed,
        "photograph_intact": intact,
        "pixels_outside": mural.width * mural.height - allowed.count(),
        "changed_outside": changed,
        "file_sha256": _sha256(stored),
        "checked_at": timezone.now().isoformat(timespec="seconds"),
    }
