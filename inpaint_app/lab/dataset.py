"""Build a data set as APLDiff built DeMUDB: crops of murals, each with a damaged copy and its mask."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from django.utils.text import slugify

from annotations.imaging.arrays import write_png
from annotations.imaging.errors import ImageError
from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.damage.equations import onto
from inpaint_app.engine.damage.kinds import KINDS, MIN_SIDE, check_request
from inpaint_app.engine.sparse import SparseMask
from inpaint_app.lab.crops import Samples, check_samples, damage, digest, grid, seed_from
from muralsite.errors import Refusal

# A unique name, and a function that reads the mural as (H, W, 3) uint8 or raises ImageError.
Source = tuple[str, Callable[[], Pixels]]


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
    avoid: Mapping[str, SparseMask | None] | None = None,
) -> dict[str, Any]:
    """Write the data set into `out`, holding one mural at a time, and return its manifest.

    `avoid` has, by name, the parts of a mural that are not clean.
    """
    samples, avoid = samples or {}, avoid or {}
    # Shuffled by name, so that the order of arrival changes nothing.
    shuffled = sorted(sources, key=lambda source: seed_from(recipe.seed, source[0]))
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
            if not (boxes := list(grid(height, width, recipe.crop, avoid.get(name)))):
                raise ImageError(f"{name} has marked damage in every {recipe.crop} px crop.")
            sha256 = digest(pixels)
            # A copy could land on the other side of the split.
            if seen.setdefault(sha256, name) != name:
                raise ImageError(f"{name} is the same picture as {seen[sha256]}.")
        except ImageError as error:
            skipped.append({"name": name, "reason": str(error)})
            continue
        split = _split(len(murals), recipe.test_share)
        prefix = f"{len(murals):04}-{slugify(Path(name).stem)[:60]}"
        murals.append({"name": name, "split": split, "width": width, "height": height, "pixels_sha256": sha256})
        for x, y, _width, _height in boxes:
            # Kinds take turns, so that each gets an equal share.
            kind, seed = recipe.kinds[len(crops) % len(recipe.kinds)], seed_from(recipe.seed, name, x, y)
            clean = onto(pixels[y : y + recipe.crop, x : x + recipe.crop], (recipe.size, recipe.size))
            damaged, sample = damage(clean, kind, seed, recipe.coverage, samples)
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
    for kind in samples:
        if kind not in recipe.kinds:
            raise Refusal(f"There are samples of {kind}, but that is not among the kinds of damage chosen.")
    check_samples(samples, recipe.size, recipe.coverage)


def _split(index: int, test_share: float) -> str:
    """Evenly spaced murals are held out, from the second on, so that two murals fill both splits."""
    before, after = (math.ceil(round(count * test_share, 9)) for count in (index - 1, index))
    return "test" if after > before else "train"
