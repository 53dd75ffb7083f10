import numpy as np
import pytest

from kroncov.gaussian import conjugate_gradients

rng = np.random.default_rng(0)
ROOTS = rng.normal(size=(4, 12, 30))
A, B = ROOTS @ ROOTS.mT, rng.normal(size=(4, 3, 4))
EXACT = np.linalg.solve(A, B.reshape(4, 12, 1)).reshape(B.shape)


def times(matrices):
    return lambda vectors, systems: (matrices[systems] @ vectors.reshape(-1, 12, 1)).reshape(vectors.shape)


@pytest.mark.parametrize(("dtype", "error"), [(np.float64, 1e-10), (np.float32, 1e-5)])
def test_each_system_is_solved_in_its_own_precision_and_steps(dtype, error):
    target, steps = B.astype(dtype), np.array([50, 1, 50, 50])
    x, converged = conjugate_gradients(times(A.astype(dtype)), target, np.ones_like(target), error**2, steps)
    assert x.dtype == dtype and converged.tolist() == [True, False, True, True]
    np.testing.assert_allclose(x[converged], EXACT[converged], atol=error)


def test_an_exact_preconditioner_needs_one_step_and_an_exact_start_none():
    x, converged = conjugate_gradients(times(A), B, times(np.linalg.inv(A)), 1e-20, 1)
    assert converged.all() and np.allclose(x, EXACT)
    x, converged = conjugate_gradients(times(A), B, np.ones_like(B), 1e-20, 0, start=EXACT)
    assert converged.all() and (x == EXACT).all()


def test_a_mask_in_the_preconditioner_gives_conditional_means():
    gaps = np.broadcast_to(np.arange(12).reshape(3, 4) < 5, B.shape)
    x, _ = conjugate_gradients(times(A), 0 * B, 1.0 * gaps, 1e-24, 20, start=B)
    means = -np.linalg.solve(A[:, :5, :5], A[:, :5, 5:] @ B.reshape(4, 12, 1)[:, 5:])
    np.testing.assert_allclose(x[gaps], means.ravel(), atol=1e-10)
    assert (x == B)[~gaps].all()
