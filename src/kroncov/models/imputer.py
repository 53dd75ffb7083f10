"""Any model as a step of a pipeline that fills missing entries."""

from typing import Any, ClassVar, Self

from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

import kroncov
from kroncov.parameters import NONE, Rule, Rules, check_parameters
from kroncov.state import Stateful


class Imputer(Stateful, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """`transform` is `impute` of `model_`, a fitted copy of `model`, which is `BFCM()` by default."""

    _state = ("model_",)
    _rules: ClassVar[Rules] = {"model": Rule("a model that imputes", lambda x: hasattr(x, "impute")) | NONE}

    def __init__(self, model: Any = None) -> None:
        self.model = model

    def fit(self, X: Any, y: Any = None) -> Self:
        check_parameters(self)
        self.model_ = (kroncov.BFCM() if self.model is None else clone(self.model)).fit(X)
        return self

    def transform(self, X: Any) -> Any:
        """X in the layout that it came in, with its missing entries filled."""
        check_is_fitted(self)
        return self.model_.impute(X)

    @property
    def n_features_in_(self) -> int:
        return self.model_.n_features_in_

    @property
    def feature_names_in_(self) -> Any:
        return self.model_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.three_d_array = True
        return tags
