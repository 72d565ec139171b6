"""Finding photographs in a folder, and their masks in another."""

import unicodedata
from pathlib import Path, PurePath

from annotations.imaging.errors import ImageError
from annotations.imaging.files import READABLE, SUFFIXES


def is_clutter(path: PurePath) -> bool:
    """What file managers leave beside photographs, such as macOS's "._name.jpg"."""
    hidden = any(part.startswith(".") and part != ".." for part in path.parts)
    return hidden or not {"__MACOSX", "Thumbs.db", "desktop.ini"}.isdisjoint(path.parts)


def files_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    if not folder.is_dir():
        raise ImageError(f"There is no folder {folder}.")
    paths = sorted(folder.rglob("*") if recursive else folder.iterdir())
    return [path for path in paths if path.is_file() and not is_clutter(path.relative_to(folder))]


def images_in(folder: Path, *, recursive: bool = False) -> list[Path]:
    found = [path for path in files_in(folder, recursive=recursive) if path.suffix.lower() in SUFFIXES]
    if not found:
        raise ImageError(f"{folder} holds no images. Muralsite takes {READABLE}.")
    return found


def stem_key(path: PurePath) -> str:
    """Equal for names that a person would call the same, whichever system wrote them."""
    return unicodedata.normalize("NFC", path.with_suffix("").as_posix()).casefold()


class MaskFolder:
    """Pairs by stem: `wall.jpg` takes `wall.png`, or failing that `wall_mask.png` or `wall-mask.png`."""

    holds, endings = "masks", ("", "_mask", "-mask")

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.by_stem: dict[str, list[Path]] = {}
        for path in images_in(folder, recursive=True):
            self.by_stem.setdefault(stem_key(path.relative_to(folder)), []).append(path)

    def candidates(self, image: Path, root: Path) -> list[Path]:
        for ending in self.endings:
            named = self.by_stem.get(stem_key(image.relative_to(root)) + ending, [])
            if found := [path for path in named if not path.samefile(image)]:
                return found
        return []

    def find(self, image: Path, root: Path) -> Path | None:
        """The mask for `image`, which lies under `root`."""
        found = self.candidates(image, root)
        if len(found) > 1:
            raise ImageError(f"{image.name} has several {self.holds}: {', '.join(path.name for path in found)}.")
        return found[0] if found else None


class DrawingFolder(MaskFolder):
    holds, endings = "drawings", ("_lines", "-lines", "")
