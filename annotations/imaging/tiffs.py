"""TIFFs, and the three kinds of sample in them that libvips would alter: Lab, premultiplied colour and spare channels.

Such a file's samples are read as plain numbers, turned into a picture here, and put back when a result is written.
"""

import os
import struct
from pathlib import Path

import pyvips

from annotations.imaging.colour import WHITE
from annotations.imaging.errors import ImageError

# Values of the tags PhotometricInterpretation and ExtraSamples.
GREY, RGB, LAB = 1, 2, 8
SPARE, PREMULTIPLIED, ALPHA = 0, 1, 2
# Those that libvips' wheel has: none, the fax codes, LZW, JPEG, Deflate, PackBits and WebP.
COMPRESSIONS = {1, 2, 3, 4, 5, 6, 7, 8, 32946, 32773, 50001}
# Photoshop allows 56.
MOST_CHANNELS = 64
INTERPRETATIONS = {"uchar": "srgb", "ushort": "rgb16"}


class Tiff:
    """The first page."""

    def __init__(self, path: Path, name: str = "") -> None:
        import tifffile

        self.path = path
        with tifffile.TiffFile(path) as file:
            page = file.pages.first
            self.photometric, self.extras = int(page.photometric), tuple(map(int, page.extrasamples))
            self.lab = self.photometric == LAB and page.samplesperpixel >= 3
            # GDAL writes colour as grey with two more channels.
            self.unlabelled = self.photometric == GREY and self.extras[:2] == (SPARE, SPARE)
            self.colours = 3 if self.unlabelled else page.samplesperpixel - len(self.extras)
            self.alpha = self.extras[0] if self.extras else SPARE
            self.odd = (self.lab or self.extras not in ((), (ALPHA,))) and page.bitspersample in (8, 16)
            # A strip or tile is unpacked as one piece.
            rows, columns = (page.tilelength, page.tilewidth) if page.is_tiled else (page.rowsperstrip, page.imagewidth)
            self.at_once = rows * columns if page.compression != 1 or page.is_tiled else 0
            plain = {"PhotometricInterpretation": RGB} if self.lab else {}
            if self.alpha == PREMULTIPLIED:
                plain["ExtraSamples"] = ALPHA
            self._disguise = {
                page.tags[tag].valueoffset: struct.pack(file.byteorder + "H", value) for tag, value in plain.items()
            }
            if page.samplesperpixel > MOST_CHANNELS:
                raise ImageError(f"{name} has {page.samplesperpixel} channels; the limit is {MOST_CHANNELS}.")
            advice = "Save it with LZW or Deflate, and its channels interleaved."
            if page.compression not in COMPRESSIONS:
                compression = getattr(page.compression, "name", page.compression)
                raise ImageError(f"{name} is compressed with {compression}, which cannot be read. {advice}")
            if page.is_tiled and page.planarconfig != 1 and page.samplesperpixel > 1:
                raise ImageError(f"{name} keeps each channel in tiles of its own, which cannot be read. {advice}")

    def picture(self, access: str) -> pyvips.Image:
        """Colour, then any transparency."""
        samples = self._samples(access)
        return self._shown(samples) if self.odd and samples.format in WHITE else samples

    def samples_for(self, result: pyvips.Image) -> pyvips.Image:
        """The file's own numbers wherever `result` still shows them, and elsewhere the result in the same coding."""
        samples = self._samples("random").autorot()
        shown = self._shown(samples)
        result = result[: shown.bands]
        merged = (shown == result).bandand().ifthenelse(samples[: shown.bands], self._coded(result, samples.format))
        if samples.bands > shown.bands:
            merged = merged.bandjoin(samples[shown.bands :])
        # The first operand gives its profile and tags.
        carrier = result[0].cast(samples.format).bandjoin(merged)[1:]
        return carrier.copy(interpretation=INTERPRETATIONS[samples.format] if self.lab else shown.interpretation)

    def label(self, written: Path) -> None:
        """Say in a file of `samples_for` what its numbers mean."""
        import tifffile

        with tifffile.TiffFile(written, mode="r+") as file:
            tags = file.pages.first.tags
            if self.lab:
                tags["PhotometricInterpretation"].overwrite(LAB)
            if extras := self.extras[2 * self.unlabelled :]:
                tags["ExtraSamples"].overwrite(extras)

    def _samples(self, access: str) -> pyvips.Image:
        disguised = self.odd and self._disguise
        source = self._disguised() if disguised else pyvips.Source.new_from_file(os.fsencode(self.path))
        # libtiff's own limit of 50 MB would refuse Photoshop's layers, and any photograph saved as one strip.
        image = pyvips.Image.new_from_source(source, "", fail_on="error", access=access, unlimited=True)
        if self.lab and image.format in ("char", "short"):
            return _wrapped(image, "u" + image.format)
        return image

    def _disguised(self) -> pyvips.Source:
        """The file, with tags that make libvips leave its samples alone."""
        file, source = self.path.open("rb", buffering=0), pyvips.SourceCustom()

        def read(size: int) -> bytearray:
            start, data = file.tell(), bytearray(file.read(size))
            for offset, value in self._disguise.items():
                for place, byte in enumerate(value, offset - start):
                    if 0 <= place < len(data):
                        data[place] = byte
            return data

        source.on_read(read)
        source.on_seek(file.seek)
        return source

    def _shown(self, samples: pyvips.Image) -> pyvips.Image:
        image, white = samples[: self.colours + (self.alpha != SPARE)], WHITE[samples.format]
        if self.alpha == PREMULTIPLIED and not self.lab:
            image = image.unpremultiply(max_alpha=white, alpha_band=self.colours).cast(samples.format)
        if self.unlabelled:
            image = image.copy(interpretation=INTERPRETATIONS[samples.format])
        if self.lab:
            # libvips' Lab has 15 bits of lightness, and signed a and b.
            wide = image if white > 255 else (image * [257, 256, 256, 257][: image.bands]).cast("ushort")
            signed = (wide.cast("int") ^ 32768) - 32768
            bands = [signed[band] if band in (1, 2) else wide[band] >> 1 for band in range(image.bands)]
            image = bands[0].bandjoin(bands[1:]).cast("short").copy(interpretation="labs")
        return image

    def _coded(self, image: pyvips.Image, depth: str) -> pyvips.Image:
        white = WHITE[depth]
        if self.lab:
            scales = [white / 32767, (white + 1) / 65536, (white + 1) / 65536, white / 32767][: image.bands]
            return _wrapped((image * scales).rint(), depth)
        return image.premultiply(max_alpha=white).rint().cast(depth) if self.alpha == PREMULTIPLIED else image


def _wrapped(image: pyvips.Image, depth: str) -> pyvips.Image:
    """Negative numbers in two's complement."""
    return (image.cast("int") & WHITE[depth]).cast(depth)
