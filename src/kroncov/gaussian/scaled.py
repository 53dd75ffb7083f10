"""A Gaussian whose entries each have a scale of their own."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import DTypeLike

from kroncov.gaussian.low_rank import LowRankGaussian
from kroncov.typing import Array, State


@dataclass(frozen=True)
class ScaledGaussian(LowRankGaussian):
    """The covariance is D (K + V' V) D, for D = diag(scales). Features are those of inv(D) (X - mean)."""

    scales: Array = field(kw_only=True)

    @classmethod
    def about(cls, centre: Array, scales: Array, plain: LowRankGaussian) -> ScaledGaussian:
        """That of centre + scales (X - centre), where X follows `plain`.

        The least scale moves into K and V, since solvers take `spectrum.min()` as a floor of any variance.
        """
        mean, least = centre + scales * (plain.mean - centre), scales.min()
        spectrum, directions = plain.spectrum * least**2, plain.directions * least
        return cls(mean, plain.basis, spectrum, directions=directions, scales=scales / least)

    @classmethod
    def from_state(cls, state: State) -> ScaledGaussian:
        plain = LowRankGaussian.from_state(state)
        return cls.about(plain.mean, state["scales"], plain)

    def get_state(self) -> State:
        return super().get_state() | {"scales": self.scales}

    @property
    def logdet(self) -> float:
        return super().logdet + 2 * np.log(self.scales).sum()

    def operator(self, power: float, dtype: DTypeLike = float, unit: float = 1.0) -> Callable[[Array], Array]:
        plain = super().operator(power, dtype, unit)
        exponents = {1: (1, 1), 0.5: (0, 1), -0.5: (-1, 0), -1: (-1, -1)}[power]
        before, after = ((self.scales**each).astype(dtype) for each in exponents)
        return lambda X: plain(X * before) * after

    def diagonal(self, power: int) -> Array:
        return super().diagonal(power) * self.scales ** (2 * power)

    def covariance_block(self, entries: Array) -> Array:
        scales = self.scales.flat[entries]
        return super().covariance_block(entries) * scales * scales[:, None]

    def precision_block(self, entries: Array) -> Array:
        scales = self.scales.flat[entries]
        return super().precision_block(entries) / scales / scales[:, None]

    def project(self, X: Array, count: int, whiten: bool = False) -> Array:
        return super().project(self.mean + (X - self.mean) / self.scales, count, whiten)

    def reconstruct(self, features: Array, whiten: bool = False) -> Array:
        return self.mean + (super().reconstruct(features, whiten) - self.mean) * self.scales
