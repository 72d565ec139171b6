from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from muralsite.operations.backups import Backup, Taking
from muralsite.preparation import reaching_database, require_site


class Command(BaseCommand):
    help = "Copy the whole site, as it is at one moment, into a new folder. The site may be running."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", type=Path)
        parser.add_argument(
            "--reuse", type=Path, metavar="EARLIER", help="hard-link unchanged files from a backup on the same disk"
        )

    def handle(self, *args: Any, folder: Path, reuse: Path | None, **options: Any) -> None:
        with reaching_database():
            require_site()
            faults = Taking(folder, Backup(reuse) if reuse else None).take()
        made = Backup(folder)
        megabytes = sum(copy.size for copy in made.copies.values()) / 1e6
        self.stdout.write(
            f"Backed up {made.manifest['rows']:,} rows and {len(made.copies):,} files ({megabytes:,.1f} MB)."
        )
        if faults:
            raise CommandError("\n".join(["The site was already damaged. Keep your earlier backups.", *faults]))
