"""What the factors learn from a few images of a class: Figures 2 and 3 of the BFCM paper, with numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr

from kronbench.data.normalise import is_standardised, own_units
from kronbench.data.scaling import entry_means, standardiser
from kronbench.data.splits import folds, members, overlap
from kronbench.experiments import factors
from kronbench.experiments.base import (
    MATRICES,
    NOT_A_STACK,
    Cell,
    Experiment,
    Score,
    is_series,
    line_labels,
    require_feasible,
    scalar_scores,
)
from kronbench.experiments.tuning import Stopwatch, chosen, record, tune
from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting

AXES = ("row", "col")
HEADLINES = {
    "covariance": "fit_seconds",
    "sparsity": "row_edges",
    "likelihood": "log_likelihood",
    "recovery": "row_error",
}
FEWEST = 7  # five to learn from and two to hold out
FOLDS = 3  # on which a grid is searched; the fewest training images still fill them


class Structure(Experiment):
    """One model a class. Its conditions are `covariance`, `sparsity`, `likelihood` and `recovery`."""

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        if data["matrices"].dims != MATRICES:
            return NOT_A_STACK if is_series(data) else "its samples have more axes than rows and columns"
        count = data.sizes["sample"]
        return f"it needs {FEWEST} matrices, and there are {count}" if count < FEWEST else None

    def unsuited_method(self, method: Method) -> str | None:
        if method.absent or adapters.has_density(method):
            return method.absent
        return "it gives no likelihood: it needs `score` and `score_samples`"

    def cells(self, data: xr.Dataset) -> list[Cell]:
        cells, splits, sizes = [], range(self.settings["splits"]), self.settings["training_sizes"]
        classes = self._classes(data)
        # Every point of a curve is over the same classes, so the smallest class bounds the sizes.
        most = min(len(samples) - self._held_out(samples) for samples in classes.values())
        for digit in classes:
            cells += [Cell(condition, 0, {"digit": digit}) for condition in ("covariance", "sparsity")]
            for size in sorted(size for size in sizes if size <= most) or [most][: len(sizes)]:
                cells += [Cell("likelihood", split, {"digit": digit, "samples": size}) for split in splits]
        return cells + [Cell("recovery", split, {"samples": size}) for size in sizes for split in splits]

    def headline(self, cell: Cell) -> str:
        return HEADLINES[cell.condition]

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        if cell.condition == "recovery":
            train, *truths = factors.simulate(cell.params["samples"], self.rng("recovery", cell.split))
            hidden = {
                f"true_{a}_covariance": ((a, f"{a}2"), truth) for a, truth in zip(AXES, truths, strict=True)
            }
            return xr.Dataset({"train": (MATRICES, standardiser(train)(train))}), xr.Dataset(hidden)

        # Conditions and training sizes share their seed: each takes the first images of one order.
        digit, matrices = cell.params["digit"], data["matrices"].values
        order = self.rng(digit, cell.split).permutation(self._classes(data)[digit])
        train = matrices[np.sort(order[: cell.params.get("samples", self.settings["images"])])]
        scale = standardiser(train, is_standardised(data))
        if cell.condition != "likelihood":
            given = xr.Dataset({"train": (MATRICES, scale(train))})
            return given, given.rename(train="examples").assign_coords(line_labels(data))
        # The held-out images are scored on the training scale, and their density then put in common units.
        test = matrices[np.sort(order[-self._held_out(order) :])]
        own = own_units(data)
        log_jacobian = np.mean(np.log(abs(own.unit) * standardiser(own(matrices[order])).unit / scale.unit))
        given = xr.Dataset({"train": (MATRICES, scale(train)), "test": (("query", *AXES), scale(test))})
        sizes = {"n_train": len(train), "n_test": len(test), "overlap": overlap(len(test) / len(order))}
        return given, xr.Dataset(sizes | {"log_jacobian": log_jacobian})

    def parts(self, common: xr.Dataset, cell: Cell, method: Method) -> list[str]:
        if cell.condition == "sparsity":
            return [str(rho) for rho in self.settings["rho"]] if method.takes("rho") else []
        return ["all"] if cell.condition == "likelihood" or method.takes("shape") else []

    def fit(self, common: xr.Dataset, given: xr.Dataset, cell: Cell, method: Method, part: str) -> xr.Dataset:
        method, train = method.within("structure"), given["train"].values
        shape, seed = train.shape[1:], self.seed_of("method", cell.name)
        require_feasible(method, shape)
        means = entry_means(train)  # real gaps are filled alike for every method, since not all accept them
        train = np.where(np.isnan(train), means, train)
        fixed = {"rho": float(part)} if cell.condition == "sparsity" else {}

        def inner_loss(setting: Setting) -> float:
            return -sum(
                adapters.log_likelihood(
                    adapters.fit(method.build(setting | fixed, shape, seed), train[kept]), train[held]
                )
                for kept, held in folds(np.zeros(len(train)), FOLDS)
            )

        setting, tune_seconds = tune(method, inner_loss)
        model, watch = method.build(setting | fixed, shape, seed), Stopwatch()
        adapters.fit(model, train)
        result = record(model, setting, watch.read(), tune_seconds)
        if cell.condition == "likelihood":
            test = given["test"].fillna(xr.DataArray(means, dims=AXES)).values
            return result.assign(log_likelihood=adapters.log_likelihood(model, test))
        return result.assign(_factors(model, "precision" if fixed else "covariance"))

    def evaluate(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> list[Score]:
        results = _informative(results)
        if cell.condition == "sparsity":
            return [score for rho, result in results.items() for score in _sparsity(result, float(rho))]
        if not results:
            return []
        result = results["all"]
        scores = scalar_scores(result, "fit_seconds", "cpu_seconds", "tune_seconds", "converged")
        if cell.condition == "likelihood":
            value = float(result["log_likelihood"] + hidden["log_jacobian"])
            scores += [
                Score("log_likelihood", value, chosen(result)),
                *scalar_scores(hidden, "n_train", "n_test", "overlap"),
            ]
        if cell.condition == "recovery":
            for axis in AXES:
                estimate, truth = result[f"{axis}_covariance"], hidden[f"true_{axis}_covariance"]
                scores.append(Score(f"{axis}_error", factors.factor_error(estimate.values, truth.values)))
        return scores

    def exhibit(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> xr.Dataset | None:
        results = _informative(results)
        if not results or cell.condition in ("likelihood", "recovery"):
            return None
        if cell.condition == "sparsity":
            rhos = sorted(results, key=float)
            graphs = xr.concat([results[rho][["row_precision", "col_precision"]] for rho in rhos], "rho")
            return graphs.assign_coords({"rho": [float(rho) for rho in rhos], **line_labels(hidden)})
        learned = results["all"][["row_covariance", "col_covariance"]]
        for axis in AXES:
            pairs, correlations = factors.strongest_relations(learned[f"{axis}_covariance"].values)
            learned[f"{axis}_pairs"] = (("relation", "end"), pairs)
            learned[f"{axis}_correlations"] = ("relation", correlations)
        return hidden.assign(learned)

    def _classes(self, data: xr.Dataset) -> dict[str, np.ndarray]:
        """The first few classes that are large enough; without any, all the samples as one class."""
        classes = members(data["label"].values, FEWEST) if "label" in data else {}
        return dict(list(classes.items())[: self.settings["classes"]]) or {
            "all": np.arange(data.sizes["sample"])
        }

    def _held_out(self, samples: np.ndarray) -> int:
        return min(self.settings["held_out"], len(samples) // 3)


def _factors(model: Any, kind: str) -> dict[str, tuple[tuple[str, str], np.ndarray]]:
    if not hasattr(model, f"row_{kind}_"):
        return {}
    return {
        f"{axis}_{kind}": ((axis, f"{axis}2"), adapters.finite(getattr(model, f"{axis}_{kind}_"), kind))
        for axis in AXES
    }


def _informative(results: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """Without the fits that were asked for factors and, being of another kind of model, had none."""
    answers = {"log_likelihood", "row_covariance", "row_precision"}
    return {part: result for part, result in results.items() if answers & set(result)}


def _sparsity(result: xr.Dataset, rho: float) -> list[Score]:
    edges = {f"{axis}_edges": factors.edge_share(result[f"{axis}_precision"].values) for axis in AXES}
    values = edges | {"fit_seconds": float(result["fit_seconds"])}
    return [Score(metric, value, {"rho": rho}) for metric, value in values.items()]
