"""The ways to fit BFCM. After every sweep they yield the factors, and their gain per entry."""

import warnings
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kroncov.gaussian.tensors import margin
from kroncov.glasso import graphical_lasso
from kroncov.models.bfcm.factors import Factor, Factors
from kroncov.models.bfcm.graph import choose_graph, proposing_penalty
from kroncov.models.bfcm.mean import update_mean
from kroncov.models.bfcm.moments import Moments, Samples
from kroncov.models.bfcm.priors import Priors
from kroncov.models.bfcm.scoring import SLOWER, Damping, scoring_step
from kroncov.typing import Array

Sweeps = Iterator[tuple[Factors, float]]

ROUGH = 1e-2  # the gain per entry at which the covariance is good enough to learn a mean under
GRAPH_ROUNDS = 2  # in the second, each axis is tested under the others' graphs


def dense_em(samples: Samples, factors: Factors, priors: Priors, fit_mean: bool) -> Sweeps:
    """Raise the posterior of factors and noise, with F and the missing entries integrated out, at rho = 0.

    With holes, the first sweeps fit the second moments about zero. These hold the structure of the mean, such
    as the symmetry of a face, and so are the mean's prior where the samples say little of it.
    """
    gain, mean_gain, complete = np.inf, np.inf, samples.counts.min() == len(samples)
    prior = factors.solver if fit_mean and complete else None
    # Scattered gaps couple the directions, and a full step in each would overshoot the mean.
    pace = (1 + samples.counts[samples.counts > 0].mean() / len(samples)) / 2
    dampings = [*(Damping() for _ in factors.sides), Damping(most=1.0)]
    while True:
        moments = samples.moments(factors, _solver_tolerance(gain, samples))
        mean, gain = factors.mean, 0.0
        if prior is not None:
            mean, moments, gain = update_mean(factors, moments, samples.counts, prior, pace)
            pace, mean_gain = pace * (SLOWER if gain > mean_gain else 1), gain
        factors, covariance_gain = scoring_step(factors, priors, moments, dampings)
        factors, gain = priors.balance(replace(factors, mean=mean)), (gain + covariance_gain) / samples.size
        waiting = fit_mean and prior is None
        if waiting and gain < ROUGH:
            prior = factors.solver
        yield factors, np.inf if waiting else gain


def sparse_em(samples: Samples, factors: Factors, priors: Priors) -> Sweeps:
    """EM with the Laplace term: the paper's updates, with expected second moments for F inv(C) F'."""
    gain = np.inf
    while True:
        tol, gain = _solver_tolerance(gain, samples), 0.0
        for axis in range(len(factors.sides)):
            old, moments = factors, samples.moments(factors, tol)
            factors = _update_side(axis, old, priors, moments, len(samples), integrate=True)
            noise = _noise_step(old, priors, moments)
            change = (1 - old.psi) * np.log(noise / old.noise)
            gain += _divergence(old.sides[axis], factors.sides[axis])
            gain += (moments.information * change**2).sum() / 4 / samples.size
            factors = priors.balance(replace(factors, noise=noise))
        yield factors, gain


def choose_graphs(samples: Samples, factors: Factors, priors: Priors, lines: Array) -> tuple[Priors, Array]:
    """From a dense fit: the priors with a graph for each axis, and the rho at which the lasso proposed it."""
    graphs, rho = [~np.eye(len(side.values), dtype=bool) for side in factors.sides], np.zeros(len(lines))
    for axis in [*range(len(graphs))] * GRAPH_ROUNDS:
        moments = samples.moments(factors, _solver_tolerance(ROUGH**2, samples))
        # The tests are of the data's own scatter, which pseudo-lines would shrink.
        S, degrees = _scatter(axis, factors, replace(priors, pseudo=0 * priors.pseudo), moments, len(samples))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # it only proposes
            graphs[axis] = choose_graph(S.covariance, lines[axis])
        rho[axis] = proposing_penalty(S.covariance, lines[axis]) * degrees / 2
        priors = replace(priors, graphs=tuple(graphs))
        factors = _update_side(axis, factors, priors, moments, len(samples), integrate=True)
    return priors, rho


