"""The methods that follow from a fitted Gaussian: deviations, intervals, densities, draws and features."""

from collections.abc import Iterable, Iterator
from math import prod
from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from scipy.special import ndtri
from sklearn.utils import check_random_state, check_scalar

from kroncov import gaussian
from kroncov.gaussian import KroneckerGaussian
from kroncov.gaussian.draws import normals
from kroncov.gaussian.tensors import margin
from kroncov.models.base import MatrixModel, answer
from kroncov.models.inputs import Summary, resolve_rank
from kroncov.parameters import SHARE, check
from kroncov.screening.labels import like, stacked
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, Shape, State

NARROW = Kind("narrow_intervals", "{model}'s intervals may be far too narrow here: {cause}.", "Use {remedy}.")

# Observations of an entry. With fewer, a plain average takes up over a tenth of their variance.
FEWEST_FOR_A_MEAN = 10
FEWEST_LINES = 2.0  # for each position of an axis; see `kroncov.models.bfcm.priors`
ROUGH_MEAN = 2.0  # the variance of a guess at the mean, over that of an entry given all the others


class ProbabilisticModel(MatrixModel):
    """A model with a density. By default all of it follows from the fitted `gaussian_`."""

    _state: ClassVar[tuple[str, ...]] = ("gaussian_", "caveat_", "mean_variance_")
    _gaussian_kind: ClassVar[type[KroneckerGaussian]] = KroneckerGaussian
    gaussian_: KroneckerGaussian
    caveat_: dict[str, str]  # the facts of NARROW, if a fit found it; said whenever deviations are asked for
    mean_variance_: Array  # what a guessed mean adds to the variance of a fill, if a fit found it
    random_state: Any

    def get_state(self) -> State:
        state = super().get_state()
        if "gaussian_" in state:
            state["gaussian_"] = self.gaussian_.get_state()
        return state

    def set_state(self, state: State) -> Self:
        if "gaussian_" in state:
            state = state | {"gaussian_": self._gaussian_kind.from_state(state["gaussian_"])}
        return super().set_state(state)

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with its missing entries filled, and if asked, their predictive deviations (0 where observed)."""
        if not return_std:
            return super().impute(X)
        samples, trusted, layers = self._for_deviations(X)
        filled, variance = self._moments(layers)
        variance = variance + getattr(self, "mean_variance_", 0) * np.isnan(layers)
        deviation = self.screen_.deviation(filled, np.sqrt(variance), trusted)
        return answer(X, samples, self.screen_.values(filled, trusted)), like(
            X, deviation * np.isnan(samples)
        )

    def impute_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The low and the high ends between which each missing entry lies with probability `level`.

        At an observed entry, both ends are its value.
        """
        check("level", level, SHARE)
        samples, trusted, layers = self._for_deviations(X)
        low, high = self._interval(layers, level)
        if hasattr(self, "mean_variance_"):
            own = ndtri((1 + level) / 2) * np.sqrt(self.mean_variance_) * np.isnan(layers)
            more = np.hypot((high - low) / 2, own) - (high - low) / 2
            low, high = low - more, high + more
        low, high = self.screen_.interval((low + high) / 2, low, high, trusted)
        return answer(X, samples, low), answer(X, samples, high)

    def score_samples(self, X: Any) -> Array:
        """The log density of each sample's observed entries."""
        self._check_plain()
        return self._log_density(self._checked(X))

    def score(self, X: Any, y: Any = None) -> float:
        """The mean of `score_samples`."""
        return float(self.score_samples(X).mean())

    def sample(self, n_samples: int = 1, random_state: Any = None) -> Array:
        """New matrices from the model. `random_state` defaults to the model's."""
        self._check_plain()
        check_scalar(n_samples, "n_samples", Integral, min_val=1)
        return self._as_fitted(self._sample(n_samples, self._seed(random_state)))

    def sample_imputations(self, X: Any, n_draws: int = 1, random_state: Any = None) -> Any:
        """Multiple imputation: `n_draws` copies of X, each with its missing entries drawn given the rest."""
        check_scalar(n_draws, "n_draws", Integral, min_val=1)
        samples, trusted, layers = self._for_deviations(X)
        draws = self._conditional_draws(layers, n_draws, seed := self._seed(random_state))
        if hasattr(self, "mean_variance_"):  # within a draw, all samples share the mean's error
            errors = np.sqrt(self.mean_variance_) * normals(seed + 2, 0, range(n_draws), layers.shape[1:])
            draws = draws + errors[:, None] * np.isnan(layers)
        return stacked([answer(X, samples, self.screen_.values(draw, trusted)) for draw in draws])

    def _judge_sample_mean(self, summary: Summary, count: int) -> bool:
        """For a model whose mean is each entry's own average: say, and return, if it is too sure."""
        counts = summary.counts
        if summary.overall <= 0 or counts.size == 1:
            return False
        unseen = [axis for axis in range(counts.ndim) if not margin(counts, axis).all()]
        if (usual := np.median(counts[counts > 0])) < FEWEST_FOR_A_MEAN:
            cause = f"its mean rests on only {usual:g} samples of each entry, and takes up their variation"
            remedy = "BFCM or AdaptiveKronecker, which shrink the mean"
        elif unseen:
            line = {0: "row", 1: "column"}.get(unseen[0], f"slice of axis {unseen[0]}")
            cause = f"a {line} is missing in every sample, so nothing tells its variance"
            remedy = "AdaptiveKronecker, which fills it from its neighbours"
        else:
            return False
        self._set_caveat(cause, remedy)
        if counts.min() < count:  # with nothing to fill, the fit may be for features alone
            report(Finding(NARROW, self.__dict__.pop("caveat_")))
        return True

    def _allow_for_unseen(self, counts: Array) -> None:
        """Where no sample shows the mean it is a guess, and may be a far rougher one than a sample's fill.

        A dead line is taken for the average one, so it is off by as much as the lines differ. Any other entry
        has the levels of its lines, and what they leave is off by half its squared step between neighbours.
        """
        if counts.all():
            return
        mean = rest = np.ma.masked_where(counts == 0, self.gaussian_.mean)
        error, axes = np.zeros(counts.shape), [axis for axis, side in enumerate(counts.shape) if side > 1]
        for axis in axes:
            others = tuple(other for other in range(counts.ndim) if other != axis)
            if len(axes) > 1:
                rest = rest - rest.mean(others, keepdims=True)
            if (is_dead := counts.sum(others, keepdims=True) == 0).any():
                shown = np.count_nonzero(~is_dead)
                error += is_dead * (
                    mean.var(axis).mean() * (shown + 1) / (shown - 1) if shown > 1 else mean.var()
                )
        steps = [np.mean(step**2) for axis in axes if (step := np.diff(rest, axis=axis)).count()]
        error = np.where(error > 0, error, min(steps, default=0) / 2) * (counts == 0)
        error *= error > ROUGH_MEAN * np.median(1 / self.gaussian_.diagonal(-1)[counts == 0])
        if error.any():
            self.mean_variance_ = error

    def _judge_lines(self, observed: Any) -> None:
        """For a model without BFCM's prior: say if an axis is too long for so many `observed` entries."""
        if observed < FEWEST_LINES * max(self.shape_) ** 2:
            cause = f"an axis of length {max(self.shape_)} is too long for so few samples"
            self._set_caveat(cause, "BFCM or AdaptiveKronecker")

    def _set_caveat(self, cause: str, remedy: str) -> None:
        self.caveat_ = {"model": type(self).__name__, "cause": cause, "remedy": remedy}

    def _for_deviations(self, X: Any) -> tuple[Array, Array, Array]:
        """The samples of X: as they are, without their wild entries, and as the model sees them."""
        trusted = self._trusted(samples := self._checked(X))
        if hasattr(self, "caveat_"):
            report(Finding(NARROW, self.caveat_))
        return samples, trusted, self.screen_.layers(trusted)

    def _seed(self, random_state: Any = None) -> int:
        source = self.random_state if random_state is None else random_state
        return int(check_random_state(source).randint(2**31 - 1))

    def _impute(self, X: Array) -> Array:
        return gaussian.conditional_mean(self.gaussian_, X)

    def _moments(self, X: Array) -> tuple[Array, Array]:
        """X filled, and the variance of each entry."""
        return self._filled(X), gaussian.conditional_variance(self.gaussian_, X, seed=self._seed())

    def _interval(self, X: Array, level: float) -> tuple[Array, Array]:
        filled, variance = self._moments(X)
        half_width = ndtri((1 + level) / 2) * np.sqrt(variance)
        return filled - half_width, filled + half_width

    def _log_density(self, X: Array) -> Array:
        return gaussian.log_density(self.gaussian_, X, seed=self._seed())

    def _sample(self, count: int, seed: int) -> Array:
        return self.gaussian_.sample(count, seed)

    def _conditional_draws(self, X: Array, count: int, seed: int) -> Array:
        return gaussian.conditional_draws(self.gaussian_, X, count, seed)


class MaximumVarianceModel(ProbabilisticModel):
    """A Gaussian whose features are the coordinates along its `n_components` leading directions."""

    n_components: Any
    whiten: bool  # it is read from `vars`, since a `CovarianceModel` has a method of that name

    def max_components(self, n_samples: int, shape: Shape) -> int:
        return prod(shape)

    def transform_path(self, X: Any, ranks: Iterable[Any]) -> Iterator[Array]:
        """The features at each of `ranks`, none above the fitted one, from one projection."""
        features = self._features(X)
        for rank in ranks:
            yield features[:, : resolve_rank(resolve_rank(rank, self.n_features_in_), self.n_components_)]

    def _resolve_components(self) -> int:
        return resolve_rank(1.0 if self.n_components is None else self.n_components, self.n_features_in_)

    def _transform(self, X: Array) -> Array:
        return self.gaussian_.project(X, self.n_components_, vars(self)["whiten"])

    def _inverse_transform(self, Z: Array) -> Array:
        return self.gaussian_.reconstruct(Z, vars(self)["whiten"])
