"""True lines, as a person might have drawn them in a loss."""

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array


def _field(rng: np.random.Generator, size: int, wavelength: int, channels: int) -> Array:
    knots = size // wavelength + 2
    return cv2.resize(
        rng.standard_normal((knots, knots, channels), np.float32), (size, size), None, 0, 0, cv2.INTER_CUBIC
    )


def sketched(rng: np.random.Generator, lines: Array) -> Array:
    """A square drawing, perhaps with only some of its lines, with another pen, and wobbled."""
    size = len(lines)
    if rng.random() < 0.3:
        count, labels = cv2.connectedComponents(lines.astype(np.uint8))
        lines = (
            lines * (rng.random(count) < 0.7)[labels.astype(int)] * (_field(rng, size, 32, 1) > rng.uniform(-1, 0.5))
        )
    if rng.random() < 0.25:
        lines = (cv2.GaussianBlur(lines, (0, 0), 1) > rng.uniform(0.3, 0.6)).astype(np.float32)
    if rng.random() < 0.4:
        places = np.dstack(np.meshgrid(*[np.arange(size, dtype=np.float32)] * 2))
        places += _field(rng, size, 16, 2) * rng.uniform(0.2, 1)
        lines = cv2.remap(
            lines, places[..., 0], places[..., 1], cv2.INTER_LINEAR, borderMode=cv2.BORDER_REFLECT
        ).round()
    return lines
