"""Names for the arrays that cross the engine's boundaries."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

# (height, width), True on damage.
Mask = NDArray[np.bool_]
# (height, width, channels) float32 in [0, 1].
Picture = NDArray[np.float32]
# (height, width, channels) at a file's own depth: uint8 or uint16.
Pixels = NDArray[Any]
# Anything else; OpenCV's stubs do not keep track of element types.
Array = NDArray[Any]
