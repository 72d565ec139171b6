"""Weights on disk: fp16 safetensors that carry their network's configuration. Never a pickle."""

import json
import os
from pathlib import Path
from typing import Any, TypeVar

from safetensors import safe_open
from safetensors.torch import load_file, save
from torch import Tensor, nn

Network = TypeVar("Network", bound=nn.Module)


def write_tensors(path: Path, tensors: dict[str, Tensor], facts: dict[str, Any]) -> None:
    """Replace `path` in one step, so that an interruption leaves the previous file whole."""
    partial = path.with_suffix(".partial")
    with partial.open("wb") as file:
        file.write(save({k: v.detach().cpu().contiguous() for k, v in tensors.items()}, {"facts": json.dumps(facts)}))
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)


def read_facts(path: Path) -> dict[str, Any]:
    with safe_open(path, "pt") as file:
        return dict(json.loads(file.metadata()["facts"]))


def save_network(path: Path, network: nn.Module, **facts: Any) -> None:
    halves = {k: v.half() if v.is_floating_point() else v for k, v in network.state_dict().items()}
    write_tensors(path, halves, {"config": network.config, **facts})


def load_network(path: Path, kind: type[Network]) -> Network:
    network = kind(**read_facts(path)["config"])
    network.load_state_dict(load_file(path))
    return network.eval().requires_grad_(False)
