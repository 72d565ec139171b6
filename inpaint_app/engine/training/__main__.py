"""Train a network. Run the same command again to resume it. Under `torchrun` it uses a GPU for each process."""

import argparse
import json
import os
from dataclasses import fields
from pathlib import Path

import cv2
import torch
from torch import distributed

from inpaint_app.engine.networks.storage import read_facts
from inpaint_app.engine.training import critic_task, detector_task, diffusion_task, fill_task, line_task
from inpaint_app.engine.training.trainer import Schedule, Trainer

# Each module has `add_arguments(parser)` and `from_arguments(args) -> Task`.
TASKS = {
    "auto": fill_task,
    "apldiff": diffusion_task,
    "line-guided": line_task,
    "detector": detector_task,
    "fill_quality": critic_task,
}


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m inpaint_app.engine.training", description=__doc__)
    networks = parser.add_subparsers(dest="network", required=True)
    for name, module in TASKS.items():
        one = networks.add_parser(name, help=module.__doc__)
        one.add_argument("murals", type=Path, help="a folder of photographs; every tenth is held out")
        one.add_argument("-o", "--out", type=Path, required=True, help="the run's folder")
        one.add_argument("--start-from", type=Path, help="weights to fine-tune")
        one.add_argument("--steps", type=int)
        one.add_argument("--minutes", type=float, default=float("inf"), help="stop and checkpoint after this long")
        one.add_argument("--validate-every", type=int, metavar="STEPS")
        one.add_argument("--seed", type=int, default=0)
        one.add_argument("--threads", type=int, default=torch.get_num_threads())
        one.add_argument("--loaders", type=int, default=0, help="processes that draw batches, to keep a GPU fed")
        one.add_argument("--device", type=torch.device, default="cuda" if torch.cuda.is_available() else "cpu")
        module.add_arguments(one)
    return parser


def main(argv: list[str] | None = None) -> None:
    parser = _parser()
    args = parser.parse_args(argv)
    if distributed.is_torchelastic_launched():
        if args.device.type == "cuda":
            torch.cuda.set_device(int(os.environ["LOCAL_RANK"]))
        distributed.init_process_group("nccl" if args.device.type == "cuda" else "gloo")
    torch.set_num_threads(args.threads)
    cv2.setNumThreads(1)
    # Every process starts from the same weights.
    torch.manual_seed(args.seed)
    try:
        task = TASKS[args.network].from_arguments(args)
    except (OSError, ValueError) as error:
        parser.error(str(error))
    given = {field.name: value for field in fields(Schedule) if (value := getattr(args, field.name, None)) is not None}
    earlier = read_facts(args.start_from).get("minutes", 0.0) if args.start_from else 0.0
    trainer = Trainer(task, Schedule(**given), args.out, args.device, earlier)
    trainer.run(args.minutes, lambda row: print(json.dumps(row), flush=True), args.loaders)
    if distributed.is_initialized():
        distributed.destroy_process_group()


if __name__ == "__main__":
    main()
