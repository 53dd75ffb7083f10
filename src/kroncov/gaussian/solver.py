"""Conditional means by the cheapest of three routes: factor P_mm, factor K_oo, or conjugate gradients."""

import warnings
from collections.abc import Callable
from math import prod
from typing import Any, Literal

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from kroncov.gaussian.direct import MissingBlock, ObservedBlock
from kroncov.gaussian.distribution import KroneckerGaussian
from kroncov.gaussian.holes import Holes, places
from kroncov.gaussian.iterative import Operator, conjugate_gradients
from kroncov.typing import Array, Shape

Route = Literal["auto", "missing", "observed", "iterative"]

EXACT = 1e-9  # a residual, in conditional deviations, at which the means are good to 1e-8
LARGEST_BLOCK = 5000  # 200 MB; no larger block is factored
MOST_STEPS = 5000
STEP_OVERHEAD = 4e6  # the multiplications that could be done while Python runs one step of the gradients
SINGLE_PRECISION_GAIN = 1e-5  # the most that one solve in single precision shrinks a residual


class Solver:
    """Fills the holes of centred samples under one Gaussian. It keeps a factor for the next chunk."""

    def __init__(self, gaussian: KroneckerGaussian, route: Route = "auto") -> None:
        self.gaussian, self.route = gaussian, route
        self._last: dict[bytes, MissingBlock | ObservedBlock] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Solver, (self.gaussian, self.route)

    def dtype(self, tol: float) -> type[np.floating]:
        """Single precision, where its rounding stays well under `tol` in the direction of least variance."""
        spectrum = self.gaussian.spectrum
        return np.float32 if 1e-6 * np.sqrt(spectrum.max() / spectrum.min()) < tol else np.float64

    def tolerance(self, error: float) -> float:
        """The `tol` at which fills are within about `error` of their own deviations, whatever the gaps.

        A residual is in deviations given all other entries. In a long gap of smooth data the true deviation
        is far larger, up to the marginal one, and the residual must be smaller by that factor.
        """
        spectrum = self.gaussian.spectrum / self.gaussian.spectrum.mean()
        return error / float(np.sqrt(np.mean(1 / spectrum)))

    def apply(self, power: float, X: Array) -> Array:
        """K^power X, in the precision of X."""
        return self.gaussian.operator(power, X.dtype)(X)

    def complete(self, holes: Holes, Y: Array, tol: float = EXACT) -> None:
        """Overwrite the missing entries of Y with their conditional means, starting from what they hold.

        Y is (copies, samples, ...), contiguous and centred; the copies of a sample share its mask.
        Gradients run only for as long as they cost less than factoring, so a mask on which they crawl (a
        large hole) costs at most twice the better route.
        """
        pending = holes.counts > 0
        affordable = self._affordable_steps(holes, len(Y))
        expected = -3 * np.log10(tol) / np.maximum(1 - holes.counts / holes.size, 0.05) ** 2
        iterate = pending & ~holes.crawls & (affordable >= np.minimum(expected, MOST_STEPS))
        for sample in np.unique(holes.label, return_index=True)[1] if self._last else ():
            if holes.mask[sample].tobytes() in self._last:  # its factor is already paid for
                iterate[holes.label == holes.label[sample]] = False
        if iterate.any():
            pending[iterate] = ~self._iterate(holes, Y, iterate, affordable[iterate], tol)
            holes.crawls |= iterate & pending & self.can_factor(holes)
        stuck = pending & ~self.can_factor(holes)
        if stuck.any():
            message = f"Conjugate gradients did not converge in {MOST_STEPS} steps for {stuck.sum()} samples."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        by_observed = self._by_observed(holes.counts, holes.size)
        self._solve_missing(holes, Y, pending & ~stuck & ~by_observed)
        self._solve_observed(holes, Y, pending & ~stuck & by_observed)

    def fill(self, Y: Array, tol: float = EXACT) -> Array:
        """Centred samples, with their conditional means in place of NaN."""
        gaps = np.isnan(Y)
        filled = np.ascontiguousarray(np.where(gaps, 0, Y))
        if gaps.any():
            self.complete(Holes(gaps), filled[None], tol)
        return filled

    def can_factor(self, holes: Holes) -> Array:
        side = np.minimum(holes.counts, holes.size - holes.counts)
        return side <= {"auto": LARGEST_BLOCK, "iterative": -1}.get(self.route, holes.size)

    def factor(self, mask: Array) -> MissingBlock | ObservedBlock:
        key = mask.tobytes()
        if (block := self._last.get(key)) is None:
            kind = ObservedBlock if self._by_observed(np.count_nonzero(mask), mask.size) else MissingBlock
            block = kind(self.gaussian, mask)
            self._last = {key: block}
        return block

    def _by_observed(self, counts: Any, size: int) -> Any:
        return 2 * counts > {"missing": 2 * size, "observed": 0}.get(self.route, size)

    def _affordable_steps(self, holes: Holes, copies: int) -> Array:
        """How many steps of the gradients cost as much as a sample's share of factoring its mask.

        Costs are in single-precision multiplications; the constants are measured.
        """
        if self.route in ("missing", "observed"):
            return np.zeros(len(holes.counts), dtype=int)
        shape = self.gaussian.shape
        side = np.minimum(holes.counts, holes.size - holes.counts).astype(float)
        factoring = 4e6 + side**3 + (4 * shape[0] + 100) * side**2 + 100 * side * holes.size
        step = holes.size * (2 * sum(shape) + 60) + 300 * holes.counts
        step_of_each = step * copies + STEP_OVERHEAD / len(holes.counts)
        steps = factoring / (step_of_each * np.bincount(holes.label)[holes.label])
        return np.where(self.can_factor(holes), np.minimum(steps, MOST_STEPS), MOST_STEPS).astype(int)

    def _iterate(self, holes: Holes, Y: Array, chosen: Array, steps: Array, tol: float) -> Array:
        """Solve in single precision, refine against residuals in Y's own, and say which samples converged."""
        gaussian, copies = self.gaussian, len(Y)
        batch = (Y if chosen.all() else Y[:, chosen].copy()).reshape(-1, *gaussian.shape)
        index, real = (np.tile(part[chosen], (copies, 1)) for part in (holes.index, holes.real))
        where, steps = places(index, holes.size), np.tile(steps, copies)
        # In units of the smallest variance, so that no scale of the data overflows single precision.
        unit = float(gaussian.spectrum.min())
        preconditioner = (1 / (unit * gaussian.diagonal(-1))).astype(Y.dtype).take(index) * real
        goal = tol**2 * real.sum(axis=1)
        rounds = [np.float32] if Y.dtype == np.float32 else [np.float32, np.float32, np.float64]
        converged = np.zeros(len(batch), dtype=bool)
        for dtype in rounds if unit > 1e-9 * gaussian.spectrum.max() else [Y.dtype.type]:
            residual = self.apply(-1, batch).take(where) * -(unit**0.5)
            energy = np.vecdot(residual, residual * preconditioner)
            if (converged := energy <= goal).all():
                break
            threshold = np.maximum(goal, energy * SINGLE_PRECISION_GAIN**2 * (dtype == np.float32))
            change, converged = conjugate_gradients(
                _block(gaussian.operator(-1, dtype, unit), gaussian.shape, index),
                residual.astype(dtype, copy=False),
                preconditioner.astype(dtype, copy=False),
                threshold,
                steps,
            )
            batch.reshape(-1)[where] += change.astype(Y.dtype, copy=False) * unit**0.5
            steps = np.where(converged | (steps == MOST_STEPS), steps, 0)
        if not chosen.all():
            Y[:, chosen] = batch.reshape(copies, -1, *gaussian.shape)
        return np.logical_and.reduce(converged.reshape(copies, -1))

    def _solve_missing(self, holes: Holes, Y: Array, chosen: Array) -> None:
        """y_m -= inv(P_mm) (P y)_m."""
        if not chosen.any():
            return
        flat = Y.reshape(len(Y), -1, holes.size)
        gradient = self.apply(-1, Y if chosen.all() else Y[:, chosen]).reshape(len(Y), -1, holes.size)
        position = np.cumsum(chosen) - 1
        for mask, members in holes.groups(chosen):
            block = self.factor(mask)
            slope = gradient[:, position[members, None], block.entries]
            change = block.solve(slope.reshape(-1, len(block.entries)))
            flat[:, members[:, None], block.entries] -= change.reshape(slope.shape)

    def _solve_observed(self, holes: Holes, Y: Array, chosen: Array) -> None:
        """y_m = K_mo inv(K_oo) y_o."""
        if not chosen.any():
            return
        flat = Y.reshape(len(Y), -1, holes.size)
        weights = np.zeros_like(flat)
        for mask, members in holes.groups(chosen):
            block = self.factor(mask)
            seen = flat[:, members[:, None], block.entries]
            solved = block.solve(seen.reshape(len(Y) * len(members), -1))
            weights[:, members[:, None], block.entries] = solved.reshape(seen.shape)
        means = self.apply(1, weights.reshape(Y.shape)).reshape(flat.shape)
        np.copyto(flat, means, where=holes.mask & chosen[:, None])


def _block(precision: Callable[[Array], Array], shape: Shape, index: Array) -> Operator:
    """P_mm, where row n of `index` lists the entries m of sample n."""
    where, spread = index[:0], np.zeros(0)

    def product(vectors: Array, samples: Array) -> Array:
        nonlocal where, spread
        if len(samples) != len(where):  # samples only ever leave the batch
            where = places(index[samples], prod(shape))
            spread = np.zeros(len(samples) * prod(shape), dtype=vectors.dtype)
        spread[where] = vectors
        return precision(spread.reshape(-1, *shape)).take(where)

    return product
