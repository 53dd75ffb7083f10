import numpy as np
import pytest
from scipy.ndimage import find_objects, label

from kronbench.data.masks import PATTERNS
from kronbench.data.series_masks import blackouts, lost_periods, outages

SHAPE = (20, 50, 40)


def draw(name, seed=0):
    return PATTERNS[name](SHAPE, 0.1, np.random.default_rng(seed))


def boxes(plane):
    return [plane[box].shape for box in find_objects(label(plane)[0])]


@pytest.mark.parametrize("name", PATTERNS)
def test_each_pattern_hides_about_its_share(name):
    mask = draw(name)
    assert mask.mean() == pytest.approx(0.1, abs=0.021)
    assert (mask == mask[0]).all() == (name in ("fixed", "block", "moving_block"))


@pytest.mark.parametrize("name", ["block", "occlusion"])
def test_rectangles_have_the_papers_size(name):
    assert all(boxes(plane) == [(20, 12)] and plane.sum() == 240 for plane in draw(name))


def test_the_blocks_mirror_image_is_seen():
    assert not (draw("block") & draw("block")[:, :, ::-1]).any()


def test_only_the_moving_block_moves_between_splits():
    assert (draw("block", 0) == draw("block", 1)).all()
    assert (draw("moving_block", 0) != draw("moving_block", 1)).any()


def test_the_masks_of_a_series_hide_their_share_in_their_shape():
    rng, shape = np.random.default_rng(0), (2400, 10)
    runs, days, dark = (
        outages(shape, 0.1, rng, [5, 5]),
        lost_periods(shape, 0.1, rng, 24),
        blackouts(shape, 0.1, rng),
    )
    assert [runs.mean(), days.mean(), dark.mean()] == pytest.approx([0.1] * 3, abs=0.001)
    assert np.median([box[0] for channel in runs.T for box in boxes(channel)]) == 5
    assert set(days.reshape(100, 24, 10).sum(axis=1).ravel()) == {0, 24} and not days.all(axis=1).any()
    assert set(dark.reshape(400, 60).sum(axis=1)) == {0, 60}


def test_dead_lines_are_whole():
    mask = draw("dead_lines")
    rows, cols = mask.all(axis=2, keepdims=True), mask.all(axis=1, keepdims=True)
    assert rows.any() and cols.any()
    assert (mask == rows | cols).all()
