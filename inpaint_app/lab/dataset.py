"""Build a data set as APLDiff built DeMUDB: crops of murals, each with a damaged copy and its mask."""

import hashlib
import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.utils.text import slugify

from annotations.imaging.arrays import write_png
from annotations.imaging.errors import ImageError
from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.damage.equations import onto
from inpaint_app.engine.damage.kinds import KINDS, MIN_SIDE, SimulationError, check_request
from inpaint_app.engine.damage.simulator import simulate
from muralsite.errors import Refusal

# A unique name, and a function that reads the mural as (H, W, 3) uint8 or raises ImageError.
Source = tuple[str, Callable[[], Pixels]]
# Named photographs for each kind of damage; a kind with none is procedural.
Samples = Mapping[str, Mapping[str, Pixels]]


@dataclass(frozen=True)
class Recipe:
    crop: int = 512
    size: int = 256
    test_share: float = 0.1
    kinds: Sequence[str] = KINDS
    coverage: float | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        if not MIN_SIDE <= self.size <= self.crop:
            raise Refusal(f"The size must be from {MIN_SIDE} px to the crop's {self.crop}, not {self.size}.")
        if not 0 <= self.test_share < 1:
            raise Refusal(f"The test share must be at least 0 and below 1, not {self.test_share:g}.")
        if not self.kinds:
            raise Refusal("Choose at least one kind of damage.")
        for kind in self.kinds:
            check_request(kind, self.seed, self.coverage)


def build_dataset(
    sources: Iterable[Source],
    out: Path,
    recipe: Recipe,
    samples: Samples | None = None,
    progress: Callable[[int, int], object] = lambda done, total: None,
) -> dict[str, Any]:
    """Write the data set into `out`, holding one mural at a time, and return its manifest."""
    samples = samples or {}
    # Shuffled by name, so that the order of arrival changes nothing.
    shuffled = sorted(sources, key=lambda source: _seed(recipe.seed, source[0]))
    _check(shuffled, out, recipe, samples)
    murals: list[dict[str, Any]] = []
    crops: list[dict[str, Any]] = []
    skipped: list[dict[str, str]] = []
    seen: dict[str, str] = {}
    for done, (name, read) in enumerate(shuffled):
        progress(done, len(shuffled))
        try:
            pixels = read()
            height, width = pixels.shape[:2]
            if min(height, width) < recipe.crop:
                raise ImageError(f"{name} is {width} × {height} px, smaller than a {recipe.crop} px crop.")
            digest = hashlib.sha256(np.ascontiguousarray(pixels).data).hexdigest()
            # A copy could land on the other side of the split.
            if seen.setdefault(digest, name) != name:
                raise ImageError(f"{name} is the same picture as {seen[digest]}.")
        except ImageError as error:
            skipped.append({"name": name, "reason": str(error)})
            continue
        split = _split(len(murals), recipe.test_share)
        prefix = f"{len(murals):04}-{slugify(Path(name).stem)[:60]}"
        murals.append({"name": name, "split": split, "width": width, "height": height, "pixels_sha256": digest})
        for x, y in _corners(height, width, recipe.crop):
            # Kinds take turns, so that each gets an equal share.
            kind, seed = recipe.kinds[len(crops) % len(recipe.kinds)], _seed(recipe.seed, name, x, y)
            photographs = samples.get(kind, {})
            # The lowest three bits of the seed already choose the sample's orientation.
            sample = sorted(photographs)[(seed >> 3) % len(photographs)] if photographs else None
            clean = onto(pixels[y : y + recipe.crop, x : x + recipe.crop], (recipe.size, recipe.size))
            photograph = None if sample is None else photographs[sample]
            damaged = simulate(clean, kind, seed=seed, coverage=recipe.coverage, sample=photograph)
            row = {"mural": name, "split": split, "x": x, "y": y, "damage": kind, "sample": sample, "seed": seed}
            for role, picture in (("clean", clean), ("damaged", damaged.image), ("mask", damaged.mask)):
                row[role] = file = f"{split}/{role}/{prefix}-{x}-{y}.png"
                (out / file).parent.mkdir(parents=True, exist_ok=True)
                write_png(out / file, picture)
            crops.append(row | {"coverage": round(float(damaged.mask.mean()), 5)})
    if not crops:
        raise Refusal(" ".join(["No mural could be used.", *(entry["reason"] for entry in skipped[:3])]))
    progress(len(shuffled), len(shuffled))
    manifest = {"recipe": asdict(recipe), "murals": murals, "skipped": skipped, "crops": crops}
    # Written last: a folder with a manifest is complete.
    (out / "manifest.json").write_text(json.dumps(manifest, indent=1), encoding="utf-8")
    return manifest


def _check(sources: Sequence[Source], out: Path, recipe: Recipe, samples: Samples) -> None:
    if out.exists() and (not out.is_dir() or any(out.iterdir())):
        raise Refusal(f"{out} already exists and is not an empty folder. Choose a new one.")
    if repeated := [name for name, count in Counter(name for name, _ in sources).items() if count > 1]:
        raise Refusal(f"Murals need different names, and {repeated[0]} occurs more than once.")
    blank = np.zeros((recipe.size, recipe.size, 3), np.uint8)
    for kind, photographs in samples.items():
        if kind not in recipe.kinds:
            raise Refusal(f"There are samples of {kind}, but that is not among the kinds of damage chosen.")
        # A useless sample should stop the build now rather than an hour in.
        for name, photograph in photographs.items():
            try:
                simulate(blank, kind, coverage=recipe.coverage, sample=photograph)
            except SimulationError as error:
                raise Refusal(f"{name}: {error}") from error


def _split(index: int, test_share: float) -> str:
    """Evenly spaced murals are held out, from the second on, so that two murals fill both splits."""
    before, after = (math.ceil(round(count * test_share, 9)) for count in (index - 1, index))
    return "test" if after > before else "train"


def _corners(height: int, width: int, crop: int) -> Iterator[tuple[int, int]]:
    """A centred grid with no overlap."""
    for y in range(height % crop // 2, height - crop + 1, crop):
        for x in range(width % crop // 2, width - crop + 1, crop):
            yield x, y


def _seed(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(json.dumps(parts).encode()).digest()[:4]) >> 1
