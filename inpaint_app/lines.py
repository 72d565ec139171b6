"""What a restoration records of the drawn lines that it followed."""

import hashlib
from typing import Any

from annotations.regions import Region
from inpaint_app.engine.lines.guidance import extractor
from inpaint_app.engine.methods.registry import LINE_WEIGHTS, METHODS, Method, sha256_of
from inpaint_app.engine.sparse import SparseMask


def drawing_record(lines: SparseMask) -> dict[str, Any]:
    """The hash is of the pixels and not of a file, so no encoder can change it."""
    region = Region.from_tiles(lines.frame.width, lines.frame.height, lines.tiles())
    digest = hashlib.sha256(region.runs().astype("<u4").tobytes()).hexdigest()
    return {"line_pixels": region.area, "lines_sha256": digest} if region else {}


def network_record(method: Method, lines: SparseMask) -> dict[str, str]:
    """Of the line-guided network, if it ran: as the method itself, or for another method that was given lines."""
    if method.builder == METHODS["line-guided"].builder:
        return {"line_extractor": extractor()}
    return {"line_extractor": extractor(), "line_weights_sha256": sha256_of(LINE_WEIGHTS)} if lines.cells else {}
