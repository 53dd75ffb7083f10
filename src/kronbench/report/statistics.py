"""Intervals and tests for scores from splits that overlap.

Random splits of one data set share their samples, so the scores are correlated and a plain t-test
overstates. Nadeau and Bengio (2003) widen the variance of a mean over J splits from s^2 / J to

    s^2 (1 / J + overlap),

where each experiment records its `overlap`: n_test / n_train if a split uses all of the data. Holm (1979)
allows for making several comparisons at once. A fixed mask has no splits, and takes its spread from
`kronbench.bootstrap`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.special import stdtr, stdtrit

from kronbench import bootstrap

ALPHA = 0.05
ROUNDING = 1e-7  # scores that differ by less than this share are the same, but for a solver's tolerance


@dataclass(frozen=True)
class Estimate:
    """A mean over `splits`, its 95% interval, and the two-sided p-value against zero. NaN where unknown."""

    mean: float
    low: float
    high: float
    p: float
    splits: int


def rounded(score: float) -> float:
    """To seven digits, so that scores which tie are equal."""
    return float(f"{score:.7g}")


def estimate(values: ArrayLike, overlap: float = 0.0) -> Estimate:
    """The corrected resampled t-test. Hand it the differences, split by split, for a paired test."""
    values = np.asarray(values, dtype=float)
    splits = len(values)
    mean = float(values.mean()) if splits else np.nan
    if splits and abs(mean) <= ROUNDING * np.abs(values).max():
        mean = 0.0
    if splits > 1 and not values.any():
        return Estimate(0.0, 0.0, 0.0, 1.0, splits)
    # Splits that all agree, as repeats of one mask on the same matrices do, say nothing of the spread.
    if splits < 2 or np.ptp(values) <= ROUNDING * abs(mean):
        return Estimate(mean, np.nan, np.nan, np.nan, splits)
    error = float(np.sqrt(values.var(ddof=1) * (1 / splits + overlap)))
    reach = float(stdtrit(splits - 1, 1 - ALPHA / 2)) * error
    return Estimate(
        mean, mean - reach, mean + reach, float(2 * stdtr(splits - 1, -abs(mean) / error)), splits
    )


def bootstrapped(value: float, resampled: np.ndarray, blocks: int) -> Estimate:
    """The same for one score, or one difference, from its values on the draws of a block bootstrap."""
    error, reach = bootstrap.standard_error(resampled, blocks), bootstrap.reach(resampled, blocks)
    p = 2 * stdtr(blocks - 1, -abs(value) / error) if error else np.nan if value else 1.0
    return Estimate(value, value - reach, value + reach, float(p), 1)


def friedman(ranks: np.ndarray) -> float:
    """The p-value that the methods' ranks, of shape (data set, method), are all alike. They may tie.

    For two methods it is the sign test, whose exact value replaces one that would call four wins significant.
    """
    (sets, methods), centred = ranks.shape, ranks - ranks.mean()
    if not centred.any():
        return 1.0
    if methods == 2:
        wins, losses = np.sum(centred > 0, axis=0).tolist()
        return float(scipy.stats.binomtest(wins, wins + losses).pvalue)
    statistic = (methods - 1) * sets**2 * np.sum(centred.mean(axis=0) ** 2) / np.sum(centred**2)
    return float(scipy.special.chdtrc(methods - 1, statistic))


def nemenyi(sets: int, methods: int) -> float:
    """The least difference of two mean ranks that is significant, among all pairs (Demšar 2006, 3.2.2)."""
    quantile = scipy.stats.studentized_range.ppf(1 - ALPHA, methods, np.inf) / np.sqrt(2)
    return float(quantile * np.sqrt(methods * (methods + 1) / (6 * sets)))


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's adjusted p-values. A NaN is a test that could not be made: it stays NaN and is not counted."""
    p = np.asarray(p_values, dtype=float)
    order = np.argsort(p)[: np.isfinite(p).sum()]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted.tolist()
