"""Each Gaussian part against a dense matrix that is built from its definition."""

import numpy as np
import pytest
from sensor_tables import PERIOD, rmse, scattered, sensors, wander

from kroncov.gaussian import KroneckerBasis
from kroncov.gaussian.autoregression import ANCHOR
from kroncov.gaussian.matrix_free import diagonal_in
from kroncov.interpolation import interpolate
from kroncov.models.series.cycle import usual_cycle
from kroncov.models.series.dynamics import Dynamics, ridge_taps
from kroncov.models.series.regression import bridged
from kroncov.models.series.scale import Scale
from kroncov.models.series.spectra import Spectrum

EXACT = {"steps": 2000, "tolerance": 1e-9}
CLOSE = {"rtol": 1e-6, "atol": 1e-6}
LAGS = 2


@pytest.fixture
def table():
    table = scattered(sensors(60, 3), 0.15)
    table[:3, 0] = table[20:24] = table[35:50, 1] = table[-2:, 2] = np.nan
    return table


def filled_by(part, table):
    return part.complete(table, interpolate(table), np.random.default_rng(0), 0)


def conditional(precision, table):
    """The mean and covariance of the gaps."""
    gaps, values = np.isnan(table).ravel(), np.nan_to_num(table).ravel()
    covariance = np.linalg.inv(precision[np.ix_(gaps, gaps)])
    return -covariance @ (precision @ values)[gaps], covariance


def autoregression_precision(windows, taps, covariance, volatility):
    steps, channels = volatility.shape
    precision = np.diag(np.repeat([1.0] * LAGS + [ANCHOR] * steps, channels))
    for step in range(steps):
        means = np.zeros((len(windows), LAGS + steps))
        for row, (first, count) in enumerate(windows):
            for lag in range(first, first + count):
                means[row, max(LAGS + step - lag, 0)] += 1 / count
        innovation = taps @ np.kron(means, np.eye(channels))
        local = covariance * np.outer(volatility[step], volatility[step])
        precision += innovation.T @ np.linalg.solve(local, innovation)
    return precision


@pytest.mark.parametrize("period", [None, PERIOD])
class TestAutoregressions:
    @pytest.fixture
    def fitted(self, period, table):
        """The part, a volatility, and the table below its lead-in."""
        filled_by(part := Dynamics(period, False), table)
        volatility = np.exp(np.random.default_rng(2).normal(scale=0.5, size=table.shape))
        return part, volatility, np.pad(table, ((LAGS, 0), (0, 0)), constant_values=np.nan)

    def test_the_fill_is_the_conditional_mean(self, fitted, table):
        part, volatility, led_in = fitted
        gaussian = part.gaussian(table, volatility)
        dense = autoregression_precision(part.windows, part.taps, part.covariance, volatility)
        mean = gaussian.mean(gaussian.mean(np.nan_to_num(led_in)), **EXACT)
        np.testing.assert_allclose(mean[gaussian.gaps], conditional(dense, led_in)[0], **CLOSE)

    def test_variances_and_draws_are_those_of_the_plain_lags(self, fitted, table):
        part, volatility, led_in = fitted
        dense = autoregression_precision(part.windows[-3:], part.near_taps, part.covariance, volatility)
        band, (_, covariance) = part.gaussian(table, volatility).band, conditional(dense, led_in)
        root = np.array([band.colour(white) for white in np.eye(len(covariance))])
        np.testing.assert_allclose(band.variances(), np.diag(covariance), **CLOSE)
        np.testing.assert_allclose(root.T @ root, covariance, **CLOSE)

    def test_the_diagonal_is_the_precisions(self, fitted, table):
        part, steady = fitted[0], np.ones(table.shape)
        dense = autoregression_precision(part.windows, part.taps, part.covariance, steady)
        expected = np.diag(dense).reshape(-1, table.shape[1])[LAGS:]
        np.testing.assert_allclose(part.gaussian(table, steady).diagonal(), expected, **CLOSE)


def assert_agrees(gaussian, precision, table):
    gaps, (expected, covariance) = np.isnan(table), conditional(precision, table)
    mean = gaussian.conditional(gaussian.conditional(np.nan_to_num(table), gaps), gaps, **EXACT)
    np.testing.assert_allclose(mean[gaps], expected, **CLOSE)
    whites = np.eye(table.size).reshape(-1, *table.shape)
    root = np.array([(gaussian.conditional(mean, gaps, white, **EXACT) - mean)[gaps] for white in whites])
    np.testing.assert_allclose(root.T @ root, covariance, **CLOSE)


def test_the_seasons_fill_and_draw_as_the_dense_gaussian(table):
    rng, days = np.random.default_rng(3), table.reshape(5, PERIOD, 3)
    axes = [np.linalg.qr(rng.normal(size=(side, side)))[0] for side in days.shape]
    spectrum = np.exp(rng.normal(size=days.shape))
    basis = np.kron(np.kron(axes[0], axes[1]), axes[2])
    assert_agrees(diagonal_in(KroneckerBasis(*axes), spectrum), basis / spectrum.ravel() @ basis.T, days)


def test_the_spectrum_fills_and_draws_as_the_dense_gaussian(table):
    filled_by(part := Spectrum(), table[:31])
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


def test_the_ridge_spares_a_channels_own_past():
    rng, channels = np.random.default_rng(4), 3
    design, ridge = rng.normal(size=(40, 4 * channels)), np.repeat([9.0, 5.0, 2.0], channels)
    past, taps = design[:, :-channels], ridge_taps(design.T @ design, ridge)
    for channel in range(channels):
        penalty = np.where(np.arange(len(ridge)) % channels == channel, 1e-3, ridge)
        expected = np.linalg.solve(past.T @ past + np.diag(penalty), past.T @ design[:, channel - channels])
        np.testing.assert_allclose(-taps[channel, :-channels], expected, **CLOSE)


def test_the_dynamics_are_less_sure_in_a_storm_than_in_a_calm():
    rng, stormy = np.random.default_rng(0), (np.arange(1200) // 100 % 2 == 1)[:, None]
    table = scattered(wander(rng, (1200, 3), 0.5) * np.where(stormy, 2, 0.2), 0.1)
    filled = filled_by(part := Dynamics(None, False), table)
    variances = part.around(table, filled, 0).band.variances()[LAGS * 3 :]
    in_storm = np.broadcast_to(stormy, table.shape)[np.isnan(table)]
    assert np.median(variances[in_storm]) > 9 * np.median(variances[~in_storm])


def test_the_dynamics_learn_most_from_the_calm_steps():
    rng, stormy = np.random.default_rng(0), (np.arange(1200) // 100 % 4 == 1)[:, None]
    truth = np.where(stormy, 3 * rng.normal(size=(1200, 3)), wander(rng, (1200, 3), 0.98))
    calm = np.isnan(table := scattered(truth, 0.1)) & ~stormy
    assert rmse(filled_by(Dynamics(None, False), table), truth, calm) < 1.25 * rmse(
        interpolate(table), truth, calm
    )


def test_one_storm_hardly_moves_a_gain_and_a_steady_shortfall_does():
    drawn = np.tile([0.0, 1.0], (3, 100))
    scale, channel = Scale.fit(drawn.T, np.zeros(3), None), np.repeat(np.arange(3), 200)
    stormy, short = drawn.copy(), drawn * [[1.5], [1], [1]]
    stormy[0, 1] += 50
    for truth, gain in (stormy, 1), (short, 1.5):
        gains = scale.censoring(truth.ravel(), drawn.reshape(1, -1), channel)[1]
        np.testing.assert_allclose(gains, [gain, 1, 1], atol=0.05)
