"""Which stimuli a rater gets, and in what order."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple


class Trial(NamedTuple):
    stimulus: str
    crop: Hashable
    mural: Hashable
    method: str
    anchor: str = ""
    practice: bool = False


def deal(trials: Sequence[Trial], crops: int | None, ratings: Mapping[str, int], rng: random.Random) -> list[Trial]:
    """One rater's session: the practice as it stands, then all of the crops or that many of them."""
    practice, counted = [t for t in trials if t.practice], [t for t in trials if not t.practice]
    if crops:
        counted = least_rated(counted, ratings, crops, rng)
    return practice + shuffled(counted, rng, practice[-1].mural if practice else None)


def least_rated(trials: Sequence[Trial], ratings: Mapping[str, int], crops: int, rng: random.Random) -> list[Trial]:
    """Whole crops, so that a rater sees every method equally and each comparison stays paired. Anchors go to all."""
    need: dict[tuple[Hashable, Hashable], int] = {}
    for trial in (trial for trial in trials if not trial.anchor):
        count = ratings.get(trial.stimulus, 0)
        need[trial.mural, trial.crop] = min(count, need.get((trial.mural, trial.crop), count))
    taken: Counter[Hashable] = Counter()
    ranked = []
    for rank, (mural, crop) in enumerate(sorted(need, key=lambda each: (need[each], rng.random()))):
        taken[mural] += 1
        # A mural with more than half of the crops would have to come twice running.
        ranked.append((2 * taken[mural] > crops, rank, crop))
    chosen = {crop for _crowded, _rank, crop in sorted(ranked)[:crops]}
    return [trial for trial in trials if trial.anchor or trial.crop in chosen]


def shuffled(trials: Sequence[Trial], rng: random.Random, last: Hashable = None) -> list[Trial]:
    """Random, with each method spread evenly from start to end, and no mural twice running if that can be avoided.

    `last` is the mural shown just before.
    """
    waiting = defaultdict(list)
    for trial in rng.sample(trials, len(trials)):
        waiting[trial.anchor, trial.method].append(trial)
    # A method with n stimuli falls due once in each nth of the session, at a random moment within it.
    due = {key: [(n + rng.random()) / len(own) for n in range(len(own))][::-1] for key, own in waiting.items()}
    left, order = Counter(trial.mural for trial in trials), []
    for remaining in range(len(trials), 0, -1):
        [(commonest, count)] = left.most_common(1)
        # A mural with more than half of what remains needs every other place from here on.
        forced = 2 * count > remaining and commonest != last
        queue = sorted((key for key in waiting if waiting[key]), key=lambda key: due[key][-1])
        allowed = (t for key in queue for t in waiting[key] if (t.mural == commonest if forced else t.mural != last))
        trial = next(allowed, waiting[queue[0]][0])
        waiting[trial.anchor, trial.method].remove(trial)
        due[trial.anchor, trial.method].pop()
        left[trial.mural] -= 1
        last = trial.mural
        order.append(trial)
    return order
