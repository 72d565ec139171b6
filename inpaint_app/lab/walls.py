"""Murals as the laboratory reads them, whether from a folder or from a collection."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from annotations.imaging import Image
from annotations.imaging.arrays import srgb_array
from annotations.imaging.errors import blaming
from annotations.imaging.files import open_upright
from annotations.imaging.folders import MaskFolder, images_in
from annotations.imaging.masks import mask_tiles, open_mask
from inpaint_app.engine.arrays import Mask, Pixels
from inpaint_app.engine.regions import crops_around
from inpaint_app.engine.sparse import Box, SparseMask
from muralsite.errors import Refusal

# A larger mural is studied through a few windows on its damage.
MOST_WHOLE_PIXELS, WINDOW_SIDE, MOST_WINDOWS = 2048 * 2048, 1024, 4


@dataclass(frozen=True)
class Wall:
    name: str
    open: Callable[[], Image]
    # On a clean mural, what crops must avoid. On a damaged one, what to fill.
    marked: SparseMask | None = None
    # Restorations made elsewhere for that mask, by method.
    results: Mapping[str, Callable[[Box], Image]] = field(default_factory=dict)
    # What no margin may reach, and all damage, which is never context.
    spared: SparseMask | None = None
    unusable: SparseMask | None = None

    def pixels(self, image: Image) -> Pixels:
        with blaming(self.name):
            return srgb_array(image)

    def damaged_windows(self) -> Iterator[tuple[Box, Pixels, Mask]]:
        if self.marked:
            image, frame = self.open(), self.marked.frame
            whole = frame.width * frame.height <= MOST_WHOLE_PIXELS
            for box in [frame] if whole else crops_around(self.marked, WINDOW_SIDE, MOST_WINDOWS):
                yield box, self.pixels(image.crop(*box)), self.marked.read(box)


def clean_in(folder: Path) -> list[Wall]:
    return [Wall(path.name, partial(open_upright, path)) for path in images_in(folder)]


def paired(images: Path, masks: Path) -> dict[Path, Path]:
    folder, pairs = MaskFolder(masks), {}
    for path in images_in(images):
        if not (mask := folder.find(path, images)):
            raise Refusal(f"{path.name} has no mask of the same name in {masks}.")
        pairs[path] = mask
    return pairs


def damaged_in(images: Path, masks: Path) -> list[Wall]:
    walls = []
    for path, mask in paired(images, masks).items():
        size = (image := open_upright(path)).width, image.height
        walls.append(
            Wall(path.name, partial(open_upright, path), SparseMask(*size, mask_tiles(open_mask(mask, *size))))
        )
    return walls
