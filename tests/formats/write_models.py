"""Save one tiny synthetic model of each kind, with its answers: `python tests/formats/write_models.py`.

Later versions of kronbench must open these files and give the same answers. So once a format version is
released, leave its files as they are: raise FORMAT_VERSION, and this script adds a new set beside them.
"""

from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

import kroncov
from kronbench import save_model
from kronbench.store.files import FORMAT_VERSION

FOLDER = Path(__file__).parent
X = np.random.default_rng(0).normal(size=(20, 5, 4)).cumsum(axis=1)
X[np.random.default_rng(1).random(X.shape) < 0.1] = np.nan
MODELS = {
    "AdaptiveKronecker": kroncov.AdaptiveKronecker(),
    "KroneckerClassifier": kroncov.KroneckerClassifier("per_class", low_rank=0.5, shrinkage=0.1),
    "KroneckerCovariance": kroncov.KroneckerCovariance(),
    "KroneckerField": kroncov.KroneckerField(),
    "KroneckerSeries": kroncov.KroneckerSeries(5),
    "MatrixNormal": kroncov.MatrixNormal(),
    "Robust": kroncov.Robust(kroncov.BFCM()),
    "RobustSeries": kroncov.Robust(kroncov.KroneckerSeries(5)),
    "Imputer": kroncov.Imputer(kroncov.PCA(2)),
    "Rescaled": kroncov.Rescaled(kroncov.BFCM(3), by="cols"),
    **{name: getattr(kroncov, name)(2) for name in ["BFCM", "MatrixGP", "PCA", "PPCA", "TwoDPCA"]},
    **{name: getattr(kroncov, name)((2, 2)) for name in ["GLRAM", "HOSVD", "PSOPCA", "TwoDPPCA"]},
}


def laid_out(model: Any, matrices: np.ndarray) -> np.ndarray:
    """A model of a series takes the matrices end to end."""
    is_series = isinstance(getattr(model, "model", model), kroncov.KroneckerSeries)
    return np.concatenate(matrices) if is_series else matrices


def fitted(name: str) -> Any:
    return clone(MODELS[name]).fit(laid_out(MODELS[name], X), np.arange(len(X)) % 2)


def answers(model: Any, matrices: np.ndarray) -> np.ndarray:
    """The fills, and their deviations or scores if the model gives any. A classifier gives probabilities."""
    matrices = laid_out(model, matrices)
    if hasattr(model, "predict_proba"):
        return model.predict_proba(matrices)
    if hasattr(model, "outlier_scores"):
        return np.stack([model.repair(matrices), model.outlier_scores(matrices)])
    if hasattr(model, "sample_imputations"):
        return np.stack(model.impute(matrices, return_std=True))
    return model.impute(matrices) if hasattr(model, "impute") else model.transform(matrices)


if __name__ == "__main__":
    models = {name: fitted(name) for name in MODELS}
    for name, model in models.items():
        save_model(model, FOLDER / f"model-v{FORMAT_VERSION}-{name}.h5")
    given = {name: answers(model, X[:4]) for name, model in models.items()}
    np.savez_compressed(FOLDER / f"model-v{FORMAT_VERSION}-answers.npz", X=X[:4], **given)
