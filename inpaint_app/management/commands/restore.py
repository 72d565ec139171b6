from argparse import ArgumentParser
from collections import Counter
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError
from tqdm import tqdm

from annotations.imaging.drawings import open_drawing
from annotations.imaging.errors import blaming
from annotations.imaging.files import check_writable, lossless_suffix, open_upright, write_lossless
from annotations.imaging.folders import DrawingFolder, MaskFolder, images_in, stem_key
from annotations.imaging.masks import mask_tiles, open_mask
from annotations.imaging.patches import mosaic, patched_cell
from inpaint_app.costs import warning, windows_in
from inpaint_app.engine.methods.registry import DEFAULT_METHOD, METHODS
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.limits import MOST_FILLS, MOST_MARGIN, MOST_SEED, seeds_for
from inpaint_app.pipeline import fills
from inpaint_app.weights import method_from
from muralsite.errors import Refusal


class Command(BaseCommand):
    help = "Fill the masked damage in a photograph, or in a folder of them. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("image", type=Path, help="a photograph, or a folder of them")
        parser.add_argument("mask", type=Path, help="white on damage; or a folder of masks, paired by stem")
        parser.add_argument("-o", "--out", type=Path, required=True, help="a .png or .tif file, or a folder")
        parser.add_argument("--method", choices=METHODS, help=f"({DEFAULT_METHOD}, or the quickest for --weights)")
        parser.add_argument(
            "--weights", type=Path, metavar="FILE", help="your own: safetensors, or LaMa or MI-GAN ONNX"
        )
        parser.add_argument(
            "--lines", type=Path, metavar="FILE", help="contours to follow, dark on light; or a folder, paired by stem"
        )
        parser.add_argument("--seed", type=int, default=0, metavar="N")
        parser.add_argument(
            "--fills", type=int, default=1, metavar="N", help="with the next seeds, as OUT-seed0 and on"
        )
        parser.add_argument("--margin", type=int, default=0, metavar="PX", help="also fill this far around the mask")

    def handle(self, *args: Any, image: Path, mask: Path, out: Path, lines: Path | None, **options: Any) -> None:
        self.options = options
        for name, least, most in (("margin", 0, MOST_MARGIN), ("seed", 0, MOST_SEED), ("fills", 1, MOST_FILLS)):
            if not least <= options[name] <= most:
                raise CommandError(f"--{name} must be from {least} to {most}, not {options[name]}.")
        method, weights = options["method"], options["weights"]
        self.method = method_from(weights, method) if weights else METHODS[method or DEFAULT_METHOD]
        self.seeds = seeds_for(self.method, options["seed"], options["fills"])
        if lines and not self.method.takes_lines:
            able = " and ".join(name for name, each in METHODS.items() if each.takes_lines)
            raise CommandError(f"{self.method.label} cannot follow drawn lines; {able} can. Or leave out --lines.")
        if image.is_dir() and out.is_file():
            raise CommandError(f"{image} is a folder, so -o must be one too, and {out} is a file.")
        images = images_in(image) if image.is_dir() else [image]
        masks = MaskFolder(mask) if mask.is_dir() or image.is_dir() else None
        drawings = DrawingFolder(lines) if lines and (lines.is_dir() or image.is_dir()) else None
        into_folder = image.is_dir() or out.is_dir() or not out.suffix
        if into_folder and out.resolve() in (images[0].parent.resolve(), mask.resolve(), lines and lines.resolve()):
            raise CommandError(f"{out} holds the inputs. Choose another folder, so that none is overwritten.")
        if drawings and not any(drawings.candidates(path, path.parent) for path in images):
            raise CommandError(f"No drawing in {lines} is named like {'an image in ' * image.is_dir()}{image}.")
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
                    drawing = drawings.find(path, path.parent) if drawings else lines
                    if drawings and not drawing:
                        self.note(f"{path.name} has no drawing in {lines}, and is restored without lines.")
                    self.restore(path, found, drawing, out, into_folder)
                except Refusal as refusal:
                    if not image.is_dir():
                        raise
                    failures += 1
                    self.stderr.write(str(refusal))
        if failures:
            raise CommandError(f"{failures} of {len(images)} images were not restored; the rest are in {out}.")
        if options["verbosity"]:
            self.stdout.write(f"Restored {len(images)} images into {out}" if image.is_dir() else f"Wrote {self.last}")

    def restore(self, path: Path, mask_path: Path, drawing: Path | None, out: Path, into_folder: bool) -> None:
        image = open_upright(path)
        if into_folder:
            out /= path.stem + lossless_suffix(image, path)
        check_writable(image, out)
        tiles = mask_tiles(open_mask(mask_path, image.width, image.height))
        mask = SparseMask(image.width, image.height, tiles).dilated(self.options["margin"])
        lines = None
        if drawing:
            lines = SparseMask(image.width, image.height, mask_tiles(open_drawing(drawing, image.width, image.height)))
            if not (lines & mask).cells:
                self.note(f"No line of {drawing.name} lies in the mask, so {path.name} is restored without any.")
        outs = [out.with_stem(f"{out.stem}-seed{seed}") for seed in self.seeds] if self.seeds[1:] else [out]
        for each in outs:
            if each.exists() and any(each.samefile(given) for given in (path, mask_path, drawing) if given):
                raise Refusal(f"{each} is one of the inputs. Choose another name, so that it is not overwritten.")
        if self.method.slow:
            self.note(f"{path.name}: {warning(self.method, len(outs) * windows_in(mask))}")
        self.bar.set_description_str(path.name, refresh=False)
        for place, (seed, each) in enumerate(zip(self.seeds, outs, strict=True)):
            filled = fills(image, path.name, mask, self.method, seed, partial(self.advance, place), lines=lines)
            with blaming(path.name):
                patches = {cell: patched_cell(image, cell, png, tiff) for cell, png, tiff in filled}
            write_lossless(mosaic(image, patches), each, path)
        self.last = ", ".join(map(str, outs))

    def note(self, text: str) -> None:
        if self.options["verbosity"]:
            self.stderr.write(text, style_func=str)

    def advance(self, place: int, share: float) -> None:
        self.bar.update(self.done + (place + share) / len(self.seeds) - self.bar.n)
