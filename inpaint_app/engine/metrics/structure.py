"""SSIM (Wang et al. 2004) and its forerunner UQI (Wang and Bovik 2002), on grey, at full resolution.

Both are a ratio of means times a ratio of variances. With s = x + y and d = x − y, 2xy / (x² + y²) is
(s² − d²) / (s² + d²), and the same holds for variances: four filters do the work of five, and equal windows score
exactly 1 whatever the rounding.
"""

from collections.abc import Callable

import cv2
import numpy as np

from inpaint_app.engine.arrays import Array, Mask, Pixels
from inpaint_app.engine.metrics.planes import grey, strips
from inpaint_app.engine.metrics.registry import MetricError

# The paper's C1 and C2, doubled because s² ± d² is twice the paper's term.
MEAN_FLOOR, VARIANCE_FLOOR = 2 * (0.01 * 255) ** 2, 2 * (0.03 * 255) ** 2


def ssim(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    return _mean_over_windows(_ssim_map, 11, grey(image), grey(reference), mask)


def uqi(image: Pixels, reference: Pixels, mask: Mask | None) -> float:
    return _mean_over_windows(_uqi_map, 8, grey(image), grey(reference), mask)


def _ssim_map(s: Array, d: Array) -> Array:
    mean_s, mean_d, power_s, power_d = (cv2.GaussianBlur(x, (11, 11), 1.5)[5:-5] for x in (s, d, s * s, d * d))
    mean_s, mean_d = mean_s * mean_s, mean_d * mean_d
    return _ratio(mean_s + MEAN_FLOOR, mean_d) * _ratio(power_s - mean_s + VARIANCE_FLOOR, power_d - mean_d)


def _uqi_map(s: Array, d: Array) -> Array:
    # UQI has no floors, so a flat window must have a variance of exactly 0. Sums of 64 squares just fit float32's
    # 24 bits, and the products below fit int32.
    sum_s, sum_d, power_s, power_d = (
        cv2.boxFilter(x, -1, (8, 8), normalize=False)[4:-3].astype(np.int32) for x in (s, d, s * s, d * d)
    )
    sum_s, sum_d = sum_s * sum_s, sum_d * sum_d
    terms = [x.astype(np.float32) for x in (sum_s, sum_d, 64 * power_s - sum_s, 64 * power_d - sum_d)]
    # The authors count a factor of 0 / 0 as 1. The terms are whole numbers, so this touches no other case.
    return _ratio(terms[0] + 1e-10, terms[1]) * _ratio(terms[2] + 1e-10, terms[3])


def _ratio(a: Array, b: Array) -> Array:
    return (a - b) / (a + b)


def _mean_over_windows(
    quality: Callable[[Array, Array], Array], side: int, x: Array, y: Array, mask: Mask | None
) -> float:
    """The mean over the windows that lie wholly in the image and, with a mask, are centred inside it.

    `quality` maps strips of s and d to a score at each pixel of the rows where a whole window fits.
    """
    height, width, centre = x.shape[0] - side + 1, x.shape[1] - side + 1, side // 2
    columns = slice(centre, centre + width)
    total, count = 0.0, 0
    for top, bottom in strips((height, width), fewest=48):
        inside = None if mask is None else mask[top + centre : bottom + centre, columns]
        if inside is not None and not inside.any():
            continue
        a, b = (plane[top : bottom + side - 1].astype(np.float32) for plane in (x, y))
        scores = quality(a + b, a - b)[:, columns]
        scores = scores if inside is None else scores[inside]
        total, count = total + cv2.sumElems(np.atleast_2d(scores))[0], count + scores.size
    if not count:
        raise MetricError(f"The mask is too close to the image's edge for a window of {side} × {side} pixels.")
    return total / count
