"""Weights from elsewhere, which are never trusted. Importing this loads no library that runs them."""

from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from inpaint_app.engine.methods.base import Progress

# The most that an ONNX file can hold.
MOST_BYTES = 2**31 - 1
INSPECTORS = {"safetensors": "inpaint_app.engine.methods.vetting:vet", "onnx": "inpaint_app.engine.methods.plugin:vet"}


class WeightsError(ValueError):
    """The weights cannot be used, for the reason in the message."""


def file_format(path: Path) -> str:
    """Either "safetensors" or "onnx", from the first bytes."""
    with path.open("rb") as file:
        start = file.read(16)
    if path.stat().st_size > MOST_BYTES:
        raise WeightsError("It is larger than 2 GB.")
    if start[8:9] == b"{" and start[4:8] == bytes(4):
        return "safetensors"
    if start.startswith((b"PK", b"\x80")):
        raise WeightsError(
            "It is a zip or a pickle, as PyTorch saves them. Those can run code, so they are never opened. "
            "Give a safetensors or ONNX file."
        )
    if start.startswith(b"version https"):
        raise WeightsError("It is only a Git LFS pointer. Download the file that it stands for.")
    # Protocol buffers begin with their first field, which in ONNX is the version.
    if not start.startswith(b"\x08"):
        raise WeightsError("It is neither a safetensors nor an ONNX file.")
    if not (find_spec("onnx") and find_spec("onnxruntime")):
        raise WeightsError("ONNX models need an extra that is not installed: pip install 'muralsite[onnx]'.")
    return "onnx"


def inspect(path: Path, progress: Progress = lambda share: None) -> tuple[str, dict[str, Any]]:
    """Check the file and try it out. Returns the kind and the facts that `methods_on` takes."""
    return resolve_name(INSPECTORS[file_format(path)])(path, progress)
