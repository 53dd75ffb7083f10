"""What a model offers whose purpose is its covariance: distances, white samples and the matrix itself."""

from collections.abc import Callable
from typing import Any

import numpy as np

from kroncov import gaussian
from kroncov.models.probabilistic import MaximumVarianceModel
from kroncov.screening.labels import like
from kroncov.typing import Array

LARGEST_DENSE = 8192  # entries of a sample; the matrix then takes 0.5 GB


class CovarianceModel(MaximumVarianceModel):
    """`whiten` names both a method and, as in PCA, the parameter that scales the features of `transform`.

    Reading the attribute gives the method. The parameter is set as any other, and read with `get_params`.
    """

    def mahalanobis(self, X: Any) -> Array:
        """The squared distance of each sample's observed entries from their mean, as in scikit-learn."""
        self._check_plain()
        return gaussian.mahalanobis(self.gaussian_, self._checked(X))

    @property  # type: ignore[override]
    def whiten(self) -> Callable[[Any], Any]:
        """`whiten(X)` is X with uncorrelated entries of mean 0 and variance 1, in the shape of X.

        Gaps are first filled, so a sample's sum of squares is always its `mahalanobis`.
        """
        return self._whiten

    @whiten.setter
    def whiten(self, value: bool) -> None:
        self.__dict__["whiten"] = value

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | {"whiten": vars(self)["whiten"]}

    def dense_covariance(self) -> Array:
        """The covariance of `sample.ravel()`, as (entries, entries). It is refused past 8,192 entries."""
        self._check_plain()
        if (size := self.n_features_in_) > LARGEST_DENSE:
            raise ValueError(
                f"The covariance of {size:,} entries would take {8e-9 * size**2:.1f} GB, and the limit is "
                f"{LARGEST_DENSE:,} entries. mahalanobis, whiten, score_samples and sample work without it."
            )
        covariance = self.gaussian_.covariance_block(np.arange(size))
        return (covariance + covariance.T) / 2

    def _whiten(self, X: Any) -> Any:
        self._check_plain()
        return like(X, gaussian.whiten(self.gaussian_, self._checked(X)))
