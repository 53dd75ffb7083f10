"""How well a covariance is learned from few samples: of each class of real data, or of a simulation."""

from collections.abc import Mapping
from itertools import product

import numpy as np
import xarray as xr

from kronbench.data.normalise import is_standardised, own_units
from kronbench.data.scaling import entry_means, standardiser
from kronbench.data.simulation import Simulation
from kronbench.data.splits import folds, members, overlap
from kronbench.experiments import estimates, factors
from kronbench.experiments.base import (
    MATRICES,
    NOT_A_STACK,
    Cell,
    Experiment,
    Score,
    Unsuited,
    is_series,
    line_labels,
    require_feasible,
    scalar_scores,
)
from kronbench.experiments.estimates import AXES
from kronbench.experiments.tuning import Stopwatch, chosen, record, tune
from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting
from kroncov.models.flip_flop import NoMaximumError

HEADLINES = {
    "covariance": "fit_seconds",
    "sparsity": "row_edges",
    "likelihood": "log_likelihood",
    "recovery": "row_error",
}
FEWEST = 7  # five to learn from and two to hold out
FOLDS = 3  # on which a grid is searched; the fewest training samples still fill them
OTHER_ANSWERS = ("impute", "transform", "predict", "outlier_scores")


class Structure(Experiment):
    """One model a class. Its conditions are `covariance`, `sparsity`, `likelihood` and `recovery`."""

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        if data["matrices"].dims != MATRICES:
            return NOT_A_STACK if is_series(data) else "its samples have more axes than rows and columns"
        count = data.sizes["sample"]
        return f"it needs {FEWEST} matrices, and there are {count}" if count < FEWEST else None

    def unsuited_method(self, method: Method) -> str | None:
        # `covariance_` shows only after a fit, so a class that has no other purpose is tried.
        if method.absent or adapters.has_density(method) or not any(map(method.offers, OTHER_ANSWERS)):
            return method.absent
        return estimates.NO_DENSITY

    def cells(self, data: xr.Dataset) -> list[Cell]:
        splits, sizes = range(self.settings["splits"]), sorted(self.settings["training_sizes"])
        classes = self._classes(data)
        if simulation := Simulation.of(data):
            problems, curve, recovery = simulation.points, sizes, []
        else:
            # Every point of a curve is over the same classes, so the smallest class bounds the sizes.
            most = min(len(samples) - self._held_out(samples) for samples in classes.values())
            curve = [size for size in sizes if size <= most] or [most][: len(sizes)]
            problems, recovery = [{"class": name} for name in classes], sizes
        cells = [Cell(each, 0, {"class": name}) for name in classes for each in ("covariance", "sparsity")]
        for problem, size, split in product(problems, curve, splits):
            cells.append(Cell("likelihood", split, problem | {"samples": size}))
        cells += [Cell("recovery", split, {"samples": size}) for size in recovery for split in splits]
        return [cell for cell in cells if cell.condition in self.settings.get("conditions", HEADLINES)]

    def headline(self, cell: Cell) -> str:
        return HEADLINES[cell.condition]

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        if cell.condition == "recovery":
            train, *truths = factors.simulate(cell.params["samples"], self.rng("recovery", cell.split))
            hidden = {
                f"true_{a}_covariance": ((a, f"{a}2"), truth) for a, truth in zip(AXES, truths, strict=True)
            }
            return xr.Dataset({"train": (MATRICES, standardiser(train)(train))}), xr.Dataset(hidden)

        if simulation := Simulation.of(data):
            return self._simulated(simulation, cell)

        # Conditions and training sizes share their seed: each takes the first samples of one order.
        name, matrices = cell.params["class"], data["matrices"].values
        order = self.rng(name, cell.split).permutation(self._classes(data)[name])
        train = matrices[np.sort(order[: cell.params.get("samples", self.settings["images"])])]
        scale = standardiser(train, is_standardised(data))
        if cell.condition != "likelihood":
            given = xr.Dataset({"train": (MATRICES, scale(train))})
            return given, given.rename(train="examples").assign_coords(line_labels(data))
        # The held-out samples are scored on the training scale, and their density then put in common units.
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
            loss = 0.0
            for kept, held in folds(np.zeros(len(train)), FOLDS):
                model = adapters.fit(method.build(setting | fixed, shape, seed), train[kept])
                loss -= estimates.log_likelihood(model, train[kept], train[held])
            return loss

        try:
            setting, tune_seconds = tune(method, inner_loss)
            model, watch = method.build(setting | fixed, shape, seed), Stopwatch()
            adapters.fit(model, train)
        except NoMaximumError as error:
            raise Unsuited(str(error)) from error
        result = record(model, setting, watch.read(), tune_seconds)
        if cell.condition != "likelihood":
            return result.assign(estimates.factors_of(model, "precision", *([] if fixed else ["covariance"])))
        test = given["test"].fillna(xr.DataArray(means, dims=AXES)).values
        result = result.assign(log_likelihood=estimates.log_likelihood(model, train, test))
        return result.assign(estimates.for_comparison(model, means.size)) if "simulated" in given else result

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
        is_known = {"true_covariance", "true_row_covariance"} & set(hidden) and cell.condition != "covariance"
        return scores + estimates.against_truth(result, hidden) if is_known else scores

    def exhibit(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> xr.Dataset | None:
        results = _informative(results)
        if not results or cell.condition in ("likelihood", "recovery"):
            return None
        if cell.condition == "sparsity":
            rhos = sorted(results, key=float)
            graphs = xr.concat([results[rho][["row_precision", "col_precision"]] for rho in rhos], "rho")
            return graphs.assign_coords({"rho": [float(rho) for rho in rhos], **line_labels(hidden)})
        learned = results["all"][[name for name in results["all"] if str(name).startswith(AXES)]]
        if "row_covariance" not in learned:
            return None
        for axis in AXES:
            pairs, correlations = factors.strongest_relations(learned[f"{axis}_covariance"].values)
            learned[f"{axis}_pairs"] = (("relation", "end"), pairs)
            learned[f"{axis}_correlations"] = ("relation", correlations)
        return hidden.assign(learned)

    def _simulated(self, simulation: Simulation, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        """A fresh draw for each split, in its own units. The sizes and the grid's points share its seed."""
        point = {name: cell.params.get(name, first) for name, first in simulation.points[0].items()}
        size, tests = cell.params.get("samples", self.settings["images"]), self.settings["held_out"]
        most = max([size, *self.settings["training_sizes"]])
        drawn = simulation.draw(tests + most, self.rng("simulation", cell.split), point)
        matrices, truth = drawn["matrices"].values, drawn.drop_vars("matrices")
        given = xr.Dataset({"train": (MATRICES, matrices[tests : tests + size])})
        if cell.condition != "likelihood":
            return given, truth.drop_vars("true_covariance", errors="ignore").assign(examples=given["train"])
        given = given.assign(test=(("query", *AXES), matrices[:tests]), simulated=1)
        return given, truth.assign(n_train=size, n_test=tests, overlap=0.0, log_jacobian=0.0)

    def _classes(self, data: xr.Dataset) -> dict[str, np.ndarray]:
        """The first few classes that are large enough; without any, all the samples as one class."""
        classes = members(data["label"].values, FEWEST) if "label" in data else {}
        return dict(list(classes.items())[: self.settings["classes"]]) or {
            "all": np.arange(data.sizes["sample"])
        }

    def _held_out(self, samples: np.ndarray) -> int:
        return min(self.settings["held_out"], len(samples) // 3)


def _informative(results: Mapping[str, xr.Dataset]) -> dict[str, xr.Dataset]:
    """Without the fits that were asked for factors and, being of another kind of model, had none."""
    answers = {"log_likelihood", "row_covariance", "row_precision"}
    return {part: result for part, result in results.items() if answers & set(result)}


def _sparsity(result: xr.Dataset, rho: float) -> list[Score]:
    edges = {f"{axis}_edges": factors.edge_share(result[f"{axis}_precision"].values) for axis in AXES}
    values = edges | {"fit_seconds": float(result["fit_seconds"])}
    return [Score(metric, value, {"rho": rho}) for metric, value in values.items()]
