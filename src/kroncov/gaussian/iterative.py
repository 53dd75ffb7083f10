"""Preconditioned conjugate gradients, on a batch of systems at once."""

from collections.abc import Callable

import numpy as np

from kroncov.typing import Array

# A product with each of some vectors. Its second argument says which systems of the batch they belong to.
Operator = Callable[[Array, Array], Array]


def conjugate_gradients(
    operator: Operator,
    target: Array,
    preconditioner: Operator | Array,
    threshold: Array | float,
    max_steps: Array | int,
    start: Array | None = None,
) -> tuple[Array, Array]:
    """Solve A_n x_n = target[n], in the precision of `target`. Returns x, and which systems converged.

    `target` is (systems, ...), and each A_n is symmetric and positive definite. The `preconditioner` M is
    near inv(A): an operator, or its diagonal in the shape of `target`. Entries at which M gives 0 stay at
    `start`, so a mask in M solves for the gaps of whole arrays. A system leaves the batch once its residual
    has r' M r <= `threshold`, or after `max_steps`; either may have a value for each system.
    """
    count = len(target)
    threshold, max_steps = np.broadcast_to(threshold, count), np.broadcast_to(max_steps, count)
    solutions, converged, active = np.empty_like(target), np.zeros(count, dtype=bool), np.arange(count)
    x = np.zeros_like(target) if start is None else start.astype(target.dtype)
    r = target.copy() if start is None else target - operator(x, active)
    p, rz = np.zeros_like(target), np.full(count, np.inf, target.dtype)  # the first direction is M r alone
    each = (slice(None), *[None] * (target.ndim - 1))
    for step in range(int(max_steps.max()) + 1):
        z = preconditioner(r, active) if callable(preconditioner) else preconditioner * r
        rz, previous = _dot(r, z), rz
        p *= (rz / previous)[each]
        p += z
        done = rz <= threshold[active]
        if (leaving := done | (step >= max_steps[active])).any():
            solutions[active[leaving]], converged[active[leaving]] = x[leaving], done[leaving]
            if leaving.all():
                break
            active, x, r, p, rz = (term[~leaving] for term in (active, x, r, p, rz))
            preconditioner = preconditioner if callable(preconditioner) else preconditioner[~leaving]
        product = operator(p, active)
        length = (rz / _dot(p, product))[each]
        x += length * p
        r -= length * product
    return solutions, converged


def _dot(left: Array, right: Array) -> Array:
    return np.vecdot(left.reshape(len(left), -1), right.reshape(len(left), -1))
