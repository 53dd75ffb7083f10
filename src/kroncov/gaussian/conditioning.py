"""What the Gaussian says of samples with missing entries. X is (samples, d_1, ..., d_K), with NaN."""

from collections.abc import Iterator

import numpy as np

from kroncov.chunks import spans
from kroncov.gaussian.direct import MissingBlock, ObservedBlock
from kroncov.gaussian.distribution import KroneckerGaussian
from kroncov.gaussian.draws import normals
from kroncov.gaussian.estimates import SampledBlock
from kroncov.gaussian.holes import Holes
from kroncov.gaussian.solver import EXACT, Route, Solver
from kroncov.gaussian.tensors import sample_axes
from kroncov.typing import Array

PROBES = 32


def conditional_mean(
    gaussian: KroneckerGaussian, X: Array, route: Route = "auto", tol: float = EXACT
) -> Array:
    """X with E[missing | observed] in place of NaN."""
    solver, filled = Solver(gaussian, route), X.astype(float)
    for span in spans(X.shape):
        chunk = filled[span]
        np.copyto(chunk, solver.fill(chunk - gaussian.mean, tol) + gaussian.mean, where=np.isnan(chunk))
    return filled


def conditional_variance(
    gaussian: KroneckerGaussian, X: Array, route: Route = "auto", probes: int = PROBES, seed: int = 0
) -> Array:
    """Var[entry | observed], 0 where observed; estimated from `probes` for a mask too large to factor."""
    variances = np.zeros((len(X), gaussian.spectrum.size))
    for block, mask, members in _blocks(gaussian, X, route, probes, seed):
        variances[np.ix_(members, mask)] = block.variances()
    return variances.reshape(X.shape)


def log_density(
    gaussian: KroneckerGaussian, X: Array, route: Route = "auto", probes: int = PROBES, seed: int = 0
) -> Array:
    """The log density of each sample's observed entries, estimated for a mask too large to factor."""
    logdet = observed_logdet(gaussian, X, route, probes, seed)
    observed = np.count_nonzero(~np.isnan(X), axis=sample_axes(X))
    return -(mahalanobis(gaussian, X, route) + logdet + observed * np.log(2 * np.pi)) / 2


def observed_logdet(
    gaussian: KroneckerGaussian, X: Array, route: Route = "auto", probes: int = PROBES, seed: int = 0
) -> Array:
    """logdet K_oo, for each sample's observed entries o."""
    logdet = np.full(len(X), gaussian.logdet)
    for block, _, members in _blocks(gaussian, X, route, probes, seed):
        logdet[members] = block.observed_logdet()
    return logdet


def whiten(gaussian: KroneckerGaussian, X: Array, route: Route = "auto") -> Array:
    """K^(-1/2) y, for the centred samples y with their conditional means in their gaps."""
    return gaussian.operator(-0.5)(conditional_mean(gaussian, X, route) - gaussian.mean)


def mahalanobis(gaussian: KroneckerGaussian, X: Array, route: Route = "auto") -> Array:
    """y_o' inv(K_oo) y_o, which is y' P y once y holds its conditional means."""
    squares = (whiten(gaussian, X[span], route) ** 2 for span in spans(X.shape))
    return np.concatenate([each.sum(axis=sample_axes(X)) for each in squares])


def conditional_draws(gaussian: KroneckerGaussian, X: Array, count: int, seed: int = 0) -> Array:
    """`count` completions of X, as (count, *X.shape).

    Each is a free draw, corrected by the conditional mean of its mismatch with X (Matheron's rule).
    """
    solver, draws = Solver(gaussian), np.empty((count, *X.shape))
    for span in spans(X.shape, copies=count):
        mask, samples = np.isnan(X[span]), range(len(X))[span]
        free = gaussian.colour(
            np.stack([normals(seed, 1 + n, samples, gaussian.shape) for n in range(count)])
        )
        mismatch = np.ascontiguousarray(np.where(mask, 0, X[span] - gaussian.mean - free))
        solver.complete(Holes(mask), mismatch)
        draws[:, span] = np.where(mask, gaussian.mean + free + mismatch, X[span])
    return draws


def _blocks(
    gaussian: KroneckerGaussian, X: Array, route: Route, probes: int, seed: int
) -> Iterator[tuple[MissingBlock | ObservedBlock | SampledBlock, Array, Array]]:
    """One block for each distinct mask, with the mask and the samples that have it."""
    solver, holes = Solver(gaussian, route), Holes(np.isnan(X))
    exact = solver.can_factor(holes)
    for mask, members in holes.groups(holes.counts > 0):
        block = solver.factor(mask) if exact[members[0]] else SampledBlock(solver, mask, probes, seed)
        yield block, mask, members
