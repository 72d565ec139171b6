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
            "telea",
            "Telea",
            "A classical baseline that spreads the rim’s colours inward. Quick, and smeared in wide losses.",
            "inpaint_app.engine.methods.telea:Telea",
        ),
    )
}
DEFAULT_METHOD = "auto"


@cache
def load_filler(name: str) -> Filler:
    """Cached, so that a worker keeps its models warm."""
    method = METHODS[name]
    build = resolve_name(method.builder)
    return build(method.weights) if method.weights else build()
