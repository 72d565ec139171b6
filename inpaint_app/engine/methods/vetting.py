"""Whether a safetensors file holds one of our networks. Nothing is built from it until its size is known to be sane."""

import json
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from torch import Tensor, nn
from torch.utils.flop_counter import FlopCounterMode

from inpaint_app.engine.diffusion.denoiser import denoise
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.methods.foreign import WeightsError
from inpaint_app.engine.methods.registry import WEIGHTS
from inpaint_app.engine.networks.diffusion_unet import DiffusionUNet
from inpaint_app.engine.networks.line_guided import LineGuidedNet
from inpaint_app.engine.networks.storage import load_network, read_facts
from inpaint_app.engine.networks.unet import FillUNet

# With the settings that each is built from.
NETWORKS: dict[str, tuple[type[nn.Module], set[str]]] = {
    "auto": (FillUNet, {"widths", "depths"}),
    "apldiff": (DiffusionUNet, {"widths", "attention", "embedding", "light"}),
    "line-guided": (LineGuidedNet, {"structure", "colour", "attention", "lines"}),
}
MOST_LEVELS, MOST_DEPTH, MOST_PARAMETERS = 7, 16, 600_000_000
# A window's activations must fit too. The first bound doubles with each level, as the resolution halves.
WIDEST_FIRST, WIDEST = 256, 2048
# Attention is quadratic, so it may only look at pixels this far apart.
FINEST_ATTENTION = 8


def vet(path: Path, progress: Progress) -> tuple[str, dict[str, Any]]:
    kind, config = _configuration(path)
    try:
        outline = _outline(kind, config)
        flops = _flops(outline)
    except (ValueError, RuntimeError, IndexError, AssertionError) as error:
        raise WeightsError(f"Its configuration gives no working network: {error}") from error
    if (parameters := sum(each.numel() for each in outline.parameters())) > MOST_PARAMETERS:
        raise WeightsError(f"Its configuration asks for {parameters:,} parameters. The most is {MOST_PARAMETERS:,}.")
    _check_tensors(path, outline.state_dict())
    progress(0.5)
    noise = torch.rand(1, 3, 128, 128, generator=torch.Generator().manual_seed(0))
    if not _run(load_network(path, NETWORKS[kind][0]), noise).isfinite().all():
        raise WeightsError("Its network’s output is not finite.")
    shipped = _outline(kind, read_facts(WEIGHTS / f"{kind}.safetensors")["config"])
    return kind, {"parameters": parameters, "light": config.get("light", True), "cost": flops / _flops(shipped)}


def _configuration(path: Path) -> tuple[str, dict[str, Any]]:
    try:
        config = read_facts(path)["config"]
        kind = next(kind for kind, (_network, names) in NETWORKS.items() if config.keys() == names)
    except SafetensorError as error:
        raise WeightsError(f"It is damaged or cut short: {error}") from error
    except (TypeError, KeyError, AttributeError, ValueError, RecursionError, StopIteration) as error:
        raise WeightsError(
            "It does not describe a network of Auto, APLDiff or the line-guided GAN. Give the best.safetensors of a "
            "training run, not its checkpoint. Other networks can run as ONNX, and a detector with "
            "`manage.py detect --weights`."
        ) from error

    def require(name: str, holds: bool, rule: str) -> None:
        if not holds:
            raise WeightsError(f"In its configuration, “{name}” must be {rule}, not {json.dumps(config[name])[:60]}.")

    if kind == "line-guided":
        for name in ("structure", "colour"):
            fit = _whole(config[name], 1, WIDEST_FIRST * 2) and len(config[name]) == 3
            require(name, fit, f"three widths of at most {WIDEST_FIRST * 2}")
        for name in ("attention", "lines"):
            require(name, isinstance(config[name], bool), "true or false")
        return kind, config
    widths = config["widths"]
    fit = _whole(widths, 1, WIDEST) and 0 < len(widths) <= MOST_LEVELS
    fit = fit and all(width <= WIDEST_FIRST << level for level, width in enumerate(widths))
    require("widths", fit, f"up to {MOST_LEVELS} levels, the first at most {WIDEST_FIRST} wide and none over {WIDEST}")
    if kind == "auto":
        fit = _whole(config["depths"], 0, MOST_DEPTH) and len(config["depths"]) == len(widths) > 1
        require("depths", fit, f"at most {MOST_DEPTH} for each of two or more levels")
    else:
        require("light", isinstance(config["light"], bool), "true or false")
        require("embedding", _whole([config["embedding"]], 1, WIDEST), f"from 1 to {WIDEST}")
        first = FINEST_ATTENTION.bit_length() - 1 - config["light"]
        require("attention", _whole(config["attention"], first, len(widths) - 1), f"its levels, from {first} on")
    return kind, config


def _whole(values: Any, least: int, most: int) -> bool:
    return isinstance(values, list) and all(type(value) is int and least <= value <= most for value in values)


def _outline(kind: str, config: dict[str, Any]) -> nn.Module:
    """Shapes, with no memory behind them."""
    with torch.device("meta"):
        return NETWORKS[kind][0](**config).requires_grad_(False)


def _run(network: nn.Module, picture: Tensor) -> Tensor:
    if isinstance(network, DiffusionUNet):
        return denoise(network, picture, torch.full((1,), 100, device=picture.device), False).clean
    if isinstance(network, LineGuidedNet):
        return network(picture, torch.ones_like(picture[:, :1]), torch.zeros_like(picture[:, :2])).final
    return network(picture, torch.ones_like(picture[:, :1]))


def _flops(outline: nn.Module) -> int:
    with FlopCounterMode(display=False) as counter:
        _run(outline, torch.empty(1, 3, 256, 256, device="meta"))
    return counter.get_total_flops()


def _check_tensors(path: Path, wanted: dict[str, Tensor]) -> None:
    with safe_open(path, "pt") as file:
        if odd := sorted(wanted.keys() ^ set(file.keys())):
            fault = "lacks" if odd[0] in wanted else "has no place for"
            raise WeightsError(f"It {fault} the tensor “{odd[0][:80]}”, by its own configuration.")
        for name, like in wanted.items():
            found = file.get_slice(name)
            if found.get_shape() != list(like.shape):
                raise WeightsError(f"The tensor “{name}” is {found.get_shape()[:8]}, and should be {list(like.shape)}.")
            if found.get_dtype() not in ("F16", "BF16", "F32", "F64"):
                raise WeightsError(f"The tensor “{name}” is {found.get_dtype()}, and should be floating point.")
            if not file.get_tensor(name).float().isfinite().all():
                raise WeightsError(f"The tensor “{name}” holds values that are not finite.")
