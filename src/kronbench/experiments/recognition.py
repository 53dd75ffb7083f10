"""Recognise from a few images a class: Table 1 of the 2DPPCA paper, and the same with an honest rank."""

import numpy as np
import xarray as xr

from kronbench.data.splits import folds, split_classes
from kronbench.experiments.base import NOT_A_STACK, Cell, Score, is_series
from kronbench.experiments.neighbours import (
    UNLABELLED,
    NearestNeighbour,
    Trial,
    classes_of,
    divide,
    in_file_order,
    nearest,
    standardise,
)
from kronbench.experiments.ranks import Projection, Rank
from kronbench.methods import Method, adapters


class Recognition(NearestNeighbour):
    """Learn a projection from r images of each class, and classify others by their nearest neighbour.

    A classifier gives the labels itself.
    """

    name = "recognition"

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        if "label" not in data:
            return NOT_A_STACK if is_series(data) else UNLABELLED
        if not self.cells(data):
            fewest = min(self.settings["train_per_class"])
            return (
                f"it needs two classes of more than {fewest} samples; "
                "lower experiments.recognition.train_per_class for smaller ones"
            )
        return None

    def unsuited_method(self, method: Method) -> str | None:
        return method.absent or (None if adapters.classifies(method) else super().unsuited_method(method))

    def cells(self, data: xr.Dataset) -> list[Cell]:
        sizes = [r for r in self.settings["train_per_class"] if len(classes_of(data, r + 1)) >= 2]
        return [Cell(f"r={r}", split) for r in sizes for split in range(self.settings["splits"])]

    def headline(self, cell: Cell) -> str:
        return "error"

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        r, rng = int(cell.condition.removeprefix("r=")), self.rng(cell.condition, cell.split)
        return divide(data, *split_classes(classes_of(data, r + 1), r, self.settings["test_per_class"], rng))

    def examples(self, given: xr.Dataset, method: Method) -> tuple[np.ndarray, np.ndarray]:
        return in_file_order(given["train"].values, given["label"].values)

    def trials(
        self, projection: Projection, ranks: list[Rank], matrices: np.ndarray, given: xr.Dataset
    ) -> list[Trial | ValueError]:
        train, labels = given["train"].values, given["label"].values
        # Each fold refits: a whitened projection pushes its own training images apart, and leave-one-out on
        # them would then say nothing of new ones.
        mistakes = np.zeros(len(ranks))
        has_choice = projection.automatic or len(projection.method.settings()) > 1
        for kept, held in folds(labels, self.settings["folds"]) if has_choice else []:
            answers = _classify(projection, ranks, matrices, train[kept], labels[kept], train[held])
            for index, answer in enumerate(answers):
                # A rank that a fold refuses is not to be chosen, but still has its place on the curve.
                mistakes[index] += (
                    len(held) if isinstance(answer, ValueError) else np.sum(answer[1] != labels[held])
                )
        answers = _classify(projection, ranks, matrices, train, labels, given["test"].values)
        return [
            answer
            if isinstance(answer, ValueError)
            else Trial(projection.setting, rank, answer[0], wrong / len(labels), answer[1].tolist())
            for rank, wrong, answer in zip(ranks, mistakes, answers, strict=True)
        ]

    def scores(self, chosen: Trial, curve: list[Trial], labels: np.ndarray) -> list[Score]:
        def error(trial: Trial) -> float:
            return float(np.mean(trial.predicted != labels))

        best = min(curve, key=error)
        return [
            Score("error", error(chosen), {"rank": chosen.rank, "chosen": chosen.setting}),
            Score("error_best_rank", error(best), {"rank": best.rank}),
            *(Score("error_at_rank", error(t), {"rank": t.rank, "dimension": t.dimension}) for t in curve),
        ]


def _classify(
    projection: Projection,
    ranks: list[Rank],
    matrices: np.ndarray,
    train: np.ndarray,
    labels: np.ndarray,
    queries: np.ndarray,
) -> list[tuple[int, np.ndarray] | ValueError]:
    """At each rank, the number of features and the labels predicted for the samples `queries`."""
    train, labels = in_file_order(train, labels)
    train, queries = standardise(matrices[train], matrices[queries])
    if adapters.classifies(projection.method):
        answers = projection.predictions(ranks, train, labels, queries)
        return [each if isinstance(each, ValueError) else (train[0].size, each) for each in answers]
    count = len(train)
    return [
        z if isinstance(z, ValueError) else (z.shape[1], labels[nearest(z[count:], z[:count])])
        for z in projection.features(ranks, train, labels, np.concatenate([train, queries]))
    ]
