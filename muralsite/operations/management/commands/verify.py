from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from muralsite.operations import rows
from muralsite.operations.backups import Backup
from muralsite.operations.stored import stored_files
from muralsite.operations.verifying import database_faults, file_faults
from muralsite.preparation import reaching_database, require_site


class Command(BaseCommand):
    help = "Check every stored hash, of the site or of a backup. It changes nothing, and the site may be running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("backup", type=Path, nargs="?", help="check this backup instead of the site")

    def handle(self, *args: Any, backup: Path | None, **options: Any) -> None:
        if backup:
            made = Backup(backup)
            count, faults = len(made.copies), made.faults()
        else:
            with reaching_database():
                require_site()
                if not rows.is_current():
                    raise CommandError("The site is from another version. Start it once with this one, then verify.")
                files = stored_files()
                count, faults = len(files), database_faults() + file_faults(files)
        for fault in faults:
            self.stdout.write(fault)
        if faults:
            raise CommandError(f"Faults found: {len(faults):,}.")
        self.stdout.write(f"The database and {count:,} files are whole.")
