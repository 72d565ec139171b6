"""Opening photographs upright, and writing results without loss."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyvips

from annotations.imaging import TILE
from annotations.imaging.errors import ImageError, blaming
from muralsite.durable import replacing

VIPS_SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".webp", ".avif", ".gif"}
OPENCV_SUFFIXES = {".bmp", ".jp2", ".j2k", ".jpx"}
HEIF_SUFFIXES = {".heic", ".heif"}
SUFFIXES = VIPS_SUFFIXES | OPENCV_SUFFIXES | HEIF_SUFFIXES
READABLE = "JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG 2000, BMP or GIF"
MOST_PIXELS = 4_000_000_000


def open_upright(path: Path, name: str = "") -> pyvips.Image:
    """The image as a viewer shows it, at its own depth and in its own colour space. `name` is for messages."""
    name = name or path.name
    if not path.is_file():
        raise ImageError(f"There is no file {path}.")
    try:
        image = _decoder(path)
    except (pyvips.Error, ValueError, EOFError, RuntimeError) as error:
        raise ImageError(f"{name} is not a readable image. Muralsite takes {READABLE}.") from error
    if image.width * image.height > MOST_PIXELS:
        raise ImageError(f"{name} is {image.width} × {image.height} px; the limit is {MOST_PIXELS:,} pixels.")
    if image.coding == "labq":
        image = image.LabQ2LabS()
    if image.format not in ("uchar", "ushort") and image.interpretation != "labs":
        raise ImageError(f"{name} holds {image.format} samples. Save it with 8 or 16 bits a channel.")
    return image.autorot()


def _decoder(path: Path) -> pyvips.Image:
    suffix = path.suffix.lower()
    if suffix in HEIF_SUFFIXES:
        import numpy as np
        import pi_heif

        heif = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
        # Copied, because the decoder frees its buffer along with `heif`.
        image = _from_decoded(np.array(heif))
        if profile := heif.info.get("icc_profile"):
            image.set_type(pyvips.GValue.blob_type, "icc-profile-data", profile)
        return image
    if suffix in OPENCV_SUFFIXES:
        # Pillow reads these too, but silently cuts 16-bit colour to 8.
        import cv2

        pixels = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
        if pixels is None:
            raise ValueError(path)
        return _from_decoded(pixels if pixels.ndim == 2 else pixels[..., [2, 1, 0, 3][: pixels.shape[2]]])
    # Through a source, because libvips takes "[...]" in a file name for options.
    return pyvips.Image.new_from_source(pyvips.Source.new_from_file(str(path)), "", fail_on="error")


def _from_decoded(pixels: Any) -> pyvips.Image:
    image = pyvips.Image.new_from_array(pixels)
    names = ("b-w", "srgb") if image.format == "uchar" else ("grey16", "rgb16")
    return image.copy(interpretation=names[image.bands >= 3])


def fits_png(image: pyvips.Image) -> bool:
    return image.interpretation not in ("cmyk", "labs") and image.bands <= 4


def lossless_suffix(image: pyvips.Image, source: Path) -> str:
    return ".png" if fits_png(image) and source.suffix.lower() not in (".tif", ".tiff") else ".tif"


def check_writable(image: pyvips.Image, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".png", ".tif", ".tiff"):
        raise ImageError(f"Name the result .png or .tif, not {path.name}: only these keep every intact pixel as it is.")
    if suffix == ".png" and not fits_png(image):
        raise ImageError(f"PNG cannot hold this image's {image.interpretation.upper()} colours. Name the result .tif.")


def write_lossless(image: pyvips.Image, path: Path) -> None:
    """PNG or TIFF by suffix, with the image's depth and profile."""
    check_writable(image, path)
    with replacing(path) as partial, blaming(path.name, "could not be written"):
        if path.suffix.lower() == ".png":
            image.pngsave(str(partial), compression=1, filter="up")
        else:
            image.tiffsave(str(partial), **_tiff_options(image))


def write_pyramid(image: pyvips.Image, path: Path, progress: Callable[[float], None] = lambda share: None) -> None:
    """A tiled TIFF with a page for each halving, since JPEG and PNG have no random access."""
    raised: list[Exception] = []

    def report(running: pyvips.Image, state: Any) -> None:
        # An exception cannot cross libvips' C frames.
        try:
            progress(state.percent / 100)
        except Exception as error:
            raised.append(error)
            running.set_kill(True)

    # libvips refuses to read back tiles much larger than their image.
    side = TILE if max(image.width, image.height) > TILE // 2 else TILE // 2
    image, tiling = image.copy(), {"tile": True, "tile_width": side, "tile_height": side}
    image.set_progress(True)
    image.signal_connect("eval", report)
    with replacing(path) as partial:
        try:
            image.tiffsave(str(partial), pyramid=True, keep="icc|xmp|iptc", **tiling, **_tiff_options(image))
        finally:
            if raised:
                raise raised[0]


def _tiff_options(image: pyvips.Image) -> dict[str, Any]:
    size = image.width * image.height * image.bands * (1 if image.format == "uchar" else 2)
    return {"compression": "deflate", "level": 1, "predictor": "horizontal", "bigtiff": size > 2**31}
