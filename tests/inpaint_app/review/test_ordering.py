import random
from collections import Counter
from itertools import pairwise

from inpaint_app.review.ordering import Trial, deal


def design(crops_by_mural, methods):
    crops = [(mural, crop) for mural, count in enumerate(crops_by_mural) for crop in range(count)]
    return [Trial(f"{crop} {method}", crop, crop[0], str(method)) for crop in crops for method in range(methods)]


def test_no_mural_comes_twice_running_whenever_that_is_possible():
    rng = random.Random(0)
    for _case in range(400):
        trials = design([rng.randint(1, 4) for _mural in range(rng.randint(1, 5))], rng.randint(1, 4))
        order = deal(trials, None, {}, rng)
        assert sorted(order) == sorted(trials)
        possible = 2 * max(Counter(trial.mural for trial in trials).values()) <= len(trials) + 1
        assert possible == all(a.mural != b.mural for a, b in pairwise(order))


def test_orders_differ_and_no_method_comes_early_or_late():
    rng, trials = random.Random(0), design([1] * 20, 4)
    orders = [deal(trials, None, {}, rng) for _rater in range(200)]
    assert len(set(map(tuple, orders))) == 200
    for order in orders:
        assert all(9 <= count <= 11 for count in Counter(trial.method for trial in order[:40]).values())
    assert all(30 <= count <= 70 for count in Counter(order[0].method for order in orders).values())


def test_subsets_keep_crops_whole_and_even_out():
    rng, trials, ratings = random.Random(0), design([2] * 6, 3), Counter()
    practice, anchor = Trial("practice", 0, 0, "", practice=True), Trial("poor", (1, 0), 1, "", "poor")
    for _rater in range(30):
        order = deal([practice, anchor, *trials], 4, ratings, rng)
        assert order[0] == practice and anchor in order and all(a.mural != b.mural for a, b in pairwise(order))
        assert Counter(trial.method for trial in order if trial.method) == dict.fromkeys("012", 4)
        ratings.update(trial.stimulus for trial in order)
    assert {ratings[trial.stimulus] for trial in trials} == {10}
