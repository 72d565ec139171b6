"""Making the data folder and the database ready, for each command that needs them."""

import os
import tempfile

from django.conf import settings
from django.core.management import call_command
from django.db import OperationalError, connection
from filelock import FileLock

from muralsite.errors import Refusal


def prepare_folders() -> None:
    scratch = settings.DATA_DIR / "tmp"
    for folder in (scratch, settings.BROKER_DIR):
        folder.mkdir(parents=True, exist_ok=True)
    # Uploads and libvips' spill files are private and large, and /tmp is often neither safe nor roomy.
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)


def prepare_site() -> None:
    prepare_folders()
    try:
        with FileLock(settings.DATA_DIR / "migrate.lock"):
            call_command("migrate", verbosity=0, interactive=False, skip_checks=True)
    except OperationalError as error:
        raise Refusal(f"The {connection.display_name} database cannot be used: {error}") from error
