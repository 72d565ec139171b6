"""`manage.py`, and the `muralsite` command of an installed copy."""

import os
import sys

from django.core.management import execute_from_command_line

from muralsite.errors import Refusal
from muralsite.memory import keep_trimmed
from muralsite.outages import is_disk_full


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "muralsite.settings"
    keep_trimmed()
    try:
        execute_from_command_line()
    except Refusal as refusal:
        sys.exit(f"Error: {refusal}")
    except (PermissionError, NotADirectoryError, IsADirectoryError, FileExistsError) as error:
        sys.exit(f"Error: {error.filename}: {error.strerror}.")
    except OSError as error:
        if not is_disk_full(error):
            raise
        sys.exit("Error: The disk is full. Make room, and run this again.")
    except KeyboardInterrupt:
        sys.exit(130)
