"""What the two classification experiments share: project, then take the nearest neighbour's label."""

import json
from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from time import process_time

import numpy as np
import xarray as xr

from kronbench.data.normalise import is_standardised
from kronbench.data.scaling import entry_means, entry_scale, standardiser
from kronbench.data.splits import count_straddling, members, overlap
from kronbench.experiments.base import Cell, Experiment, Score, require_feasible, scalar_scores
from kronbench.experiments.ranks import Projection, Rank
from kronbench.experiments.tuning import Stopwatch
from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting

UNLABELLED = "the data has no labels; give its entry `labels`, or put its samples in one folder a class"


def nearest(queries: np.ndarray, gallery: np.ndarray, leave_out: bool = False) -> np.ndarray:
    """The position in `gallery` of each query's nearest row; with `leave_out`, the nearest but itself."""
    distances = np.sum(gallery**2, axis=1) - 2 * queries @ gallery.T  # less |query|^2, which changes no order
    if leave_out:
        np.fill_diagonal(distances, np.inf)
    return distances.argmin(axis=1)


def standardise(training: np.ndarray, *others: np.ndarray) -> list[np.ndarray]:
    """All of them on the scale of `training`, with real gaps filled by its means, alike for every method."""
    scale, means = standardiser(training), entry_means(training)
    return [scale(np.where(np.isnan(matrices), means, matrices)) for matrices in (training, *others)]


@dataclass(frozen=True)
class Trial:
    """A projection at one rank: its error on training data, and its answers for the test matrices."""

    setting: Setting
    rank: Rank
    dimension: int
    inner_error: float
    predicted: list[int]

    def preference(self) -> tuple[float, int]:
        return round(self.inner_error, 9), self.dimension


class NearestNeighbour(Experiment):
    """`given` holds indices: `train` and `test`, and the labels of `train` alone."""

    name: str

    def unsuited_method(self, method: Method) -> str | None:
        if method.absent or adapters.can_project(method):
            return method.absent
        return "it gives no features: it has no `transform`, or one that fills gaps"

    def common(self, data: xr.Dataset) -> xr.Dataset:
        matrices = data["matrices"].dims, data["matrices"].values
        return xr.Dataset({"matrices": matrices, "standardised": is_standardised(data)})

    def parts(self, common: xr.Dataset, cell: Cell, method: Method) -> list[str]:
        # Only "all" makes several chains, and their number depends on the matrices' shape alone.
        if self.settings["ranks"] != "all":
            return ["0"]
        first = self._projections(common, cell, method)[0]
        return [str(chain) for chain in range(len(first.chains(common.sizes["sample"], "all")))]

    @abstractmethod
    def examples(self, given: xr.Dataset, method: Method) -> tuple[np.ndarray, np.ndarray]:
        """The samples that this method learns its projection from, and their labels."""

    @abstractmethod
    def trials(
        self, projection: Projection, ranks: list[Rank], matrices: np.ndarray, given: xr.Dataset
    ) -> list[Trial | ValueError]:
        """One trial a rank, or the error with which the model refused that rank."""

    @abstractmethod
    def scores(self, chosen: Trial, curve: list[Trial], labels: np.ndarray) -> list[Score]:
        """From the trial that the training data chose, and those that differ from it in rank alone."""

    def fit(self, common: xr.Dataset, given: xr.Dataset, cell: Cell, method: Method, part: str) -> xr.Dataset:
        matrices, projections = common["matrices"].values, self._projections(common, cell, method)
        method = projections[0].method
        require_feasible(method, matrices.shape[1:])
        if common["standardised"]:
            matrices = entry_scale(matrices[given.get("examples", given["train"]).values])(matrices)
        examples, labels = self.examples(given, method)
        start, outcomes = process_time(), []
        for projection in projections:
            ranks = projection.chains(len(examples), self.settings["ranks"])[int(part)]
            outcomes += self.trials(projection, ranks, matrices, given)
        trials = [outcome for outcome in outcomes if isinstance(outcome, Trial)]
        if not trials and part == "0":  # not even the lowest rank works
            raise next(outcome for outcome in outcomes if isinstance(outcome, ValueError))
        result = xr.Dataset(
            {
                "trials": json.dumps([asdict(trial) for trial in trials]),
                "failed_ranks": len(outcomes) - len(trials),
                "tune_seconds": process_time() - start if len(outcomes) > 1 else 0.0,
                "examples": len(examples),
            }
        )
        if not trials:
            return result
        # Shared and warm-started fits say nothing of what one fit costs, so time one from scratch.
        best = min(trials, key=Trial.preference)
        learn, test = standardise(matrices[examples], matrices[given["test"].values])
        projection = next(projection for projection in projections if projection.setting == best.setting)
        model, watch = projection.build(best.rank), Stopwatch()
        adapters.fit(model, learn, labels)
        (model.predict if adapters.classifies(method) else model.transform)(adapters.flatten(test))
        return result.assign(watch.read())

    def evaluate(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> list[Score]:
        parts = [results[part] for part in sorted(results, key=int)]
        trials = [(Trial(**trial), part) for part in parts for trial in json.loads(part["trials"].item())]
        chosen, its_part = min(trials, key=lambda pair: pair[0].preference())
        curve = [trial for trial, _ in trials if trial.setting == chosen.setting]
        totals = ("failed_ranks", "tune_seconds")
        return [
            *self.scores(chosen, curve, hidden["label"].values),
            *(Score(metric, sum(float(part[metric]) for part in parts)) for metric in totals),
            *scalar_scores(its_part, "fit_seconds", "cpu_seconds", "examples"),
            *scalar_scores(hidden, "straddling_duplicates", "n_train", "n_test", "overlap", "classes"),
        ]

    def _projections(self, common: xr.Dataset, cell: Cell, method: Method) -> list[Projection]:
        method, shape = method.within(self.name), common["matrices"].shape[1:]
        seed = self.seed_of("method", cell.name)
        return [
            Projection(method, setting, shape, seed) for setting in method.settings(without="n_components")
        ]


def in_file_order(samples: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Samples to learn from, with their labels. Test samples stay shuffled: their order would tell theirs."""
    order = np.argsort(samples)
    return samples[order], labels[order]


def classes_of(data: xr.Dataset, at_least: int) -> list[np.ndarray]:
    """The samples of each class that has so many."""
    return list(members(data["label"].values, at_least).values())


def label_codes(data: xr.Dataset) -> np.ndarray:
    return np.unique(data["label"].values, return_inverse=True)[1]


def divide(data: xr.Dataset, train: np.ndarray, test: np.ndarray) -> tuple[xr.Dataset, xr.Dataset]:
    """What `fit` is given of a split, and what is hidden from it."""
    codes = label_codes(data)
    given = {"train": ("known", train), "label": ("known", codes[train]), "test": ("query", test)}
    hidden = {
        "label": ("query", codes[test]),
        "straddling_duplicates": count_straddling(data["matrices"].values, train, test),
        "n_train": len(train),
        "n_test": len(test),
        "overlap": overlap(len(test) / np.isin(codes, codes[train]).sum()),
        "classes": len(np.unique(codes[train])),
    }
    return xr.Dataset(given), xr.Dataset(hidden)
