"""Which decoder reads a file, judged by its content: phones and messengers often leave the wrong suffix."""

import os
import struct
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import IO, Any, NamedTuple

import numpy as np
import pyvips

from annotations.imaging.colour import PROFILE
from annotations.imaging.errors import ImageError
from annotations.imaging.tiffs import Tiff

SIGNATURES = {
    "tiff": (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    "jpeg2000": (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"),
    "bmp": (b"BM",),
}
BRANDS = {b"avif": "avif", b"avis": "avif", b"hei": "heic", b"mif1": "heic"}
# Display P3, by its number in ITU-T H.273.
P3_PRIMARIES = 12


class Header(NamedTuple):
    """What is known before any pixel is decoded. The size is upright."""

    width: int
    height: int
    # How many pixels the decoder holds in memory together; 0 if it streams.
    at_once: int
    decode: Callable[[], pyvips.Image]


def kind_of(path: Path) -> str:
    """A key of SIGNATURES, "heic" or "avif"; or "" for whatever libvips recognises by itself."""
    with path.open("rb") as file:
        start = file.read(64)
    if start[4:8] == b"ftyp":
        brands = start[8 : int.from_bytes(start[:4])]
        return next((kind for brand, kind in BRANDS.items() if brand in brands), "")
    return next((kind for kind, signatures in SIGNATURES.items() if start.startswith(signatures)), "")


def read_header(path: Path, name: str, access: str = "random") -> Header:
    kind = kind_of(path)
    if kind in ("heic", "jpeg2000", "bmp"):
        return {"heic": _heic, "jpeg2000": _jpeg2000, "bmp": _bmp}[kind](path)
    if kind == "tiff":
        tiff = Tiff(path, name)
        image, at_once = tiff.picture(access), tiff.at_once
    else:
        # Through a source, because libvips takes "[...]" in a file name for options.
        source = pyvips.Source.new_from_file(os.fsencode(path))
        image = pyvips.Image.new_from_source(source, "", fail_on="error", access=access)
        whole = image.get_typeof("interlaced") or not image.get("vips-loader").startswith(("jpeg", "png"))
        at_once = image.width * image.height if whole else 0
    if image.format not in ("uchar", "ushort") and image.interpretation != "labs":
        raise ImageError(f"{name} holds {image.format} samples. Save it with 8 or 16 bits a channel.")
    if access != "random" and image.get_typeof("orientation") and image.get("orientation") > 2:
        return read_header(path, name)
    image = image.autorot()
    return Header(image.width, image.height, at_once, lambda: _avif_profile(image, path) if kind == "avif" else image)


def _heic(path: Path) -> Header:
    import pi_heif

    heif = pi_heif.open_heif(path, convert_hdr_to_8bit=False)
    width, height = heif.size
    # Copied, because the decoder frees its buffer along with `heif`.
    return Header(width, height, width * height, lambda: _profiled(_wrapped(np.array(heif)), _heif_profile(heif.info)))


def _avif_profile(image: pyvips.Image, path: Path) -> pyvips.Image:
    import pi_heif

    return image if image.get_typeof(PROFILE) else _profiled(image, _heif_profile(pi_heif.open_heif(path).info))


def _heif_profile(info: dict[str, Any]) -> bytes | None:
    """These files may name their colour space by a number instead."""
    named = info.get("nclx_profile", {}).get("color_primaries") == P3_PRIMARIES
    return info.get("icc_profile") or (pyvips.Operation.call("profile_load", "p3") if named else None)


def _bmp(path: Path) -> Header:
    from PIL.BmpImagePlugin import BmpImageFile

    with BmpImageFile(path) as bmp:
        return Header(bmp.width, bmp.height, bmp.width * bmp.height, lambda: _wrapped(_by_opencv(path)))


def _jpeg2000(path: Path) -> Header:
    """No decoder at hand tells a JPEG 2000's depth or profile, so they are read here."""
    profile, indexed = None, False
    with path.open("rb") as file:
        bare = file.read(2) == b"\xff\x4f"
        file.seek(0)
        for box, length in () if bare else _boxes(file):
            indexed |= box == b"pclr"
            # Methods 2 and 3 embed a profile.
            if box == b"colr" and file.read(3)[0] in (2, 3):
                profile = profile or file.read(min(max(length - 3, 0), 2**24))
        right, bottom, left, top, bands, depth = struct.unpack(">8x4I16xHB", file.read(43))
    width, height, bits = right - left, bottom - top, (depth & 127) + 1
    if bands > 4:
        raise ValueError(bands)

    def decode() -> pyvips.Image:
        from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

        if bands == 2 and bits == 8:
            # OpenCV reads no grey with alpha.
            with Jpeg2KImageFile(path) as grey:
                return _profiled(_wrapped(np.asarray(grey)), profile)
        image = _wrapped(pixels := _by_opencv(path))
        if bits % 8 and not indexed:
            # Scanners write 10, 12 or 14 bits, which would otherwise look black.
            image = (image * (np.iinfo(pixels.dtype).max / (2**bits - 1))).rint().cast(image.format)
        return _profiled(image, profile)

    return Header(width, height, width * height, decode)


def _boxes(file: IO[bytes]) -> Iterator[tuple[bytes, int]]:
    """Each box's type and length, with the file at its content. Ends with the file at the codestream."""
    while True:
        length, box = struct.unpack(">I4s", file.read(8))
        length = struct.unpack(">Q", file.read(8))[0] - 16 if length == 1 else length - 8
        if box == b"jp2c":
            return
        if length < 0:
            raise ValueError(box)
        # The header box only holds other boxes.
        if box != b"jp2h":
            end = file.tell() + length
            yield box, length
            file.seek(end)


def jpeg_brightness(path: Path) -> pyvips.Image:
    """Upright, and as the file stores it: libvips would work it out from clipped colours."""
    return _wrapped(_by_opencv(path, grey=True))


def _by_opencv(path: Path, *, grey: bool = False) -> Any:
    # Pillow reads these too, but silently cuts 16-bit colour to 8.
    import cv2

    try:
        pixels = cv2.imdecode(np.memmap(path, mode="r"), cv2.IMREAD_GRAYSCALE if grey else cv2.IMREAD_UNCHANGED)
    except cv2.error as error:
        raise ValueError(path) from error
    if pixels is None or pixels.dtype not in (np.uint8, np.uint16):
        raise ValueError(path)
    if pixels.ndim == 2:
        return pixels
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA, pixels)


def _wrapped(pixels: Any) -> pyvips.Image:
    image = pyvips.Image.new_from_array(pixels)
    names = ("b-w", "srgb") if image.format == "uchar" else ("grey16", "rgb16")
    return image.copy(interpretation=names[image.bands >= 3])


def _profiled(image: pyvips.Image, profile: bytes | None) -> pyvips.Image:
    if profile:
        image = image.copy()
        image.set_type(pyvips.GValue.blob_type, PROFILE, profile)
    return image
