"""Train a network. Run the same command again to resume it."""

import argparse
import json
from pathlib import Path

import cv2
import torch

from inpaint_app.engine.networks.storage import load_network
from inpaint_app.engine.networks.unet import FillUNet
from inpaint_app.engine.training.fill_task import FillTask
from inpaint_app.engine.training.trainer import Schedule, Trainer


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m inpaint_app.engine.training", description=__doc__)
    parser.add_argument("network", choices=["auto"])
    parser.add_argument("murals", type=Path, help="a folder of photographs; every tenth is held out")
    parser.add_argument("-o", "--out", type=Path, required=True, help="the run's folder")
    parser.add_argument("--vgg", type=Path, help="VGG-16 as safetensors, for the perceptual loss")
    parser.add_argument("--start-from", type=Path, help="weights to fine-tune")
    parser.add_argument("--steps", type=int, default=12000)
    parser.add_argument("--minutes", type=float, default=float("inf"), help="stop and checkpoint after this long")
    parser.add_argument("--batch", type=int, default=8)
    parser.add_argument("--crop", type=int, default=96, help="a multiple of 16")
    parser.add_argument("--perceptual-from", type=int, default=5000, metavar="STEP")
    parser.add_argument("--perceptual-batch", type=int, default=1, help="how many crops of a batch VGG judges")
    parser.add_argument("--perceptual-weight", type=float, default=0.02, help="much more paints a fine grid")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--threads", type=int, default=torch.get_num_threads())
    parser.add_argument("--loaders", type=int, default=0, help="processes that draw batches, to keep a GPU fed")
    parser.add_argument("--device", type=torch.device, default="cuda" if torch.cuda.is_available() else "cpu")
    args = parser.parse_args(argv)

    if args.crop % 16 or args.crop < 32:
        parser.error("--crop must be a multiple of 16, and at least 32.")
    torch.set_num_threads(args.threads)
    cv2.setNumThreads(1)
    torch.manual_seed(args.seed)
    try:
        task = FillTask(
            args.murals,
            args.device,
            vgg=args.vgg,
            batch=args.batch,
            crop=args.crop,
            perceptual_from=args.perceptual_from,
            perceptual_batch=args.perceptual_batch,
            perceptual_weight=args.perceptual_weight,
            network=load_network(args.start_from, FillUNet) if args.start_from else None,
        )
    except (OSError, ValueError) as error:
        parser.error(str(error))
    trainer = Trainer(task, Schedule(args.steps, args.seed), args.out, args.device)
    trainer.run(args.minutes, lambda row: print(json.dumps(row), flush=True), args.loaders)


if __name__ == "__main__":
    main()
