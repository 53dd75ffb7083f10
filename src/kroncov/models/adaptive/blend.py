"""How much of each correction to take, by its record on held-out entries."""

from collections.abc import Sequence

import numpy as np
from scipy.linalg import block_diag
from scipy.optimize import nnls

from kroncov.models.adaptive.proposals import CORRECTIONS, Proposals
from kroncov.typing import Array

# A weight is halved if it rests on so few held-out entries: among observed ones, and deep inside holes.
# The entries of one hole err together, so each of them counts for less.
RIDGES = (25.0, 100.0)
CAUTION = 1.5  # at 1 the worst group gains most, and at 2 nothing
WORTH_ITS_TIME = 0.007  # a correction must lower the held-out error by this share, given the others
WORTH_IN_SHARED_HOLES = 0.001  # where the record is short, several corrections hedge each other
CENSORED_ROUNDS = 4  # each lets the weights grow by less than the one before
LEAST_UNEXPLAINED = 1e-3  # of BFCM's error; a few held-out entries cannot vouch for less
TINY = 1e-30  # keeps fills that are exact from dividing by zero


def blend(proposals: Proposals, weights: Array) -> Array:
    """The corrected fills. `weights` has a row for entries among observed ones, and one for deep holes."""
    return proposals.fill + _design(proposals) @ weights.ravel()


def fit_bounded_weights(
    held_out: Sequence[tuple[Proposals, Array]], bounds: Array, shared_holes: bool, cautious: bool = True
) -> Array:
    """`fit_weights` for fills that will be clipped: past a bound at which the truth lies, a fill is right."""
    weights, (low, high) = fit_weights(held_out, shared_holes, cautious), bounds

    def uncensored(proposals: Proposals, truth: Array) -> tuple[Proposals, Array]:
        fill = blend(proposals, weights)
        return proposals, np.where(fill.clip(low, high) == truth, fill, truth)

    if any(np.isin(truth, bounds).any() for _, truth in held_out):
        for _ in range(CENSORED_ROUNDS):
            weights = fit_weights([uncensored(*group) for group in held_out], shared_holes, cautious)
    return weights


def fit_weights(
    held_out: Sequence[tuple[Proposals, Array]], shared_holes: bool = False, cautious: bool = True
) -> Array:
    """Non-negative least squares over groups of proposals and their truths.

    Each group is then predicted with weights from the other groups alone, and the weights are scaled back
    until even the worst group gains. The real gaps are one more such group. Scattered entries agree and keep
    the full weights. Blocks in different places often disagree, and then stay near BFCM.

    Holes that all samples share were tried in just a few places, none of them the real one. So the weights
    are scaled back further. Where BFCM knows nothing it is no safe retreat, and the fit is not `cautious`.
    """
    tables = [np.c_[_design(proposals), truth - proposals.fill] for proposals, truth in held_out]
    pooled = np.concatenate(tables)
    pooled_gram, penalty = pooled.T @ pooled, _penalty(pooled)
    kept = _worth_their_time(pooled_gram + penalty, WORTH_IN_SHARED_HOLES if shared_holes else WORTH_ITS_TIME)
    weights, loss = _least_squares(pooled_gram + penalty, kept)
    if not cautious:
        return weights.reshape(len(RIDGES), -1)
    supported = []
    for table in tables:
        change = table[:, :-1] @ _least_squares(pooled_gram - table.T @ table + penalty, kept)[0]
        supported.append(change @ table[:, -1] / (change @ change + TINY))
    share = np.clip(min(supported) * (1 if shared_holes else CAUTION), 0, 1)
    shallow, deep = share * weights.reshape(len(RIDGES), -1)
    if shared_holes:
        gain = 1 - loss / (pooled_gram + penalty)[-1, -1]
        deep = np.minimum(deep, [max(each.most_in_shared_holes, gain) for each in CORRECTIONS.values()])
    return np.stack([shallow, deep])


def _design(proposals: Proposals) -> Array:
    depth = proposals.depth[:, None]
    return np.hstack([(1 - depth) * proposals.corrections, depth * proposals.corrections])


def _penalty(table: Array) -> Array:
    """What to add to the Gram matrix of a table, whose columns are the design and then BFCM's errors.

    RIDGES counts in errors that no blend explains, so a nearly perfect correction is believed from a few
    entries. Then one entry's worth ties each deep weight to its shallow one, lest either be left to chance.
    """
    design, errors = table[:, :-1], table[:, -1]
    left = errors - design @ np.linalg.lstsq(design, errors)[0]
    mean_square = np.mean(errors**2) + TINY
    unexplained = max(left @ left / max(len(left) - design.shape[1], 1), LEAST_UNEXPLAINED * mean_square)
    ridge = unexplained * np.diag(RIDGES) + mean_square * np.array([[1, -1], [-1, 1]])
    # The last entry adds the same to every loss, and keeps a perfect fit from being singular.
    return block_diag(np.kron(ridge, np.eye(len(CORRECTIONS))), unexplained)


def _worth_their_time(gram: Array, worth: float) -> Array:
    """Which corrections to keep. The least useful are dropped for as long as the loss hardly rises."""
    kept = np.ones(len(CORRECTIONS), dtype=bool)
    allowed = (1 + worth) * _least_squares(gram, kept)[1]
    while kept.any():
        fewer = [kept & (np.arange(len(kept)) != dropped) for dropped in np.flatnonzero(kept)]
        losses = [_least_squares(gram, candidate)[1] for candidate in fewer]
        if min(losses) > allowed:
            break
        kept = fewer[np.argmin(losses)]
    return kept


def _least_squares(gram: Array, kept: Array) -> tuple[Array, float]:
    """The weights, which are 0 unless `kept`, and their loss."""
    root = np.linalg.cholesky(gram / gram[-1, -1]).T  # the same problem in a few rows
    weights, residual = nnls(root[:, :-1] * np.tile(kept, len(RIDGES)), root[:, -1])
    return weights, residual**2 * gram[-1, -1]
