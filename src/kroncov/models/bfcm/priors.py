"""BFCM's priors: the paper's, and the shrinkage that an axis needs where its lines are few.

A line of an axis is the entries of one sample that differ only along it. An axis of length d learns its
d x d covariance from n lines. Where n is not well above d, that covariance fits its own lines almost exactly,
and so predicts that any entry follows from the others: intervals collapse. The paper's prior is worth one
line, and does not prevent it.
"""

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import brentq

from kroncov.chunks import Sums
from kroncov.gaussian import Completion
from kroncov.gaussian.tensors import gram, margin, sample_axes
from kroncov.models.bfcm.factors import Factor, Factors
from kroncov.models.bfcm.moments import Samples
from kroncov.typing import Array

AMPLE_LINES = 10  # for each position; from there on, the data alone gives variances to within a fifth
MOST_PSEUDO = 30  # times the real lines, at which the data has next to no say


def lines_of(samples: Samples) -> Array:
    """For each axis, how many whole lines the observed entries are worth.

    With a share q observed, the variances rest on q of the lines and covariances on q^2. This lies between.
    """
    share = samples.counts[samples.counts > 0].mean() / len(samples)
    return samples.observed / np.array(samples.counts.shape) * np.sqrt(share)


def pseudo_lines(samples: Samples) -> Array:
    """For each axis, how many uncorrelated lines the prior adds.

    It is one for each position, and fewer as real lines abound. An axis with little structure gets more: a
    prior of nu lines expects eigenvalues with a relative variance of d / nu, which is matched to the data's.
    """
    sides, lines = np.array(samples.counts.shape), lines_of(samples)
    whole_lines, grams = samples.size / sides, samples.chunks.sum(_grams)
    dispersions = [_dispersion(S, margin(samples.counts, k), whole_lines[k]) for k, S in enumerate(grams)]
    matched = sides / np.maximum(dispersions, sides / (MOST_PSEUDO * np.maximum(lines, sides)))
    return np.maximum(np.maximum(sides, matched) - lines / AMPLE_LINES, 0) * (sides > 1)


def _grams(chunk: Completion) -> Sums:
    Y = chunk.X.astype(np.float32)
    Y.put(chunk.where, 0)
    return tuple(gram(Y, axis).astype(float) for axis in sample_axes(Y))


def _dispersion(S: Array, counts: Array, lines: float) -> float:
    """The relative variance of an axis's eigenvalues, less what sampling alone would give."""
    variances = S.diagonal() / counts
    if len(S) == 1 or not variances.any():
        return 0.0
    pairs = np.outer(counts, counts) / lines  # how often two positions are seen together, were gaps random
    np.fill_diagonal(pairs, counts)
    squares = (S / pairs) ** 2 - (1 + np.eye(len(S))) * np.outer(variances, variances) / pairs
    return float(squares.sum() / len(S) / variances.mean() ** 2 - 1)


@dataclass(frozen=True)
class Priors:
    """Wishart(tau0, nu0) x Laplace(rho) on each axis's precision, and Gamma(alpha0, beta0) on 1 / noise.

    `pseudo` lines are added to each axis's Wishart. They have the variance that makes them likeliest, so they
    draw the eigenvalues together and say nothing of the scale. With `graphs`, each precision is zero off
    the edges of its own.
    """

    rho: Array
    tau0: float
    nu0: float
    alpha0: float
    beta0: float
    pseudo: Array
    graphs: tuple[Array, ...] = ()

    def wishart(self, axis: int, values: Array) -> tuple[float, float]:
        """The scale and the degrees of freedom for an axis with these eigenvalues, pseudo-lines included."""
        likeliest_variance = 1 / np.mean(1 / values)
        return self.tau0 + self.pseudo[axis] * likeliest_variance, self.nu0 + self.pseudo[axis]

    def inflation(self, samples: Samples) -> float:
        """The most by which pseudo-lines can have lowered the variances."""
        return float(np.prod(1 + self.pseudo / lines_of(samples)))

    def log_density(self, factors: Factors) -> float:
        """The priors' terms of equation (8), which has no pseudo-lines."""
        sides = self.nu0 * np.array([np.log(side.values).sum() for side in factors.sides])
        sides += self._penalties(factors)
        return -sum(sides) / 2 - (self.alpha0 - 1) * np.log(factors.noise) - self.beta0 / factors.noise

    def balance(self, factors: Factors) -> Factors:
        """The best scales with the same product. The data cannot tell them apart, so updates would crawl.

        At the best scales, penalty_k / scale_k - nu0 d_k is the same for every axis k.
        """
        log_penalties = np.log(self._penalties(factors))
        lengths = np.array(factors.mean.shape)
        excess = self.nu0 * (lengths - lengths.min())

        def log_scales(log_common: float) -> Array:
            return log_penalties - np.log(np.exp(log_common) + excess)

        highest = log_penalties.mean() + 1
        lowest = highest + log_scales(highest).sum() - 1  # the sum falls at least as fast as x rises
        scales = np.exp(log_scales(brentq(lambda x: log_scales(x).sum(), lowest, highest, xtol=1e-14)))
        return replace(factors, sides=tuple(map(Factor.scaled, factors.sides, scales)))

    def _penalties(self, factors: Factors) -> list[float]:
        return [
            self.tau0 * (1 / side.values).sum() + (2 * rho * np.abs(side.precision).sum() if rho else 0.0)
            for side, rho in zip(factors.sides, self.rho, strict=True)
        ]
