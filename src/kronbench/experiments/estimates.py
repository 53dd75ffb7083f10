"""What a fitted estimator says of a covariance, whoever wrote it, and how far that is from a known truth."""

from typing import Any

import numpy as np
import xarray as xr
from scipy.stats import Covariance, multivariate_normal

from kronbench.experiments.base import Score, Unsuited
from kronbench.experiments.factors import factor_error
from kronbench.methods import adapters

AXES = ("row", "col")
LARGEST_COMPARED = 2048  # entries; larger covariances are not stored, nor compared with the truth
NO_EDGE = 1e-8  # a partial correlation below this is the rounding of an inverse
NO_DENSITY = "it gives no likelihood: it needs `score` and `score_samples`, or `covariance_` or `precision_`"

Arrays = dict[str, tuple[tuple[str, str], np.ndarray]]


def log_likelihood(model: Any, train: np.ndarray, test: np.ndarray) -> float:
    """In nats an entry. A model with only a covariance is a Gaussian about `location_`, or else the mean."""
    if hasattr(model, "score_samples") or (hasattr(model, "score") and hasattr(model, "mahalanobis")):
        return adapters.log_likelihood(model, test)
    if (covariance := dense_covariance(model, size := test[0].size)) is None:
        raise Unsuited(NO_DENSITY)
    mean = np.ravel(getattr(model, "location_", train.mean(axis=0)))
    gaussian = multivariate_normal(mean, Covariance.from_cholesky(_root(covariance)))
    return float(np.mean(gaussian.logpdf(adapters.flatten(test))) / size)


def dense_covariance(model: Any, size: int) -> np.ndarray | None:
    for name in ("dense_covariance", "get_covariance"):  # ours, and that of scikit-learn's decompositions
        if hasattr(model, name):
            return _square(getattr(model, name)(), size, "covariance")
    if getattr(model, "covariance_", None) is not None:
        return _square(model.covariance_, size, "covariance_")
    if getattr(model, "precision_", None) is not None:
        return np.linalg.inv(_square(model.precision_, size, "precision_"))
    return model.gaussian_.covariance_block(np.arange(size)) if hasattr(model, "gaussian_") else None


def factors_of(model: Any, *kinds: str) -> Arrays:
    """Those that it has of `row_covariance_`, `col_precision_` and so on."""
    return {
        f"{axis}_{kind}": ((axis, f"{axis}2"), adapters.finite(getattr(model, f"{axis}_{kind}_"), kind))
        for kind in kinds
        for axis in AXES
        if hasattr(model, f"row_{kind}_")
    }


def for_comparison(model: Any, size: int) -> Arrays:
    """All that `against_truth` can score."""
    found, dims = factors_of(model, "covariance", "precision"), ("entry", "entry2")
    if size <= LARGEST_COMPARED and (covariance := dense_covariance(model, size)) is not None:
        found["covariance"] = dims, covariance
    if size <= LARGEST_COMPARED and getattr(model, "precision_", None) is not None:
        found["precision"] = dims, _square(model.precision_, size, "precision_")
    return found


def against_truth(result: xr.Dataset, hidden: xr.Dataset) -> list[Score]:
    """Each score for which the result and the truth both have what it takes."""
    found, known = ({str(name): each.values for name, each in x.items()} for x in (result, hidden))
    pair = [known[name] for axis in AXES if (name := f"true_{axis}_covariance") in known]
    values: dict[str, Any] = {}
    if pair and "row_covariance" in found:
        values = {f"{a}_error": factor_error(found[f"{a}_covariance"], pair[k]) for k, a in enumerate(AXES)}
    if "covariance" in found:
        truth = np.kron(*pair) if pair else known["true_covariance"]
        values["kl_divergence"] = kl_divergence(found["covariance"], truth)
        values["frobenius_error"] = np.linalg.norm(found["covariance"] - truth) / np.linalg.norm(truth)
    if graphs := _graphs(found, [len(each) for each in pair]):
        truths = [graph_of(np.linalg.inv(each)) for each in pair or [known["true_covariance"]]]
        # A graph with no edge, or with all of them, holds nothing to find.
        if asked := [each for each in zip(graphs, truths, strict=True) if 0 < _pairs(each[1]).mean() < 1]:
            values["edge_f1"] = np.mean([edge_f1(*each) for each in asked])
    return [Score(metric, float(value)) for metric, value in values.items()]


def kl_divergence(estimate: np.ndarray, truth: np.ndarray) -> float:
    """KL(N(0, truth) || N(0, estimate)) an entry, which is half of Stein's loss."""
    ratio = np.linalg.solve(_root(estimate), _root(truth))
    return float(np.sum(ratio**2) / len(ratio) - 1) / 2 - float(np.mean(np.log(ratio.diagonal())))


def graph_of(precision: np.ndarray) -> np.ndarray:
    return np.abs(precision) > NO_EDGE * np.sqrt(np.abs(np.outer(precision.diagonal(), precision.diagonal())))


def edge_f1(found: np.ndarray, truth: np.ndarray) -> float:
    found, truth = _pairs(found), _pairs(truth)
    return 2 * np.sum(found & truth) / (found.sum() + truth.sum())


def _graphs(found: dict[str, np.ndarray], sides: list[int]) -> list[np.ndarray]:
    """Of the rows and the columns, if the truth has these `sides`, or else of the entries."""
    if "row_precision" in found:
        rows, cols = (graph_of(found[f"{axis}_precision"]) for axis in AXES)
        if sides:
            return [rows, cols]
        return [np.kron(rows, cols)] if "covariance" in found else []
    if "precision" not in found:
        return []
    graph = graph_of(found["precision"])
    return [np.asarray(graph.reshape(sides * 2).any(axis=k)) for k in ((1, 3), (0, 2))] if sides else [graph]


def _pairs(graph: np.ndarray) -> np.ndarray:
    return graph[np.triu_indices(len(graph), 1)] if len(graph) > 1 else np.zeros(1, dtype=bool)


def _square(matrix: Any, size: int, what: str) -> np.ndarray:
    matrix = np.asarray(matrix, dtype=float)
    if matrix.shape != (size, size):
        raise ValueError(f"the method's {what} has shape {matrix.shape}, but a sample has {size} entries")
    return adapters.finite(matrix, what)


def _root(covariance: np.ndarray) -> np.ndarray:
    try:
        return np.linalg.cholesky((covariance + covariance.T) / 2)
    except np.linalg.LinAlgError:
        raise ValueError("the method's covariance is not positive definite, so it has no density") from None
