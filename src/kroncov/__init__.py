"""Covariance models for samples that are matrices, as scikit-learn estimators."""

from importlib import import_module
from typing import Any

# Imported on first use, so that a job pays only for the model that it fits.
_HOMES = {
    "AdaptiveKronecker": "models.adaptive",
    "BFCM": "models.bfcm",
    "GLRAM": "models.glram",
    "HOSVD": "models.hosvd",
    "Imputer": "models.imputer",
    "KroneckerClassifier": "models.classifier",
    "KroneckerCovariance": "models.covariance",
    "KroneckerField": "models.field",
    "KroneckerSeries": "models.series",
    "MatrixGP": "models.matrix_gp",
    "MatrixNormal": "models.matrix_normal",
    "PCA": "models.pca",
    "PPCA": "models.ppca",
    "PSOPCA": "models.psopca",
    "Rescaled": "models.rescaled",
    "Robust": "models.robust",
    "TwoDPCA": "models.twodpca",
    "TwoDPPCA": "models.twodppca",
    "graphical_lasso": "glasso",
    "separability_test": "models.separability",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'kroncov' has no attribute {name!r}")
    return getattr(import_module(f"kroncov.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
