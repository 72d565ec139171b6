"""A few rough strokes of "damage" and "intact" teach a tiny classifier what this wall's damage looks like.

It corrects the detector's odds from each pixel's colour, contrast and grain. A few strokes cannot show all the intact
paint there is, so it also learns from pixels drawn from the whole wall, which the detector labels at first and the
classifier itself later.
"""

from collections.abc import Callable, Iterator, Sequence

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional as F

from inpaint_app.engine.arrays import Array
from inpaint_app.engine.detection.grades import graded
from inpaint_app.engine.detection.search import FINENESS, Evidence, Read
from inpaint_app.engine.methods.base import Progress
from inpaint_app.engine.sparse import Cell, SparseMask
from inpaint_app.engine.threads import in_parallel, thread_count

# On a larger wall, strokes reach only the tiles nearest to them: 25 MP, which takes seconds.
MOST_TILES = 96
# The rest was tuned on the murals held out of training, with damage unlike the training's.
CONTEXT, STEPS, SAMPLES = 24, 120, 3072
# How much the whole wall counts, against the strokes of one sort.
WALL_WEIGHT = 4.0
# The share of the detector's odds that the classifier starts from.
TRUST = 0.4
NOISE, DECAY, RELABELLING = 0.5, 0.01, 0.6
# The share of a stroke of damage that is given the contrast and grain of some pixel of its colour.
BORROWED, ALIKE = 0.25, 100
# Beyond every sensitivity.
CERTAIN = 9.0


def _blur(planes: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(planes, (0, 0), sigma)


class Refiner:
    def __init__(
        self, read: Read, evidence: Callable[[Cell], Evidence], damage: SparseMask, intact: SparseMask
    ) -> None:
        """At least one of the two masks holds a stroke."""
        self.read, self.evidence, self.damage, self.intact = read, evidence, damage, intact
        stroked, cells = np.array((damage | intact).cells), np.array(list(damage.frame.cells()))
        distances = np.square(cells[:, None] - stroked).sum(2).min(1)
        nearest = cells[distances.argsort(kind="stable")[: max(MOST_TILES, len(stroked))]]
        self.cells: list[Cell] = [(column, row) for column, row in nearest.tolist()]

    def grades(self, progress: Progress = lambda share: None) -> Iterator[tuple[Cell, Array]]:
        """For each of `cells`."""
        features, together = [], 4 * thread_count()
        for first in range(0, len(self.cells), together):
            progress(0.8 * first / len(self.cells))
            features += in_parallel(self._features, self.cells[first : first + together])
        classify = _fitted(*self._samples(features))

        def grade(place: int) -> Array:
            torch.set_num_threads(1)
            cell, evidence = self.cells[place], self.evidence(self.cells[place])
            with torch.inference_mode():
                odds = _blur(torch.cat([classify(rows.float()) for rows in features[place].split(32)]).numpy(), 1)
            odds[self.damage.tile(cell)], odds[self.intact.tile(cell)] = CERTAIN, -CERTAIN
            return graded(odds, evidence.kinds)

        progress(0.9)
        yield from zip(self.cells, in_parallel(grade, range(len(self.cells))), strict=True)

    def _features(self, cell: Cell) -> Tensor:
        """(height, width, 12) fp16: colour, contrast, grain, the detector's odds at two scales, and their blend."""
        torch.set_num_threads(1)
        box, evidence = self.damage.box(cell), self.evidence(cell)
        seen = box.grown(CONTEXT).clipped(self.damage.frame)
        lab = cv2.cvtColor(np.ascontiguousarray(self.read(seen)), cv2.COLOR_RGB2Lab).astype(np.float32)
        colour, light = _blur(lab, 0.8), np.ascontiguousarray(lab[..., 0])
        fine, broad = _blur(light, 1), _blur(light, 2.7)
        surroundings = cv2.blur(cv2.blur(lab, (25, 25)), (25, 25))
        grains = [np.log(_blur(np.abs(light - fine), 2.5) + 0.25), np.log(_blur(np.abs(fine - broad), 4) + 0.25)]
        planes = [*cv2.split(colour), *cv2.split(colour - surroundings), fine - broad, *grains]
        odds = [evidence.fine / np.float32(FINENESS), evidence.coarse / np.float32(FINENESS), evidence.odds]
        return torch.from_numpy(cv2.merge([plane[box.within(seen)] for plane in planes] + odds)).half()

    def _samples(self, features: Sequence[Tensor]) -> Iterator[Tensor]:
        """Of the strokes of damage, of those of intact paint, and of the wall."""
        rng = np.random.default_rng(0)
        for strokes in (self.damage, self.intact):
            tiles = (torch.from_numpy(strokes.tile(cell)) for cell in self.cells)
            found = torch.cat([each[tile] for tile, each in zip(tiles, features, strict=True)])
            yield found[rng.integers(len(found), size=SAMPLES // 6)].float() if len(found) else found.float()
        flat = [each.flatten(0, 1) for each in features]
        counts = rng.multinomial(SAMPLES, np.array([len(each) for each in flat]) / sum(map(len, flat)))
        yield torch.cat([each[rng.integers(len(each), size=n)] for each, n in zip(flat, counts, strict=True)]).float()


def _fitted(damage: Tensor, intact: Tensor, wall: Tensor) -> Callable[[Tensor], Tensor]:
    """From features to log odds."""
    torch.manual_seed(0)
    # A floor, or the rounding errors of a grey photograph's colour would count as much as its light.
    spread, centre = wall.std(0, correction=0).clamp(min=0.3), wall.mean(0)
    spread[:3] /= 1.5
    spread[-3:], centre[-3:] = 3, -3
    network = nn.Sequential(nn.Linear(wall.shape[1], 24), nn.SiLU(), nn.Linear(24, 1))

    def classify(features: Tensor, noise: Tensor | float = 0.0) -> Tensor:
        return network((features - centre) / spread + noise)[..., 0] + TRUST * features[..., -1]

    if count := round(BORROWED * len(damage)):
        # Strokes run down the middle of a loss, and its rim differs from that in everything but colour.
        distances = torch.cdist(damage[:count, :3] / spread[:3], wall[:, :3] / spread[:3])
        alike = distances.topk(ALIKE, largest=False).indices[torch.arange(count), torch.randint(ALIKE, (count,))]
        damage = torch.cat([torch.cat([damage[:count, :3], wall[alike, 3:9], damage[:count, 9:]], 1), damage[count:]])
    parts = {"damage": damage, "intact": intact, "wall": wall}
    features, own = torch.cat(list(parts.values())), slice(-len(wall), None)
    labels = torch.cat([torch.ones(len(damage)), torch.zeros(len(intact)), wall[:, -1].sigmoid()])
    shares = zip(parts.values(), (1, 1, WALL_WEIGHT), strict=True)
    weights = torch.cat([torch.full((len(part),), share) / len(part) for part, share in shares])
    optimizer = torch.optim.Adam(network.parameters(), 0.03, weight_decay=DECAY)
    for step in range(STEPS):
        odds = classify(features, NOISE * torch.randn_like(features))
        if step >= STEPS // 2 and step % 10 == 0:
            labels[own] = labels[own].lerp((odds[own] > 0).float(), RELABELLING)
        optimizer.zero_grad()
        F.binary_cross_entropy_with_logits(odds, labels, weights, reduction="sum").backward()
        optimizer.step()
    return classify
