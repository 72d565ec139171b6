"""What the database says must be in the data folder, and whether it is.

An app tells of its files, and checks the hashes that its rows hold, in a module of its own named `stored`.
"""

import hashlib
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from django.utils.module_loading import autodiscover_modules

from muralsite.errors import Refusal


class StoredFile(NamedTuple):
    path: Path
    # In an administrator's words, such as "the photograph of “North wall”".
    what: str
    sha256: str = ""
    # For a format with checksums of its own: reads it to the end, and raises if it is damaged.
    read: Callable[[Path], None] | None = None
    # For a file that grew in place, of which a backup might have caught only the start.
    size: int = 0

    def fault(self) -> str | None:
        try:
            if self.sha256 and file_sha256(self.path) != self.sha256:
                return self.said("has changed since it was stored")
            if not self.sha256 and self.path.stat().st_size < max(self.size, 1):
                return self.said("is cut short")
            if self.read:
                self.read(self.path)
        except FileNotFoundError:
            return self.said("is missing")
        except (OSError, Refusal) as error:
            return self.said(f"cannot be read: {error}")
        return None

    def said(self, problem: str) -> str:
        return f"{self.path}, {self.what}, {problem}".rstrip(".") + "."


Lister = Callable[[], Iterable[StoredFile]]
Checker = Callable[[], Iterable[str]]
_listers: list[Lister] = []
_checkers: list[Checker] = []


def lists_files(lister: Lister) -> Lister:
    _listers.append(lister)
    return lister


def checks_rows(checker: Checker) -> Checker:
    """It yields a sentence for each fault."""
    _checkers.append(checker)
    return checker


def stored_files() -> list[StoredFile]:
    autodiscover_modules("stored")
    # Murals in several collections share one original.
    return list({(file.path, file.sha256): file for lister in _listers for file in lister()}.values())


def row_faults() -> Iterator[str]:
    autodiscover_modules("stored")
    for checker in _checkers:
        yield from checker()


def file_sha256(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def read_zip(path: Path) -> None:
    try:
        with zipfile.ZipFile(path) as archive:
            if member := archive.testzip():
                raise Refusal(f"{member} in it fails its checksum")
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise Refusal(str(error)) from error
