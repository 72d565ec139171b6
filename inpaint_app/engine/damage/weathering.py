"""Damage as a camera sees it, with what is easily mistaken for it. This is what the detector learns from.

The simulator follows a paper's equations and leaves every other pixel alone. Here a loss has a rim and casts a shadow,
and the lens and the JPEG mostly come last, so that no sharp edge of pasting gives the damage away.
"""

from collections.abc import Sequence

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Picture, Pixels
from inpaint_app.engine.damage import plaster, shapes
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS
from inpaint_app.engine.damage.procedural import MOULDS

# A label is 0 on intact paint, and otherwise one more than its kind's place in PHOTOGRAPHED_KINDS.
PEELING, WRINKLE, CRACK, MOULD = range(1, len(PHOTOGRAPHED_KINDS) + 1)


def _blur(plane: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(plane, (0, 0), sigma)


def _seen(rng: np.random.Generator, shape: shapes.Shape, side: int, coverage: float, zoom: float, rag: float) -> Array:
    """How much of each pixel a shape covers, enlarged by `zoom`, with its rim frayed by about `rag` pixels."""
    drawn = shape(rng, (round(side / zoom),) * 2, coverage).astype(np.float32)
    cover = cv2.resize(drawn, (side, side), interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR)
    rows, columns = np.indices((side, side), np.float32)
    fray = rag * shapes.fractal_noise(rng, (side, side), rng.uniform(5, 14), 0.65)
    cover = cv2.remap(cover, columns + fray, rows + fray.T[::-1], cv2.INTER_LINEAR, None, cv2.BORDER_REFLECT)
    return np.asarray(np.clip((cover - 0.5) * max(zoom, 1) + 0.5, 0, 1))


def _loss(rng: np.random.Generator, side: int) -> Array:
    # A loss also follows a crack or a scratch.
    kinds: list[tuple[shapes.Shape, float, float]] = [
        (shapes.losses, 0.35, 2.5),
        (shapes.lacunae, 0.5, 4),
        (shapes.flakes, 0.2, 1.8),
        (shapes.cracks, 0.22, 2.5),
        (shapes.fissures, 0.15, 3),
        (shapes.strokes, 0.25, 1.3),
    ]
    shape, most, nearest = kinds[rng.choice(6, p=[0.22, 0.2, 0.23, 0.18, 0.12, 0.05])]
    zoom = np.exp(rng.uniform(np.log(0.75), np.log(nearest)))
    return _seen(rng, shape, side, most * rng.uniform(0.2, 1), zoom, rng.uniform(0, 1.5))


def _crumbling(rng: np.random.Generator, side: int) -> Array:
    """Paint that comes away grain by grain: a loss full of islands, in a spray of specks, and often in streaks."""
    size, stretch = (side, side), rng.choice([1, 1, 2.5])
    weakness = shapes.fractal_noise(rng, (round(side / stretch), side), rng.uniform(40, 200), rng.uniform(0.5, 0.7))
    field = cv2.resize(weakness, size) + rng.uniform(0.15, 0.6) * shapes.fractal_noise(
        rng, size, rng.uniform(3, 8), 0.8
    )
    return np.asarray(np.clip((field - np.quantile(field, rng.uniform(0.55, 0.92))) * rng.uniform(2, 8) + 0.5, 0, 1))


def _crack(rng: np.random.Generator, side: int) -> Array:
    kinds: list[shapes.Shape] = [shapes.fissures, shapes.cracks, shapes.craquelure]
    shape = kinds[rng.choice(3, p=[0.6, 0.25, 0.15])]
    return _seen(rng, shape, side, rng.uniform(0.015, 0.06), rng.uniform(0.55, 1.3), rng.uniform(0.2, 0.9))


def _wrinkle(rng: np.random.Generator, side: int) -> Array:
    return _seen(rng, shapes.folds, side, rng.uniform(0.02, 0.08), rng.uniform(0.7, 1.5), 0.3)


def _mould(rng: np.random.Generator, side: int) -> Array:
    density = shapes.colonies(rng, (side, side))
    return np.asarray(np.clip((density - np.quantile(density, rng.uniform(0.75, 0.95))) * 5 + 0.5, 0, 1))


def _brushwork(rng: np.random.Generator, side: int) -> Array:
    """Outlines as a painter draws them: smooth, swelling and tapering, and often side by side like folds."""
    canvas = np.zeros((2 * side, 2 * side), np.uint8)
    along = np.linspace(0, 1, 48)
    for _ in range(int(rng.integers(3, 10))):
        bend = rng.normal(0, 1.5) * along + rng.normal(0, 2.5) * along**3
        spine = np.cumsum(np.exp(1j * (rng.uniform(0, 2 * np.pi) + bend))) * rng.uniform(1.5, 9)
        half = 1j * np.gradient(spine) / np.abs(np.gradient(spine)) * rng.uniform(0.6, 4) * np.sin(np.pi * along) ** 0.4
        start, step = complex(*rng.random(2)) * 2 * side, complex(*rng.normal(0, 14, 2))
        for repeat in range(int(rng.choice([1, 1, 2, 4]))):
            outline = np.concatenate([spine + half, (spine - half)[::-1]]) + start + repeat * step
            cv2.fillPoly(canvas, [outline.view(float).reshape(-1, 2).astype(np.int32)], [255])
    return cv2.resize(canvas, (side, side), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


# A person marks a hairline wider than it is, and crumbs with what lies between: a blur, and the cover that then counts.
_MARKING = {_loss: (0.8, 0.4), _mould: (0.8, 0.4), _crumbling: (1.6, 0.27), _crack: (0.8, 0.16), _wrinkle: (0.8, 0.16)}


def _over(picture: Array, layer: Array, cover: Array) -> Picture:
    return np.asarray(picture + (layer - picture) * cover[..., None], np.float32)


class Weather:
    """Cuts its shapes and plaster from banks, since drawing one takes longer than learning from it."""

    def __init__(self, rng: np.random.Generator, walls: Sequence[Pixels], count: int, side: int) -> None:
        shares = {_loss: 1, _crumbling: 0.4, _crack: 0.3, _wrinkle: 0.1, _mould: 0.1, _brushwork: 0.2}
        self.banks = {
            outline: [(outline(rng, side) * 255).astype(np.uint8) for _ in range(max(1, round(count * share)))]
            for outline, share in shares.items()
        }
        self.grounds = [(plaster.ground(rng, walls, side).clip(0, 1) * 255).astype(np.uint8) for _ in range(count)]

    def __call__(self, rng: np.random.Generator, mural: Picture) -> tuple[Pixels, Array]:
        """A square picture, damaged and photographed, and its labels."""
        side = len(mural)
        labels = np.zeros((side, side), np.uint8)
        if rng.random() < 0.25:
            ink = rng.choice([0.08, 0.15, 0.3, 0.9]) * np.array([rng.uniform(1, 1.1 + rng.random()), 1, 0.95])
            mural = _over(mural, ink.clip(0, 1), self._cut(rng, self.banks[_brushwork], side) * rng.uniform(0.5, 1))
        if rng.random() < 0.3:
            # Bare plaster is often grainier than any paint, and a sharp lens shows its edge to the pixel.
            bare = self._cut(rng, self.banks[_loss if rng.random() < 0.7 else _crumbling], side) > 0.5
            ground = self._cut(rng, self.grounds, side) * np.float32(255 * rng.uniform(0.8, 1.1))
            pixels = np.where(bare[..., None], ground.clip(0, 255).astype(np.uint8), photograph(rng, mural))
            return pixels, bare * np.uint8(PEELING)
        for outline, paint, label, chance in (
            (_mould, self._mould, MOULD, 0.1),
            (_wrinkle, self._wrinkle, WRINKLE, 0.1),
            (_loss, self._loss, PEELING, 0.5),
            (_crumbling, self._loss, PEELING, 0.38),
            (_crack, self._crack, CRACK, 0.27),
        ):
            if rng.random() < chance:
                cover = self._cut(rng, self.banks[outline], side)
                mural = paint(rng, mural, cover)
                reach, least = _MARKING[outline]
                labels[(cover > 0.4) | (_blur(cover, reach) > least)] = label
        return photograph(rng, mural), labels

    def _cut(self, rng: np.random.Generator, bank: list[Array], side: int) -> Array:
        whole = bank[int(rng.integers(len(bank)))]
        top, left = rng.integers(len(whole) - side + 1, size=2)
        piece = whole[top : top + side, left : left + side][:: rng.choice([-1, 1])]
        return np.rot90(piece, int(rng.integers(4))).astype(np.float32, order="C") / 255

    def _loss(self, rng: np.random.Generator, mural: Picture, cover: Array) -> Picture:
        ground = self._cut(rng, self.grounds, len(mural)) * np.float32(rng.uniform(0.88, 1.1))
        if rng.random() < 0.4:
            # Filled flush by a restorer, or lit from the front.
            return _over(mural, ground, cover)
        uneven = self._cut(rng, self.grounds, len(mural))[..., 1]
        uneven = (uneven - uneven.mean()) / (uneven.std() + 1e-3)
        if rng.random() < 0.2:
            # Worn away, not broken off: no step, and traces of paint.
            worn = np.clip(rng.uniform(0.65, 1) + 0.13 * uneven, 0, 1)
            return _over(mural, ground, _blur(cover, rng.uniform(0.5, 1.6)) * worn)
        if rng.random() < 0.35:
            # Paint comes away further than the white ground under it.
            rim = np.clip((0.9 - _blur(cover, rng.uniform(1, 3.5)) + 0.08 * uneven) * 6, 0, 1)
            ground = _over(ground, np.float32(rng.uniform(0.75, 0.95)) * np.array([1, 0.97, 0.9], np.float32), rim)
        if rng.random() < 0.25:
            # Pigment that soaked into the plaster.
            ground = _over(ground, _blur(mural, 1.5), np.clip(rng.uniform(0.05, 0.3) + 0.08 * uneven, 0, 1))
        edge = plaster.slope(_blur(cover, rng.uniform(0.6, 1.8)), rng.uniform(0, 2 * np.pi)) * (1 + 0.3 * uneven)
        light = 1 + np.clip(edge * rng.uniform(0.2, 2), -0.6, 0.15) * (0.3 + 0.7 * cover)
        return np.asarray(_over(mural, ground, cover) * light[..., None], np.float32)

    def _crack(self, rng: np.random.Generator, mural: Picture, cover: Array) -> Picture:
        if rng.random() < 0.3:
            return _over(mural, self._cut(rng, self.grounds, len(mural)), cover * rng.uniform(0.75, 1))
        lip = plaster.slope(_blur(cover, 1), rng.uniform(0, 2 * np.pi)).clip(0) * rng.uniform(0, 1.2)
        dark = self._cut(rng, self.grounds, len(mural)) * np.float32(rng.uniform(0.1, 0.45))
        return _over(mural * (1 + lip[..., None]), dark, cover * rng.uniform(0.55, 1))

    def _wrinkle(self, rng: np.random.Generator, mural: Picture, cover: Array) -> Picture:
        ridge = plaster.slope(_blur(cover, 1.3), rng.uniform(0, 2 * np.pi)) * rng.uniform(0, 1.6)
        return _over(mural * (1 + ridge[..., None]), np.array(rng.uniform(0.8, 1)), cover * rng.uniform(0.5, 1))

    def _mould(self, rng: np.random.Generator, mural: Picture, cover: Array) -> Picture:
        heart = MOULDS[rng.integers(len(MOULDS))] / 255 * rng.uniform(0.5, 1.5)
        return _over(mural, heart, cover * rng.uniform(0.55, 0.95))


def photograph(rng: np.random.Generator, wall: Picture) -> Pixels:
    """Through some light, lens, sensor and file. Infrared and archive pictures are grey."""
    if rng.random() < 0.1:
        wall = np.repeat(wall @ rng.dirichlet((3, 2, 1)).astype(np.float32)[:, None], 3, 2)
    elif rng.random() < 0.6:
        wall = wall * (rng.normal(1, 0.025, 3) * np.array([1.04, 1, 0.94]) ** rng.uniform(-1, 2)).astype(np.float32)
    wall = wall * np.float32(rng.uniform(0.7, 1.1))
    if rng.random() < 0.7:
        wall = _blur(wall, 0.4 + 1.1 * rng.random() ** 2)
        if rng.random() < 0.25:
            wall = wall + (wall - _blur(wall, 1.5)) * np.float32(rng.uniform(0.3, 1.2))
    if rng.random() < 0.4:
        wall = wall + rng.standard_normal((*wall.shape[:2], 1), np.float32) * np.float32(rng.uniform(0, 0.02))
    pixels = (wall.clip(0, 1) * 255 + 0.5).astype(np.uint8)
    if rng.random() < 0.6:
        packed = cv2.imencode(".jpg", pixels[..., ::-1], [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(55, 96))])[1]
        return np.asarray(cv2.imdecode(packed, cv2.IMREAD_COLOR_RGB))
    return pixels
