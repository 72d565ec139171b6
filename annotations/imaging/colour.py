"""Between a file's own colour space, the screen's, and the three channels that methods work in."""

import tempfile
from contextlib import suppress
from typing import Any

import numpy as np
import pyvips
from numpy.typing import NDArray

from annotations.imaging.errors import blaming

PROFILE = "icc-profile-data"
WHITE = {"uchar": 255, "ushort": 65535}


def colour_bands(image: pyvips.Image) -> int:
    """How many bands are colour. Any after them are alpha."""
    return 4 if image.interpretation == "cmyk" else 3 if image.bands >= 3 else 1


def to_srgb(image: pyvips.Image) -> pyvips.Image:
    """Three 8-bit bands for the screen, with the profile applied and transparency shown as white."""
    if (image.interpretation, image.format, image.bands) == ("srgb", "uchar", 3) and not image.get_typeof(PROFILE):
        return image
    colour = image[: colour_bands(image)]
    if image.interpretation == "labs":
        colour = _from_lab(colour, 8)
    elif image.interpretation == "cmyk" or image.get_typeof(PROFILE):
        colour = colour.icc_transform("srgb", embedded=True, intent="relative", depth=8)
    colour = colour.colourspace("srgb")
    if image.bands > colour_bands(image) and image.format in WHITE:
        opacity = image[colour_bands(image)] / WHITE[image.format]
        colour = (colour * opacity + (1 - opacity) * 255).rint().cast("uchar")
    return colour


def _from_lab(lab: pyvips.Image, depth: int) -> pyvips.Image:
    # A TIFF's Lab is relative to D50, as a profile's is. `colourspace` would take it for D65, and shift blues.
    return lab.icc_export(output_profile="srgb", intent="relative", depth=depth)


def to_picture(image: pyvips.Image, name: str = "The image") -> NDArray[np.float32]:
    """(height, width, 3) in [0, 1]. RGB keeps its own primaries, so a wide gamut survives restoration."""
    colour = image[: colour_bands(image)]
    if image.interpretation == "cmyk":
        colour = colour.icc_transform("srgb", embedded=True, intent="relative", depth=16)
    elif image.interpretation == "labs":
        colour = _from_lab(colour, 16)
    with blaming(name):
        levels = to_array(colour)
    return np.broadcast_to(levels * np.float32(1 / WHITE[colour.format]), (image.height, image.width, 3))


def from_picture(picture: NDArray[np.float32], like: pyvips.Image) -> pyvips.Image:
    """The inverse of `to_picture`, in the depth and colour space of `like`. Where that has alpha, this is opaque."""
    white = WHITE.get(like.format, 32767)
    if like.interpretation in ("cmyk", "labs"):
        rgb = pyvips.Image.new_from_array((picture * 65535).round().astype(np.uint16), interpretation="rgb16")
        lab = rgb.icc_import(input_profile="srgb", intent="relative")
        colour = lab.colourspace("labs") if like.interpretation == "labs" else _to_cmyk(lab, like)
    else:
        values = picture if colour_bands(like) == 3 else picture.mean(2, keepdims=True)
        colour = pyvips.Image.new_from_array((values * white).round().astype(np.min_scalar_type(white)))
    extra = like.bands - colour.bands
    return (colour.bandjoin([white] * extra) if extra else colour).copy(interpretation=like.interpretation)


def _to_cmyk(lab: pyvips.Image, like: pyvips.Image) -> pyvips.Image:
    def with_profile(image: pyvips.Image) -> pyvips.Image:
        image = image.copy()
        image.set_type(pyvips.GValue.blob_type, PROFILE, like.get(PROFILE))
        return image

    options = {"intent": "relative", "depth": 8 if like.format == "uchar" else 16}
    if not like.get_typeof(PROFILE):
        return lab.icc_export(output_profile="cmyk", **options)
    with suppress(pyvips.Error):
        return with_profile(lab).icc_export(**options)
    # This profile only turns inks into colours. Take general inks, and correct the aim by what it makes of them.
    aim = lab
    for _ in range(4):
        inks = with_profile(aim.icc_export(output_profile="cmyk", **options))
        aim = (aim + lab - inks.icc_import(embedded=True, intent="relative")).copy_memory()
    return aim.icc_export(output_profile="cmyk", **options)


def to_array(image: pyvips.Image) -> NDArray[Any]:
    """(height, width, bands), where pyvips would drop every axis of length one."""
    return image.numpy().reshape(image.height, image.width, image.bands)


def in_colours_of(original: pyvips.Image, result: pyvips.Image) -> pyvips.Image:
    """Editors convert to their own profile. Research code only drops it, and so keeps the original's numbers."""
    wanted, found = (
        image.get(PROFILE) if image.get_typeof(PROFILE) and image.interpretation in ("srgb", "rgb16") else None
        for image in (original, result)
    )
    if found in (None, wanted):
        return result
    with tempfile.NamedTemporaryFile(suffix=".icc", buffering=0) as profile:
        profile.write(wanted or b"")
        return result[:3].icc_transform(profile.name if wanted else "srgb", embedded=True, intent="relative", depth=16)
