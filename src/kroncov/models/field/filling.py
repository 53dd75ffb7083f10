"""The answers for one block. All that they need is in a `Filler`, so that dask can send it to a worker."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from scipy.fft import next_fast_len

from kroncov.chunks import spans
from kroncov.gaussian.bands import Clouds
from kroncov.gaussian.waves import WaveBasis
from kroncov.models.field import errors
from kroncov.models.field.climate import Climate
from kroncov.models.field.learning import learn
from kroncov.models.field.lost import Bridged
from kroncov.models.field.warp import Warp
from kroncov.models.inputs import as_matrices
from kroncov.screening.quantity import Quantity
from kroncov.screening.stack import StackScreen
from kroncov.typing import Array
from kroncov.validation import Calibration


class Gaps(NamedTuple):
    """One layer's answers at the gaps of a block, in the order of a boolean index, before any calibration."""

    fill: Array
    deviation: Any
    traits: Any
    errors: Iterator[Array]


@dataclass(frozen=True)
class Filler:
    """The fit, cut to one block."""

    screen: StackScreen
    warp: Warp
    domain: Array
    times: Array
    wraps: bool
    climate: Climate
    seed: tuple[int, ...]

    def trusted(self, block: Array) -> Array:
        return self.screen.trusted(np.where(self.domain, as_matrices(block, None), np.nan))

    def layers(self, trusted: Array) -> Array:
        return self.warp.forward(self.screen.quantities[0].layers(trusted))

    def rows(self, block: Array, calibration: Calibration | None, seeds: list[int]) -> Array:
        """The trusted readings; then for all layers the fill, the deviation if asked, and the draws.

        There is a draw for each seed, and it is the error's normal score.
        """
        trusted = self.trusted(block)
        layers, gaps = self.layers(trusted), np.isnan(trusted) & self.domain
        result = np.zeros((1 + len(layers) * (1 + bool(calibration) + len(seeds)), *block.shape))
        result[0], answers = trusted, result[1:].reshape(-1, *layers.shape).swapaxes(0, 1)
        for layer, answer in zip(layers, answers, strict=True) if gaps.any() else ():
            found = self.gaps(layer, bool(calibration), seeds)
            answer[0][gaps] = found.fill
            if calibration:
                answer[1][gaps] = calibration.deviations(found.deviation, found.traits)
            for row, error in zip(answer[2:], found.errors, strict=True):
                row[gaps] = error / found.deviation
        return result

    def gaps(self, layer: Array, with_deviation: bool, seeds: list[int]) -> Gaps:
        wanted = np.isnan(layer) & self.domain
        if np.isnan(layer).all():
            return self._climate(wanted, seeds)
        seasons = self.climate.seasons(self.times)
        anomaly, frame = layer - seasons, self._frame()
        centre, unit = np.nanmean(anomaly), np.nanstd(anomaly) or self.climate.spread
        cube = ((anomaly[frame] - centre) / unit).astype(np.float32)
        rows, cols = cube.shape[1:]
        padding = (
            (0, 0),
            (0, next_fast_len(rows, True) - rows),
            (0, 0 if self.wraps else next_fast_len(cols, True) - cols),
        )
        cube, asked = np.pad(cube, padding, constant_values=np.nan), np.pad(wanted[frame], padding)
        clouds = Clouds(np.isnan(cube), WaveBasis(cube.shape, self.times, self.wraps))
        rng = np.random.default_rng(self.seed)
        posterior, filled = learn(cube, clouds, rng)
        bridged = Bridged(posterior)
        deviation, traits = errors.deviations(bridged, filled, asked, rng) if with_deviation else (0, None)
        drawn = (bridged.error(np.random.default_rng([seed, *self.seed])) for seed in seeds)
        fill = seasons[wanted] + centre + unit * bridged.fill(filled)[asked]
        return Gaps(fill, unit * deviation, traits, (unit * error[asked] for error in drawn))

    def _frame(self) -> tuple[slice, ...]:
        """The box around the domain, since the land beyond it would only cost work."""
        rows, cols = (np.flatnonzero(self.domain.any(axis=axis)) for axis in (1, 0))
        return np.s_[:, rows[0] : rows[-1] + 1, slice(None) if self.wraps else slice(cols[0], cols[-1] + 1)]

    def _climate(self, wanted: Array, seeds: list[int]) -> Gaps:
        """For a block without any reading, which counts as the deepest of gaps."""
        fill = (self.climate.maps[0] + self.climate.seasons(self.times))[wanted]
        deviation, traits = np.full(len(fill), self.climate.spread), np.zeros((len(fill), errors.TRAITS))
        traits[:, 0] = np.log(max(self.domain.shape))
        drawn = (deviation * np.random.default_rng([seed, *self.seed]).standard_normal() for seed in seeds)
        return Gaps(fill, deviation, traits, drawn)


@dataclass(frozen=True)
class Reader:
    """From layers on the warped scale to values that the quantity can take beside the `readings`."""

    quantity: Quantity
    warp: Warp
    calibration: Calibration

    def values(self, layers: Array, readings: Array) -> Array:
        return self.quantity.values(self.warp.back(layers), readings)

    def interval(self, fill: Array, deviation: Array, readings: Array, level: float) -> tuple[Array, Array]:
        reach = self.calibration.half_width(level) * deviation
        centre, low, high = map(self.warp.back, (fill, fill - reach, fill + reach))
        return self.quantity.interval(centre, low, high, readings)

    def deviation(self, fill: Array, deviation: Array, readings: Array) -> Array:
        if self.warp.knee:
            deviation = (self.warp.back(fill + deviation) - self.warp.back(fill - deviation)) / 2
        return self.quantity.deviation(fill, deviation, readings)

    def answers(self, rows: Array, level: float | None, n_draws: int) -> Array:
        """From a `Filler`'s rows: the draws; or the fill, and with a `level` its deviation and interval."""
        result = np.empty((n_draws or (4 if level else 1), *rows.shape[1:]))
        for span in spans(rows.shape[1:]):
            readings, part = rows[0, span], rows[1:, span]
            fill, *rest = part.reshape(-1, self.quantity.depth, *part.shape[1:])
            if n_draws:
                draws = (fill + rest[0] * self.calibration.error_at(score) for score in rest[1:])
                result[:, span] = [self.values(draw, readings) for draw in draws]
                continue
            result[0, span] = self.values(fill, readings)
            if level:
                result[1, span] = self.deviation(fill, rest[0], readings)
                result[2:, span] = self.interval(fill, rest[0], readings, level)
        return result
