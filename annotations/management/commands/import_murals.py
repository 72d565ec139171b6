from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from annotations.imaging.files import SUFFIXES, measure
from annotations.imaging.folders import MaskFolder, files_in, images_in
from annotations.imaging.masks import open_mask
from annotations.ingest import AlreadyHere, add_mask, add_photograph, add_upload, is_zip, tidy_name
from annotations.models import Collection, MaskSet
from muralsite.errors import Refusal
from muralsite.preparation import prepare_site


class Command(BaseCommand):
    help = (
        "Add a folder of photographs, one photograph or a zip to a collection. Running it again adds only what is new."
    )
    # They would import every page and route.
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("path", type=Path)
        parser.add_argument("--collection", required=True, metavar="NAME", help="a name or id; a new name makes one")
        parser.add_argument("--masks", type=Path, metavar="DIR", help="masks, white on damage, paired by stem")

    def handle(self, *args: Any, path: Path, collection: str, masks: Path | None, **options: Any) -> None:
        if not path.exists():
            raise CommandError(f"There is no file or folder {path}.")
        zipped = path.is_file() and is_zip(path.name)
        if zipped and masks:
            raise CommandError("Masks are paired with a folder of photographs. Unpack the zip first.")
        root, photographs = (path, images_in(path, recursive=True)) if path.is_dir() else (path.parent, [path])
        folder = MaskFolder(masks) if masks else None
        if masks and masks.resolve() != root.resolve():
            photographs = [each for each in photographs if not each.resolve().is_relative_to(masks.resolve())]
        prepare_site()
        self.collection, self.added = self.find(collection.strip()), 0
        refused: list[str] = []
        if zipped:
            with path.open("rb") as file:
                intake = add_upload(self.collection, file, path.name, None)
            self.added, refused, photographs = len(intake.added), intake.refused, []
        for other in files_in(path, recursive=True) if path.is_dir() else ():
            if other.suffix.lower() not in SUFFIXES:
                self.stdout.write(f"{tidy_name(other.name)} is not an image, so it is passed over.")
        for photograph in photographs:
            try:
                mask = folder.find(photograph, root) if folder else None
                if folder and not mask:
                    self.stdout.write(f"{tidy_name(photograph.name)} has no mask in {masks}.")
                self.add(photograph, mask)
            except Refusal as refusal:
                refused.append(str(refusal))
        self.stdout.write(f"Added {self.added} to “{self.collection}”. The site's workers build their tiles.")
        if refused:
            raise CommandError("\n".join([f"{len(refused)} left out:", *refused]))

    def find(self, name: str) -> Collection:
        found = [each for each in Collection.objects.filter(deleted_at=None) if name in (each.name, str(each.pk))]
        if len(found) > 1:
            raise CommandError(
                f"Several collections are called “{name}”. Give an id: {', '.join(str(c.pk) for c in found)}"
            )
        if not 0 < len(name) <= 200:
            raise CommandError("A collection's name has from 1 to 200 characters.")
        return found[0] if found else Collection.start(None, name)

    def add(self, photograph: Path, mask_path: Path | None) -> None:
        header = measure(photograph)
        mask = open_mask(mask_path, header.width, header.height) if mask_path else None
        try:
            with photograph.open("rb") as file:
                mural = add_photograph(self.collection, file, photograph.name, None)
            self.added += 1
        except AlreadyHere as duplicate:
            self.stdout.write(str(duplicate))
            mural = duplicate.mural
        # A second import must not bring back what an annotator has since erased.
        if mask is not None and not MaskSet.main(mural).version:
            add_mask(mural, mask, None)
