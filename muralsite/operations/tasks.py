"""A killed process leaves its scratch files behind, and they may be gigabytes."""

import shutil
import time
from contextlib import suppress
from typing import Any

from django.conf import settings
from django.dispatch import receiver

from muralsite.jobs.sweeping import tidying

DAY = 24 * 3600


@receiver(tidying)
def clear_leftovers(**kwargs: Any) -> None:
    """Only what nothing has written to for a day, since other machines are at work in the same folder."""
    for path in [*settings.DATA_DIR.glob("tmp/*"), *settings.DATA_DIR.rglob(".*.partial")]:
        # Another worker may be doing the same.
        with suppress(OSError):
            if all(each.lstat().st_mtime < time.time() - DAY for each in (path, *path.rglob("*"))):
                shutil.rmtree(path) if path.is_dir() else path.unlink()
