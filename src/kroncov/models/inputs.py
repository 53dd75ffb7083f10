"""Checks on what users hand to a model, and the first look at it."""

from dataclasses import dataclass
from functools import partial
from math import prod
from numbers import Integral, Real
from typing import Any

import numpy as np
from sklearn.utils import check_array, resample

from kroncov.chunks import Chunks, Sums, is_lazy
from kroncov.gaussian import Completion
from kroncov.screening.declarations import Declared
from kroncov.screening.stack import StackScreen
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, Shape

COLLAPSED = Kind(
    "collapsed_noise",
    "The noise variance collapsed to zero at n_components={rank}, since nothing varies outside so many "
    "directions. It is held at a floor, so densities and deviations are overconfident.",
)


def as_matrices(X: Any, shape: Shape | None, keep_lazy: bool = False) -> Any:
    """X as (samples, d_1, ..., d_K). Flat input takes `shape`, or else is a stack of one-column matrices.

    With `keep_lazy`, a memory map or dask array is not loaded; `summarise` checks its values.
    """
    if not (keep_lazy and (is_lazy(X) or isinstance(X, np.memmap))):
        X = check_array(unmasked(X), dtype="numeric", allow_nd=True, ensure_all_finite=False, input_name="X")
        X = np.ascontiguousarray(_quiet(X), dtype=None if keep_lazy and X.dtype.kind == "f" else float)
        _refuse_infinity(X)
    if X.ndim < 2 or 0 in X.shape:
        raise ValueError(f"X must be (samples, rows, cols), flat, or with more axes, not of shape {X.shape}.")
    if shape is None:
        return X if X.ndim > 2 else X[:, :, None]
    if np.ndim(shape) != 1 or not len(shape) or not all(isinstance(d, Integral) and d > 0 for d in shape):
        raise ValueError(f"shape must be positive integers, such as (rows, cols), not {shape!r}.")
    if X.shape[1:] not in (tuple(shape), (prod(shape),)):
        raise ValueError(f"X has samples of shape {X.shape[1:]}, which do not match shape={tuple(shape)}.")
    return X.reshape(X.shape[0], *shape)


def screened(samples: Array) -> Array:
    """For what fills nothing, such as a test or a classifier: plain numbers, with NaN for the wild ones."""
    screen, findings = StackScreen.fit(samples, Declared(turn=0).with_bounds(None))
    for finding in findings:
        report(finding)
    return screen.trusted(samples)


def unmasked(X: Any) -> Any:
    """X with NaN wherever it, or an array inside it, is masked. NumPy's conversions would drop the mask."""
    if isinstance(X, list | tuple):
        return [unmasked(item) for item in X]
    if hasattr(X, "__array__") and not hasattr(X, "columns"):  # a netCDF variable hands over a masked array
        X = np.asanyarray(X)
    return np.ma.filled(X.astype(float), np.nan) if isinstance(X, np.ma.MaskedArray) else X


def resolve_rank(rank: Any, largest: int, name: str = "n_components") -> int:
    """An integer rank from an integer, or from a float in (0, 1] that is a share of the largest."""
    if isinstance(rank, Integral) and not isinstance(rank, bool) and 1 <= int(rank) <= largest:
        return int(rank)
    if isinstance(rank, Real) and not isinstance(rank, Integral) and 0 < float(rank) <= 1:
        return max(1, round(float(rank) * largest))
    raise ValueError(
        f"{name} must be an integer from 1 to {largest} for this data, or a share in (0, 1], not {rank!r}."
    )


def resolve_ranks(ranks: Any, largest: Shape) -> Shape:
    """(q_rows, q_cols) from a pair of ranks, or from one rank for both sides that have a choice."""
    if isinstance(ranks, Integral) and max(largest) > 1:
        ranks = [ranks if side > 1 else 1 for side in largest]
    pair = [ranks, ranks] if isinstance(ranks, Real) else list(ranks)
    if len(pair) != 2:
        raise ValueError(f"n_components must be a pair (q_rows, q_cols), not {ranks!r}.")
    q_rows, q_cols = (resolve_rank(pair[k], largest[k], f"n_components[{k}]") for k in range(2))
    return q_rows, q_cols


def require_two_samples(X: Any, model: object) -> None:
    if X.shape[0] < 2:
        raise ValueError(
            f"{type(model).__name__} learns from differences between samples, but X has 1 sample. "
            "BFCM, MatrixGP and HOSVD can fit a single matrix."
        )


def warn_of_collapse(rank: Any) -> None:
    report(Finding(COLLAPSED, {"rank": rank}), RuntimeWarning)


@dataclass(frozen=True)
class Summary:
    """Per entry, the `counts` and `means` of its observations (the overall mean, `centre`, if it has none).

    `variance` is the average variance of an entry over the samples. Where the samples are too few to tell,
    it leans on the variance of all entries together; for constant data it is 1. That variance is `overall`.
    """

    counts: Array
    means: Array
    centre: float
    variance: float
    overall: float


def summarise(chunks: Chunks) -> Summary:
    """Two passes over chunks of `Completion`: one for the means, one for the spread about them."""
    counts, totals = chunks.sum(_totals)
    if not counts.any():
        raise ValueError("X has no observed entry: all of it is NaN.")
    centre = totals.sum() / counts.sum()
    means = np.where(counts > 0, totals / np.maximum(counts, 1), centre)
    with np.errstate(over="ignore"):
        (within,) = chunks.sum(partial(_spread, means))
        overall = (within + (counts * (means - centre) ** 2).sum()) / counts.sum()
    variance = (within + overall) / (counts.sum() - np.count_nonzero(counts) + 1)
    if not np.isfinite(variance):
        raise ValueError("X has values too large to square; rescale it.")
    if overall <= (1e-14 * centre) ** 2:
        variance, overall = 1.0, 0.0
    return Summary(counts, means, float(centre), float(variance), float(overall))


def _quiet(X: Array) -> Array:
    """X without signalling NaN, such as R's NA, on which every operation would warn."""
    try:
        with np.errstate(invalid="raise", over="ignore"):
            X.sum()
    except FloatingPointError:
        return np.where(np.isnan(X), np.nan, X)
    return X


def _refuse_infinity(X: Array) -> None:
    if np.isinf(X).any():
        raise ValueError("Input X contains infinity. Mark a missing entry with NaN.")


def _totals(chunk: Completion) -> Sums:
    totals = chunk.X.sum(axis=0, dtype=float)
    if np.isfinite(totals).all():
        return np.full(totals.shape, len(chunk.X)), totals
    _refuse_infinity(chunk.X)
    return len(chunk.X) - np.isnan(chunk.X).sum(axis=0), np.nansum(chunk.X, axis=0, dtype=float)


def _spread(means: Array, chunk: Completion) -> Sums:
    deviations = (chunk.X - means).ravel()
    deviations[chunk.where] = 0
    return (deviations @ deviations,)


def some_samples(X: Any, most: int) -> Any:
    """X itself, or `most` of its samples. They are drawn, since every n-th might all be of one kind."""
    return resample(X, replace=False, n_samples=most, random_state=0) if len(X) > most else X
