"""A wall to paint on. Points are complex numbers (x + iy, y down), so a product turns and scales a motif."""

from collections.abc import Sequence

import cv2
import numpy as np
from numpy.typing import ArrayLike

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.damage.shapes import Size, fractal_noise

Colour = tuple[float, ...]

INK = (52, 36, 30)
SOOT = (44, 40, 40)
CHALK = (236, 226, 202)
PLASTER = (214, 194, 158)
OCHRE = (208, 158, 76)
SIENNA = (116, 56, 38)
CINNABAR = (170, 62, 42)
MALACHITE = (72, 142, 116)
AZURITE = (42, 82, 128)

# Paint goes on at twice the size and is averaged down, which smooths every edge at once.
OVERSAMPLE = 2


def mix(a: Colour, b: Colour, share: float) -> Colour:
    return tuple(x + (y - x) * share for x, y in zip(a, b, strict=True))


def tones(colour: Colour) -> list[Colour]:
    """Light to dark, for shading in bands."""
    return [CHALK, mix(colour, CHALK, 0.45), colour, mix(colour, INK, 0.5)]


def curve(points: ArrayLike, rounds: int = 3) -> Array:
    """Chaikin's corner cutting, keeping both ends."""
    path = np.asarray(points, complex)
    for _ in range(rounds):
        cuts = np.stack([0.75 * path[:-1] + 0.25 * path[1:], 0.25 * path[:-1] + 0.75 * path[1:]], 1)
        path = np.concatenate([path[:1], cuts.ravel(), path[-1:]])
    return path


def mirrored(half: Array) -> Array:
    """A closed outline from its half on one side of the real axis."""
    return np.concatenate([half, half[::-1].conj()])


def box(a: complex, b: complex) -> Array:
    return np.array([a, complex(b.real, a.imag), b, complex(a.real, b.imag), a])


def spiral(turns: float, inner: float = 0.12) -> Array:
    """From 1 inwards."""
    along = np.linspace(0, 1, 48)
    return np.asarray((1 - (1 - inner) * along) * np.exp(2j * np.pi * turns * along))


CIRCLE = np.exp(2j * np.pi * np.linspace(0, 1, 41))


class Wall:
    def __init__(self, size: Size, ground: Colour, seed: int) -> None:
        self.size, self.rng = size, np.random.default_rng(seed)
        self.paint = np.empty((size[0] * OVERSAMPLE, size[1] * OVERSAMPLE, 3), np.uint8)
        self.paint[:] = np.tile(np.array(ground, np.uint8), (self.paint.shape[1], 1))

    def fill(self, path: Array, colour: Colour, outline: float = 0, ink: Colour = INK) -> None:
        load = 1 + 0.025 * self.rng.standard_normal()
        cv2.fillPoly(self.paint, [_fixed(path)], [channel * load for channel in colour], shift=4)
        if outline:
            self.line(path, ink, outline)

    def line(self, path: Array, colour: Colour, width: float) -> None:
        """A brush stroke: it lands thin, swells unevenly and lifts off."""
        heading = np.gradient(path)
        along = np.linspace(0, 1, len(path))
        pressure = 0.45 + 0.65 * np.sin(np.pi * along**0.8) + 0.2 * np.sin(11 * along + 6 * self.rng.random())
        side = 0.5j * width * pressure * heading / (np.abs(heading) + 1e-9)
        cv2.fillPoly(self.paint, [_fixed(np.concatenate([path + side, (path - side)[::-1]]))], colour, shift=4)

    def rule(self, path: ArrayLike, colour: Colour, width: float) -> None:
        """A line of even width, as drawn along a straight edge."""
        cv2.polylines(self.paint, [_fixed(np.asarray(path))], False, colour, round(width * OVERSAMPLE), shift=4)

    def banded(self, path: Array, focus: complex, colours: Sequence[Colour], outline: float = 1.5) -> None:
        """Shading as at Dunhuang: flat tones that shrink towards `focus`."""
        for index, colour in enumerate(colours):
            self.fill(focus + (path - focus) * (1 - 0.78 * (index / len(colours)) ** 1.2), colour)
        self.line(path, SIENNA, outline)

    def wash(self, path: Array, colours: Sequence[Colour], opacities: Sequence[float] = (1,)) -> None:
        """Fill with colours and opacities that run into each other from top to bottom."""
        points = _fixed(path) >> 4
        left, top = np.maximum(points.min(0), 0)
        right, bottom = np.maximum(points.max(0), 0)
        area = self.paint[top:bottom, left:right]
        if not area.size:
            return
        rows = (np.arange(len(area)) + top - points[:, 1].min()) / np.ptp(points[:, 1])
        *channels, opacity = (
            np.interp(rows, np.linspace(0, 1, len(stops)), stops) for stops in (*zip(*colours, strict=True), opacities)
        )
        inside = cv2.fillPoly(np.zeros(area.shape[:2], np.float32), [points - (left, top)], [1])
        inside *= opacity.astype(np.float32)[:, None]
        ramp = cv2.repeat(np.stack(channels, 1).astype(np.uint8)[:, None], 1, area.shape[1])
        area[:] = cv2.blendLinear(ramp, area, inside, 1 - inside)

    def aged(self) -> Pixels:
        """The painting after an unsteady hand, a rough wall and some centuries."""
        rng, (height, width) = self.rng, self.size
        half = (height // 2, width // 2)
        broad, mottle, thin = (
            cv2.resize(fractal_noise(rng, half, wavelength, roughness), (width, height))
            for wavelength, roughness in ((160, 0.6), (14, 0.7), (50, 0.85))
        )
        grain = fractal_noise(rng, self.size, 3.5, 0.9)
        rows, columns = np.indices(self.size, np.float32)
        tremor = 0.5 * cv2.GaussianBlur(mottle, (0, 0), 4)
        paint = cv2.resize(self.paint, (width, height), interpolation=cv2.INTER_AREA)
        paint = cv2.remap(paint, columns + tremor, rows + tremor[::-1], cv2.INTER_CUBIC, None, cv2.BORDER_REFLECT)
        drag = cv2.blur(np.roll(grain, 99, 0), (1, 31))
        # Pigment wears off the high grains first, and most where it went on thin.
        bare = np.clip(0.13 + 0.035 * thin + 0.04 * drag + 0.06 * np.maximum(thin + grain - 0.8, 0), 0, 0.4)
        picture = paint + (np.array(PLASTER, np.float32) - paint) * bare[..., None]
        rim = (columns / width - 0.5) ** 2 + (rows / height - 0.5) ** 2
        patina = np.clip(0.07 + 0.045 * broad + 0.3 * rim, 0, 1)
        light = 1.03 + 0.018 * mottle + 0.016 * (grain - np.roll(grain, (1, 1), (0, 1)))
        picture *= cv2.merge([light * (1 - stain * patina) for stain in (0.6, 0.8, 1.05)])
        return np.asarray(picture.clip(0, 255), np.uint8)


def _fixed(path: Array) -> Array:
    """OpenCV's points, with four fractional bits."""
    return (np.array(path, complex).view(float).reshape(-1, 2) * (16 * OVERSAMPLE)).astype(np.int32)
