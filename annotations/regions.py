"""Sets of pixels held as runs, so that comparing or exporting a mask never needs the whole wall in memory."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from django.utils.translation import gettext as _
from numpy.typing import ArrayLike

from annotations import bits
from annotations.bits import Ints
from annotations.imaging import TILE, Cell
from annotations.imaging.masks import Tile
from muralsite.errors import Refusal

# left, top, width, height
Box = tuple[int, int, int, int]


def ranges(firsts: Ints, counts: Ints) -> tuple[Ints, Ints]:
    """Each range's numbers in turn, and beside them the index of the range that they came from."""
    source = np.repeat(np.arange(len(counts)), counts)
    return firsts[source] + np.arange(len(source)) - (counts.cumsum() - counts)[source], source


def _cut(starts: Ints, ends: Ints, step: int) -> tuple[Ints, Ints, Ints, Ints]:
    """Spans cut at each multiple of `step`: every piece's source span, slot, offset in that slot and length."""
    slots, source = ranges(starts // step, (ends - 1) // step - starts // step + 1)
    offsets = np.maximum(starts[source] - slots * step, 0)
    return source, slots, offsets, np.minimum(ends[source] - slots * step, step) - offsets


def _covered(spans: Ints, weights: Ints, least: int) -> Ints:
    """The edges of where the weights of overlapping (start, end) spans add up to `least`."""
    order = np.argsort(spans.ravel(), kind="stable")
    places, depth = spans.ravel()[order], np.outer(weights, [1, -1]).ravel()[order].cumsum()
    settled = np.diff(places, append=-1) != 0
    return places[settled][np.diff(depth[settled] >= least, prepend=False)]


@dataclass(frozen=True, eq=False)
class Region:
    width: int
    height: int
    # Rising: start, end, start, end, counted along the rows.
    edges: Ints = field(default_factory=lambda: np.zeros(0, np.int64))

    @classmethod
    def from_runs(cls, width: int, height: int, runs: ArrayLike) -> "Region":
        """Runs of y, x and length, in any order. Whatever lies outside the picture is cut off."""
        y, x, length = np.asarray(runs, np.int64).reshape(-1, 3).T
        spans = np.stack([x, x + length], 1).clip(0, width) + width * y[:, None]
        spans = spans[(y >= 0) & (y < height) & (length > 0)]
        return cls(width, height, _covered(spans, np.ones(len(spans), np.int64), 1))

    @classmethod
    def from_edit(cls, width: int, height: int, runs: Sequence[int]) -> "Region":
        """As `from_runs`, but a run that strays is a client's mistake, and is refused."""
        if len(runs) % 3:
            raise Refusal(_("Runs come in threes: y, x and length."))
        rows = np.array(runs, np.int64).reshape(-1, 3)
        y, x, length = rows.T
        if (outside := (y < 0) | (y >= height) | (x < 0) | (length < 1) | (x + length > width)).any():
            raise Refusal(
                _("The run %(run)s does not lie inside this %(width)d × %(height)d px photograph.")
                % {"run": rows[outside.argmax()].tolist(), "width": width, "height": height}
            )
        return cls.from_runs(width, height, rows)

    @classmethod
    def from_counts(cls, width: int, height: int, counts: ArrayLike) -> "Region":
        """From the lengths of clear and set stretches in turn, clear first."""
        lengths = np.asarray(counts, np.int64)
        if ((lengths < 0) | (lengths > width * height)).any() or lengths.sum() != width * height:
            raise Refusal(
                _("A mask’s run lengths do not add up to its %(width)d × %(height)d px.")
                % {"width": width, "height": height}
            )
        spans = lengths.cumsum()[: len(lengths) // 2 * 2].reshape(-1, 2)
        return cls(width, height, _covered(spans, np.ones(len(spans), np.int64), 1))

    @classmethod
    def from_array(cls, mask: Tile) -> "Region":
        return cls.from_runs(mask.shape[1], mask.shape[0], bits.runs_in(mask))

    @classmethod
    def from_packed(cls, width: int, height: int, tiles: Iterable[tuple[Cell, bytes]]) -> "Region":
        runs = [bits.decode(data) + np.array([row * TILE, column * TILE, 0]) for (column, row), data in tiles]
        return cls.from_runs(width, height, np.concatenate(runs) if runs else [])

    @classmethod
    def from_tiles(cls, width: int, height: int, tiles: Iterable[tuple[Cell, Tile]]) -> "Region":
        return cls.from_packed(width, height, ((cell, bits.pack(tile)) for cell, tile in tiles))

    def __bool__(self) -> bool:
        return bool(len(self.edges))

    def __or__(self, other: "Region") -> "Region":
        return self.union([other])

    def __and__(self, other: "Region") -> "Region":
        return self.union([other], least=2)

    def __sub__(self, other: "Region") -> "Region":
        spans = np.concatenate([self.edges, other.edges]).reshape(-1, 2)
        weights = np.repeat([1, -1], [len(self.edges) // 2, len(other.edges) // 2])
        return Region(self.width, self.height, _covered(spans, weights, 1))

    def __invert__(self) -> "Region":
        return Region(self.width, self.height, np.array([0, self.width * self.height])) - self

    def union(self, others: Iterable["Region"], least: int = 1) -> "Region":
        """The pixels that lie in at least `least` of this and the others."""
        spans = np.concatenate([self.edges, *(other.edges for other in others)]).reshape(-1, 2)
        return Region(self.width, self.height, _covered(spans, np.ones(len(spans), np.int64), least))

    @property
    def area(self) -> int:
        return int(self.edges[1::2].sum() - self.edges[::2].sum())

    @property
    def box(self) -> Box:
        y, x, length = self.runs().T
        return int(x.min()), int(y[0]), int((x + length).max() - x.min()), int(y[-1] - y[0] + 1)

    def counts(self) -> Ints:
        counts = np.diff(self.edges, prepend=0, append=self.width * self.height)
        return counts if counts[-1] else counts[:-1]

    def runs(self) -> Ints:
        return np.stack(_cut(self.edges[::2], self.edges[1::2], self.width)[1:], 1)

    def array(self) -> Tile:
        return bits.dense(self.runs(), self.width, self.height)

    def cropped(self, box: Box) -> "Region":
        """Seen through `box`, which may reach outside the picture."""
        left, top, width, height = box
        first, last = np.searchsorted(self.edges, [top * self.width, (top + height) * self.width])
        rows = Region(self.width, self.height, self.edges[first // 2 * 2 : (last + 1) // 2 * 2])
        return Region.from_runs(width, height, rows.runs() - [top, left, 0])

    def placed(self, left: int, top: int, width: int, height: int) -> "Region":
        """Laid at (left, top) in a picture of this size."""
        return self.cropped((-left, -top, width, height))

    def reduced(self, level: int) -> "Region":
        """Halved `level` times. A pixel is set if any that it stands for is, so hairlines survive."""
        y, x, length = self.runs().T
        runs = np.stack([y >> level, x >> level, ((x + length - 1) >> level) - (x >> level) + 1], 1)
        return Region.from_runs(-(-self.width >> level), -(-self.height >> level), runs)

    def transposed(self) -> "Region":
        return Region.from_tiles(self.height, self.width, (((r, c), tile.T) for (c, r), tile in self.tiles()))

    def packed(self) -> Iterator[tuple[Cell, bytes]]:
        y, x, length = self.runs().T
        source, columns, offsets, lengths = _cut(x, x + length, TILE)
        rows, lines = np.divmod(y[source], TILE)
        order = np.lexsort((columns, rows))
        runs, cells = np.stack([lines, offsets, lengths], 1)[order], np.stack([columns, rows], 1)[order]
        firsts = np.flatnonzero(np.diff(cells, axis=0, prepend=-1).any(1))
        for (column, row), part in zip(cells[firsts].tolist(), np.split(runs, firsts)[1:], strict=True):
            yield (column, row), bits.encode(part)

    def tiles(self) -> Iterator[tuple[Cell, Tile]]:
        return ((cell, bits.unpack(data)) for cell, data in self.packed())
