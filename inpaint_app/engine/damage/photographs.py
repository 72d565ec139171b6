"""Find the damage in a photograph of a plain wall, and lay it over a mural."""

from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Pixels
from inpaint_app.engine.damage import equations, shapes
from inpaint_app.engine.damage.kinds import Options, SimulationError
from inpaint_app.engine.damage.procedural import Sample
from inpaint_app.engine.damage.shapes import Size

TWO_SIDED = ("peeling", "wrinkle")
LINEAR = ("crack", "wrinkle")
# Grey levels; anything fainter is the camera's noise.
FAINTEST = 4
MAX_LAYERS = 200


@dataclass(frozen=True)
class Photograph:
    kind: str
    pixels: Pixels
    # What the thresholds are compared with: (height, width) uint8.
    levels: Array
    low: float
    high: float | None

    def zones(self, levels: Array) -> Array:
        if self.kind == "crack":
            return equations.crack_zones(levels, self.low)
        if self.high is None:
            return (levels <= self.low).astype(np.uint8)
        points = equations.peeled_points if self.kind == "peeling" else equations.wrinkled_points
        return points(levels, self.low, self.high).astype(np.uint8)

    @cached_property
    def layers(self) -> Array:
        """Colour and levels in one array, so that one call moves both."""
        return np.dstack([self.pixels, self.levels])

    def sample(self, layers: Array) -> Sample:
        return Sample(cv2.cvtColor(layers, cv2.COLOR_RGBA2RGB), self.zones(layers[..., 3]))


def analyse(pixels: Pixels, kind: str, options: Options) -> Photograph:
    """With a threshold given, the equations see the photograph's own grey; otherwise a cleaned copy."""
    levels = equations.grey(pixels)
    if not options.has_thresholds:
        levels = _colour_contrast(pixels) if kind == "peeling" else _evenly_lit(levels) if kind in LINEAR else levels
    low, high = thresholds(levels, kind)
    low, high = low if options.low is None else options.low, high if options.high is None else options.high
    found = Photograph(kind, pixels, levels, low, high)
    if options.has_thresholds or kind == "mould":
        return found
    return Photograph(kind, pixels, _without_specks(levels, found.zones(levels), kind), low, high)


def thresholds(levels: Array, kind: str) -> tuple[float, float | None]:
    """(low, high) by Otsu's method on the distance from the sound wall's grey."""
    if kind == "mould":
        # Mould may cover most of a wall, so no level can be assumed sound.
        return min(_otsu(levels), float(levels.max()) - FAINTEST), None
    wall = _wall(levels, kind)
    distance = np.abs(levels.astype(np.int16) - wall).astype(np.uint8)
    reach = max(_otsu(distance) + 0.5, FAINTEST)
    if kind in LINEAR:
        # Lines are too few pixels to pull Otsu's threshold clear of the wall's texture: insist on 3 sigma.
        reach = max(reach, 3 * 1.4826 * float(np.median(distance)))
    return wall - reach, wall + reach if kind in TWO_SIDED else None


def stretch(photograph: Photograph, size: Size) -> Sample:
    """The paper's mapping: the whole photograph over the whole mural."""
    return photograph.sample(equations.onto(photograph.layers, size))


def scatter(rng: np.random.Generator, photograph: Photograph, size: Size, coverage: float) -> Sample:
    """Turned and shifted layers of the photograph until `coverage` is met. Mirroring hides its edges."""
    result = Sample(np.zeros((*size, 3), np.uint8), np.zeros(size, np.uint8))
    missing = max(1, round(coverage * result.zones.size))
    # More than twofold enlargement would show as blur.
    fit = min(2, (result.zones.size / photograph.levels.size) ** 0.5)
    for _ in range(MAX_LAYERS):
        back = cv2.getRotationMatrix2D((0, 0), rng.uniform(0, 360), rng.uniform(1, 1.4) / fit)
        back[:, 2] = rng.random(2) * 2 * photograph.levels.shape[::-1]
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        layer = photograph.sample(cv2.warpAffine(photograph.layers, back, size[::-1], None, flags, cv2.BORDER_REFLECT))
        fresh = shapes.trim(rng, (layer.zones > 0) & (result.zones == 0), missing)
        result.pixels[fresh], result.zones[fresh] = layer.pixels[fresh], layer.zones[fresh]
        missing -= int(fresh.sum())
        if not missing:
            return result
    raise SimulationError(
        f"The sample has too little damage to cover {coverage:.0%} of the mural: "
        f"{MAX_LAYERS} layers of it cover {(result.zones > 0).mean():.1%}."
    )


def _otsu(levels: Array) -> float:
    return cv2.threshold(levels, 0, 255, cv2.THRESH_OTSU)[0]


def _wall(levels: Array, kind: str) -> int:
    """A loss can fill half of its photograph, but is seldom at the edges."""
    return int(np.median(levels if kind in LINEAR else _rim(levels)))


def _evenly_lit(levels: Array) -> Array:
    """Take out whatever is much broader than a line."""
    lighting = cv2.medianBlur(levels, min(max(*levels.shape, 42) // 6, 254) | 1)
    return np.asarray(np.clip(levels - lighting.astype(np.float32) + np.median(levels), 0, 255), np.uint8)


def _colour_contrast(pixels: Pixels) -> Array:
    """The wall's grey, moved by each pixel's distance from the wall's colour: plaster often differs only in hue."""
    lab = cv2.cvtColor(cv2.medianBlur(pixels, 5), cv2.COLOR_RGB2LAB) * np.array([1, 2.5, 2.5], np.float32)
    place = np.dstack([*np.indices(lab.shape[:2], np.float32), np.ones(lab.shape[:2], np.float32)])
    # The light is a plane through the rim's colours, refitted without the part of the rim that is damaged.
    colours, places = _rim(lab), _rim(place)
    misfit = np.linalg.norm(colours - np.median(colours, 0), axis=1)
    for _ in range(4):
        sound = misfit <= np.quantile(misfit, 0.7)
        plane = np.linalg.lstsq(places[sound], colours[sound])[0]
        misfit = np.linalg.norm(colours - places @ plane, axis=1)
    # A shadowed rim would otherwise outweigh the loss inside it.
    distance = 60 * np.tanh(np.linalg.norm(lab - place @ plane, axis=2) / 40)
    wall = _wall(equations.grey(pixels), "peeling")
    return np.asarray(np.rint(wall - distance if wall > 127 else wall + distance), np.uint8)


def _rim(picture: Array) -> Array:
    return np.concatenate([picture[0], picture[-1], picture[:, 0], picture[:, -1]])


def _without_specks(levels: Array, zones: Array, kind: str) -> Array:
    """Level off what passes the thresholds but is much smaller than the main damage: the wall's grain."""
    count, labels, stats, _ = cv2.connectedComponentsWithStats((zones > 0).astype(np.uint8))
    if count == 1:
        return levels
    extent = stats[:, [cv2.CC_STAT_WIDTH, cv2.CC_STAT_HEIGHT]].max(1)
    speck = extent < extent[1:].max() * (0.12 if kind in LINEAR else 0.02)
    return np.where(speck[labels] & (labels > 0), np.uint8(_wall(levels, kind)), levels)
