"""IIIF Image API 3, at level 2. The picture that it knows is the exhibit at its public size, and nothing larger."""

import re
from typing import Any

from django.urls import reverse
from django.utils.translation import gettext as _

from annotations.imaging import TILE
from annotations.imaging.copies import encoded, resized, varied
from annotations.imaging.tags import Tags, with_xmp
from inpaint_app.engine.sparse import Box
from inpaint_app.gallery.iiif import parameters
from inpaint_app.gallery.models import Exhibit
from inpaint_app.gallery.pictures import ORIGINAL, Picture
from muralsite.errors import Refusal

CONTEXT = "http://iiif.io/api/image/3/context.json"
FORMATS = {"jpg": "image/jpeg", "png": "image/png"}
QUALITIES = ("default", "color", "gray", "bitonal")
# Without downloads, one request gives a tile or a preview, and never the whole picture at size.
PREVIEW, DOWNLOAD = parameters.Limit(1200, 1200**2), parameters.Limit(16384, 25_000_000)


def limit(exhibit: Exhibit) -> parameters.Limit:
    return DOWNLOAD if exhibit.downloads else PREVIEW


def service_path(exhibit: Exhibit, style: str) -> str:
    return reverse("iiif-image", args=[exhibit.pk, style])


def preview(exhibit: Exhibit, side: int, style: str = ORIGINAL) -> tuple[str, int, int]:
    """The path, width and height of the whole picture, within a square of `side`."""
    side = min(side, max(exhibit.size))
    width, height = parameters.size(f"!{side},{side}", Box(0, 0, *exhibit.size), limit(exhibit))
    return f"{service_path(exhibit, style)}/full/{width},{height}/0/default.jpg", width, height


def information(exhibit: Exhibit, address: str) -> dict[str, Any]:
    (width, height), most = exhibit.size, limit(exhibit)
    levels = range(exhibit.mural.top_level - exhibit.finest_level + 1)
    sizes = [(width >> level, height >> level) for level in reversed(levels)]
    rights = exhibit.mural.entry.rights_uri
    return {
        "@context": CONTEXT,
        "id": address,
        "type": "ImageService3",
        "protocol": "http://iiif.io/api/image",
        "profile": "level2",
        "width": width,
        "height": height,
        "maxWidth": most.side,
        "maxHeight": most.side,
        "maxArea": most.area,
        "sizes": [{"width": each[0], "height": each[1]} for each in sizes if most.scale(*each) >= 1],
        "tiles": [{"width": TILE, "height": TILE, "scaleFactors": [2**level for level in levels]}],
        "extraQualities": list(QUALITIES[1:]),
        "extraFeatures": ["mirroring"],
        **({"rights": rights} if rights else {}),
    }


def render(
    exhibit: Exhibit, picture: Picture, tags: Tags, region: str, size: str, rotation: str, name: str
) -> tuple[bytes, str]:
    """The file and its media type."""
    box = parameters.region(region, Box(0, 0, *exhibit.size))
    width, height = parameters.size(size, box, limit(exhibit))
    quality, _dot, suffix = name.partition(".")
    if quality not in QUALITIES or suffix not in FORMATS:
        raise Refusal(_("The quality must be default, color, gray or bitonal, and the format jpg or png."))
    if not (turn := re.fullmatch(r"(!?)(0|90|180|270|360)(\.0+)?", rotation)):
        raise Refusal(_("The rotation must be 0, 90, 180 or 270, with ! before it to mirror."))
    # The smallest level that still has the pixels asked for. Viewers round a level's size up, and the pyramid down.
    halvings = 0
    while exhibit.finest_level + halvings < exhibit.mural.top_level and all(
        -(-side >> (halvings + 1)) >= wanted for side, wanted in zip(box[2:], (width, height), strict=True)
    ):
        halvings += 1
    level, frame = exhibit.finest_level + halvings, Box(0, 0, *(side >> halvings for side in exhibit.size))
    left, top = min(box.left >> halvings, frame.width - 1), min(box.top >> halvings, frame.height - 1)
    part = Box(left, top, -(-box.right >> halvings) - left, -(-box.bottom >> halvings) - top).clipped(frame)
    stored = not left % TILE and not top % TILE and part == Box(left, top, TILE, TILE).clipped(frame)
    if stored and part[2:] == (width, height) and (rotation, name) == ("0", "default.jpg"):
        return with_xmp(picture.tile(level, (left // TILE, top // TILE)), tags), FORMATS[suffix]
    image = resized(picture.view(level, part), width, height)
    image = varied(image, mirror=bool(turn[1]), degrees=int(turn[2]), quality=quality)
    return encoded(image, suffix, tags), FORMATS[suffix]
