"""Copies of a picture for other people's screens and programs: smaller, turned, or on a clear ground."""

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging.colour import WHITE, colour_bands
from annotations.imaging.tags import Tags, tagged


def decoded(data: bytes) -> pyvips.Image:
    return pyvips.Image.new_from_buffer(data, "")


def halved(image: pyvips.Image, times: int) -> pyvips.Image:
    """At the size of that level of its pyramid."""
    width, height = image.width >> times << times, image.height >> times << times
    return image.crop(0, 0, width, height).shrink(2**times, 2**times) if times else image


def resized(image: pyvips.Image, width: int, height: int) -> pyvips.Image:
    if (width, height) == (image.width, image.height):
        return image
    # Rounding can leave it a pixel off.
    return image.resize(width / image.width, vscale=height / image.height).embed(0, 0, width, height, extend="copy")


def varied(image: pyvips.Image, *, mirror: bool, degrees: int, quality: str) -> pyvips.Image:
    """Mirrored and then turned clockwise by quarters; "gray" and "bitonal" qualities lose their colour."""
    image = (image.fliphor() if mirror else image).rot(f"d{degrees % 360}")
    if quality in ("gray", "bitonal"):
        image = image.colourspace("b-w")
    return image > 127 if quality == "bitonal" else image


def encoded(image: pyvips.Image, suffix: str, tags: Tags) -> bytes:
    """An 8-bit sRGB or grey picture as "jpg" or "png"."""
    image = tagged(image, tags)
    options = {"keep": "xmp|exif", **({"profile": "srgb"} if image.bands == 3 else {})}
    if suffix == "png":
        return image.pngsave_buffer(compression=1, **options)
    return image.jpegsave_buffer(Q=90, subsample_mode="off", **options)


def web_jpeg(image: pyvips.Image, longest: int, tags: Tags) -> bytes:
    """From sRGB."""
    scale = min(1, longest / max(image.width, image.height))
    size = (max(1, round(side * scale)) for side in (image.width, image.height))
    return encoded(resized(image, *size), "jpg", tags)


def cut_out(image: pyvips.Image, mask: pyvips.Image, halvings: int = 0) -> pyvips.Image:
    """Clear, and black, wherever the 8-bit mask is 0. The depth and profile stay."""
    colour, share = halved(image[: colour_bands(image)], halvings), halved(mask, halvings)
    opacity = (share * (WHITE.get(image.format, 32767) / 255)).rint().cast(image.format)
    # libvips skips each region where a condition is all 0, so the intact wall is never read.
    return share.ifthenelse(colour.bandjoin(opacity), 0).copy(interpretation=image.interpretation)


def changed_outside(before: pyvips.Image, after: pyvips.Image, mask: pyvips.Image) -> int:
    """How many pixels differ at all, in any band, where the mask is 0."""
    # An older working copy may hold a TIFF's spare channels too.
    changed = (before != after[: before.bands]).bandor() & (mask == 0)
    return round(changed.avg() * changed.width * changed.height / 255)


def overlay_png(pixels: NDArray[np.uint8]) -> bytes:
    """From (height, width, 4)."""
    return pyvips.Image.new_from_array(pixels, interpretation="srgb").pngsave_buffer(compression=1, keep="none")
