"""The inputs of one size. Each is made, and put on the site, when a feature first needs it."""

from functools import cached_property, partial
from typing import NamedTuple

from benchmarks.features import inputs


class Size(NamedTuple):
    # A wall's width, height and number of losses; and smaller ones for the work that is done on every pixel.
    wall: tuple[int, int, int]
    simulated: tuple[int, int, int]
    searched: tuple[int, int, int]
    murals: int
    studied: int
    raters: int
    crops: int


SIZES = {
    "small": Size(*[(1200, 900, 3)] * 3, murals=10, studied=10, raters=15, crops=2),
    "large": Size((12_000, 9000, 30), (8000, 6000, 3), (4000, 3000, 3), murals=500, studied=100, raters=1000, crops=20),
}


class Wall:
    def __init__(self, case, use):
        width, height, losses = getattr(case.size, use)
        self.bench, self.width, self.height = case.bench, width, height
        self.folder = case.folder / use
        self.photograph, self.mask = self.folder / "in" / "wall.jpg", self.folder / "mask.png"
        self.photograph.parent.mkdir(parents=True)
        inputs.write_photograph(self.photograph, width, height, case.paint)
        inputs.write_mask(self.mask, width, height, losses)
        self.timed = partial(case.timed, given=f"{width * height / 1e6:.0f} MP")
        self.collection = self.bench.api.make("collections/", name=self.folder.name)["id"]

    @cached_property
    def mural(self):
        [mural] = self.bench.send(f"collections/{self.collection}/upload/", self.photograph)["added"]
        self.bench.idle()
        return mural["id"]


class Case:
    def __init__(self, bench, name, photographs):
        self.bench, self.size, self.paint = bench, SIZES[name], inputs.patches(photographs)
        self.folder, self.timed, self.walls = bench.site.folder / name, partial(bench.timed, name), {}

    def wall(self, use="wall"):
        if use not in self.walls:
            self.walls[use] = Wall(self, use)
        return self.walls[use]
