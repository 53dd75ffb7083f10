"""What is learned from held-out readings: the parts' weights, and how errors add up in a sum."""

from functools import partial
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from scipy.optimize import nnls

from kroncov.typing import Array
from kroncov.validation import Calibration, hold_out_table

HELD_SHARE = 0.12  # of the readings; more would make the test harder than the task
FOLD_ENTRIES = (120_000, 400_000)  # a smaller table gets up to four folds, and a larger one lends a stretch
CHANCE = 3.0  # the squared t statistic that a channel's own weights reach by chance
LEAST_WEIGHT = 0.1  # a part that has less on average is not run again


class Folds(NamedTuple):
    """The `rows` of a table to test on, and masks of (fold, row, channel) to hold out."""

    rows: slice
    held: Array

    @classmethod
    def of(cls, gaps: Array, period: int | None, rng: Generator) -> Self:
        """The stretch that shows the channels best. Every other fold moves the gaps to other channels too."""
        steps = max(FOLD_ENTRIES[1] // gaps.shape[1], 2000, 4 * (period or 1))
        starts = np.linspace(0, max(len(gaps) - steps, 0), -(-len(gaps) // steps)).astype(int)
        first = max(starts, key=lambda at: np.sqrt(np.sum(~gaps[at : at + steps], axis=0)).sum())
        seen = ~gaps[rows := np.s_[first : first + steps]]
        held, least = np.zeros((0, *seen.shape), bool), int(HELD_SHARE * seen.sum() * 2 / 3)
        draw = partial(hold_out_table, ~seen & seen.any(axis=0), rng, period=period, observed=seen)
        draw = partial(draw, most=HELD_SHARE, least=least, typical=HELD_SHARE / 8)
        for fold in range(min(-(-FOLD_ENTRIES[0] // seen.size), 4)):
            held = np.r_[held, [draw(across_channels=fold % 2 == 1, avoid=held.any(axis=0))]]
        return cls(rows, held)


def blend_weights(
    errors: dict[str, Array], channel: Array, gap: Array, deep: Array, stepped: Array, curved: Array
) -> dict[str, Array]:
    """Each useful part's weights as (shallow or deep, channel): the best for all, moved to a channel's own.

    A `stepped` channel, which mostly stays at its last reading, starts from the line instead. A `curved` one
    takes its regression alone if that leads, since the linear parts go far astray in some of its gaps.
    """
    names, E = np.array(list(errors)), np.column_stack(list(errors.values()))
    weights = np.tile(1.0 * (names == "dynamics"), (2, len(stepped), 1))
    for depth, shares in enumerate(weights if len(gap) else ()):
        # The entries of one gap err together, and those at the other depth count for little.
        worth = np.bincount(gap)[gap] ** -0.5 * np.where(deep == depth, 1, 1 / 50)
        shares[:] = np.where(stepped[:, None], names == "line", _best_weights(E, worth))
        for c in np.unique(channel):
            own, counts = E[channel == c], worth[channel == c]
            curve = names == "regression"
            if curved[c] and curve[np.argmin(counts @ own**2 * (1 + curve / 20))]:
                shares[c] = curve
                continue
            best = _best_weights(own, counts)
            # As James and Stein would: by the share of the gain that its scatter does not explain.
            gains = np.bincount(gap[channel == c], counts * ((own @ shares[c]) ** 2 - (own @ best) ** 2))
            chance = CHANCE * (gains @ gains) / max(gains.sum(), 1e-12) ** 2
            shares[c] += max(1 - chance, 0) * (best - shares[c])
    usual = np.average(weights, axis=0, weights=np.bincount(deep, minlength=2) + 1)
    useful = (usual.mean(axis=0) > LEAST_WEIGHT) | (usual.max(axis=0) > 1 / 2) | (names == "dynamics")
    weights = weights[..., useful].T + 1e-9 * (names[useful] == "dynamics")[:, None, None]
    return dict(zip(names[useful].tolist(), (weights / weights.sum(axis=0)).mT, strict=True))


def _best_weights(errors: Array, worth: Array) -> Array:
    """Positive, with a sum of 1, and the least sum of sqrt(1 + error^2), by reweighted least squares."""
    counts = worth
    for _ in range(3):
        G = (errors.T * counts) @ errors / counts.sum()
        G += np.diag(np.diag(G) / worth.sum() + 1e-12)  # with few entries, parts that are alike share
        root = np.linalg.cholesky(G)
        weights = nnls(root.T, np.linalg.solve(root, np.ones(len(G))))[0]
        sizes = np.abs(errors @ (weights := weights / weights.sum()))
        counts = worth / np.hypot(sizes, 2 * sizes.mean() + 1e-12)
    return weights


def correlation_of_sums(law: Calibration, errors: Array, scores: Array, channel: Array, gap: Array) -> Array:
    """The shares of an error's variance that its gap and its channel must share, for sums to be covered.

    They make up what sums of the model's own `scores`, (count, entries), lack beside those of the `errors`.
    """
    grid, channels = np.linspace(-4, 4, 81), len(law.offsets)
    z, (_, first, gap, n) = np.interp(errors, law.error_at(grid), grid), np.unique_all(gap)
    drawn = np.mean([np.bincount(gap, each) ** 2 for each in scores], axis=0)
    excess = (np.bincount(gap, z) ** 2 - drawn) / n, n - drawn / n
    lack, room = (np.bincount(channel[first], each, channels) for each in excess)
    pooled, prior = lack.sum() / max(room.sum(), 1), room.mean() + 1
    bias = np.bincount(channel, z, channels) / (np.bincount(channel, minlength=channels) + 1)
    return np.array([np.clip((lack + prior * pooled) / (room + prior), 0, 0.8), np.minimum(bias**2, 0.2)])
