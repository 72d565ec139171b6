"""Line drawings by DexiNed (Soria et al. 2020), for a user who has its published ONNX file."""

from functools import lru_cache
from pathlib import Path
from threading import Lock

import cv2
import numpy as np

from inpaint_app.engine.arrays import Mask, Picture
from inpaint_app.engine.metrics.files import WeightFile
from inpaint_app.engine.sparse import TILE, Box

FILE = WeightFile("edge_detection_dexined_2024sep.onnx")
# In blue, green and red, as the network takes them.
MEAN = (103.5, 116.2, 123.6)
# OpenCV's networks keep their input, so only one thread may use one at a time.
_in_use = Lock()


@lru_cache(1)
def _network(path: Path, fingerprint: str) -> cv2.dnn.Net:
    try:
        return cv2.dnn.readNetFromONNX(str(path))
    except cv2.error as error:
        raise ValueError(f"{path.name} is not a whole ONNX file. Download it again, or remove it.") from error


def outlines(picture: Picture) -> Mask:
    """The file takes 512 px squares. They are cut at the picture's own scale, so that a line keeps its width."""
    frame, lines = Box(0, 0, picture.shape[1], picture.shape[0]), np.zeros(picture.shape[:2], bool)
    for column, row in frame.cells():
        box = Box(column * TILE, row * TILE, TILE, TILE).at_least(TILE, frame)
        square = np.pad(
            picture[box.within(frame)], ((0, TILE - box.height), (0, TILE - box.width), (0, 0)), "symmetric"
        )
        with _in_use:
            network = _network(FILE.obtain(), FILE.fingerprint())
            network.setInput(cv2.dnn.blobFromImage(square[..., ::-1] * np.float32(255), mean=MEAN))
            # The last output fuses the others, and is a logit.
            fused = network.forward(network.getUnconnectedOutLayersNames())[-1]
        lines[box.within(frame)] = fused[0, 0, : box.height, : box.width] > 0
    return lines
