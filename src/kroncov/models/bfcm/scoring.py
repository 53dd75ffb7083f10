"""The M-step of `inference="em"`, with each update lengthened to a Fisher scoring step.

Plain EM sets R to (tau0 I + sum_n E[F inv(C) F']) / (nu0 + N cols), and so divides every gradient by the
count N cols. Most of that count is empty where the noise drowns the signal or entries are missing, and EM
crawls. In the eigenbasis the Fisher information is nearly diagonal, so each entry can be divided by its own
count. The fixed points are the same.
"""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np

from kroncov.gaussian.tensors import margin, outer, unfold
from kroncov.models.bfcm.factors import Factor, Factors
from kroncov.models.bfcm.moments import Moments
from kroncov.models.bfcm.priors import Priors
from kroncov.typing import Array

SPECTRUM_STEPS = 3
LONGEST_STEP = 1.5  # in the logarithm of a variance
DAMPING = 0.8  # the axes turn at once, and would each correct what they have in common
SLOWER, FASTER = 0.7, 1.1  # a step shrinks quickly while it overshoots, and recovers slowly
RIDGE = 1e-9  # keeps a count above zero where neither the data nor the prior has one


class Damping:
    """The share that is taken of a step, such as one side's turn. It falls while each undoes the one before.

    That happens where the noise drowns many directions, since the information is then far from diagonal.
    """

    def __init__(self, most: float = DAMPING) -> None:
        self._most, self._share, self._last = most, most, np.zeros(())

    def share_of(self, turn: Array) -> float:
        undoes = (turn * self._last).sum() < -np.linalg.norm(turn) * np.linalg.norm(self._last) / 2
        self._share, self._last = min(self._share * (SLOWER if undoes else FASTER), self._most), turn
        return self._share


def scoring_step(
    factors: Factors, priors: Priors, moments: Moments, dampings: Sequence[Damping]
) -> tuple[Factors, float]:
    """New factors and noise, and the gain in log posterior that an undamped step predicts.

    `dampings` has one for each axis, and a last one for the spectrum.
    """
    values, noise = fit_spectrum(factors, priors, moments)
    change = np.log((outer(values) + noise) / factors.gaussian.spectrum)
    share = dampings[-1].share_of(change)
    values = [
        side.values * (new / side.values) ** share for side, new in zip(factors.sides, values, strict=True)
    ]
    noise = factors.noise * (noise / factors.noise) ** share
    turned = [_turn(factors, k, values[k], moments, priors, dampings[k]) for k in range(len(values))]
    sides, gains = zip(*turned, strict=True)
    gain = (moments.information * change**2).sum() / 4 + sum(gains)
    return replace(factors, sides=sides, noise=noise), gain


def fit_spectrum(factors: Factors, priors: Priors, moments: Moments) -> tuple[list[Array], float]:
    """Scoring in the logarithms of all eigenvalues and the noise jointly.

    Direction (i, j, ...) has variance a_i b_j ... + noise, where a, b, ... are the axes' eigenvalues.
    """
    squares, counts = moments.energy * factors.gaussian.spectrum, moments.information
    axes = range(counts.ndim)
    blocks = [slice(*ends) for ends in pairwise(np.cumsum([0, *counts.shape]))]
    variances = np.concatenate([*(side.values for side in factors.sides), [factors.noise]])
    for _ in range(SPECTRUM_STEPS):
        values, fisher = [variances[block] for block in blocks], np.zeros((len(variances), len(variances)))
        taus, nus = np.repeat(list(map(priors.wishart, axes, values)), counts.shape, axis=0).T
        scale, power = np.append(taus, 2 * priors.beta0), np.append(nus, 2 * (priors.alpha0 - 1))
        signal = outer(values)
        spectrum = signal + variances[-1]
        psi, rest, excess = signal / spectrum, variances[-1] / spectrum, squares / spectrum - counts
        pull = scale / variances
        gradient = np.append(_margins(psi * excess), (rest * excess).sum()) + pull - power
        curvature = counts + np.maximum(excess, 0) / 2
        shared = curvature * psi**2
        for first, second in combinations(axes, 2):
            between = margin(shared, first, second)
            fisher[blocks[first], blocks[second]], fisher[blocks[second], blocks[first]] = between, between.T
        fisher[-1, :-1] = fisher[:-1, -1] = _margins(curvature * psi * rest)
        own = np.append(_margins(shared), (curvature * rest**2).sum())
        np.fill_diagonal(fisher, own * (1 + RIDGE) + np.maximum(pull, power))
        for axis in np.flatnonzero(priors.pseudo):  # they resist no change of an axis's scale
            share = 1 / values[axis] / np.sum(1 / values[axis])
            fisher[blocks[axis], blocks[axis]] -= priors.pseudo[axis] * len(share) * np.outer(share, share)
        step = np.linalg.solve(fisher, gradient)
        variances = variances * np.exp(LONGEST_STEP * np.tanh(step / LONGEST_STEP))
    return [variances[block] for block in blocks], variances[-1]


def _margins(array: Array) -> Array:
    return np.concatenate([margin(array, axis) for axis in range(array.ndim)])


def _turn(
    factors: Factors, axis: int, values: Array, moments: Moments, priors: Priors, damping: Damping
) -> tuple[Factor, float]:
    """An axis's factor with these eigenvalues, and the correlations that remain between its eigenvectors."""
    side = factors.sides[axis]
    tau, nu = priors.wishart(axis, side.values)
    psi, information = unfold(factors.psi, axis), unfold(moments.information, axis)
    pull, energy, effective = (
        tau / side.values,
        psi * unfold(moments.energy, axis),
        psi * np.sqrt(information),
    )
    expected, observed = effective @ effective.T, energy @ psi.T
    misfit = (energy.sum(axis=1) + pull) / ((psi * information).sum(axis=1) + nu + RIDGE)
    # Where the data has more energy than the model expects, the true curvature exceeds Fisher's.
    counts = np.maximum(expected * np.sqrt(np.outer(misfit, misfit)), observed + observed.T - expected)
    counts += np.maximum(np.add.outer(pull, pull) - nu, nu)
    correlation = moments.grams[axis] / counts
    np.fill_diagonal(correlation, 0)
    gain = (counts * correlation**2).sum() / 4
    share = damping.share_of(side.vectors @ correlation @ side.vectors.T)
    strengths, directions = np.linalg.eigh(share * correlation)
    # 1 + strength, bent so that it stays positive.
    strengths = np.where(strengths > -0.5, 1 + strengths, -0.25 / np.minimum(strengths, -0.5))
    root = side.vectors * np.sqrt(values) @ (directions * np.sqrt(strengths))
    return Factor.of(root @ root.T), gain
