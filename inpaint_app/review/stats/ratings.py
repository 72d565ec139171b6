"""Votes as parallel arrays, so that cost follows the votes and not stimuli times raters."""

import unicodedata
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.intp]
Numbers = NDArray[np.floating[Any]]
Flags = NDArray[np.bool_]

UNRESTORED, POOR, REFERENCE = "unrestored", "poor", "reference"


class Item(NamedTuple):
    """A stimulus. Anchors are rated like the rest, and are never compared as methods."""

    name: str
    method: str = ""
    mural: str = ""
    anchor: str = ""


def likeness(name: str) -> str:
    """Equal for names that differ only as slips of typing do: in case, width, spaces or a last full stop."""
    return "".join(filter(str.isprintable, unicodedata.normalize("NFKC", name))).casefold().replace(" ", "").rstrip(".")


def means(group: Indices, values: Numbers, size: int = 0) -> Numbers:
    """The mean of each group, and NaN for an empty one."""
    counts = np.bincount(group, minlength=size)
    return np.bincount(group, values, size) / np.where(counts, counts, np.nan)


def renumbered(group: Any) -> Indices:
    """The same grouping, as 0, 1, 2... with none empty."""
    return np.unique(group, return_inverse=True)[1]


class Votes(NamedTuple):
    # What was rated: a stimulus, or a mural once its stimuli are merged.
    row: Indices
    rater: Indices
    score: Numbers

    def where(self, chosen: Flags) -> "Votes":
        return Votes(self.row[chosen], self.rater[chosen], self.score[chosen])

    def cells(self) -> Indices:
        """One number for each pair of row and rater."""
        return self.row << 32 | self.rater

    def merged(self) -> "Votes":
        """One mean score for each pair of row and rater."""
        _cells, first, cell = np.unique(self.cells(), return_index=True, return_inverse=True)
        return Votes(self.row[first], self.rater[first], means(cell, self.score))


@dataclass(frozen=True)
class Ratings:
    items: list[Item]
    raters: list[str]
    criteria: list[str]
    votes: Votes
    # For each vote. The time is NaN where it is not known.
    criterion: Indices
    milliseconds: Numbers
    # For each rater.
    expert: Flags
    # No default, so that nobody can forget to say.
    simulated: bool
    notes: list[str] = field(default_factory=list)

    def anchored(self, anchor: str) -> Flags:
        """For each stimulus, whether it is this anchor. The empty name picks the restorations."""
        return np.array([item.anchor == anchor for item in self.items], bool)
