from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from annotations.exchange import to_fill
from annotations.formats import files
from annotations.formats.sheets import File, Sheet, folded, labels_in
from annotations.models.collections import STARTING_CLASSES, UNCLASSIFIED, Treatment
from muralsite.durable import replacing


class Command(BaseCommand):
    help = "Convert masks between plain images, COCO, CVAT, Label Studio and LabelMe. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("source", type=Path, metavar="IN", help="a mask file in any format, or a zip or folder")
        parser.add_argument("-o", "--out", type=Path, required=True, help="a file; for several, a folder or a .zip")
        parser.add_argument("--to", choices=files.WRITERS, required=True)
        parser.add_argument("--label", action="append", default=[], help="keep only this label; may be repeated")
        parser.add_argument("--invert", action="store_true", help="for masks that are black on damage")

    def handle(self, *args: Any, source: Path, out: Path, to: str, label: list[str], **options: Any) -> None:
        if not source.exists():
            raise CommandError(f"There is no file or folder {source}.")
        reading = files.read(source)
        if label:
            self.keep_only(label, reading.sheets)
        for sheet in reading.sheets:
            if options["invert"]:
                sheet.drawn([("", ~sheet.marked)])
            elif to == "png" and not label:
                self.keep_damage(sheet)
            sheet.drawn([(name or UNCLASSIFIED, region) for name, region in sheet.layers.items()])
        self.save(list(files.WRITERS[to](reading.sheets)), out, source)
        for sheet in reading.sheets:
            share = sheet.marked.area / (sheet.width * sheet.height)
            self.stdout.write(f"{sheet.name}: {sheet.width} x {sheet.height} px, {share:.2%} masked")
        if reading.refused:
            raise CommandError("\n".join([f"{len(reading.refused)} left out:", *reading.refused]))

    def keep_only(self, labels: list[str], sheets: list[Sheet]) -> None:
        wanted, present = {folded(label) for label in labels}, labels_in(sheets)
        if missing := wanted - set(map(folded, present)):
            raise CommandError(f"Nothing is labelled “{min(missing)}”. The labels are: {', '.join(present) or 'none'}.")
        for sheet in sheets:
            sheet.layers = {name: region for name, region in sheet.layers.items() if folded(name) in wanted}

    def keep_damage(self, sheet: Sheet) -> None:
        """White will be filled, so protected paint and earlier repairs must not turn white."""
        known = {folded(str(name)): how for key, label, _colour, how in STARTING_CLASSES for name in (key, label)}
        treatments = {name: known.get(folded(name), Treatment.FILLED) for name in sheet.layers}
        for name in (name for name, how in treatments.items() if how != Treatment.FILLED):
            self.stderr.write(f"{sheet.name}: “{name}” is not damage to fill. To get it, give --label.")
        sheet.drawn([("", to_fill(sheet.nothing, sheet.layers, treatments))])

    def save(self, written: list[File], out: Path, source: Path) -> None:
        name, uses = Counter(folded(name) for name, _data in written).most_common(1)[0]
        if uses > 1:
            raise CommandError(f"{uses} of the photographs would be written to {name}. Convert them separately.")
        suffix, wanted = out.suffix.lower(), Path(name).suffix
        if suffix == ".zip":
            targets = {out: b""}
        elif out.is_dir() or not suffix:
            targets = {out / name: data for name, data in written}
        elif len(written) > 1:
            raise CommandError(f"That makes {len(written)} files. Give a folder or a .zip, not {out.name}.")
        elif suffix != wanted:
            raise CommandError(f"Name the result {wanted}, not {out.name}.")
        else:
            targets = {out: written[0][1]}
        if any(path.exists() and (path.samefile(source) or path.parent.samefile(source)) for path in targets):
            raise CommandError("That would overwrite the input. Choose another place for the result.")
        for path, data in targets.items():
            with replacing(path) as partial, partial.open("wb") as file:
                if suffix == ".zip":
                    files.write_zip(written, file)
                else:
                    file.write(data)
