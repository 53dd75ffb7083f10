"""Rivals that fill a field. Each takes a DataArray of (time, y, x)."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, Self

import numpy as np
import xarray as xr
from scipy.linalg import eigh

from kroncov.interpolation import interpolate
from kroncov.screening.clock import since_first
from kroncov.validation import hold_out

ALPHA = 0.01  # the diffusion of one pass of DINEOF's filter, in squares of the shortest step
PATIENCE = 3  # further ranks that are tried after the best so far


class LinearInTime:
    """Join each cell's readings by lines over the dates. A cell that has none gets the overall mean."""

    def fit(self, X: xr.DataArray) -> Self:
        return self

    def impute(self, X: xr.DataArray) -> np.ndarray:
        return interpolate(X.values, empty=float(X.mean()), times=since_first(X["time"].values))


def time_filter(times: np.ndarray, passes: int) -> np.ndarray:
    """The matrix of so many steps of diffusion along `times`, with no flux at the ends."""
    if len(times) < 2:
        return np.eye(len(times))
    steps = np.diff(times) / np.diff(times).min()
    widths = (np.r_[steps[0], steps] + np.r_[steps, steps[-1]]) / 2
    flux = np.pad(np.diff(np.eye(len(times)), axis=0) / steps[:, None], [(1, 1), (0, 0)])
    return np.linalg.matrix_power(
        np.eye(len(times)) + ALPHA * np.diff(flux, axis=0) / widths[:, None], passes
    )


class DINEOF:
    """Beckers and Rixen (2003): refill the gaps from the leading EOFs until they settle, rank by rank.

    With X the (frames, cells) anomalies, the gaps take V V' X, where V holds the leading eigenvectors of
    F X X' F'. F is the filter in time of Alvera-Azcarate et al. (2009). The rank, and the filter's number of
    `passes`, are those that best predict the share `held` of the readings, under other frames' clouds.
    """

    def __init__(
        self,
        max_rank: int = 50,
        passes: Sequence[int] = (0, 3, 30, 300),
        held: float = 0.1,
        tol: float = 1e-3,
        max_iter: int = 100,
        random_state: int = 0,
    ) -> None:
        self.max_rank = max_rank
        self.passes = passes
        self.held = held
        self.tol = tol
        self.max_iter = max_iter
        self.random_state = random_state

    def fit(self, X: xr.DataArray) -> Self:
        seen, rng = np.isfinite(X.values), np.random.default_rng(self.random_state)
        held = hold_out(~seen & seen.any(axis=0), rng, most=self.held, axes=(0,), observed=seen)
        answers, errors = X.values[held], dict[tuple[int, int], float]()
        for passes in self.passes:
            path: list[float] = []
            for filled in self._path(X.where(~held), passes):
                path.append(float(np.mean((filled[held] - answers) ** 2)))
                errors[passes, len(path)] = path[-1]
                if len(path) - 1 - np.argmin(path) >= PATIENCE:
                    break
        self.passes_, self.rank_ = min(errors, key=errors.__getitem__)
        return self

    def impute(self, X: xr.DataArray) -> np.ndarray:
        return X.fillna(next(islice(self._path(X, self.passes_), self.rank_ - 1, None))).values

    def _path(self, X: xr.DataArray, passes: int) -> Iterator[np.ndarray]:
        """The filled field at ranks 1, 2 and so on, each started from the last."""
        cells, mean = X.notnull().any("time").values, float(X.mean())
        anomalies: Any = np.ascontiguousarray(X.values[:, cells] - mean, dtype=np.float32)
        settled = self.tol**2 * np.nanmean(anomalies**2) * np.isnan(anomalies).sum()
        gaps, anomalies = np.isnan(anomalies).astype(np.float32), np.nan_to_num(anomalies)
        F, frames = time_filter(since_first(X["time"].values), passes).astype(np.float32), len(X)
        for rank in range(1, max(min(self.max_rank, frames - 1), 1) + 1):
            smooth = F @ anomalies
            V = eigh(smooth @ smooth.T, subset_by_index=(frames - rank, frames - 1))[1]
            for _ in range(self.max_iter):
                change = (V @ (V.T @ anomalies) - anomalies) * gaps
                anomalies += change
                # One step of subspace iteration keeps up with the slow change of the gaps.
                V = np.linalg.qr(F @ (anomalies @ (anomalies.T @ (F.T @ V))))[0]
                if np.vdot(change, change) <= settled:
                    break
            filled = np.full(X.shape, mean)
            filled[:, cells] += anomalies
            yield filled
