"""The list of corrections, and what they propose for the gaps of some samples."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np

from kroncov.chunks import Chunks, spans
from kroncov.gaussian import Completion, KroneckerGaussian, Solver
from kroncov.models.adaptive import neighbours
from kroncov.models.adaptive.correction import BASE, COSINE, LEARNED, Correction, Fills, LowRank
from kroncov.models.adaptive.scales import LocalScales
from kroncov.models.adaptive.spectrum import FreeSpectrum, in_cosine_basis, in_learned_basis
from kroncov.models.adaptive.warp import Warp
from kroncov.typing import Array, State

# By their names in `parts`, and in the order of the columns of `weights_`. A new one goes at the end.
CORRECTIONS: dict[str, Correction] = {
    "spectrum": FreeSpectrum(on=LEARNED),
    "scales": LocalScales(on=LEARNED),
    "low_rank": LowRank(on=LEARNED),
    "cosine": FreeSpectrum(on=COSINE),
    "cosine_scales": LocalScales(on=COSINE),
    "warp": Warp(on=BASE),
}


@dataclass(frozen=True)
class Proposals:
    """For each missing entry: BFCM's fill, a column for each correction, and how deep in a hole it lies."""

    fill: Array
    corrections: Array
    depth: Array

    def at(self, entries: Array) -> Proposals:
        return Proposals(self.fill[entries], self.corrections[entries], self.depth[entries])


@dataclass(frozen=True)
class Proposer:
    """The fitted corrections that are in use, and the Gaussians that they stand on. Both go by name."""

    gaussians: dict[str, KroneckerGaussian]
    corrections: dict[str, Correction]

    @classmethod
    def fit(
        cls, base: KroneckerGaussian, X: Array, used: Collection[str], seed: int, earlier: Proposer | None
    ) -> Proposer:
        """The cosine spectrum hardly depends on `base`, so it goes on from that of an `earlier` fit."""
        chunks, chosen = Chunks(X, Completion), {name: CORRECTIONS[name] for name in used}
        gaussians = {
            BASE: base,
            LEARNED: in_learned_basis(base, chunks, seed) if "spectrum" in used else base,
        }
        if any(correction.on == COSINE for correction in chosen.values()):
            start = earlier.gaussians[COSINE] if earlier else None
            gaussians[COSINE] = in_cosine_basis(
                base, chunks, np.count_nonzero(~np.isnan(X), axis=0) > 0, seed, start
            )
        return cls(gaussians, {name: each.fit(gaussians[each.on], chunks) for name, each in chosen.items()})

    @classmethod
    def from_state(cls, gaussians: State, corrections: State) -> Proposer:
        return cls(
            {name: KroneckerGaussian.from_state(state) for name, state in gaussians.items()},
            {name: replace(CORRECTIONS[name], **state) for name, state in corrections.items()},
        )

    def get_state(self) -> State:
        return {
            "gaussians": {name: gaussian.get_state() for name, gaussian in self.gaussians.items()},
            "corrections": {name: dict(vars(correction)) for name, correction in self.corrections.items()},
        }

    def propose(self, X: Array, error: float) -> Proposals:
        """For the missing entries of X, in the order of `X[np.isnan(X)]`, to `error` in deviations."""
        solvers = {name: Solver(gaussian) for name, gaussian in self.gaussians.items()}
        pieces = [self._propose(Fills(Completion(X[span]), solvers, error)) for span in spans(X.shape)]
        return Proposals(*map(np.concatenate, zip(*pieces, strict=True)))

    def _propose(self, fills: Fills) -> tuple[Array, Array, Array]:
        gaps = fills.gaps
        fill, changes = fills.under(BASE)[gaps], np.zeros((np.count_nonzero(gaps), len(CORRECTIONS)))
        for column, name in enumerate(CORRECTIONS):
            if name in self.corrections and gaps.any():
                changes[:, column] = self.corrections[name].change(fills)[gaps]
        return fill, changes, neighbours.depth(self.gaussians[BASE], gaps)
