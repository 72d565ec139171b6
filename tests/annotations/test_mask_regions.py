import numpy as np
import pytest

from annotations.regions import Region
from tests.support.editing import random_mask


@pytest.mark.parametrize("seed", range(25))
def test_runs_behave_as_arrays_do(seed):
    a = random_mask(seed, 1200)
    b, c = np.roll(a, 3, 1) ^ np.roll(a, 7, 0), a[::-1, ::-1]
    first, second, third = map(Region.from_array, (a, b, c))
    height, width = a.shape
    expected = [
        (first | second, a | b),
        (first & second, a & b),
        (first - second, a & ~b),
        (~first, ~a),
        (first.union([second, third], least=2), 1 * a + b + c >= 2),
        (first.transposed(), a.T),
        (Region.from_tiles(width, height, first.tiles()), a),
        (Region.from_counts(width, height, first.counts()), a),
        (first.cropped((-2, 1, width, height)), np.pad(a, ((0, 1), (2, 0)))[1:, :width]),
    ]
    for region, array in expected:
        assert np.array_equal(region.array(), array)
        assert region.area == array.sum()
    padded = np.pad(a, ((0, -height % 4), (0, -width % 4)))
    assert np.array_equal(first.reduced(2).array(), padded.reshape(len(padded) // 4, 4, -1, 4).any((1, 3)))
