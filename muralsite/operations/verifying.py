"""Checking a site against every hash that it holds."""

from collections.abc import Iterator, Sequence

from django.db import IntegrityError, connection
from tqdm import tqdm

from muralsite.operations import rows
from muralsite.operations.stored import StoredFile, row_faults, stored_files


def database_faults() -> list[str]:
    with rows.snapshot():
        return [*_structural_faults(), *row_faults()]


def _structural_faults() -> Iterator[str]:
    # PostgreSQL enforces its keys itself, and has its own tools for its pages.
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            cursor.execute("PRAGMA integrity_check")
            yield from (f"The database is damaged: {line}." for (line,) in cursor.fetchall() if line != "ok")
        try:
            connection.check_constraints()
        except IntegrityError as error:
            yield str(error)


def file_faults(files: Sequence[StoredFile]) -> list[str]:
    faults = {file: fault for file in tqdm(files, unit="file", disable=None, leave=False) if (fault := file.fault())}
    # The site is running, and may have emptied its bin meanwhile.
    return [faults[file] for file in stored_files() if file in faults] if faults else []
