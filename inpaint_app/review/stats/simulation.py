"""Simulated studies whose truth is known, to check the statistics against. They are nobody's opinion."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from inpaint_app.review.stats.analysis import analyse
from inpaint_app.review.stats.ratings import Item, Numbers, Ratings, Votes

TOP = 10


class World(NamedTuple):
    """Standard deviations, in points, of what moves a vote from 1 to 10."""

    mural: float = 1.0
    rater: float = 0.8
    # A method suits some murals, and some raters' taste. A test that ignores this finds false differences.
    mural_by_method: float = 0.6
    rater_by_method: float = 0.4
    rater_by_mural: float = 0.5
    # Each rater's own noise is between half and one and a half times this.
    noise: float = 1.0
    # The chance that a rater sees a given mural.
    seen: float = 1.0

    def expected(self, level: Numbers, spread: float) -> Numbers:
        """The true mean vote, once a normal spread about `level` has been rounded and clipped to the scale."""
        from scipy.special import ndtr

        noises = self.noise * np.linspace(0.51, 1.49, 50)[:, None]
        above = ndtr((level[..., None, None] - np.arange(1.5, TOP)) / np.hypot(spread, noises))
        return 1 + above.sum(-1).mean(-1)


def simulate(
    rng: np.random.Generator, levels: Sequence[float], world: World, raters: int = 30, murals: int = 20
) -> tuple[Ratings, Numbers, Numbers]:
    """A study of one method at each level, then the true mean of each method and of each stimulus."""
    methods = len(levels)
    quality = np.array(levels) + rng.normal(0, world.mural, (murals, 1))
    quality += rng.normal(0, world.mural_by_method, (murals, methods))
    taste = rng.normal(0, world.rater, raters) + rng.normal(0, world.rater_by_method, (methods, raters))
    noise = rng.normal(0, world.noise * rng.uniform(0.5, 1.5, raters), (murals, methods, raters))
    felt = quality[..., None] + taste + rng.normal(0, world.rater_by_mural, (murals, 1, raters)) + noise
    seen = np.broadcast_to(rng.random((murals, 1, raters)) < world.seen, felt.shape)
    row, rater = np.nonzero(seen.reshape(-1, raters))
    ratings = Ratings(
        items=[Item(f"mural{m}-method{k}", f"method{k}", f"mural{m}") for m in range(murals) for k in range(methods)],
        raters=[f"simulated{number}" for number in range(raters)],
        criteria=[""],
        votes=Votes(row, rater, felt[seen].round().clip(1, TOP)),
        criterion=np.zeros_like(row),
        milliseconds=np.full(row.size, np.nan),
        expert=np.zeros(raters, bool),
        simulated=True,
    )
    personal = np.hypot.reduce([world.rater, world.rater_by_method, world.rater_by_mural])
    everything = np.hypot.reduce([personal, world.mural, world.mural_by_method])
    return ratings, world.expected(np.array(levels), everything), world.expected(quality.ravel(), personal)


def calibrate(world: World, studies: int, seed: int = 0) -> dict[str, float]:
    """How often the screened results, which a report leads with, are right. Each figure is over `studies` studies."""
    rng, hits = np.random.default_rng(seed), Counter[str]()

    def covers(row: dict[str, float], truth: float) -> bool:
        return row["low"] is not None and bool(row["low"] <= truth <= row["high"])

    for _study in range(studies):
        # Two methods alone, so that Holm's correction lends no caution to the test of identical ones.
        same = analyse(simulate(rng, [5.5, 5.5], world)[0])["criteria"][0]["after"]
        hits["identical methods called different"] += same["comparisons"][0]["different"]
        ratings, methods, stimuli = simulate(rng, [6, 5, 5], world)
        found = analyse(ratings)["criteria"][0]["after"]
        gap = found["comparisons"][0]
        hits["one point found"] += gap["different"] and gap["mean"] > 0
        hits["difference covered"] += covers(gap, methods[0] - methods[1])
        hits["method covered"] += covers(found["methods"][0], methods[0])
        hits["stimulus covered"] += covers(found["stimuli"][0], stimuli[0])
    return {name: count / studies for name, count in hits.items()}
