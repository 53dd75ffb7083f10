"""The ranks that a projection is tried at, and its features at each of them."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting

log = logging.getLogger(__name__)

Rank = Any  # an integer, a pair of them, or None for a method that has no rank


def ladder(largest: int, steps: int) -> list[int]:
    """`steps` ranks from 1 to `largest`, each a constant factor above the last, but at least one more."""
    ranks = [1]
    for left in range(min(steps, largest) - 1, 0, -1):
        ranks.append(max(ranks[-1] + 1, round(ranks[-1] * (largest / ranks[-1]) ** (1 / left))))
    return ranks


def chains(largest: Rank, steps: int | str) -> list[list[Rank]]:
    """The grid up to `largest`, as ascending chains along which a fit can start from the last.

    Every method gets `steps` ranks, so that none gains from having more tries. Pairs grow together. With
    "all", every rank and every pair is tried.
    """
    if np.ndim(largest) == 0:
        return [ladder(int(largest), int(largest if steps == "all" else steps))]
    rows, cols = map(int, largest)
    if steps == "all":
        return [[(q_rows, q_cols) for q_cols in range(1, cols + 1)] for q_rows in range(1, rows + 1)]
    return [[(min(q, rows), min(q, cols)) for q in ladder(max(rows, cols), int(steps))]]


@dataclass(frozen=True)
class Projection:
    """A method at one setting, with its rank left open."""

    method: Method
    setting: Setting
    shape: tuple[int, ...]
    seed: int

    @property
    def automatic(self) -> bool:
        """Whether the experiment picks the ranks: the model knows its largest, and its entry names none."""
        named = "n_components" in self.method.params | self.method.grid
        return self.method.offers("max_components") and not named

    def chains(self, samples: int, steps: int | str) -> list[list[Rank]]:
        if self.automatic:
            return chains(self.build(None).max_components(samples, self.shape), steps)
        return [self.method.grid.get("n_components", [self.method.params.get("n_components")])]

    def build(self, rank: Rank) -> Any:
        ranked = {} if rank is None else {"n_components": rank}
        return self.method.build(self.setting | ranked, self.shape, self.seed)

    def features(
        self, ranks: list[Rank], examples: np.ndarray, labels: np.ndarray, matrices: np.ndarray
    ) -> Iterator[np.ndarray | ValueError]:
        """Learn from `examples`; then, rank by rank, the features of `matrices` or the model's refusal."""
        if self.automatic:  # an inner fold may be too small for the highest ranks: it takes its own highest
            largest = self.build(None).max_components(len(examples), self.shape)
            clipped = np.minimum(ranks, largest).tolist()
            ranks = [tuple(rank) if isinstance(rank, list) else rank for rank in clipped]
        nested = self.automatic and self.method.offers("transform_path")
        done = 0
        try:
            for output in self._path(ranks, examples, labels, matrices) if nested else ():
                yield adapters.as_features(output, len(matrices))
                done += 1
        except ValueError as error:  # the highest rank may be refused where lower ones are not
            log.warning("%s: fitting rank by rank, since %s", self.method.name, error)
        yield from self._refits(ranks[done:], examples, labels, matrices)

    def predictions(
        self, ranks: list[Rank], examples: np.ndarray, labels: np.ndarray, matrices: np.ndarray
    ) -> Iterator[np.ndarray | ValueError]:
        """Likewise for a classifier: rank by rank, the labels that it gives `matrices`."""
        for rank in ranks:
            try:
                model = adapters.fit(self.build(rank), examples, labels)
                yield np.reshape(model.predict(adapters.flatten(matrices)), len(matrices))
            except ValueError as error:
                log.warning("%s: passing over %s: %s", self.method.name, self.setting, error)
                yield error

    def _path(
        self, ranks: list[Rank], examples: np.ndarray, labels: np.ndarray, matrices: np.ndarray
    ) -> Iterator[np.ndarray]:
        model = adapters.fit(self.build(ranks[-1]), examples, labels)
        return model.transform_path(adapters.flatten(matrices), ranks)

    def _refits(
        self, ranks: list[Rank], examples: np.ndarray, labels: np.ndarray, matrices: np.ndarray
    ) -> Iterator[np.ndarray | ValueError]:
        warm, model = self.automatic and self.method.takes("warm_start"), None
        for rank in ranks:
            try:
                if warm and model is not None:
                    model.set_params(n_components=rank, warm_start=True)
                else:
                    model = self.build(rank)
                output = adapters.fit(model, examples, labels).transform(adapters.flatten(matrices))
                yield adapters.as_features(output, len(matrices))
            except ValueError as error:
                log.warning("%s: passing over rank %s: %s", self.method.name, rank, error)
                model = None
                yield error
