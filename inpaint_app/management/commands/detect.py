from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from annotations.imaging.arrays import srgb_array
from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright
from annotations.imaging.folders import images_in, stem_key
from annotations.imaging.masks import mask_png
from inpaint_app.engine.detection import SHIPPED
from inpaint_app.engine.detection.grades import MOST_SENSITIVE, USUAL, found
from inpaint_app.engine.sparse import Box
from muralsite.durable import replacing
from muralsite.errors import Refusal


class Command(BaseCommand):
    help = "Propose a mask of the damage in a photograph, or in a folder of them. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("image", type=Path, help="a photograph, or a folder of them")
        parser.add_argument("-o", "--out", type=Path, required=True, help="a .png file, or a folder")
        parser.add_argument(
            "--sensitivity", type=int, choices=range(1, MOST_SENSITIVE + 1), default=USUAL, help=f"({USUAL})"
        )
        parser.add_argument("--weights", type=Path, default=SHIPPED, help="a fine-tuned detector")
        parser.add_argument("--overwrite", action="store_true", help="replace masks that exist")

    def handle(self, *args: Any, image: Path, out: Path, sensitivity: int, weights: Path, **options: Any) -> None:
        if image.is_dir() and out.is_file():
            raise CommandError(f"{image} is a folder, so -o must be one too, and {out} is a file.")
        images = images_in(image) if image.is_dir() else [image]
        into_folder = image.is_dir() or out.is_dir() or not out.suffix
        if not into_folder and out.suffix.lower() != ".png":
            raise CommandError(f"Name the mask .png, not {out.name}.")
        if out.exists() and image.exists() and out.samefile(images[0].parent if into_folder else image):
            raise CommandError(f"{out} is where the input is. Choose another place, so that nothing is overwritten.")
        self.detector, stems, failures = _load(weights), Counter(map(stem_key, images)), 0
        layout = "{percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
        with tqdm(total=len(images), bar_format=layout, disable=not options["verbosity"], delay=0.2) as self.bar:
            for self.done, path in enumerate(images):
                mask = out / f"{path.stem}.png" if into_folder else out
                try:
                    if stems[stem_key(path)] > 1:
                        raise Refusal(f"{path.name} shares its stem with another image, so their masks would clash.")
                    share = self.detect(path, mask, sensitivity, options["overwrite"])
                except Refusal as refusal:
                    if not image.is_dir():
                        raise
                    failures += 1
                    self.stderr.write(str(refusal))
                else:
                    if options["verbosity"]:
                        self.bar.clear()
                        self.stdout.write(f"{mask}: {share:.1%} proposed")
        if failures:
            raise CommandError(f"{failures} of {len(images)} images got no new mask; the rest are in {out}.")

    def detect(self, path: Path, out: Path, sensitivity: int, overwrite: bool) -> float:
        image, counts = open_upright(path), []
        if out.exists() and not overwrite:
            raise Refusal(f"{out} exists, and may be somebody’s work. Give --overwrite to replace it.")

        def tiles() -> Any:
            frame = Box(0, 0, image.width, image.height)
            for cell, evidence in self.detector.search(lambda box: srgb_array(image.crop(*box)), frame, self.advance):
                counts.append((tile := found(evidence.grades, sensitivity)).sum())
                yield cell, tile

        with blaming(path.name):
            png = mask_png(image.width, image.height, tiles())
        try:
            with replacing(out) as partial:
                partial.write_bytes(png)
        except OSError as error:
            raise Refusal(f"{out} could not be written: {error.strerror}.") from error
        return sum(counts) / (image.width * image.height)

    def advance(self, share: float) -> None:
        self.bar.update(self.done + share - self.bar.n)


def _load(weights: Path) -> Any:
    from safetensors import SafetensorError

    from inpaint_app.engine.detection.search import Detector

    try:
        return Detector(weights)
    except (OSError, SafetensorError, KeyError, TypeError, RuntimeError) as error:
        raise CommandError(f"{weights} does not hold a damage detector’s weights.") from error
