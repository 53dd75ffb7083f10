"""One way to fit, fill, project and score, whoever wrote the estimator.

Estimators see flattened samples, one a row (for a series, one step a row), and a copy of them, since some
write into their input. A labelled array, which only a method for fields gets, stays whole.
"""

import inspect
from typing import Any

import numpy as np

from kronbench.methods.method import Method

Piece = tuple[Any, np.ndarray]  # what a model is asked to fill, and the gaps at which its answers count


def is_transforming_imputer(method: Method) -> bool:
    """Whether `transform` fills gaps, as in scikit-learn's imputers, instead of giving features."""
    if "transform_imputes" in method.entry:
        return method.entry["transform_imputes"]
    return any("Imputer" in parent.__name__ for parent in method.estimator_class.__mro__)


def can_fill(method: Method) -> bool:
    return method.offers("impute") or is_transforming_imputer(method)


def can_project(method: Method) -> bool:
    return method.offers("transform") and not is_transforming_imputer(method)


def classifies(method: Method) -> bool:
    """Whether its own `predict` gives the labels, instead of the nearest neighbour among its features.

    A mixture or a clustering has a `predict` too, but it names clusters: its `fit` does without labels.
    """
    labels = inspect.signature(method.estimator_class.fit).parameters.get("y")  # type: ignore[attr-defined]
    supervised = labels is not None and labels.default is labels.empty
    usual = supervised and method.offers("predict") and not method.offers("transform")
    return method.entry.get("classifies", usual)


def has_density(method: Method) -> bool:
    return method.offers("score") and (method.offers("score_samples") or method.offers("mahalanobis"))


def flatten(matrices: Any) -> Any:
    return (matrices.reshape(len(matrices), -1) if isinstance(matrices, np.ndarray) else matrices).copy()


def fit(model: Any, matrices: np.ndarray, labels: np.ndarray | None = None) -> Any:
    supervised = labels is not None and "y" in inspect.signature(model.fit).parameters
    model.fit(flatten(matrices), **({"y": labels} if supervised else {}))
    return model


def fill(model: Any, matrices: Any, gaps: np.ndarray) -> np.ndarray:
    """The model's values at the gaps, in row-major order."""
    impute = model.impute if hasattr(model, "impute") else model.transform
    return _at(gaps, impute(flatten(matrices)), "fill")


def fill_with_deviation(model: Any, matrices: Any, gaps: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """The same, and their predictive deviations if the model gives any."""
    if not hasattr(model, "impute") or "return_std" not in inspect.signature(model.impute).parameters:
        return fill(model, matrices, gaps), None
    filled, std = model.impute(flatten(matrices), return_std=True)
    filled, std = _at(gaps, filled, "fill"), _at(gaps, std, "deviation")
    if (std < 0).any():
        raise ValueError(f"the method gave negative deviations, down to {np.nanmin(std):.3g}")
    return filled, std


def interval(model: Any, matrices: Any, gaps: np.ndarray, level: float) -> np.ndarray:
    """The low and the high end of the model's own interval at each gap, as two rows."""
    low, high = (_at(gaps, end, "interval") for end in model.impute_interval(flatten(matrices), level=level))
    if (low > high).any():
        raise ValueError("the method gave an interval whose low end is above its high end")
    return np.stack([low, high])


def draws(model: Any, matrices: Any, gaps: np.ndarray, count: int, seed: int) -> np.ndarray:
    """The model's draws at each gap, one a row."""
    seeded = "random_state" in inspect.signature(model.sample_imputations).parameters
    drawn = model.sample_imputations(flatten(matrices), count, **({"random_state": seed} if seeded else {}))
    if len(drawn) != count:
        raise ValueError(f"the method was asked for {count} draws, and gave {len(drawn)}")
    return np.stack([_at(gaps, each, "draws") for each in drawn])


def outlier_scores(model: Any, matrices: np.ndarray) -> np.ndarray:
    """The model's score of each observed entry, in row-major order."""
    scores = shaped_like(model.outlier_scores(flatten(matrices)), matrices, "outlier scores")
    return finite(scores[np.isfinite(matrices)], "outlier scores")


def repair(model: Any, matrices: np.ndarray) -> np.ndarray:
    """What the model makes of each observed entry."""
    return finite(
        shaped_like(model.repair(flatten(matrices)), matrices, "repair")[np.isfinite(matrices)], "repair"
    )


def as_features(output: Any, count: int) -> np.ndarray:
    """What `transform` returned for `count` samples, as a dense table of numbers."""
    features = np.asarray(output.toarray() if hasattr(output, "toarray") else output, dtype=float)
    if features.ndim == 0 or len(features) != count:
        raise ValueError(f"the method gave features of shape {features.shape} for {count} samples")
    return finite(features.reshape(count, -1), "features")


def log_likelihood(model: Any, matrices: np.ndarray) -> float:
    """The log density of these matrices, in nats per observed entry."""
    flat = flatten(matrices)
    if hasattr(model, "score_samples"):
        total = np.sum(model.score_samples(flat))
    else:  # scikit-learn's covariance estimators give only the mean
        total = model.score(flat) * len(flat)
    return float(finite(total, "likelihood") / np.isfinite(matrices).sum())


def shaped_like(output: Any, matrices: np.ndarray, what: str) -> np.ndarray:
    values = np.asarray(output, dtype=float)
    if values.shape not in (matrices.shape, (len(matrices), matrices[0].size)):
        expected = (len(matrices), matrices[0].size)
        raise ValueError(f"the method's {what} has shape {values.shape}, but its input had {expected}")
    return values.reshape(matrices.shape)


def _at(gaps: np.ndarray, output: Any, what: str) -> np.ndarray:
    values = shaped_like(output, gaps, what)
    # A channel of a series that has no reading may stay empty. If it is scored after all, the score fails.
    finite(values[gaps & ~gaps.all(axis=0) if gaps.ndim == 2 else gaps], what)
    return values[gaps]


def finite(values: np.ndarray, what: str) -> np.ndarray:
    if not np.isfinite(values).all():
        raise ValueError(f"the method returned NaN or infinity in its {what}")
    return values
