import struct
import zlib
from pathlib import Path

import tifffile

from annotations.imaging.errors import ImageError


def read_pyramid(path: Path) -> None:
    """Inflate every tile of every level. libtiff stops at a tile's last pixel, short of deflate's checksum."""
    try:
        with tifffile.TiffFile(path) as file:
            for page in file.pages:
                for offset, size in zip(page.dataoffsets, page.databytecounts, strict=True):
                    file.filehandle.seek(offset)
                    zlib.decompress(file.filehandle.read(size))
            if not file.pages:
                raise ImageError("it is cut short")
    except (ValueError, struct.error, zlib.error) as error:
        raise ImageError(str(error)) from error
