"""Every restoration method by name. Importing this loads none of them, so the web process stays light."""

import hashlib
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from pkgutil import resolve_name
from typing import Any

from inpaint_app.engine.methods.base import Filler

WEIGHTS = Path(__file__).parent.parent / "weights"
LINE_WEIGHTS = WEIGHTS / "line-guided.safetensors"
# How many models a process keeps loaded.
WARM = 4
SLOW_SECONDS = 10


def sha256_of(path: Path) -> str:
    status = path.stat()
    return _sha256(path, status.st_mtime_ns, status.st_size)


@lru_cache(64)
def _sha256(path: Path, modified: int, size: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    description: str
    builder: str
    weights: Path | None = None
    # Roughly, for a window of 256 px on one CPU core.
    seconds: float = 0.01
    # Whether another seed gives another fill.
    seeded: bool = True
    # Where it is on record, which spares reading a large file.
    sha256: str = ""
    # Whether its fill follows drawn lines. `auto` has the shipped network of `line-guided` do that.
    takes_lines: bool = False

    @property
    def slow(self) -> bool:
        """Nothing runs a slow method unasked."""
        return self.seconds >= SLOW_SECONDS

    def weights_sha256(self) -> str:
        return self.sha256 or (sha256_of(self.weights) if self.weights else "")


METHODS = {
    method.name: method
    for method in (
        Method(
            "auto",
            "Auto",
            "A network continues the contours; the mural’s own intact paint supplies the texture.",
            "inpaint_app.engine.methods.auto:Auto",
            WEIGHTS / "auto.safetensors",
            seconds=0.3,
            takes_lines=True,
        ),
        Method(
            "line-guided",
            "Line-guided GAN",
            "Completes the structure and then the colour. It follows the lines that are drawn in a loss.",
            "inpaint_app.engine.methods.line_guided:LineGuided",
            LINE_WEIGHTS,
            seconds=0.15,
            seeded=False,
            takes_lines=True,
        ),
        Method(
            "apldiff-fast",
            "APLDiff, fast",
            "A diffusion model in three steps, finished with the mural’s own texture. Each seed gives another fill.",
            "inpaint_app.engine.methods.diffusion:ApldiffFast",
            WEIGHTS / "apldiff.safetensors",
            seconds=0.5,
        ),
        Method(
            "apldiff",
            "APLDiff, as published",
            "The paper’s two-scale diffusion sampler.",
            "inpaint_app.engine.methods.diffusion:Apldiff",
            WEIGHTS / "apldiff.safetensors",
            seconds=25,
        ),
        Method(
            "repaint",
            "RePaint on APLDiff",
            "A baseline of the APLDiff paper, on APLDiff’s weights.",
            "inpaint_app.engine.methods.diffusion:Repaint",
            WEIGHTS / "apldiff.safetensors",
            seconds=300,
        ),
        Method(
            "copaint",
            "CoPaint on APLDiff",
            "Another baseline of the APLDiff paper, on the same weights.",
            "inpaint_app.engine.methods.diffusion:Copaint",
            WEIGHTS / "apldiff.safetensors",
            seconds=300,
        ),
        Method(
            "telea",
            "Telea",
            "A classical baseline that spreads the rim’s colours inward. Quick, and smeared in wide losses.",
            "inpaint_app.engine.methods.telea:Telea",
            seeded=False,
        ),
    )
}
DEFAULT_METHOD = "auto"
QUICK_METHODS = [name for name, method in METHODS.items() if not method.slow]


def methods_on(kind: str, weights: Path, facts: Mapping[str, Any]) -> list[Method]:
    """The methods that can run on somebody's own weights, the quickest first. `inspect` gives their kind and facts."""
    if kind == "onnx":
        builder = "inpaint_app.engine.methods.plugin:Plugin"
        return [Method("onnx", facts["layout"], "", builder, weights, facts["seconds"], seeded=False)]
    return [
        replace(method, weights=weights, seconds=method.seconds * facts.get("cost", 1))
        for method in METHODS.values()
        if method.weights and method.weights.stem == kind
        # Only a light network can be shown the known pixels.
        if facts.get("light", True) or method.name != "apldiff-fast"
    ]


def load_filler(method: str | Method) -> Filler:
    method = METHODS[method] if isinstance(method, str) else method
    return _warm(method.builder, method.weights, method.weights_sha256())


@lru_cache(WARM)
def _warm(builder: str, weights: Path | None, sha256: str) -> Filler:
    """The hash is in the key, so that what a restoration records is what ran, even if a file is replaced."""
    build = resolve_name(builder)
    return build(weights) if weights else build()
