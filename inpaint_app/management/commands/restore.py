from argparse import ArgumentParser
from collections import Counter
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from annotations.imaging.errors import blaming
from annotations.imaging.files import check_writable, lossless_suffix, open_upright, write_lossless
from annotations.imaging.folders import MaskFolder, images_in, stem_key
from annotations.imaging.masks import mask_tiles, open_mask
from annotations.imaging.patches import mosaic, patched_cell
from inpaint_app.engine.methods.registry import DEFAULT_METHOD, METHODS
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.limits import MOST_MARGIN, MOST_SEED
from inpaint_app.pipeline import fills
from muralsite.errors import Refusal


class Command(BaseCommand):
    help = "Fill the masked damage in a photograph, or in a folder of them. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("image", type=Path, help="a photograph, or a folder of them")
        parser.add_argument("mask", type=Path, help="white on damage; or a folder of masks, paired by stem")
        parser.add_argument("-o", "--out", type=Path, required=True, help="a .png or .tif file, or a folder")
        parser.add_argument("--method", choices=METHODS, default=DEFAULT_METHOD)
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument("--margin", type=int, default=0, metavar="PX", help="also fill this far around the mask")

    def handle(self, *args: Any, image: Path, mask: Path, out: Path, **options: Any) -> None:
        self.options = options
        for name, most in (("margin", MOST_MARGIN), ("seed", MOST_SEED)):
            if not 0 <= options[name] <= most:
                raise CommandError(f"--{name} must be from 0 to {most}, not {options[name]}.")
        if image.is_dir() and out.is_file():
            raise CommandError(f"{image} is a folder, so -o must be one too, and {out} is a file.")
        images = images_in(image) if image.is_dir() else [image]
        masks = MaskFolder(mask) if mask.is_dir() or image.is_dir() else None
        into_folder = image.is_dir() or out.is_dir() or not out.suffix
        if into_folder and out.resolve() in (images[0].parent.resolve(), mask.resolve()):
            raise CommandError(f"{out} holds the inputs. Choose another folder, so that none is overwritten.")
        stems, failures = Counter(map(stem_key, images)), 0
        layout = "{desc} {percentage:3.0f}% |{bar}| {elapsed}<{remaining}"
        with tqdm(total=len(images), bar_format=layout, disable=not options["verbosity"], delay=0.2) as self.bar:
            for self.done, path in enumerate(images):
                try:
                    found = masks.find(path, path.parent) if masks else mask
                    if not found:
                        raise Refusal(f"{path.name} has no mask of the same name in {mask}.")
                    if stems[stem_key(path)] > 1:
                        raise Refusal(f"{path.name} shares its stem with another image, so their results would clash.")
                    self.restore(path, found, out, into_folder)
                except Refusal as refusal:
                    if not image.is_dir():
                        raise
                    failures += 1
                    self.stderr.write(str(refusal))
        if failures:
            raise CommandError(f"{failures} of {len(images)} images were not restored; the rest are in {out}.")
        if options["verbosity"]:
            self.stdout.write(f"Restored {len(images)} images into {out}" if image.is_dir() else f"Wrote {self.last}")

    def restore(self, path: Path, mask_path: Path, out: Path, into_folder: bool) -> None:
        image = open_upright(path)
        if into_folder:
            out /= path.stem + lossless_suffix(image, path)
        check_writable(image, out)
        tiles = mask_tiles(open_mask(mask_path, image.width, image.height))
        mask = SparseMask(image.width, image.height, tiles).dilated(self.options["margin"])
        if out.exists() and (out.samefile(path) or out.samefile(mask_path)):
            raise Refusal(f"{out} is one of the inputs. Choose another name, so that it is not overwritten.")
        self.bar.set_description_str(path.name, refresh=False)
        filled = fills(image, path.name, mask, self.options["method"], self.options["seed"], self.advance)
        with blaming(path.name):
            patches = {cell: patched_cell(image, cell, png, tiff) for cell, png, tiff in filled}
        write_lossless(mosaic(image, patches), out)
        self.last = out

    def advance(self, share: float) -> None:
        self.bar.update(self.done + share - self.bar.n)
