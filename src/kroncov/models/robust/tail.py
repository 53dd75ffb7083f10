"""How rare a large error is: a Student's t, fitted where bad entries cannot move it."""

import numpy as np
from scipy import optimize, special

from kroncov.typing import Array

BODY, SHOULDER = 0.3, 0.05  # the shares of the errors beyond the two points that the t is fitted through
# Real errors thin out more slowly beyond those points than before them, so this is added to 1 / degrees.
# With it, images and sensor tables stay near the stated share, and Gaussian data well under it.
HEAVIER = 0.15
FEWEST_DEGREES, MOST_DEGREES = 3.2, 100.0  # with fewer than that, plain spikes would pass
LEAST_SCALE = 0.1  # local deviations; for data of which nearly all is constant

# The distribution function is slow, so it is read from a table whose steps are even in log(1 + size).
LARGEST_SIZE, TABLE_STEPS = 1e20, 5000
STEP = float(np.log1p(LARGEST_SIZE)) / TABLE_STEPS


def fit(sizes: Array) -> tuple[float, float]:
    """The scale and the degrees of freedom."""
    body, shoulder = np.quantile(sizes, [1 - BODY, 1 - SHOULDER])

    def misfit(degrees: float) -> float:
        return abs(body - shoulder * exceeded(BODY, degrees) / exceeded(SHOULDER, degrees))

    fitted = optimize.minimize_scalar(misfit, bounds=(FEWEST_DEGREES, MOST_DEGREES)).x
    degrees = max(1 / (1 / fitted + HEAVIER), FEWEST_DEGREES)
    return max(float(shoulder) / exceeded(SHOULDER, degrees), LEAST_SCALE), float(degrees)


def exceeded(chance: float, degrees: float) -> float:
    """The size that |t| exceeds with this chance."""
    return -float(special.stdtrit(degrees, chance / 2))


def surprise(sizes: Array, degrees: float) -> Array:
    """-log10 of the chance that |t| exceeds each size."""
    steps = np.log1p(np.minimum(sizes, LARGEST_SIZE)) / STEP
    knots = np.expm1(STEP * np.arange(int(steps.max()) + 2))
    table = np.log10(0.5 / special.stdtr(degrees, -knots))
    below = steps.astype(np.int32)
    return table.take(below) + (steps - below) * np.diff(table).take(below)
