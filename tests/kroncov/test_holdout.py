import numpy as np
import pytest
from scipy import ndimage

from kroncov.holdout import typical_gaps, validation_mask

SHAPE = (12, 50, 40)


def gaps_of(kind, rng):
    gaps = np.zeros(SHAPE, dtype=bool)
    if kind == "random":
        gaps[:] = rng.random(SHAPE) < 0.1
    elif kind == "fixed":
        gaps[:] = rng.random(SHAPE[1:]) < 0.1
    elif kind == "block":
        gaps[:, 15:35, 5:17] = True
    else:
        gaps[:, [7, 30]] = gaps[:, :, [3, 22]] = True
    return gaps


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", ["random", "fixed", "block", "dead lines"])
def test_held_entries_are_observed_and_shaped_like_the_gaps(kind, seed):
    rng = np.random.default_rng(seed)
    gaps = gaps_of(kind, rng)
    held = validation_mask(gaps, rng)
    assert not (held & gaps).any()
    assert held.sum() > 0.8 * gaps.sum()
    assert (held == held[0]).all() == (gaps == gaps[0]).all()
    if kind == "block":
        (box,) = ndimage.find_objects(ndimage.label(held[0])[0])
        assert held[0][box].shape == (20, 12)
    if kind == "dead lines":
        assert (held | gaps).all(axis=2).sum() == 2 * gaps.all(axis=2).sum()


def test_a_second_block_avoids_the_first():
    rng = np.random.default_rng(0)
    gaps = gaps_of("block", rng)
    first = validation_mask(gaps, rng)
    assert (validation_mask(gaps, rng, avoid=first) & first).sum() < 0.2 * first.sum()


@pytest.mark.parametrize("shared", [False, True])
def test_blocks_over_the_budget_are_dropped_whole_and_never_thinned(shared):
    rng, gaps = np.random.default_rng(0), np.zeros(SHAPE, dtype=bool)
    for n, sample in enumerate(gaps):
        sample[n * (not shared) :][:22, 2:20] = True
    held = validation_mask(gaps, rng, most=0.1)
    assert 0.05 < held.sum() / (~gaps).sum() <= 0.1
    assert ndimage.binary_erosion(held, np.ones((1, 3, 3))).sum() > 0.6 * held.sum()


def test_most_of_scarce_observations_are_left():
    rng = np.random.default_rng(0)
    gaps = rng.random(SHAPE) < 0.9
    assert validation_mask(gaps, rng).sum() == pytest.approx(0.2 * (~gaps).sum(), abs=1)


def test_entries_are_held_when_only_whole_samples_are_missing():
    gaps = np.zeros(SHAPE, dtype=bool)
    gaps[0] = True
    assert validation_mask(gaps, np.random.default_rng(0))[1:].mean() == pytest.approx(0.2, abs=0.01)


def test_typical_gaps_hide_about_a_tenth_of_every_sample():
    shares = typical_gaps(SHAPE, np.random.default_rng(0)).mean(axis=(1, 2))
    assert shares == pytest.approx(0.11, abs=0.03)
