"""Probabilistic PCA for 2D data (Zhao, Yu and Kwok 2011), by conditional maximisation."""

from collections.abc import Iterator
from functools import cache

import numpy as np

from kroncov.gaussian import KroneckerGaussian
from kroncov.gaussian.distribution import falling_eigh
from kroncov.models.bilinear import BilinearModel, Factor, balanced, kronecker
from kroncov.models.expectation import Expectation
from kroncov.models.inputs import warn_of_collapse
from kroncov.models.scatter import COLS, ROWS
from kroncov.typing import Array, Shape

# A side's noise variance, as a share of its largest variance.
COLLAPSED = 1e-11  # no more than rounding error
FLOOR = 1e-6  # where the default ranks hold it


class TwoDPPCA(BilinearModel):
    """X is matrix normal about `mean_`, with a PPCA covariance on each side: equations (3), (4) and (7).

        row_covariance_ = A A' + row_noise_variance_ I,   A = row_loadings_ (rows x q_rows)
        col_covariance_ = B B' + col_noise_variance_ I,   B = col_loadings_ (cols x q_cols)

    `transform` is E[Z | X], flattened by rows. `n_components` is (q_rows, q_cols), integers or shares of
    `max_components`; by default a quarter. Ranks at which a noise variance collapses raise ValueError; the
    default ranks hold it at a floor and warn.

    Sweeps stop once they gain at most `tol` in log likelihood an entry. `log_likelihoods_` has the mean log
    likelihood of a sample after each; with missing entries, its expectation over them. With `warm_start`,
    sweeps begin from the last fit, whatever its ranks.
    """

    _state = ("row_covariance_", "col_covariance_", "row_noise_variance_", "col_noise_variance_")

    def _maximise(self, data: Expectation, ranks: Shape, start: KroneckerGaussian | None) -> None:
        if start is None:
            sides = [Factor(np.full(d, np.sqrt(data.summary.variance)), np.eye(d)) for d in self.shape_]
        else:
            a, b = start.spectrum[:, 0], start.spectrum[0] / start.spectrum[0, 0]
            sides = [Factor(a, start.basis.rows), Factor(b, start.basis.cols)]
        self._converge(self._sweeps(data, ranks, sides))
        floors = [FLOOR * _largest(sides[side].values, sides[1 - side], data) for side in (ROWS, COLS)]
        if self.n_components is None and any(sides[k].values[-1] < 2 * floors[k] for k in (ROWS, COLS)):
            warn_of_collapse(ranks)
        rows, cols = balanced(*sides)
        self.gaussian_ = kronecker(rows, cols)
        self.row_covariance_, self.col_covariance_ = rows.matrix, cols.matrix
        self.row_loadings_, self.row_noise_variance_ = _loadings(rows, ranks[ROWS])
        self.col_loadings_, self.col_noise_variance_ = _loadings(cols, ranks[COLS])

    def _sweeps(self, data: Expectation, ranks: Shape, sides: list[Factor]) -> Iterator[tuple[float, float]]:
        """Maximise (8) over each of `sides` in turn, in place. Given the other side, it is PPCA's problem."""
        plain_scatter = cache(data.scatter)
        while True:
            gain = 0.0
            for side in (ROWS, COLS):
                values, vectors = sides[1 - side]
                if data.complete:
                    # inv(B B' + s I) = (I - W W') / s, so a sweep projects on q directions, not on all.
                    W = (vectors * np.sqrt(1 - values[-1] / values))[:, values > values[-1]]
                    S = (plain_scatter(side) - data.scatter(side, W)) / values[-1]
                else:
                    S = data.scatter(side, vectors / np.sqrt(values), kronecker(sides[ROWS], sides[COLS]))
                S /= len(values)
                # Nothing ties an unseen line to the others, and the draws' noise would add up over sweeps.
                unseen = ~data.summary.counts.any(axis=1 - side)
                S[unseen] = S[:, unseen] = 0
                S[unseen, unseen] = sides[side].values[-1]
                before, fitted = sides[side], _likeliest(S, ranks[side])
                largest = _largest(fitted.values, sides[1 - side], data)
                if self.n_components is None:
                    np.maximum(fitted.values, FLOOR * largest, out=fitted.values)
                elif fitted.values[-1] <= COLLAPSED * largest:
                    raise ValueError(
                        f"The {('row', 'column')[side]} noise variance collapsed to zero at n_components="
                        f"{ranks}: nothing varies outside so many directions, as happens with few samples "
                        "or with constant rows or columns. Lower n_components."
                    )
                sides[side] = fitted
                deviance = _deviance(sides[side], S)
                gain += len(values) * (_deviance(before, S) - deviance) / 2
            rows, cols = self.shape_
            constant = cols * np.log(2 * np.pi * sides[ROWS].values).sum()
            yield -(rows * deviance + constant) / 2, gain


def _likeliest(S: Array, rank: int) -> Factor:
    """The A A' + s I that best explains S: its leading eigenvalues, then the mean of the others."""
    values, vectors = falling_eigh(S)
    if rank < len(values):
        values[rank:] = values[rank:].mean()
    return Factor(values, vectors)


def _largest(values: Array, other: Factor, data: Expectation) -> float:
    """The largest of a side's variances; for constant data, a stand-in that is not zero."""
    return max(values[0], data.summary.variance / other.values[0])


def _deviance(factor: Factor, S: Array) -> float:
    """logdet(R) + tr(inv(R) S)."""
    values, vectors = factor
    return np.log(values).sum() + np.vdot(vectors / values, S @ vectors)


def _loadings(factor: Factor, rank: int) -> tuple[Array, float]:
    """A = U sqrt(eigenvalues - s), and s. A side of length 1 is all signal."""
    values, vectors = factor
    noise = float(values[-1]) if rank < len(values) else 0.0
    return vectors[:, :rank] * np.sqrt(np.maximum(values[:rank] - noise, 0)), noise
