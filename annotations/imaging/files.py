"""Opening photographs upright, and writing results without loss."""

import errno
import struct
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pyvips

from annotations.imaging import TILE
from annotations.imaging.decoders import Header, kind_of, read_header
from annotations.imaging.errors import ImageError, blaming
from annotations.imaging.tiffs import Tiff
from muralsite.durable import replacing

SUFFIXES = {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".tif", ".tiff", ".btf", ".ptif", ".webp", ".avif"}
SUFFIXES |= {".heic", ".heif", ".hif", ".jp2", ".j2k", ".jpx", ".jpf", ".bmp", ".gif"}
READABLE = "JPEG, PNG, TIFF, WebP, AVIF, HEIC, JPEG 2000, BMP or GIF"
MOST_PIXELS = 4_000_000_000
# Whole rows of tiles are held in memory.
LONGEST_SIDE = 1_000_000
# For files that cannot be decoded a piece at a time.
MOST_AT_ONCE = 1_000_000_000
# The ways in which the decoders fail on bytes that make no sense.
NONSENSE = (pyvips.Error, ValueError, EOFError, RuntimeError, SyntaxError, LookupError, TypeError, ArithmeticError)


def measure(path: Path, name: str = "", access: str = "random") -> Header:
    """Refuses what is unreadable or too large from its header alone. `name` is for messages."""
    name = name or path.name
    if not path.is_file():
        raise ImageError(f"There is no file {path}.")
    try:
        header = read_header(path, name, access)
    except (*NONSENSE, struct.error, OSError) as error:
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):
            raise ImageError(f"{name} cannot be read: {error.strerror}.") from error
        raise ImageError(f"{name} is not a readable image. Muralsite takes {READABLE}.") from error
    size = f"{name} is {header.width} × {header.height} px"
    if min(header.width, header.height) < 1 or header.width * header.height > MOST_PIXELS:
        raise ImageError(f"{size}; the limit is {MOST_PIXELS:,} pixels.")
    if max(header.width, header.height) > LONGEST_SIDE:
        raise ImageError(f"{size}; the limit is {LONGEST_SIDE:,} pixels a side.")
    if header.at_once > MOST_AT_ONCE:
        limit = f"saved in a way that must be decoded in one piece; the limit for that is {MOST_AT_ONCE:,} pixels"
        raise ImageError(f"{size}, {limit}. Save it as a tiled TIFF.")
    return header


def open_upright(path: Path, name: str = "", *, once: bool = False) -> pyvips.Image:
    """The image as a viewer shows it, at its own depth and in its own colour space.

    If it will be read only `once`, from top to bottom, it need not be unpacked into a scratch file.
    """
    header = measure(path, name, "sequential" if once else "random")
    try:
        return header.decode()
    except (*NONSENSE, OSError) as error:
        raise ImageError(f"{name or path.name} is damaged or cut short.") from error


def fits_png(image: pyvips.Image) -> bool:
    return image.interpretation not in ("cmyk", "labs") and image.bands <= 4


def lossless_suffix(image: pyvips.Image, source: Path) -> str:
    return ".png" if fits_png(image) and source.suffix.lower() not in (".tif", ".tiff", ".btf", ".ptif") else ".tif"


def check_writable(image: pyvips.Image, path: Path) -> None:
    suffix = path.suffix.lower()
    if suffix not in (".png", ".tif", ".tiff"):
        raise ImageError(f"Name the result .png or .tif, not {path.name}: only these keep every intact pixel as it is.")
    if suffix == ".png" and not fits_png(image):
        raise ImageError(f"PNG cannot hold this image's {image.interpretation.upper()} colours. Name the result .tif.")


def write_lossless(image: pyvips.Image, path: Path, original: Path | None = None) -> None:
    """PNG or TIFF by suffix, with the image's depth and profile. Give the `original` that it is a restoration of."""
    check_writable(image, path)
    with replacing(path) as partial, blaming(path.name, "could not be written"):
        if path.suffix.lower() == ".png":
            image.pngsave(str(partial), compression=1, filter="up")
        elif original and kind_of(original) == "tiff" and (tiff := Tiff(original)).odd:
            samples = tiff.samples_for(image)
            samples.tiffsave(str(partial), **_tiff_options(samples))
            tiff.label(partial)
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
