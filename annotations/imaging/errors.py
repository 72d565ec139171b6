import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager

import pyvips

from muralsite.errors import NoRoom, Refusal


class ImageError(Refusal):
    """A file cannot serve as the image or mask that it was given as."""


@contextmanager
def blaming(name: str, problem: str = "is damaged or cut short") -> Iterator[None]:
    """libvips decodes lazily, so a bad file can fail far from where it was opened."""
    try:
        yield
    except pyvips.Error as error:
        if os.strerror(errno.ENOSPC) in error.detail:
            raise NoRoom(f"There is no room to work on {name}: the disk is full.") from error
        detail = (error.detail or error.message).strip().splitlines()[0]
        raise ImageError(f"{name} {problem} ({detail}).") from error
