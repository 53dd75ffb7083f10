"""KroneckerSeries, the estimator."""

import hashlib
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted
from tqdm.auto import tqdm

from kroncov.screening.labels import stacked
from kroncov.screening.table import Table, TableScreen
from kroncov.series.ensemble import STAGES, Ensemble, Forecast
from kroncov.series.groups import group_channels
from kroncov.series.period import find_period
from kroncov.series.posterior import Posterior
from kroncov.state import Stateful
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, State

LITTLE_CONTEXT = Kind(
    "little_context",
    "Only {read} of this table's {steps} steps have readings, less than the period of {period}. Its fills "
    "may miss the cycle, and its intervals be too narrow. Include the readings before it.",
)


class KroneckerSeries(Stateful, OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Fills the gaps of one long (time, channel) table, and says how far each fill can be trusted.

    The table is an array, a DataFrame, a Series or a DataArray, with NaN at its gaps, and results come back
    in the same form. If it is indexed by time, absent times count as gaps. See docs/series.md.

    Parameters
    ----------
    period : the steps in a day, a year or another cycle. None finds one if there is one, and 1 does without.
    bounds : "auto" takes those that a channel's name, unit or readings show. None sets no bounds. Otherwise
        (low, high), each None, a number or one for each channel; or a dict of such pairs by channel.
    circular : the labels or positions of channels that are angles in degrees, beside those that are found. A
        dict gives their full turns, or False for a channel that is none. False finds no angle.
    progress : whether `fit` shows a progress bar.
    random_state : seeds the held-out entries and the draws.

    Attributes
    ----------
    period_ : the period in use, or None.
    step_ : the length of a step in seconds, or None for a table without times.
    origin_ : the time of the first step as ISO text, or None for a table without dates.
    weights_ : each part's mean weight on the held-out entries.
    """

    _state = (
        *("n_features_in_", "feature_names_in_", "screen_", "period_", "seed_", "constants_"),
        *("groups_", "ensembles_", "digest_", "forecasts_"),
    )

    def __init__(
        self,
        period: int | None = None,
        *,
        bounds: Any = "auto",
        circular: Any = None,
        progress: bool = False,
        random_state: Any = 0,
    ) -> None:
        self.period = period
        self.bounds = bounds
        self.circular = circular
        self.progress = progress
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from the table X. Its own fills are kept, so that asking for them costs nothing more."""
        for name in self._state:  # a fit that fails must not pass for the one before it
            self.__dict__.pop(name, None)
        if self.period is not None:
            check_scalar(self.period, "period", Integral, min_val=1)
        screen, table = TableScreen.fit(X, self.bounds, self.circular)
        for finding in table.findings:
            report(finding)
        columns, names = screen.columns(table.trusted), table.container.names
        period = find_period(columns) if self.period is None else int(self.period)
        period = period if period and 1 < period < len(columns) else None
        seed, groups = _seed(self.random_state), group_channels(columns)
        rng = np.random.default_rng(seed)
        with tqdm(total=STAGES * len(groups), desc="KroneckerSeries", disable=not self.progress) as bar:
            fits = [Ensemble.fit(columns[:, group], period, rng, bar.update) for group in groups]
        self.screen_, self.n_features_in_, self.period_, self.seed_ = (
            screen,
            len(screen.quantities),
            period,
            seed,
        )
        if names is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.constants_, self.groups_ = np.fmax.reduce(columns, axis=0), groups
        self.ensembles_ = [ensemble for ensemble, _ in fits]
        self.digest_, self.forecasts_ = _digest(table.readings), [forecast for _, forecast in fits]
        return self

    def screen(self, X: Any) -> list[Finding]:
        """What a fit would find in X before it begins."""
        return TableScreen.fit(X, self.bounds, self.circular)[1].findings

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with its gaps filled, and if asked, their deviations (0 where observed)."""
        table, posterior = self._posterior(X)
        filled = table.answer(posterior.fill())
        return (filled, table.answer(posterior.deviation(), 0.0)) if return_std else filled

    def transform(self, X: Any) -> Any:
        """X with its gaps filled."""
        return self.impute(X)

    def impute_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The ends of an interval that holds each gap's value with probability `level`; X elsewhere."""
        if not (isinstance(level, Real) and 0 < level < 1):
            raise ValueError(f"level must lie between 0 and 1, such as 0.9, not {level!r}.")
        table, posterior = self._posterior(X)
        low, high = posterior.interval(level)
        return table.answer(low), table.answer(high)

    def sample_imputations(self, X: Any, n_draws: int = 1, random_state: Any = None) -> Any:
        """`n_draws` copies of X, each with its gaps drawn jointly: stacked, or as a list for pandas."""
        check_scalar(n_draws, "n_draws", Integral, min_val=1)
        table, posterior = self._posterior(X)
        rng = np.random.default_rng(_seed(self.random_state if random_state is None else random_state))
        return stacked([table.answer(draw) for draw in posterior.draws(n_draws, rng)])

    def leave_one_out(self, X: Any, ignore: Any = None) -> tuple[Array, Array]:
        """Each reading's error when the dynamics predict it from all the others, and that error's deviation.

        Both are arrays in X's shape and in standard units, with NaN at the gaps. The deviation does not
        follow the local size of the errors. An angle has the larger error of its cosine and sine.
        `ignore` is boolean, in X's shape. No prediction uses those readings, but they too get an error.
        """
        given = self._checked(X)
        container, rows, table, channels = given.container, given.rows, given.readings, self.screen_.channels
        ignored = np.zeros(table.shape, dtype=bool)
        if ignore is not None:
            ignored[rows] = container.mask(ignore, "ignore")
        columns, ignored = self.screen_.columns(table), ignored[:, channels]
        error, deviation = np.zeros(columns.shape), np.ones(columns.shape)
        for group, ensemble in zip(self.groups_, self.ensembles_, strict=True):
            error[:, group], deviation[:, group] = ensemble.leave_one_out(
                columns[:, group], ignored[:, group]
            )
        sizes, worst = (
            np.nan_to_num(np.abs(error) / deviation),
            np.tile(np.arange(table.shape[1]), (len(table), 1)),
        )
        for column in range(table.shape[1], len(channels)):
            held = worst[:, channels[column]]
            held[sizes[:, column] > sizes[np.arange(len(table)), held]] = column

        def by_channel(values: Array) -> Array:
            chosen = np.where(np.isnan(table), np.nan, np.take_along_axis(values, worst, axis=1))
            return np.asarray(container.like(chosen[rows]))

        return by_channel(error), by_channel(deviation)

    @property
    def step_(self) -> float | None:
        return self.screen_.step

    @property
    def origin_(self) -> str | None:
        return self.screen_.origin

    @property
    def weights_(self) -> dict[str, float]:
        check_is_fitted(self)
        shares = [ensemble.weights for ensemble in self.ensembles_]
        names = dict.fromkeys(name for each in shares for name in each)
        return {name: float(np.mean([each.get(name, 0) for each in shares])) for name in names}

    def get_state(self) -> State:
        if not (state := super().get_state()):
            return state
        ensembles, forecasts = (
            [each.get_state() for each in self.ensembles_],
            list(map(tuple, self.forecasts_)),
        )
        return state | {
            "screen_": self.screen_.get_state(),
            "ensembles_": ensembles,
            "forecasts_": forecasts,
        }

    def set_state(self, state: State) -> Self:
        if state:
            state = state | {
                "screen_": TableScreen.from_state(state["screen_"]),
                "ensembles_": [Ensemble.from_state(each) for each in state["ensembles_"]],
                "forecasts_": [Forecast(*each) for each in state["forecasts_"]],
            }
        return super().set_state(state)

    def _checked(self, X: Any) -> Table:
        check_is_fitted(self, "ensembles_")
        return self.screen_.apply(X)

    def _posterior(self, X: Any) -> tuple[Table, Posterior]:
        table, forecasts = self._checked(X), self.forecasts_
        if _digest(table.readings) != self.digest_:
            columns, rng = self.screen_.columns(table.trusted), np.random.default_rng(self.seed_)
            for finding in table.findings:
                report(finding)
            read = np.count_nonzero(~np.isnan(columns).all(axis=1))
            if self.period_ and read < min(self.period_, len(columns) / 2):
                report(Finding(LITTLE_CONTEXT, {"read": read, "steps": len(columns), "period": self.period_}))
            seconds = table.container.seconds_after(self.origin_)
            offset = round(seconds / self.step_) if seconds is not None and self.step_ else None
            members = zip(self.groups_, self.ensembles_, strict=True)
            forecasts = [
                ensemble.forecast(columns[:, group], rng, offset=offset) for group, ensemble in members
            ]
        return table, Posterior(
            table.trusted, self.screen_, self.constants_, self.groups_, self.ensembles_, forecasts
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.one_d_array = True
        return tags


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def _digest(table: Array) -> str:
    """The same for equal tables, whichever bits their NaNs have."""
    return hashlib.sha256(np.ascontiguousarray(np.where(np.isnan(table), np.inf, table)).data).hexdigest()
