"""Making the data folder and the database ready, for each command that needs them."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

from django.conf import settings
from django.core.management import call_command
from django.db import DatabaseError, connection
from django.db.migrations.recorder import MigrationRecorder
from filelock import FileLock

from muralsite.errors import Refusal


def prepare_folders() -> None:
    scratch = settings.DATA_DIR / "tmp"
    for folder in (scratch, settings.BROKER_DIR):
        folder.mkdir(parents=True, exist_ok=True)
    # Uploads and libvips' spill files are private and large, and /tmp is often neither safe nor roomy.
    tempfile.tempdir = os.environ["TMPDIR"] = str(scratch)


@contextmanager
def reaching_database() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        raise Refusal(f"The {connection.display_name} database cannot be used: {error}") from error


def prepare_site() -> None:
    prepare_folders()
    with reaching_database(), FileLock(settings.DATA_DIR / "migrate.lock"):
        call_command("migrate", verbosity=0, interactive=False, skip_checks=True)


def require_site() -> None:
    """So that a job run under the wrong account or settings does not report success on nothing."""
    if not MigrationRecorder(connection).has_table():
        raise Refusal(f"There is no site in {settings.DATA_DIR}. Are MURALSITE_DATA_DIR and DATABASE_URL set?")
