"""Robust keeps what is real, lists it, and still finds the faults beside it."""

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from kroncov import BFCM, KroneckerSeries, Robust
from kroncov.models.robust import events
from kroncov.models.robust.habits import Habits, seen_by_others

pytestmark = pytest.mark.filterwarnings("ignore::kroncov.trust.TrustWarning")

STEPS = np.arange(336)
SPIKES = {"flood": (40, 20), "workdays": (63, 30), "fog": (200, 60), "meter": (90, 500), "air": (150, 6)}


@pytest.fixture(scope="module")
def clean():
    rng, age = np.random.default_rng(3), np.maximum(STEPS - 170, 0)
    noise, day = rng.normal(size=(6, len(STEPS))), np.sin(STEPS * np.pi / 12)
    channels = {
        "flood": 5 + 0.05 * noise[0] + 30 * (age > 0) * np.exp(-age / 1.5),
        "workdays": 1 + 0.05 * noise[1] + 3 * ((STEPS % 24 == 9) & (STEPS // 24 % 7 < 5)),
        "fog": np.where(abs(STEPS - 110) < 8, 100, (60 + 10 * day + noise[2]).round()),
        "meter": np.cumsum(rng.gamma(2, 1, len(STEPS)).round(1) * (abs(STEPS - 260) > 20)),
        "air": 15 + 4 * day + 0.2 * noise[3],
        "pump": np.where((abs(STEPS - 50) < 10) | (STEPS == 300), 0, 8 + 0.2 * noise[4]),
        "moved": 0.2 * noise[5] + 6 * (STEPS > 220),
        "wind_dir": (350 + 10 * rng.normal(size=len(STEPS))) % 360,
        "rain": np.isin(STEPS, [20, 140, 141, 280]) * rng.uniform(1, 12, len(STEPS)).round(1),
    }
    return pd.DataFrame(channels, pd.date_range("2024-03-04", periods=len(STEPS), freq="h"))


@pytest.fixture(scope="module")
def damaged(clean):
    table = clean.copy()
    for name, (step, jump) in SPIKES.items():
        table.loc[table.index[step], name] += jump
    table.loc[table.index[240:244], "air"] = -9999
    table.loc[table.index[125], "wind_dir"] = 160
    return table


@pytest.fixture(scope="module")
def robust(damaged):
    return Robust(KroneckerSeries(24)).fit(damaged)


def test_a_table_loses_its_faults_and_keeps_its_events(robust, clean, damaged):
    bad, flags, repaired = damaged != clean, robust.outliers(damaged), robust.repair(damaged)
    assert flags.equals(bad)
    assert repaired[~bad].equals(clean[~bad])
    assert (repaired["meter"].diff().dropna() >= 0).all()


def test_what_could_be_real_is_listed_and_scores_the_threshold(robust, damaged):
    listed, scores = robust.possible_events(damaged), robust.outlier_scores(damaged)
    assert listed.index.equals(damaged.index) and listed[["flood", "fog", "pump", "rain"]].any().all()
    assert listed.equals(scores == robust.threshold_)
    assert robust.outliers(damaged).equals(scores > robust.threshold_)


def test_a_single_later_day_keeps_the_peak_that_the_fit_saw_recur(robust, clean):
    assert not robust.outliers(clean[168:192]).any().any()


@pytest.mark.parametrize(("period", "told"), [(24, 24), (24, None), (7, 7), (12.42, 24), (168, 24)])
def test_peaks_that_keep_a_rhythm_are_known_and_peaks_at_random_times_are_not(period, told):
    rng, steps = np.random.default_rng(0), np.arange(int(14 * period))
    times = (np.arange(14) * period + 3).round().astype(int) + rng.integers(-1, 2, 14) * (period >= 24)

    def largest(times):
        return Habits.fit(0.1 * rng.normal(size=len(steps)) + 5 * np.isin(steps, times), told).lone

    assert 5 < largest(times) < 20
    assert sum(largest(rng.choice(steps, 14)) > 5 for _ in range(20)) <= 1


def test_a_reading_may_be_an_event_if_other_channels_share_it_or_its_sequel_is_unseen():
    table = np.random.default_rng(0).normal(size=(200, 2))
    table[50] += 20
    table[[100, 150, 199], 0] += 20
    table[151:170, 0] = np.nan
    chosen = table > 10
    assert np.argwhere(seen_by_others(table, chosen)).tolist() == [[50, 0], [50, 1]]
    own = table[:, 0]
    assert np.flatnonzero(Habits.fit(own, None).explain(own, own, chosen[:, 0])).tolist() == [150, 199]


def test_departures_are_those_of_a_plain_loop():
    field = np.random.default_rng(0).normal(size=(2, 7, 1, 6))
    field[field > 1.2] = np.nan
    places = np.flatnonzero(~np.isnan(field))
    for place, departure, echo in zip(places, *events._departures(field, places), strict=True):
        sample, row, _, col = np.unravel_index(place, field.shape)
        padded = np.pad(field[sample, :, 0], 4, constant_values=np.nan)
        ways = [(0, 1), (0, -1), (1, 0), (-1, 0)]
        lines = np.array([[padded[4 + row + a * k, 4 + col + b * k] for k in range(1, 5)] for a, b in ways])
        sizes = np.nan_to_num(lines - (background := np.nanmedian(lines[:, 1:]))) * np.sign(
            field.flat[place] - background
        )
        assert_allclose(departure, abs(field.flat[place] - background))
        assert_allclose(echo, max(sorted(sizes[:, 0])[-2], *sizes[:, :2].min(axis=1)))


@pytest.mark.parametrize(
    ("width", "count", "moving"), [(0.6, 3, False), (0.8, 20, False), (0.7, 2, True), (1.3, 2, True)]
)
def test_point_sources_stay_while_a_hot_pixel_and_a_spike_go(width, count, moving):
    rng, (rows, cols) = np.random.default_rng(count), np.indices((28, 32))

    def sky():
        sources = zip(
            rng.uniform(0, 27, count), rng.uniform(0, 20, count), rng.uniform(300, 900, count), strict=True
        )
        return sum(
            top * np.exp(-((rows - a) ** 2 + (cols - b) ** 2) / (2 * width**2)) for a, b, top in sources
        )

    light = np.array([sky() for _ in range(12)] if moving else [sky()] * 12)
    X = rng.poisson(100 + light).astype(float)
    X[:, 8, 28] += 600
    X[4, 20, 27] += 600
    flags = Robust(BFCM()).fit(X).outliers(X)
    assert flags[:, 8, 28].all() and flags[4, 20, 27]
    assert not flags[light > 50].any()


def test_a_saturated_source_stays_and_a_patch_of_codes_goes():
    rng, (rows, cols) = np.random.default_rng(0), np.indices((24, 24))
    light = 4e5 * np.exp(-((rows - 6.3) ** 2 + (cols - 7.4) ** 2) / 2)
    X = np.minimum(rng.poisson(100 + light, (10, 24, 24)), 65535).astype(float)
    X[3, 15:19, 15:19] = -9999
    flags = Robust(BFCM()).fit(X).outliers(X)
    assert flags[X == -9999].all() and not flags[:, light > 50].any()


def test_showers_in_matrices_stay():
    rng = np.random.default_rng(0)
    X = rng.gamma(0.7, 3, (30, 6, 24)).round(1) * (rng.random((30, 6, 24)) < 0.04)
    robust = Robust(BFCM()).fit(X)
    assert_array_equal(robust.repair(X), X)
    assert robust.possible_events(X).any()
