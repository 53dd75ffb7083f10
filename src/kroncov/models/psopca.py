"""Probabilistic second-order PCA (Yu, Bi and Ye 2008): equation (2) of the 2DPPCA paper."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np

from kroncov.chunks import Sums
from kroncov.gaussian import KroneckerGaussian
from kroncov.gaussian.distribution import falling_eigh
from kroncov.gaussian.tensors import sandwich
from kroncov.models.bilinear import BilinearModel, Factor, balanced, kronecker
from kroncov.models.expectation import Expectation
from kroncov.models.inputs import warn_of_collapse
from kroncov.models.scatter import COLS, ROWS, lines
from kroncov.typing import Array, Shape

FLOOR = 1e-8  # the least noise variance, as a share of an entry's variance
VARIANCE_STEPS = 20


class PSOPCA(BilinearModel):
    """X = A Z B' + mean_ + noise, so `X.ravel()` has covariance kron(A A', B B') + noise_variance_ I.

    A is `row_loadings_` and B is `col_loadings_`. `transform` is the exact E[Z | X], flattened by rows.
    The parameters and `log_likelihoods_` are as in `TwoDPPCA`.
    """

    _state = ("noise_variance_",)

    def _maximise(self, data: Expectation, ranks: Shape, start: KroneckerGaussian | None) -> None:
        state = self._first_state(data, ranks, start)
        self._converge(state.sweeps(data))
        if state.noise <= state.floor:
            warn_of_collapse(ranks)
        sides = balanced(*state.sides)
        self.gaussian_, self.noise_variance_ = kronecker(*sides, state.noise), float(state.noise)
        self.row_loadings_, self.col_loadings_ = (
            vectors[:, :q] * np.sqrt(values[:q]) for (values, vectors), q in zip(sides, ranks, strict=True)
        )

    def _first_state(self, data: Expectation, ranks: Shape, start: KroneckerGaussian | None) -> "_State":
        if start is None:
            return _State.from_glram(data, ranks, None)
        A, B = self.row_loadings_, self.col_loadings_
        if (A.shape[1], B.shape[1]) != ranks:
            return _State.from_glram(data, ranks, start.basis.cols[:, : B.shape[1]])
        sides = [_truncated(Factor(*falling_eigh(W @ W.T)), W.shape[1]) for W in (A, B)]
        return _State(ranks, sides, self.noise_variance_, FLOOR * data.summary.variance)


@dataclass
class _State:
    """X = U F V' + noise, where the entries of the core F are independent with variances a b'."""

    ranks: Shape
    sides: list[Factor]
    noise: float
    floor: float

    @classmethod
    def from_glram(cls, data: Expectation, ranks: Shape, V: Array | None) -> "_State":
        """Start from a sweep of GLRAM, which begins at V, with the noise that it leaves."""
        a, U = falling_eigh(data.scatter(ROWS, V))
        b, V = falling_eigh(data.scatter(COLS, U[:, : ranks[ROWS]]))
        floor, size = FLOOR * data.summary.variance, len(a) * len(b)
        left_out = size * data.summary.variance * (1 - 1 / data.count) - b[: ranks[COLS]].sum()
        a, b = a + floor, b + floor
        sides = [Factor(a / a[: ranks[ROWS]].sum(), U), Factor(b, V)]
        noise = max(left_out / max(size - ranks[ROWS] * ranks[COLS], 1), floor)
        return cls(ranks, list(map(_truncated, sides, ranks)), noise, floor)

    def sweeps(self, data: Expectation) -> Iterator[tuple[float, float]]:
        """Each sweep yields the log likelihood of a sample, and its gain."""
        likelihood = self._fit_variances(data)
        while True:
            self._turn(data, ROWS)
            self._turn(data, COLS)
            before, likelihood = likelihood, self._fit_variances(data)
            yield likelihood, likelihood - before

    def _fit_variances(self, data: Expectation) -> float:
        """Raise the likelihood over a, b and the noise, in which EM would crawl, and return it.

        Each variance is multiplied by the root of (its slope from the data / its slope from the determinant),
        a step that cannot lower the likelihood.
        """
        (a, U), (b, V), noise = self._leading(ROWS), self._leading(COLS), self.noise
        total, squares = data.average(partial(_energies, U, V), self._gaussian(data))
        outside, others = max(total - squares.sum(), 0), len(U) * len(V) - squares.size
        least = 1e-6 * self.floor  # keeps a direction without signal from dividing by zero
        for _ in range(VARIANCE_STEPS):
            P = 1 / (np.outer(a, b) + noise)
            a = a * np.sqrt((squares * P * P) @ b / (P @ b)) + least / b.max()
            P = 1 / (np.outer(a, b) + noise)
            b = b * np.sqrt(a @ (squares * P * P) / (a @ P)) + least / a.max()
            kept = noise / (np.outer(a, b) + noise)
            ratio = (np.vdot(squares * kept, kept) + outside) / (noise * (kept.sum() + others))
            noise = max(noise * np.sqrt(ratio), self.floor)
        self.sides, self.noise = [_reordered(self.sides[ROWS], a), _reordered(self.sides[COLS], b)], noise
        spectrum = np.outer(a, b) + noise
        inside = (np.log(2 * np.pi * spectrum) + squares / spectrum).sum()
        return -(inside + others * np.log(2 * np.pi * noise) + outside / noise) / 2

    def _turn(self, data: Expectation, side: int) -> None:
        """One step of EM on the loadings of a side.

        The step also fits the covariance of the core's rows, and then folds it into the loadings (parameter
        expansion). Without that, EM all but stops turning the loadings when the noise is small.
        """
        (a, U), (b, V) = self._leading(side), self._leading(1 - side)
        signal = np.outer(b, a)
        kept = signal / (signal + self.noise)  # E[F | X] = kept * U' X V, and Var[F | X] = kept * noise
        cross, second, whitened = data.average(partial(_moments, side, U, V, kept, b), self._gaussian(data))
        L = np.linalg.solve(second + np.diag(self.noise * kept.sum(axis=0)), cross.T).T
        core = (whitened + np.diag((self.noise / b) @ kept)) / len(b)
        if L.any():
            self.sides[side] = _truncated(Factor(*falling_eigh(L @ core @ L.T)), len(a))

    def _leading(self, side: int) -> tuple[Array, Array]:
        values, vectors = self.sides[side]
        return values[: self.ranks[side]], vectors[:, : self.ranks[side]]

    def _gaussian(self, data: Expectation) -> KroneckerGaussian | None:
        return None if data.complete else kronecker(self.sides[ROWS], self.sides[COLS], self.noise)


def _reordered(factor: Factor, leading: Array) -> Factor:
    """`factor` with these for its leading eigenvalues."""
    values = np.concatenate([leading, factor.values[len(leading) :]])
    order = np.argsort(-values, kind="stable")
    return Factor(values[order], factor.vectors[:, order])


def _energies(U: Array, V: Array, Y: Array) -> Sums:
    """The sums of |Y|^2 and of the squares of U' Y V."""
    cores = sandwich(U.T, Y, V)
    return np.vdot(Y, Y), np.einsum("nij,nij->ij", cores, cores)


def _truncated(factor: Factor, rank: int) -> Factor:
    """Exactly `rank` positive eigenvalues."""
    values = np.maximum(factor.values, 1e-14 * factor.values[0])
    values[rank:] = 0
    return Factor(values, factor.vectors)


def _moments(side: int, U: Array, V: Array, kept: Array, b: Array, Y: Array) -> Sums:
    """With M = E[F | Y], the sums of Y V M', M M' and M diag(1 / b) M'."""
    projected = lines(Y, side, V).reshape(-1, len(U))
    M = (projected @ U).reshape(-1, *kept.shape)
    M *= kept
    means, whitened = M.reshape(len(projected), -1), (M / np.sqrt(b)[:, None]).reshape(len(projected), -1)
    return projected.T @ means, means.T @ means, whitened.T @ whitened
