"""Gather what training needs into one small folder, to carry to a GPU host that has no network."""

import argparse
import shutil
from pathlib import Path

from PIL import Image, ImageOps

from inpaint_app.engine.networks.storage import write_tensors
from inpaint_app.engine.networks.vgg import VggFeatures
from inpaint_app.engine.training.crops import photographs
from inpaint_app.engine.training.fill_task import VGG_TAPS


def pack(murals: Path, vgg: Path | None, out: Path) -> None:
    out.mkdir(parents=True, exist_ok=True)
    for path in photographs(murals):
        # Full chroma: the network would learn the blur of subsampled colour.
        image = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
        image.save(out / f"{path.stem}.jpg", quality=92, subsampling=0, optimize=True)
    if vgg:
        write_tensors(out / "vgg.safetensors", VggFeatures(vgg, VGG_TAPS).half().state_dict(), {})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m inpaint_app.engine.training.pack", description=__doc__)
    parser.add_argument("murals", type=Path)
    parser.add_argument("--vgg", type=Path, help="VGG-16 as safetensors; only the layers in use are kept")
    parser.add_argument("--walls", type=Path, help="photographs of plain walls, for the detector")
    parser.add_argument("-o", "--out", type=Path, default=Path("runs/pack"))
    args = parser.parse_args()
    if args.out.resolve() == args.murals.resolve():
        parser.error("-o must be another folder, so that no photograph is overwritten.")
    pack(args.murals, args.vgg, args.out)
    if args.walls:
        shutil.copytree(args.walls, args.out / "walls", dirs_exist_ok=True)
