"""Telling the machine's troubles from a fault in the work."""

import errno
import sqlite3

from django.db import InterfaceError, OperationalError
from django.utils.translation import gettext_lazy

POSTGRESQL_DISK_FULL = "53100"
DATABASE_AWAY = gettext_lazy("The database does not answer. Try again in a moment.")


def is_disk_full(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno in (errno.ENOSPC, errno.EDQUOT)
    # Django wraps the driver's error.
    cause = error.__cause__
    return (
        getattr(cause, "sqlstate", None) == POSTGRESQL_DISK_FULL
        or getattr(cause, "sqlite_errorcode", None) == sqlite3.SQLITE_FULL
    )


def is_database_away(error: BaseException) -> bool:
    """It is down, restarting or too busy, so the same work may well succeed later."""
    return isinstance(error, OperationalError | InterfaceError) and not is_disk_full(error)
