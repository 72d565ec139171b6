"""Finding damage. This and `grades` import no torch, so the web process may read them."""

from pathlib import Path

SHIPPED = Path(__file__).parent.parent / "weights" / "detector.safetensors"
