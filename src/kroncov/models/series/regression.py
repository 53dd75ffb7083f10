"""Each channel regressed on the others, at its own readings alone: linearly, and through curves."""

from dataclasses import dataclass
from itertools import takewhile
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy.ndimage import uniform_filter1d
from scipy.signal import fftconvolve

from kroncov.interpolation import gap_edges, interpolate
from kroncov.typing import Array

RIDGE = (0.1, 0.003)  # for each channel, and for each reading
UNITS = (40, 30, 30, 300)  # that each pass adds to a curve; all but the last see a sample of the readings
PRESENT = 0.8  # a driver is read at this share of a channel's gaps
RUN = 3  # successive readings err together, so this many count as one in the choice of the curves' ridge
SEASON = 1000  # steps over which the drivers are averaged too, to tell the time of year
REACH = 30  # steps over which the curves' offset and gain are learned again


@dataclass
class Regression:
    """The start of the other parts, whose EM would hardly move a channel that is mostly missing."""

    slopes: Any = None  # (channel, the channels and a constant)
    memory: Any = None  # the correlation of a channel's residuals, one step apart

    def complete(self, table: Array) -> Array:
        design, channels = np.column_stack([interpolate(table), np.ones(len(table))]), table.shape[1]
        if learning := self.slopes is None:
            self.slopes, self.memory = np.zeros((channels, channels + 1)), np.zeros(channels)
        products = design.T @ design
        for channel in np.tile(np.argsort(np.isnan(table).sum(axis=0), kind="stable")[::-1], 2):
            gaps, others = np.isnan(table[:, channel]), np.arange(channels + 1) != channel
            if learning:
                seen = (products - design[gaps].T @ design[gaps])[others]
                ridge = np.diag([np.dot(RIDGE, [channels + 1, seen[-1, -1]])] * (channels - 1) + [1e-6])
                self.slopes[channel, others] = np.linalg.solve(seen[:, others] + ridge, seen[:, channel])
            predicted = design @ self.slopes[channel]
            residuals = table[:, channel] - predicted
            if learning:
                self.memory[channel] = _autocorrelation(residuals)
            design[gaps, channel] = predicted[gaps] + bridged(residuals, self.memory[channel])
            products[channel] = products[:, channel] = design[:, channel] @ design
        return np.ascontiguousarray(design[:, :-1])


def _autocorrelation(residuals: Array) -> float:
    """From successive readings, at their usual distance."""
    if len(steps := np.flatnonzero(~np.isnan(residuals))) < 2:
        return 0.0
    loss = np.mean(np.diff(residuals[steps]) ** 2) / (2 * np.nanmean(residuals**2) + 1e-12)
    return np.clip(1 - loss, 0.01, 0.999) ** (1 / np.median(np.diff(steps)))


def bridged(values: Array, rho: float) -> Array:
    """The conditional mean at the gaps of an autoregression of one lag."""
    gaps = np.isnan(values)
    steps, padded = np.flatnonzero(gaps), np.append(values, 0.0)
    before, after = (edges[gaps] for edges in gap_edges(gaps))
    back = np.where(before < 0, 0, rho ** (steps - before))
    ahead = np.where(after == len(values), 0, rho ** (after - steps))
    pulls = back * (1 - ahead**2) * padded[before] + ahead * (1 - back**2) * padded[after]
    return pulls / (1 - (back * ahead) ** 2)


