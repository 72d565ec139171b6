"""Every restoration method by name. Importing this loads none of them, so the web process stays light."""

import hashlib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name

from inpaint_app.engine.methods.base import Filler

WEIGHTS = Path(__file__).parent.parent / "weights"


@dataclass(frozen=True)
class Method:
    name: str
    label: str
    description: str
    builder: str
    weights: Path | None = None
    # Takes many seconds for each 256 px of damage on a CPU, so nothing runs it unasked.
    slow: bool = False

    def weights_sha256(self) -> str:
        return hashlib.sha256(self.weights.read_bytes()).hexdigest() if self.weights else ""


METHODS = {
    method.name: method
    for method in (
        Method(
            "auto",
            "Auto",
            "A network continues the contours; the mural’s own intact paint supplies the texture.",
            "inpaint_app.engine.methods.auto:Auto",
            WEIGHTS / "auto.safetensors",
        ),
        Method(
            "apldiff-fast",
            "APLDiff, fast",
            "A diffusion model in a few steps. Each seed gives another plausible fill.",
            "inpaint_app.engine.methods.diffusion:ApldiffFast",
            WEIGHTS / "apldiff.safetensors",
        ),
        Method(
            "apldiff",
            "APLDiff",
            "The paper’s two-scale diffusion sampler, as published.",
            "inpaint_app.engine.methods.diffusion:Apldiff",
            WEIGHTS / "apldiff.safetensors",
            slow=True,
        ),
        Method(
            "repaint",
            "RePaint",
            "A baseline of the APLDiff paper, on APLDiff’s weights.",
            "inpaint_app.engine.methods.diffusion:Repaint",
            WEIGHTS / "apldiff.safetensors",
            slow=True,
        ),
        Method(
            "copaint",
            "CoPaint",
            "Another baseline of the APLDiff paper, on the same weights.",
            "inpaint_app.engine.methods.diffusion:Copaint",
            WEIGHTS / "apldiff.safetensors",
            slow=True,
        ),
        Method(
            "telea",
            "Telea",
            "A classical baseline that spreads the rim’s colours inward. Quick, and smeared in wide losses.",
            "inpaint_app.engine.methods.telea:Telea",
        ),
    )
}
DEFAULT_METHOD = "auto"
QUICK_METHODS = [name for name, method in METHODS.items() if not method.slow]


@cache
def load_filler(name: str) -> Filler:
    """Cached, so that a worker keeps its models warm."""
    method = METHODS[name]
    build = resolve_name(method.builder)
    return build(method.weights) if method.weights else build()
