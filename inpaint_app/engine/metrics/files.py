"""Where a metric's weights are: in the package, in the user's folder, or in the model hub's cache."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

PACKAGED = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class WeightFile:
    name: str
    source: str = ""  # Where a person gets it, for the message that says it is missing.
    hub: tuple[str, str] | None = None  # Repository and file.
    sha256: str = ""  # Set only for a file that is fetched on first use, so that it can be named before then.

    def find(self) -> Path | None:
        """Never touches the network."""
        for folder in filter(None, (str(PACKAGED), os.environ.get("MURALSITE_MODELS_DIR"))):
            if (path := Path(folder, self.name)).is_file():
                return path
        if self.hub:
            from huggingface_hub import try_to_load_from_cache

            if isinstance(cached := try_to_load_from_cache(*self.hub), str):
                return Path(cached)
        return None

    def obtain(self) -> Path:
        """The local file, downloaded first if need be."""
        if path := self.find():
            return path
        if not (self.hub and self.sha256):
            raise FileNotFoundError(f"{self.name} is missing")
        from huggingface_hub import hf_hub_download

        return Path(hf_hub_download(*self.hub))

    def fingerprint(self) -> str:
        """The name and short hash of the file that a score would come from; empty if there is none."""
        path = self.find()
        digest = _digest(path, path.stat().st_mtime_ns) if path else self.sha256
        return digest and f"{self.name}@{digest[:8]}"

    def advice(self) -> str:
        folder = os.environ.get("MURALSITE_MODELS_DIR") or "the folder that MURALSITE_MODELS_DIR names"
        command = f", or run `hf download {' '.join(self.hub)}`" if self.hub else ""
        return f"Save {self.source} as {self.name} in {folder}{command}."


@cache
def _digest(path: Path, modified: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