@dataclass
class Curves:
    """y = sum_j a_j tanh(w_j'x + b_j), with x the drivers and the time of day: a ridge on random units.

    A channel that this fits no better than a plane does keeps its start.
    """

    period: int | None
    tries: int = 1  # networks to average, since their units are drawn at random
    drivers: Any = None  # for each channel, a mask of the inputs
    networks: Any = None  # for each channel, None or the rows (w, b, a) of its units

    def complete(self, table: Array, start: Array, rng: Generator, phase: int) -> Array:
        turn = np.exp(2j * np.pi * (phase + np.arange(len(table))) / (self.period or 1))
        slow = uniform_filter1d(start, SEASON, axis=0)
        X = np.column_stack([start, slow, turn.real, turn.imag, np.ones(len(table))]).astype(np.float32)
        gaps, filled = np.isnan(table), start.copy()
        if self.drivers is None:
            present = gaps.T.astype(float) @ ~gaps > PRESENT * gaps.sum(axis=0)[:, None]
            clock = present.any(axis=1, keepdims=True) & ([bool(self.period)] * 2 + [False])
            self.drivers = np.c_[present, present & (len(table) > 8 * SEASON), clock]
        if self.networks is None:
            inputs = enumerate(self.drivers)
            self.networks = [_networks(X[~gaps[:, c]], c, own, self.tries, rng) for c, own in inputs]
        kernel = (1 + np.abs(np.arange(-len(table), len(table) + 1))[:, None] / REACH) ** -2 / REACH
        kernel[len(table)], chunks = 0, np.array_split(X, len(X) // 2**13 + 1)
        for channel, units in enumerate(self.networks):
            if units is not None:
                y = np.hstack([np.tanh(x @ units[:, :-1].T) @ units[:, -1] for x in chunks])
                seen, misses = ~gaps[:, channel], np.nan_to_num(table[:, channel] - y)
                terms = np.column_stack([seen, seen * y, seen * y, seen * y * y, misses, misses * y])
                sums = fftconvolve(terms, kernel, "same", axes=0).reshape(-1, 3, 2)
                offset, gain = np.linalg.solve(sums[:, :2] + np.eye(2) / 8, sums[:, 2, :, None])[..., 0].T
                local = offset + gain * y  # it counts as far as it foretells the readings
                y = y + local * np.clip(misses @ local / (seen @ local**2 + 1e-12), 0, 1)
                left = table[:, channel] - y
                filled[~seen, channel] = y[~seen] + bridged(left, _autocorrelation(left))
        return filled


def _networks(X: Array, channel: int, drivers: Array, tries: int, rng: Generator) -> Array | None:
    attempts = (_network(X, channel, drivers, rng) for _ in range(tries))
    found: list[Any] = list(takewhile(lambda units: units is not None, attempts))
    return np.vstack(found) / np.array([1] * len(drivers) + [len(found)], "f") if found else None


def _network(X: Array, channel: int, drivers: Array, rng: Generator) -> Array | None:
    """Each pass draws units along the drivers that matter, and adds those that best fit what is left."""
    if not 0 < 30 * drivers.sum() < len(X):
        return None
    X, relevance, W = rng.permutation(X)[: 2**15], 1.0 * drivers, X[:0]
    few, left = X[:2000], X[:2000, channel] - X[:2000, channel].mean()
    plane, error = _ridge(few[:, drivers], few[:, channel])[1], np.inf
    for count in UNITS:
        if count == UNITS[-1] and error > 0.8 * plane:
            return None
        new = relevance * rng.standard_cauchy((UNITS[-1], len(drivers)))
        new *= np.abs(new) >= rng.random((len(new), 1)) * np.abs(new).max(axis=1, keepdims=True)  # few each
        new *= (rng.lognormal(0.4, 0.8, len(new)) / ((few[::8] @ new.T).std(axis=0) + 1e-9))[:, None]
        new[:, -1] = -np.vecdot(new, few[rng.integers(len(few), size=len(new))])  # each bends at a reading
        fresh, known = np.tanh(few @ (new := new.astype(np.float32)).T), np.linalg.qr(np.tanh(few @ W.T))[0]
        fresh -= known @ (known.T @ fresh)
        merit = np.abs(left @ fresh) / (fresh.std(axis=0) + 0.01)
        W = np.r_[W, new[np.argsort(-merit)[: min(count, len(X) // 10)]]]
        units = np.tanh((rows := X if count == UNITS[-1] else few) @ W.T)
        a, error = _ridge(units, rows[:, channel])
        left = (rows[:, channel] - units @ a[:-1] - a[-1]).astype(np.float32)
        relevance = drivers * np.sqrt(np.mean(((1 - units[::8] ** 2) * a[:-1] @ W) ** 2, axis=0))
    constant = np.r_[np.zeros(len(drivers) - 1), 99]  # a unit that is always 1
    return np.column_stack([np.vstack([W, constant]), a]).astype(np.float32)


def _ridge(X: Array, y: Array) -> tuple[Array, float]:
    """The slopes and the intercept under the ridge of least generalised cross-validation error, and that."""
    centred, ridges = X - X.mean(axis=0), np.logspace(-2, 4, 13)[:, None]
    values, vectors = np.linalg.eigh((centred.T @ centred).astype(float))
    u, values = vectors.T @ (centred.T @ (y - y.mean())), values.clip(0)
    squares = len(y) * y.var() - np.sum(u**2 * (values + 2 * ridges) / (values + ridges) ** 2, axis=1)
    spare = np.maximum(len(y) - RUN * np.sum(values / (values + ridges), axis=1), 1e-9)
    errors = squares * len(y) / spare**2
    slopes = vectors @ (u / (values + ridges[errors.argmin()]))
    return np.r_[slopes, y.mean() - X.mean(axis=0) @ slopes], errors.min()
