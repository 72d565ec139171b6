from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management.base import BaseCommand, CommandError
from django.db import connection

from muralsite.operations.backups import Backup


class Command(BaseCommand):
    help = "Make a site from a backup, in an empty database of either kind. It never overwrites anything."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)

    def handle(self, *args: Any, folder: Path, **options: Any) -> None:
        backup = Backup(folder)
        faults = backup.restore()
        self.stdout.write(
            f"Restored the site of {backup.manifest['made_at']} to {settings.DATA_DIR}, on {connection.display_name}."
        )
        if faults:
            raise CommandError("\n".join(["These files were left out. Copy them from another backup.", *faults]))
