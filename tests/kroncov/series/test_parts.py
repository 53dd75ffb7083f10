"""Each Gaussian part against a dense matrix that is built from its definition."""

import numpy as np
import pytest
from sensor_tables import PERIOD, rmse, scattered, sensors

from kroncov.gaussian import KroneckerBasis
from kroncov.series.anomalies import usual_cycle
from kroncov.series.autoregression import ANCHOR, lead_in
from kroncov.series.drift import Drift
from kroncov.series.dynamics import OWN_RIDGE, Dynamics, Separable, ridge_taps
from kroncov.series.part import interpolate
from kroncov.series.regression import bridged
from kroncov.series.seasons import kronecker_gaussian
from kroncov.series.spectrum import Spectrum

EXACT = {"steps": 2000, "tolerance": 1e-11}
CLOSE = {"rtol": 1e-6, "atol": 1e-6}


@pytest.fixture
def table():
    table = scattered(sensors(60, 3), 0.15)
    table[:3, 0] = table[20:24] = table[35:50, 1] = table[-2:, 2] = np.nan
    return table


def learned(part, table):
    part.learn(table, interpolate(table), np.random.default_rng(0), sweeps=3)
    return part


def conditional(precision, table):
    """The mean and covariance of the gaps."""
    gaps, values = np.isnan(table).ravel(), np.nan_to_num(table).ravel()
    covariance = np.linalg.inv(precision[np.ix_(gaps, gaps)])
    return -covariance @ (precision @ values)[gaps], covariance


def autoregression_precision(windows, taps, covariance, volatility, lags):
    steps, channels = volatility.shape
    precision = np.diag(np.repeat([1.0] * lags + [ANCHOR] * steps, channels))
    for step in range(steps):
        means = np.zeros((len(windows), lags + steps))
        for row, (first, count) in enumerate(windows):
            for lag in range(first, first + count):
                means[row, max(lags + step - lag, 0)] += 1 / count
        innovation = taps @ np.kron(means, np.eye(channels))
        local = covariance * np.outer(volatility[step], volatility[step])
        precision += innovation.T @ np.linalg.solve(local, innovation)
    return precision


AUTOREGRESSIONS = [Separable(), Separable(lags=3), Dynamics(PERIOD), Dynamics(lags=4)]


@pytest.fixture(params=[False, True], ids=["steady", "volatile"])
def volatility(request, table):
    return np.exp(request.param * np.random.default_rng(2).normal(scale=0.5, size=table.shape))


@pytest.mark.parametrize("part", AUTOREGRESSIONS, ids=lambda part: f"{type(part).__name__}{part.lags}")
class TestAutoregressions:
    def test_the_fill_is_the_conditional_mean(self, part, table, volatility):
        gaussian = learned(part, table).gaussian(table, volatility)
        dense = autoregression_precision(part.windows, part.taps, part.covariance, volatility, part.lags)
        mean = gaussian.mean(lead_in(interpolate(table), part.lags, 0.0), **EXACT)
        expected, _ = conditional(dense, lead_in(table, part.lags))
        np.testing.assert_allclose(mean[gaussian.gaps], expected, **CLOSE)

    def test_variances_and_draws_are_those_of_the_plain_lags(self, part, table, volatility):
        gaussian, windows = learned(part, table).gaussian(table, volatility), part.windows[-part.lags - 1 :]
        dense = autoregression_precision(windows, part.near_taps, part.covariance, volatility, part.lags)
        _, covariance = conditional(dense, lead_in(table, part.lags))
        root = np.array([gaussian.departure(white)[gaussian.gaps] for white in np.eye(len(covariance))])
        np.testing.assert_allclose(gaussian.variances()[gaussian.gaps], np.diag(covariance), **CLOSE)
        np.testing.assert_allclose(root.T @ root, covariance, **CLOSE)

    def test_the_diagonal_is_the_precisions(self, part, table):
        steady = np.ones(table.shape)
        gaussian = learned(part, table).gaussian(table, steady)
        dense = autoregression_precision(part.windows, part.taps, part.covariance, steady, part.lags)
        expected = np.diag(dense).reshape(-1, table.shape[1])[part.lags :]
        np.testing.assert_allclose(gaussian.diagonal(), expected, **CLOSE)


