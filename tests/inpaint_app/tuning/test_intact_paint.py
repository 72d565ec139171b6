import numpy as np
import pytest

from inpaint_app.engine.sparse import Box, SparseMask
from inpaint_app.engine.training.intact import IntactCrops, Wall, hold_out


def wall_of(mask, reads):
    def read(box):
        reads.append(box)
        return np.zeros((box.height, box.width, 3), np.float32)

    return Wall(read, lambda: SparseMask.from_array(mask))


@pytest.mark.parametrize("seed", range(6))
def test_no_crop_touches_a_masked_or_held_out_pixel(seed):
    rng, reads = np.random.default_rng(seed), []
    height, width = rng.integers(300, 1300, 2)
    mask = rng.random((height, width)) < 3e-5
    walls, spoilt = [wall_of(mask, reads)], mask.copy()
    frame, held = Box(0, 0, width, height), hold_out(walls)
    assert len(held) >= 2
    for _number, box in held:
        assert box.clipped(frame) == box and not spoilt[box.within(frame)].any()
        spoilt[box.within(frame)] = True
    crops = IntactCrops(walls, held)
    for size, zoom in [(80, 1), (161, 1), (64, 0.25)] * 60:
        assert crops.augmented(rng, size, zoom).shape == (size, size, 3)
    assert len(set(reads)) > 150
    assert all(box.clipped(frame) == box and not spoilt[box.within(frame)].any() for box in reads)


def test_a_huge_wall_is_only_ever_read_in_crops():
    reads = []
    walls = [Wall(wall_of(None, reads).read, lambda: SparseMask(16_000, 12_000))]
    crops = IntactCrops(walls, held := hold_out(walls))
    assert not reads and {box.width for _number, box in held} == {256}
    crops.plain(np.random.default_rng(0), 96)
    assert len(reads) == 1 and reads[0].width < 300


@pytest.mark.parametrize(("size", "enough"), [((256, 256), True), ((100, 300), True), ((120, 120), False)])
def test_one_small_mural_will_do_if_it_has_room_for_both(size, enough):
    walls = [wall_of(np.zeros(size, bool), [])]
    held = hold_out(walls)
    assert bool(held) == enough and IntactCrops(walls, held).places
