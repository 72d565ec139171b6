"""Simulated damage on a collection's murals: samples, previews, and copies that remember their truth."""

import io
import shutil
import tempfile
import threading
from dataclasses import asdict, dataclass
from pathlib import Path, PurePath
from typing import IO

import numpy as np
from django.conf import settings
from django.db import transaction
from django.utils.translation import gettext as _

from annotations.imaging.arrays import from_array, png_bytes, srgb_array, write_png
from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright
from annotations.imaging.pyramid import jpeg, open_level
from annotations.ingest import add_mask, add_photograph
from annotations.models import Collection, Mural
from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.damage.equations import onto
from inpaint_app.engine.damage.kinds import Options
from inpaint_app.engine.damage.simulator import Damaged, simulate
from inpaint_app.lab.arguments import explained
from inpaint_app.lab.labels import KIND_LABELS
from inpaint_app.lab.models import DamageSample
from inpaint_app.models import GroundTruth
from muralsite.accounts.models import User
from muralsite.errors import Refusal

MOST_PIXELS = 52_000_000
SAMPLE_SIDE, PREVIEW_SIDE, THUMBNAIL_SIDE = 2048, 1600, 256
# The simulator holds a whole mural in memory, so requests take turns.
_simulating = threading.Lock()


@dataclass(frozen=True)
class Recipe:
    kind: str
    seed: int
    coverage: float | None
    sample: DamageSample | None
    options: Options


def _within(pixels: Pixels, side: int) -> Pixels:
    scale = min(1, side / max(pixels.shape[:2]))
    return onto(pixels, (max(1, round(pixels.shape[0] * scale)), max(1, round(pixels.shape[1] * scale))))


@explained()
def add_sample(collection: Collection, kind: str, file: IO[bytes], name: str) -> DamageSample:
    with (
        tempfile.NamedTemporaryFile(dir=settings.DATA_DIR / "tmp", suffix=PurePath(name).suffix) as copy,
        blaming(name),
    ):
        shutil.copyfileobj(file, copy)
        copy.flush()
        image = open_upright(Path(copy.name), name)
        pixels = srgb_array(image.resize(min(1, SAMPLE_SIDE / max(image.width, image.height))))
    found = simulate(pixels, kind, sample=pixels).mask
    sample = DamageSample(collection=collection, kind=kind, name=name[-255:], coverage=float(found.mean()))
    write_png(sample.folder / "sample.png", pixels)
    both = [_within(each, THUMBNAIL_SIDE) for each in (pixels, np.dstack([found] * 3).astype(np.uint8) * 255)]
    write_png(sample.folder / "found.png", np.hstack(both))
    sample.save()
    return sample


@explained()
def _damaged(mural: Mural, recipe: Recipe) -> Damaged:
    if hasattr(mural, "ground_truth"):
        raise Refusal(_("This mural’s damage is already simulated. Start from its ground truth."))
    if mural.width * mural.height > MOST_PIXELS:
        raise Refusal(_("The site simulates damage on at most %(most)d megapixels.") % {"most": MOST_PIXELS // 10**6})
    if recipe.sample and recipe.sample.kind != recipe.kind:
        raise Refusal(
            _("That sample shows %(kind)s. Choose the same damage.") % {"kind": KIND_LABELS[recipe.sample.kind]}
        )
    with _simulating:
        clean, sample = srgb_array(open_level(mural.working_path)), recipe.sample.pixels() if recipe.sample else None
        return simulate(
            clean, recipe.kind, seed=recipe.seed, coverage=recipe.coverage, sample=sample, options=recipe.options
        )


def preview(mural: Mural, recipe: Recipe, *, mask: bool) -> tuple[bytes, float]:
    """A JPEG, and the share damaged. Simulated at full size, since a smaller wall would get other damage."""
    damaged = _damaged(mural, recipe)
    shown = damaged.mask.astype(np.uint8) * 255 if mask else damaged.image
    return jpeg(from_array(_within(shown, PREVIEW_SIDE))), float(damaged.mask.mean())


def make_copy(mural: Mural, recipe: Recipe, user: User | None) -> GroundTruth:
    damaged = _damaged(mural, recipe)
    file = io.BytesIO(png_bytes(damaged.image))
    facts = {"title": mural.title[:180].replace("/", "-").replace("\\", "-"), "kind": KIND_LABELS[recipe.kind]}
    name = _("%(title)s (simulated %(kind)s, seed %(seed)d)") % {**facts, "seed": recipe.seed}
    made = {"kind": recipe.kind, "seed": recipe.seed, "coverage": recipe.coverage, **asdict(recipe.options)}
    made |= {"sample": recipe.sample and str(recipe.sample.pk), "sample_name": recipe.sample and recipe.sample.name}
    with transaction.atomic():
        # Synthetic, so that every page and gallery labels it even after it is renamed.
        copy = add_photograph(mural.collection, file, f"{name}.png", user, synthetic=True)
        revision = add_mask(copy, from_array(damaged.mask), user)
        return GroundTruth.objects.create(mural=copy, source=mural, revision=revision, recipe=made)
