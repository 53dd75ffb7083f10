"""Conjugate gradients on the missing entries of a whole batch at once."""

from collections.abc import Callable
from math import prod

import numpy as np

from kroncov.gaussian.holes import places
from kroncov.typing import Array, Shape


def conjugate_gradients(
    precision: Callable[[Array], Array],
    shape: Shape,
    index: Array,
    residual: Array,
    preconditioner: Array,
    threshold: Array,
    max_steps: Array,
) -> tuple[Array, Array]:
    """Solve P_mm x = residual for each sample, where row n of `index` lists the entries m of sample n.

    `preconditioner` is 1 / diag(P_mm), and 0 on padding, which keeps the padding out of every search
    direction. A sample leaves the batch once r' preconditioner r is down to its `threshold`, or after its
    `max_steps`. Returns the solutions, and which of them converged.
    """
    size = prod(shape)
    solutions, converged = np.zeros_like(residual), np.zeros(len(index), dtype=bool)
    active, where = np.arange(len(index)), places(index, size)
    x, r = np.zeros_like(residual), residual.copy()
    p = r * preconditioner
    rz = np.vecdot(r, p)
    spread = np.zeros(len(index) * size, dtype=r.dtype)
    for step in range(int(max_steps.max()) + 1):
        done = rz <= threshold[active]
        leaving = done | (step >= max_steps[active])
        if leaving.any():
            solutions[active[leaving]], converged[active[leaving]] = x[leaving], done[leaving]
            active, x, r, p, rz, preconditioner = (v[~leaving] for v in (active, x, r, p, rz, preconditioner))
            if not len(active):
                break
            where, spread = places(index[active], size), np.zeros(len(active) * size, dtype=r.dtype)
        spread[where] = p
        Pp = precision(spread.reshape(-1, *shape)).take(where)
        alpha = (rz / np.vecdot(p, Pp))[:, None]
        x += alpha * p
        r -= alpha * Pp
        z = r * preconditioner
        rz, previous = np.vecdot(r, z), rz
        p *= (rz / previous)[:, None]
        p += z
    return solutions, converged
