"""A zip of masks, unpacked one file at a time, so that the photographs in it cost nothing."""

import io
import shutil
import struct
import tempfile
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path, PurePosixPath

from django.utils.translation import gettext as _

from annotations.ingest import member_name
from muralsite.errors import Refusal

MOST_FILES = 20_000
DAMAGED = (zipfile.BadZipFile, zlib.error, struct.error, EOFError, RuntimeError, ValueError, OverflowError)


class _Zip(io.BufferedReader):
    """zipfile reads the whole list of files at once, and makes ten times its size of it."""

    label = ""

    def read(self, size: int | None = -1) -> bytes:
        if size and size > 1000 * MOST_FILES:
            raise _crowded(self.label)
        return super().read(size)

    def seek(self, offset: int, whence: int = 0) -> int:
        if whence == 0 and not 0 <= offset < 2**40:
            raise zipfile.BadZipFile
        return super().seek(offset, whence)


def _crowded(name: str) -> Refusal:
    return Refusal(_("%(name)s holds over %(most)s files. Split it.") % {"name": name, "most": f"{MOST_FILES:,}"})


@contextmanager
def _blaming(name: str) -> Iterator[None]:
    try:
        yield
    except DAMAGED as error:
        raise Refusal(_("%(name)s cannot be unpacked: it is damaged or has a password.") % {"name": name}) from error


@contextmanager
def unpacking(path: Path, name: str) -> Iterator[dict[str, tuple[int, Callable[[], Path]]]]:
    """By name, each file's size and a function that unpacks it in place of the one before."""

    def unpack(member: zipfile.ZipInfo, inner: str) -> Path:
        # With the other methods, zipfile unpacks each piece whole, whatever size the file claims.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise Refusal(_("%(name)s is packed in an unusual way. Zip it again, with Deflate.") % {"name": inner})
        for earlier in Path(scratch).iterdir():
            earlier.unlink()
        target = Path(scratch, f"mask{PurePosixPath(inner).suffix}")
        with _blaming(inner), archive.open(member) as source, target.open("wb") as copy:
            shutil.copyfileobj(source, copy)
        return target

    with _Zip(io.FileIO(path)) as file, tempfile.TemporaryDirectory() as scratch:
        file.label = name
        with _blaming(name):
            archive = zipfile.ZipFile(file)
        if len(archive.infolist()) > MOST_FILES:
            raise _crowded(name)
        members = {member_name(each): each for each in archive.infolist() if not each.filename.endswith("/")}
        yield {inner: (member.file_size, partial(unpack, member, inner)) for inner, member in members.items()}
