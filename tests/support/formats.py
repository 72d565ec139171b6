"""Photographs as editors and scanners save them, and a second opinion on what a file holds."""

import io
import struct
import zipfile
import zlib

import cv2
import numpy as np
import pi_heif
import pyvips
import tifffile
from PIL import Image, ImageCms, ImageOps

from tests.support.pictures import wall

pi_heif.register_heif_opener()
P3 = pyvips.Operation.call("profile_load", "p3")
# From XYZ under D50, in which a TIFF's Lab is defined, to linear sRGB.
D50_TO_SRGB = np.array([[3.1339, -1.6169, -0.4906], [-0.9788, 1.9161, 0.0335], [0.0719, -0.2290, 1.4052]])


def write_uncommon(folder):
    """Files of the kinds that libvips, left to itself, refuses or alters."""
    rng, colour = np.random.default_rng(0), wall(96, 64)
    deep = colour * np.uint16(256) + rng.integers(0, 256, colour.shape, np.uint16)
    alpha = rng.integers(128, 256, (64, 96), np.uint8)
    for bits, levels in ((8, colour), (16, deep)):
        chroma = ((levels[..., 1:] / 2**bits - 0.6) * 2**bits / 3).astype(f"i{bits // 8}").view(levels.dtype)
        tags = {"photometric": "cielab", "extratags": [(274, "H", 1, 6)], "byteorder": ">" if bits == 16 else "<"}
        tifffile.imwrite(folder / f"lab-{bits}.tif", np.dstack([levels[..., 0], chroma]), **tags)
    premultiplied = np.dstack([(colour * (alpha[..., None] / 255)).astype(np.uint8), alpha])
    rgb = {"photometric": "rgb", "iccprofile": P3}
    tifffile.imwrite(folder / "premultiplied.tif", premultiplied, extrasamples=["assocalpha"], **rgb)
    tifffile.imwrite(folder / "selection.tif", np.dstack([colour, alpha % 2]), extrasamples=["unspecified"], **rgb)
    tifffile.imwrite(folder / "unlabelled.tif", deep, photometric="minisblack", planarconfig="contig")
    tifffile.imwrite(folder / "bigtiff.tif", deep, bigtiff=True, tile=(32, 32), **rgb)
    Image.fromarray(colour).save(folder / "jpeg-inside.heic", "JPEG", icc_profile=P3)
    Image.fromarray(colour).save(folder / "bmp-inside.png", "BMP")
    Image.fromarray(np.dstack([colour[..., 0], alpha])).save(folder / "grey-alpha.jp2")
    (folder / "profile.jp2").write_bytes(_with_profile(cv2.imencode(".jp2", deep)[1].tobytes()))
    return sorted(folder.iterdir())


def _with_profile(jp2):
    start, box = jp2.index(b"colr") - 4, struct.pack(">I4s3B", len(P3) + 11, b"colr", 2, 0, 0) + P3
    header = jp2.index(b"jp2h") - 4
    length = int.from_bytes(jp2[header : header + 4]) + len(box) - 15
    return jp2[:header] + length.to_bytes(4) + jp2[header + 4 : start] + box + jp2[start + 15 :]


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def png_claiming(width, height):
    """A header with almost nothing behind it."""
    chunks = [b"IHDR" + struct.pack(">2I5B", width, height, 8, 2, 0, 0, 0), b"IDAT" + zlib.compress(bytes(99)), b"IEND"]
    return b"\x89PNG\r\n\x1a\n" + b"".join((len(c) - 4).to_bytes(4) + c + zlib.crc32(c).to_bytes(4) for c in chunks)


def samples(path):
    """(height, width, bands), upright and at full depth, without libvips; then the profile, and what the bands are."""
    data = path.read_bytes()
    if data[:2] in (b"II", b"MM"):
        with tifffile.TiffFile(path) as file:
            page = file.pages.first
            if page.bitspersample >= 8 and page.photometric.name != "YCBCR":
                pixels = np.rot90(np.atleast_3d(_tiff_samples(page, data)), -(page.tags.valueof(274) == 6))
                coding = {"CIELAB": "lab", "SEPARATED": "cmyk"}.get(page.photometric.name, "")
                extra = {(0,): "spare", (1,): "premultiplied"}.get(tuple(page.extrasamples), "")
                return pixels, page.tags.valueof(34675), coding or extra
    image = ImageOps.exif_transpose(opened := Image.open(path))
    profile = P3 if P3 in data else opened.info.get("icc_profile")
    if opened.format in ("PNG", "JPEG2000"):
        deep = np.atleast_3d(cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED))
        if deep.dtype == np.uint16:
            grey = opened.format == "PNG" and data[25] in (0, 4)
            pixels = deep[..., ([0, 3] if grey else [2, 1, 0, 3])[: {1: 1, 3: 3, 4: 2 if grey else 4}[deep.shape[2]]]]
            if grey and "transparency" in opened.info:
                pixels = np.dstack([pixels, (pixels != opened.info["transparency"]) * np.uint16(65535)])
            return pixels, profile, ""
    if opened.format == "PNG" and image.mode == "L" and "transparency" in image.info:
        # Pillow scales the levels of a file with fewer than 8 bits, but not the one that is clear.
        image.info["transparency"] *= 255 // (2 ** data[24] - 1)
    if image.mode != "CMYK":
        image = image.convert(("L" if image.mode in ("1", "L", "LA") else "RGB") + "A" * image.has_transparency_data)
    return np.atleast_3d(np.asarray(image)), profile, "cmyk" if image.mode == "CMYK" else ""


def _tiff_samples(page, data):
    if page.compression.name != "LZW":
        return page.asarray()
    # tifffile has no LZW of its own, and OpenCV would convert Lab.
    place, order = page.tags[262].valueoffset, page.parent.byteorder
    as_rgb = data[:place] + struct.pack(order + "H", 2) + data[place + 2 :]
    return cv2.imdecode(np.frombuffer(as_rgb, np.uint8), cv2.IMREAD_UNCHANGED)[..., ::-1].astype(page.dtype)


def as_seen(path):
    """8-bit sRGB on white, without libvips."""
    pixels, profile, coding = samples(path)
    levels = pixels / np.iinfo(pixels.dtype).max
    if coding == "lab":
        a, b = pixels[..., 1:].astype(f"i{pixels.itemsize}").transpose(2, 0, 1) / 256 ** (pixels.itemsize - 1)
        y = (levels[..., 0] * 100 + 16) / 116
        f = np.dstack([y + a / 500, y, y - b / 200])
        xyz = np.where(f > 6 / 29, f**3, (f - 4 / 29) * 108 / 841) * (0.9642, 1, 0.8249)
        linear = (xyz @ D50_TO_SRGB.T).clip(0, 1)
        return np.where(linear > 0.0031308, 1.055 * linear ** (1 / 2.4) - 0.055, 12.92 * linear) * 255
    bands = 4 if coding == "cmyk" else 3 if levels.shape[2] > 2 else 1
    alpha = levels[..., bands:] if levels.shape[2] > bands and coding != "spare" else np.ones((1, 1, 1))
    colour = levels[..., :bands] / (alpha if coding == "premultiplied" else 1)
    mode = {1: "L", 3: "RGB", 4: "CMYK"}[bands]
    image = Image.frombytes(mode, colour.shape[1::-1], (colour * 255).round().astype(np.uint8).tobytes())
    if profile:
        image = ImageCms.profileToProfile(image, io.BytesIO(profile), ImageCms.createProfile("sRGB"), 1, "RGB")
    return np.asarray(image.convert("RGB")) * alpha + 255 * (1 - alpha)
