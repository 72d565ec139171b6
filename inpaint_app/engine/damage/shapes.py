"""Procedural outlines of damage. Each takes a generator, (height, width) and the share to cover."""

from collections.abc import Callable

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask

Size = tuple[int, int]
Shape = Callable[[np.random.Generator, Size, float], Mask]


def fractal_noise(rng: np.random.Generator, size: Size, wavelength: float, roughness: float = 0.5) -> Array:
    """Octaves of smooth noise from `wavelength` pixels down, with zero mean and unit variance."""
    height, width = size
    total, amplitude = np.zeros(size, np.float32), 1.0
    while wavelength >= 1.5:
        grid = rng.standard_normal((int(height / wavelength) + 3, int(width / wavelength) + 3), np.float32)
        total += amplitude * cv2.resize(grid, (width, height), interpolation=cv2.INTER_CUBIC)
        wavelength, amplitude = wavelength / 2, amplitude * roughness
    return np.asarray((total - total.mean()) / (total.std() + 1e-9))


def highest(field: Array, coverage: float) -> Mask:
    return np.asarray(field > np.quantile(field, 1 - coverage))


def lacunae(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """A few broad losses with ragged rims."""
    return highest(fractal_noise(rng, size, rng.uniform(30, 110), rng.uniform(0.3, 0.55)), coverage)


def flakes(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Small losses that cluster where the ground has failed."""
    grain = fractal_noise(rng, size, rng.uniform(5, 20), rng.uniform(0.4, 0.7))
    return highest(grain + 0.7 * fractal_noise(rng, size, 90), coverage)


def cracks(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Wandering, branching lines that swell and narrow."""
    canvas = np.zeros(size, np.uint8)
    widest = rng.uniform(2, 9)
    tips: list[tuple[Array, float, float]] = []
    while cv2.countNonZero(canvas) < coverage * canvas.size:
        if not tips:
            tips.append((rng.random(2) * size[::-1], rng.uniform(0, 2 * np.pi), rng.uniform(1, widest)))
        start, heading, width = tips.pop()
        steps = int(rng.integers(4, 40))
        headings = heading + np.cumsum(rng.normal(0, 0.12, steps)) + rng.normal(0, 0.35, steps)
        points = start + np.cumsum(4 * np.stack([np.cos(headings), np.sin(headings)], 1), 0)
        widths = np.maximum(1, width * np.exp(np.cumsum(rng.normal(0, 0.1, steps)))).round()
        for a, b, thickness in zip([start, *points], points, widths, strict=False):
            cv2.line(canvas, (int(a[0]), int(a[1])), (int(b[0]), int(b[1])), 1, int(thickness))
        for fork in np.flatnonzero(rng.random(steps) < 0.04):
            tips.append((points[fork], headings[fork] + rng.choice([-1, 1]) * rng.uniform(0.5, 1.5), width * 0.7))
    return canvas > 0


def strokes(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Round-brush scribbles, as a hand masks."""
    canvas = np.zeros(size, np.uint8)
    while cv2.countNonZero(canvas) < coverage * canvas.size:
        points = rng.random(2) * size[::-1] + np.cumsum(rng.normal(0, 18, (int(rng.integers(2, 7)), 2)), 0)
        cv2.polylines(canvas, [points.astype(np.int32)], False, 1, int(rng.integers(3, 26)))
    return canvas > 0


def trim(rng: np.random.Generator, mask: Mask, count: int) -> Mask:
    """At most `count` pixels of `mask`, kept in ragged patches."""
    where = np.flatnonzero(mask)
    if len(where) <= count:
        return mask
    field = fractal_noise(rng, (256, 256), 64, 0.55)
    priority = cv2.resize(field, mask.shape[::-1]).ravel()[where]
    kept = np.zeros(mask.shape, bool)
    kept.flat[where[np.argpartition(-priority, count)[:count]]] = True
    return kept


def losses(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Lacunae with flakes round them: where the ground is weakest, the flakes merge."""
    reach = max(np.sqrt(size[0] * size[1]), 128)
    # From a few smooth losses to a scatter of ragged flakes. Real masks are mostly of the first sort.
    brittle = rng.random() ** 2
    weakness = fractal_noise(rng, size, reach * (0.36 - 0.22 * brittle), 0.36 + 0.1 * brittle)
    flaking = fractal_noise(rng, size, np.sqrt(reach) * (1.8 - 0.9 * brittle), 0.33 + 0.24 * brittle)
    return highest(weakness + (0.25 + 0.6 * brittle) * flaking, coverage)


def fissures(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Long, jagged cracks that fork and taper to a hair."""
    canvas = np.zeros(size, np.uint8)
    reach = max(np.sqrt(size[0] * size[1]), 128)
    gape = np.sqrt(reach) * 0.08 * 6 ** rng.random()
    tips: list[tuple[Array, float, float, float]] = []
    while (missing := coverage * canvas.size - cv2.countNonZero(canvas)) > 0:
        if not tips:
            # No wider than the coverage leaves room for, or the crack would stop half drawn.
            width = min(gape * rng.uniform(0.6, 1.4), max(missing / (0.8 * reach), 1))
            start, heading = rng.random(2) * size[::-1], rng.uniform(0, 2 * np.pi)
            tips += [(start, heading + turn, width, reach * rng.uniform(0.2, 0.5)) for turn in (0, np.pi)]
        start, heading, width, length = tips.pop(0)
        steps = int(length / 3) + 2
        kinks = np.repeat(rng.normal(0, 0.35, steps), rng.integers(1, 9, steps))[:steps]
        headings = heading + np.cumsum(rng.normal(0, 0.05, steps)) + kinks + rng.normal(0, 0.25, steps)
        points = start + np.cumsum(3 * np.stack([np.cos(headings), np.sin(headings)], 1), 0)
        widths = (
            width * np.linspace(1, 0.02, steps) ** 0.7 * np.exp(0.5 * np.roll(kinks, 3) + rng.normal(0, 0.15, steps))
        )
        path = np.vstack([start, points]).astype(int).tolist()
        for a, b, thickness in zip(path, path[1:], widths.round().clip(1).astype(int).tolist(), strict=False):
            cv2.line(canvas, a, b, 1, thickness)
        for fork in np.flatnonzero(rng.random(steps) < 2.2 / steps) if length > 25 else ():
            turn = rng.choice([-1, 1]) * rng.uniform(0.5, 1.3)
            tips.append((points[fork], headings[fork] + turn, widths[fork] * 0.5, length * rng.uniform(0.15, 0.45)))
    return canvas > 0


def craquelure(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Patches of hairline net, as drying paint shrinks into cells. A whole net covers about a tenth."""
    nuclei = np.ones(size, np.uint8)
    nuclei.flat[rng.integers(nuclei.size, size=int(nuclei.size / rng.uniform(14, 26) ** 2) + 2)] = 0
    _, cells = cv2.distanceTransformWithLabels(nuclei, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)
    rows, columns = np.indices(size, np.float32)
    bend = 1.2 * fractal_noise(rng, size, 12)
    bent = cv2.remap(
        cells.astype(np.float32), columns + bend, rows + bend[::-1], cv2.INTER_NEAREST, None, cv2.BORDER_REPLICATE
    )
    net = (np.diff(bent, axis=0, prepend=bent[:1]) != 0) | (np.diff(bent, axis=1, prepend=bent[:, :1]) != 0)
    return trim(rng, net, round(coverage * net.size))


def folds(rng: np.random.Generator, size: Size, coverage: float) -> Mask:
    """Creases that run nearly straight, most of them one way, and break up where the paint held."""
    canvas = np.zeros(size, np.uint8)
    reach, grain = max(np.sqrt(size[0] * size[1]), 128), rng.uniform(0, np.pi)
    along = np.linspace(-1, 1, 80)
    while cv2.countNonZero(canvas) < min(1.2 * coverage, (1 + coverage) / 2) * canvas.size:
        heading = grain + rng.normal(0, 0.12) + rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)], p=[0.6, 0.2, 0.2])
        sway = rng.normal(0, 0.04) * along**2 + np.cumsum(rng.normal(0, 0.003, 80))
        spine = (along + 1j * sway) * reach * rng.uniform(0.1, 0.6)
        half = (
            np.sqrt(reach) * rng.uniform(0.02, 0.08) * (1 + 4 * coverage) * (1 - along**2) * rng.lognormal(0, 0.3, 80)
        )
        outline = np.concatenate([spine + 1j * half, (spine - 1j * half)[::-1]]) * np.exp(1j * heading)
        points = outline.view(float).reshape(-1, 2) + rng.random(2) * size[::-1]
        cv2.fillPoly(canvas, [points.astype(np.int32)], [1])
    return highest(np.where(canvas, fractal_noise(rng, size, 9, 0.7), -99), coverage)


def colonies(rng: np.random.Generator, size: Size) -> Array:
    """The density of mould: round colonies of many sizes that gather where it is damp, with a speckled fringe."""
    damp = fractal_noise(rng, size, max(np.sqrt(size[0] * size[1]) / 4, 32))
    density = np.zeros(size, np.float32)
    for radius in (1.5, 3.5, 8):
        spores = (rng.random(size, np.float32) < np.exp(damp - 1) / (170 * radius**2)).astype(np.float32)
        density += cv2.GaussianBlur(spores, (0, 0), radius) * (2 * np.pi * radius**2)
    return np.asarray(density + 0.1 * damp + 0.09 * fractal_noise(rng, size, 4, 0.9))