def joint_mode(samples: Samples, factors: Factors, priors: Priors, objectives: list[float]) -> Sweeps:
    """The paper's alternating maximisation of equation (8), whose values are appended to `objectives`.

    A solve starts from the last fills and only improves on them, so a loose one cannot lower the objective.
    """
    gain, order = np.inf, len(factors.sides)
    while True:
        for axis in range(order):
            moments = samples.moments(factors, _solver_tolerance(gain, samples), integrate=False)
            objectives.append(_joint_density(samples, factors, priors, moments))
            # The mode of (13). At a missing entry F is free to equal Y, so only observed ones count.
            squares = (factors.noise * (1 - factors.psi) * moments.energy).sum()
            noise = (2 * priors.beta0 + squares) / max(2 * priors.alpha0 - 2 + samples.observed, 1e-3)
            factors = _update_side(axis, factors, priors, moments, len(samples), integrate=False)
            factors = priors.balance(replace(factors, noise=noise))
        gain = (
            abs(objectives[-1] - objectives[-1 - order]) / samples.size if len(objectives) > order else np.inf
        )
        yield factors, gain


def _joint_density(samples: Samples, factors: Factors, priors: Priors, moments: Moments) -> float:
    """Equation (8) at the best F, where its two quadratic terms add up to the energy."""
    logdets = len(samples) * np.log(factors.signal).sum() + samples.observed * np.log(factors.noise)
    return float(priors.log_density(factors) - (moments.energy.sum() + logdets) / 2)


def _update_side(
    axis: int, factors: Factors, priors: Priors, moments: Moments, count: int, integrate: bool
) -> Factors:
    """The mode of (12) for an axis. The paper prints the penalty on R; as in (5) and (8), it is on inv(R)."""
    S, degrees = _scatter(axis, factors, priors, moments, count, integrate)
    alpha = 2 * priors.rho[axis] / degrees
    if priors.graphs:  # no penalty on an edge, and elsewhere more than any gradient
        alpha = 2 * S.values[0] * ~(priors.graphs[axis] | np.eye(len(S.values), dtype=bool))
    if np.any(alpha):
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # the next sweep goes on
            fit = graphical_lasso(S.covariance, alpha, tol=1e-7, init=factors.sides[axis].precision)
        S = Factor.of_precision(fit.precision)
    return factors.with_side(axis, S)


def _scatter(
    axis: int, factors: Factors, priors: Priors, moments: Moments, count: int, integrate: bool = True
) -> tuple[Factor, float]:
    """The paper's S', which is the mode of (12) at rho = 0, and the count that divides it."""
    side, gram = factors.sides[axis], moments.grams[axis]
    tau, nu = priors.wishart(axis, side.values)
    if integrate:
        gram = gram + np.diag(count * margin(1 - factors.psi, axis))  # the posterior variance of F
    root, degrees = side.vectors * np.sqrt(side.values), nu + count * factors.psi.size / len(gram)
    S = (tau * np.eye(len(root)) + root @ gram @ root.T) / degrees
    return Factor.of((S + S.T) / 2), degrees


def _noise_step(factors: Factors, priors: Priors, moments: Moments) -> float:
    """A scoring step on the logarithm of the noise alone."""
    rest, pull = 1 - factors.psi, 2 * priors.beta0 / factors.noise
    gradient = (rest * (moments.energy - moments.information)).sum() + pull - 2 * (priors.alpha0 - 1)
    curvature = (rest**2 * np.maximum(moments.energy, moments.information)).sum() + pull
    return factors.noise * np.exp(np.tanh(gradient / curvature) / 2)


def _divergence(old: Factor, new: Factor) -> float:
    """The Kullback-Leibler divergence, per entry, between two Gaussians with these covariances."""
    trace = (old.precision * new.covariance).sum(axis=1)
    return np.mean(trace - 1 + np.log(old.values / new.values)) / 2


def _solver_tolerance(gain: float, samples: Samples) -> float:
    """Holes are solved only as closely as the factors are known, and more so where they are many."""
    return float(np.clip(np.sqrt(gain), 1e-7, 0.1)) * samples.observed / samples.size
