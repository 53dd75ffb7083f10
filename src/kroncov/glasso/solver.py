"""The graphical lasso: check the input, split it into independent blocks, and solve each."""

import warnings
from dataclasses import dataclass
from numbers import Integral, Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse.csgraph import connected_components
from sklearn.exceptions import ConvergenceWarning

from kroncov.glasso.dual import solve
from kroncov.glasso.problem import RIDGE, Point, Problem, cholesky, inverse


@dataclass(frozen=True)
class GraphicalLassoFit:
    """A positive definite `precision` with exact zeros, and `covariance`, its inverse.

    `violation` is the largest violation of the optimality conditions by that pair, and `n_iter`
    the number of sweeps over the columns in the block that took most.
    """

    precision: np.ndarray
    covariance: np.ndarray
    converged: bool
    n_iter: int
    violation: float


def graphical_lasso(
    S: ArrayLike,
    alpha: float | np.ndarray,
    *,
    tol: float = 1e-5,
    penalize_diagonal: bool = True,
    max_iter: int = 1000,
    init: ArrayLike | None = None,
) -> GraphicalLassoFit:
    """Minimise  -logdet Q + tr(S Q) + alpha * sum_ij |Q_ij|  over positive definite Q.

    Parameters
    ----------
    S : a covariance matrix. It may be singular, badly scaled or ill-conditioned.
    alpha : the penalty, in the units of S. A symmetric array gives each Q_ij its own.
    tol : bounds the largest violation of the optimality conditions, in the units of S. Where
        variances are below 1, it bounds the violation relative to them as well.
    penalize_diagonal : whether the sum includes i = j.
    max_iter : the most sweeps over the columns.
    init : a positive definite precision to start from. The result's objective is no worse than
        its, converged or not.

    Warns with ConvergenceWarning, and sets `converged` to False, if `tol` was not reached or
    there is no minimum. The precision is positive definite even then.
    """
    S = _symmetric(S, "S")
    _check(S, alpha, tol, max_iter)
    start = None if init is None else _checked_start(init, S.shape)
    penalty = np.full(S.shape, alpha, dtype=float)
    penalty.flat[:: len(S) + 1] *= penalize_diagonal

    # A variable on its own has a closed form.
    variances = S.diagonal() + penalty.diagonal()
    constant = variances < np.finfo(float).tiny
    variances[constant] = RIDGE * (variances.max() or 1.0)
    if start is not None:
        variances[constant] = np.minimum(variances, 1 / start.diagonal())[constant]
    precision, covariance = np.diag(1 / variances), np.diag(variances)
    violation, n_iter = float(variances[constant].max(initial=0.0)), 0
    bounded, reached = not constant.any(), True

    for members in _blocks(S, penalty):
        block = np.ix_(members, members)
        if constant[members].any():
            raise ValueError("S is not positive semi-definite: a variable of zero variance has a covariance.")
        problem = Problem.scaled(S[block], penalty[block])
        given = None if start is None else problem.measure(start[block] * problem.units)
        if not problem.penalty.any():
            W, singular = problem.feasible()
            point, bounded = _invert(problem, W, given), bounded and not singular
        else:
            point, sweeps = solve(problem, given, tol, max_iter)
            n_iter = max(n_iter, sweeps)
        precision[block] = point.precision / problem.units
        covariance[block] = point.covariance * problem.units
        violation, reached = max(violation, point.violation), reached and point.meets(tol)

    if not bounded:
        message = (
            "The graphical lasso has no minimum: S is singular where nothing is penalised, so a small ridge "
            "was added. Use alpha > 0 with penalize_diagonal=True."
        )
    elif not reached:
        remedy = "Raise max_iter." if n_iter == max_iter else "Rounding allows no less: raise tol or alpha."
        message = (
            f"The graphical lasso did not reach tol={tol:g} in {n_iter} sweeps: "
            f"the violation is {violation:.2g}. {remedy}"
        )
    if not (bounded and reached):
        warnings.warn(message, ConvergenceWarning, stacklevel=2)
    return GraphicalLassoFit(precision, covariance, bounded and reached, n_iter, violation)


def _blocks(S: np.ndarray, alpha: np.ndarray) -> list[np.ndarray]:
    """The groups of two or more variables joined by |S_ij| > alpha. Q is zero between groups.

    The rule is exact (Witten, Friedman and Simon 2011; Mazumder and Hastie 2012).
    """
    joined = np.abs(S) > alpha
    np.fill_diagonal(joined, True)
    if len(S) > 1 and joined[joined[0]].any(axis=0).all():  # one group, seen at a fraction of the cost
        return [np.arange(len(S))]
    _, labels = connected_components(joined, directed=False)
    return [np.flatnonzero(labels == label) for label in np.flatnonzero(np.bincount(labels) > 1)]


def _invert(problem: Problem, W: np.ndarray, given: Point | None) -> Point:
    factor = cholesky(W)
    assert factor is not None
    point = problem.measure(inverse(factor))
    assert point is not None
    return given if given and given.beats(point) else point


def _symmetric(matrix: ArrayLike, name: str) -> np.ndarray:
    if np.iscomplexobj(matrix):
        raise ValueError(f"{name} must be real, not complex.")
    array = np.ascontiguousarray(matrix, dtype=float)
    if array.ndim != 2 or array.shape[0] != array.shape[1] or not array.size:
        raise ValueError(f"{name} must be a square matrix, not of shape {np.shape(matrix)}.")
    if not np.isfinite(array).all():
        raise ValueError(f"{name} must be finite, but holds NaN or infinity.")
    deviations = np.sqrt(np.abs(array.diagonal()))
    if (np.abs(array - array.T) > 1e-4 * np.outer(deviations, deviations)).any():
        raise ValueError(f"{name} must be symmetric.")
    return np.ascontiguousarray((array + array.T) / 2)


def _check(S: np.ndarray, alpha: float | np.ndarray, tol: float, max_iter: int) -> None:
    if (S.diagonal() < 0).any():
        raise ValueError("S is not positive semi-definite: it has a negative variance on its diagonal.")
    if isinstance(alpha, np.ndarray):
        if _symmetric(alpha, "alpha").shape != S.shape or (alpha < 0).any():
            raise ValueError(f"An array of alpha must have the shape of S, {S.shape}, and no negative entry.")
    elif not (isinstance(alpha, Real) and 0 <= float(alpha) < np.inf):
        raise ValueError(f"alpha must be a finite number, 0 or more, not {alpha!r}.")
    if not (isinstance(tol, Real) and float(tol) > 0):
        raise ValueError(f"tol must be a positive number, not {tol!r}.")
    if not (isinstance(max_iter, Integral) and int(max_iter) >= 1):
        raise ValueError(f"max_iter must be a positive integer, not {max_iter!r}.")


def _checked_start(init: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    start = _symmetric(init, "init")
    if start.shape != shape:
        raise ValueError(f"init must have the shape of S, {shape}, not {start.shape}.")
    if cholesky(start) is None:
        raise ValueError("init must be a positive definite precision matrix.")
    return start
