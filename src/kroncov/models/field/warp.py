"""A scale on which an amount such as chlorophyll or rain is as rough where it is high as where it is low."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from kroncov.typing import Array

LEAST_GAIN = 0.1  # nats for each reading; for less, the plain scale is kept
FEWEST_PAIRS = 100
# With this share of its readings at zero, an amount comes in showers. Their rims are steep on a logarithmic
# scale, so a fill that carries them on overshoots. The scale is then straight above a quantile of the rest.
DRY, STRAIGHT_ABOVE = 0.1, 0.9


@dataclass(frozen=True)
class Warp:
    """asinh(x / `knee`) up to `top`, and straight beyond, so that no draw explodes. A knee of 0 is none."""

    knee: float = 0.0
    top: float = 0.0

    @classmethod
    def fit(cls, frames: Array) -> Self:
        """By the likelihood of the steps between neighbours, as Box and Cox choose a power."""
        pairs = np.stack([frames[..., 1:], frames[..., :-1]])
        pairs = pairs[:, (pairs > 0).all(axis=0)]
        if np.count_nonzero(pairs[0] != pairs[1]) < FEWEST_PAIRS:
            return cls()

        def likelihood(knee: float) -> float:
            steps = np.abs(np.diff(np.arcsinh(pairs / knee), axis=0))
            return -np.log(steps.mean()) - np.log(np.hypot(knee, pairs)).mean()

        knee = max(np.quantile(pairs, [0.1, 0.3, 0.5, 0.7, 0.9]), key=likelihood)
        gain = likelihood(knee) + np.log(np.abs(np.diff(pairs, axis=0)).mean())
        has_showers = np.count_nonzero(frames == 0) > DRY * np.count_nonzero(frames >= 0)
        top = np.quantile(pairs, STRAIGHT_ABOVE) if has_showers else pairs.max()
        return cls(float(knee), float(top)) if gain > LEAST_GAIN else cls()

    def forward(self, values: Array) -> Array:
        if not self.knee:
            return values
        bent = values.clip(0, self.top)
        return np.arcsinh(bent / self.knee) + (values - bent) / np.hypot(self.knee, bent)

    def back(self, warped: Array) -> Array:
        if not self.knee:
            return warped
        bent = warped.clip(0, np.arcsinh(self.top / self.knee))
        return self.knee * (np.sinh(bent) + (warped - bent) * np.cosh(bent))