def assert_agrees(gaussian, precision, table):
    gaps, start = np.isnan(table), np.nan_to_num(table)
    expected, covariance = conditional(precision, table)
    mean = gaussian.mean(start, gaps, **EXACT)
    np.testing.assert_allclose(mean[gaps], expected, **CLOSE)
    whites = np.eye(table.size).reshape(-1, *table.shape)
    root = np.array([(gaussian.draw(mean, gaps, white, **EXACT) - mean)[gaps] for white in whites])
    np.testing.assert_allclose(root.T @ root, covariance, **CLOSE)


def test_the_seasons_fill_and_draw_as_the_dense_gaussian(table):
    rng, days = np.random.default_rng(3), table.reshape(5, PERIOD, 3)
    axes = [np.linalg.qr(rng.normal(size=(side, side)))[0] for side in days.shape]
    spectrum = np.exp(rng.normal(size=days.shape))
    basis = np.kron(np.kron(axes[0], axes[1]), axes[2])
    precision = basis / spectrum.ravel() @ basis.T
    assert_agrees(kronecker_gaussian(KroneckerBasis(*axes), spectrum), precision, days)


def test_the_spectrum_fills_and_draws_as_the_dense_gaussian(table):
    part = learned(Spectrum(), table[:32])
    steps = 2 * (len(part.power) - 1)  # with the padding
    band = np.searchsorted(np.rint(part.edges * len(part.power)), np.arange(len(part.power)), "right") - 1
    coherence = part.coherence[:, 0] + 1j * part.coherence[:, 1]
    precision = np.zeros((steps * 3, steps * 3))
    for frequency, power in enumerate(part.power):
        wave = np.exp(2j * np.pi * frequency * np.arange(steps) / steps) / np.sqrt(steps)
        loadings = part.patterns / np.sqrt(power)
        across = loadings @ np.linalg.inv(coherence[band[frequency]]).T @ loadings.T
        mirrored = 1 if frequency in (0, steps // 2) else 2
        precision += mirrored * np.kron(np.outer(wave, wave.conj()), across).real
    padded = np.vstack([table, np.full((steps - len(table), 3), np.nan)])
    assert_agrees(part.gaussian(steps, float), precision, padded)


def test_a_residual_is_bridged_as_the_dense_gaussian_would(table):
    steps = np.arange(len(table))
    precision = np.linalg.inv(0.8 ** np.abs(steps[:, None] - steps))
    for values in table.T:
        np.testing.assert_allclose(bridged(values, 0.8), conditional(precision, values)[0], **CLOSE)


def test_the_usual_cycle_keeps_what_recurs_and_sheds_noise():
    cycle, noise = np.sin(2 * np.pi * np.arange(400) / 100), np.random.default_rng(0).normal(0, 0.5, 400)
    usual = usual_cycle((cycle + noise)[:, None], 100)[:, 0]
    assert np.std(usual - cycle[:100]) < 0.6 * np.std(noise.reshape(4, 100).mean(axis=0))


def test_drifting_dynamics_follow_a_relation_that_changes():
    rng = np.random.default_rng(0)
    signal = rng.normal(size=(3000, 1))
    truth = signal * np.c_[np.ones(3000), np.linspace(-1, 1, 3000)] + 0.1 * rng.normal(size=(3000, 2))
    table, drift = scattered(truth), Drift()
    steady, drifting = (part.learn(table, np.nan_to_num(table), rng, 3) for part in (Dynamics(), drift))
    assert rmse(drifting, truth, np.isnan(table)) < 0.85 * rmse(steady, truth, np.isnan(table))
    for steps in (1, 2, 5):
        later = table[:steps]
        filled = drift.fill(later, np.nan_to_num(later), rng)
        np.testing.assert_allclose(np.where(np.isnan(later), np.nan, filled), later)


def test_the_ridge_spares_a_channels_own_past():
    rng, channels = np.random.default_rng(4), 3
    design, ridge = rng.normal(size=(40, 4 * channels)), np.repeat([9.0, 5.0, 2.0], channels)
    past, taps = design[:, :-channels], ridge_taps(design.T @ design, ridge)
    for channel in range(channels):
        penalty = np.where(np.arange(len(ridge)) % channels == channel, OWN_RIDGE, ridge)
        expected = np.linalg.solve(past.T @ past + np.diag(penalty), past.T @ design[:, channel - channels])
        np.testing.assert_allclose(-taps[channel, :-channels], expected, **CLOSE)
