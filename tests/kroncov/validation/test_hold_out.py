import numpy as np
import pytest
from scipy import ndimage

from kroncov.interpolation import run_lengths
from kroncov.validation import gap_sizes, hold_out, hold_out_table, typical_gaps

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
    held = hold_out(gaps, rng)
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
    first = hold_out(gaps, rng)
    assert (hold_out(gaps, rng, avoid=first) & first).sum() < 0.2 * first.sum()


@pytest.mark.parametrize("shared", [False, True])
def test_blocks_over_the_budget_stay_blocks(shared):
    rng, gaps = np.random.default_rng(0), np.zeros(SHAPE, dtype=bool)
    for n, sample in enumerate(gaps):
        sample[n * (not shared) :][:22, 2:20] = True
    held = hold_out(gaps, rng, most=0.1)
    assert 0.05 < held.sum() / (~gaps).sum() <= 0.1
    assert (held == held[0]).all() == shared
    assert ndimage.binary_erosion(held, np.ones((1, 3, 3))).sum() > 0.6 * held.sum()


def test_most_of_scarce_observations_are_left():
    rng = np.random.default_rng(0)
    gaps = rng.random(SHAPE) < 0.9
    held = hold_out(gaps, rng)
    assert 0.19 < held.sum() / (~gaps).sum() <= 0.2  # each class of sizes is rounded down
    assert (held.sum(axis=(1, 2)) / (~gaps).sum(axis=(1, 2))).max() < 0.35


def test_entries_are_held_when_only_whole_samples_are_missing():
    gaps = np.zeros(SHAPE, dtype=bool)
    gaps[0] = True
    assert hold_out(gaps, np.random.default_rng(0))[1:].mean() == pytest.approx(0.2, abs=0.01)


def test_typical_gaps_hide_about_a_tenth_of_every_sample():
    shares = typical_gaps(SHAPE, np.random.default_rng(0)).mean(axis=(1, 2))
    assert shares == pytest.approx(0.11, abs=0.03)


@pytest.mark.parametrize("seed", range(5))
def test_a_long_outage_keeps_its_share_among_many_short_gaps(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.random((3000, 3)) < 0.2
    gaps[500:1300, 1] = True
    held = hold_out_table(gaps, rng, most=0.1)
    real, tried = run_lengths(gaps)[gaps], run_lengths(gaps | held)[held]
    assert held.sum() <= 0.1 * (~gaps).sum() and not (held & gaps).any()
    assert np.mean(tried > 150) == pytest.approx(np.mean(real > 150), abs=0.08)


@pytest.mark.parametrize("steps", [720, 731])
def test_a_tables_gaps_keep_their_channel_and_their_hour(steps):
    gaps = np.zeros((steps, 3), dtype=bool)
    gaps[24 * 5 + 3 : 24 * 5 + 9, 1] = True
    held = hold_out_table(gaps, np.random.default_rng(0), period=24, least=40)
    step, channel = np.nonzero(held)
    assert len(step) >= 40 and set(channel) == {1} and set(step % 24) == set(range(3, 9))
    assert hold_out_table(gaps, np.random.default_rng(0), least=100, across_channels=True).any(axis=0).all()


def test_blackouts_over_the_budget_stay_blackouts():
    rng = np.random.default_rng(0)
    gaps = (rng.random((200, 1)) < 0.3).repeat(6, axis=0).repeat(5, axis=1)
    held = hold_out_table(gaps, rng, most=0.1)
    assert held.sum() > 0.08 * (~gaps).sum() and (held == held[:, :1]).all()


def test_every_channel_keeps_most_of_its_readings():
    gaps = np.zeros((500, 30), dtype=bool)
    gaps[:400, 0] = gaps[1:, 1] = True
    held = hold_out_table(gaps, np.random.default_rng(0), typical=0.02)
    assert 30 <= held[:, 0].sum() <= 40 and not held[:, 1].any() and held[:, 2:].any()


def test_a_table_without_gaps_is_tried_on_gaps_of_all_kinds():
    held = hold_out_table(np.zeros((2000, 6), dtype=bool), np.random.default_rng(0), most=0.12)
    lengths = run_lengths(held)[held]
    assert 0.07 < held.mean() < 0.17 and held.all(axis=1).any() and lengths.min() == 1 < 20 < lengths.max()


def test_a_frame_borrows_clouds_in_their_place_and_land_is_never_held():
    rng = np.random.default_rng(0)
    cloud = ndimage.gaussian_filter(rng.normal(size=(20, 40, 40)), (0, 4, 4))
    sea = np.broadcast_to(np.arange(40) > 9, cloud.shape)
    gaps = (cloud > np.quantile(cloud, 0.7)) & sea
    held = hold_out(gaps, rng, most=0.1, axes=(0,), observed=sea & ~gaps)
    assert not (held & (gaps | ~sea)).any() and held.sum() > 0.09 * (sea & ~gaps).sum()
    assert any((held <= np.roll(gaps, shift, axis=0)).all() for shift in range(1, 20))
    assert np.median(gap_sizes(held)[held]) > 0.3 * np.median(gap_sizes(gaps)[gaps])


@pytest.mark.parametrize("seed", range(40))
def test_any_mask_gives_some_readings_within_the_budget(seed):
    rng = np.random.default_rng(seed)
    gaps = rng.random(rng.integers(1, 7, size=rng.integers(2, 5))) < rng.choice([0, 0.1, 0.5, 0.9, 1])
    held = hold_out(gaps, rng, least=int(rng.integers(1, 50)))
    assert not (held & gaps).any() and held.any() == (not gaps.all())
    assert held.sum() <= max(round(0.2 * (~gaps).sum()), 1)
    table = gaps.reshape(len(gaps), -1).T
    assert not (hold_out_table(table, rng, period=2, typical=0.1) & table).any()
