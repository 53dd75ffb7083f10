"""KroneckerSeries, the estimator."""

import hashlib
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Integral, Real
from typing import Any, Self

import numpy as np
from scipy.special import ndtri
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from kroncov.models.series.blend import Folds
from kroncov.models.series.cycle import find_period
from kroncov.models.series.ensemble import Ensemble
from kroncov.models.series.groups import group_channels, run
from kroncov.models.series.posterior import Posterior
from kroncov.models.series.totals import totals_of
from kroncov.models.series.trend import Timeline
from kroncov.screening.labels import stacked
from kroncov.screening.table import Table, TableScreen
from kroncov.state import Stateful
from kroncov.trust import Finding, Kind, report
from kroncov.typing import Array, State
from kroncov.validation import LEVEL, HoldOut

AMOUNTS = ("plain", "non-negative")  # the kinds of quantity whose lower bound can be a floor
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
    progress : whether `fit` shows a progress bar, or a function that it tells the share done.
    n_jobs : the number of threads, or -1 for all cores. The result is the same.
    random_state : seeds the held-out entries and the draws.

    Attributes
    ----------
    period_ : the period in use, or None.
    step_ : the length of a step in seconds, or None for a table without times.
    origin_ : the time of the first step as ISO text, or None for a table without dates.
    weights_ : each part's mean weight.
    holdout_ : the readings that the fit held out, with their fills and intervals, by row and channel.
    """

    _state = (
        *("n_features_in_", "feature_names_in_", "screen_", "period_", "seed_", "constants_"),
        *("groups_", "ensembles_", "digest_", "forecasts_", "holdout_"),
    )

    def __init__(
        self,
        period: int | None = None,
        *,
        bounds: Any = "auto",
        circular: Any = None,
        progress: bool | Callable[[float], object] = False,
        n_jobs: int | None = None,
        random_state: Any = 0,
    ) -> None:
        self.period = period
        self.bounds = bounds
        self.circular = circular
        self.progress = progress
        self.n_jobs = n_jobs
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
        period = self.period or find_period(screen.columns(table.trusted[Timeline.of(table.trusted).cut]))
        period = int(period) if period and 1 < period < len(table.trusted) else None
        line, seed = Timeline.of(table.trusted, period, table.rows), _seed(self.random_state)
        columns, gaps = screen.columns(table.trusted[line.steps]), np.isnan(table.trusted[line.cut])
        groups, folds = (
            group_channels(columns[line.kept]),
            Folds.of(gaps, period, np.random.default_rng(seed)),
        )
        lows, tasks = [q.low if q.kind in AMOUNTS else -np.inf for q in screen.quantities], []
        for group in groups:
            own = Folds(folds.rows, folds.held[..., channels := screen.channels[group]])
            tasks.append(partial(Ensemble.fit, columns[:, group], np.take(lows, channels), line, own, period))
        fits = run(tasks, seed, self.n_jobs, self.progress, len(folds.held) + 1)
        self.screen_, self.n_features_in_, self.period_, self.seed_ = screen, len(lows), period, seed
        if (names := table.container.names) is not None and all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, dtype=object)
        self.constants_, self.groups_ = np.fmax.reduce(columns, axis=0), groups
        self.ensembles_, self.digest_ = [ensemble for ensemble, _ in fits], _digest(table, line)
        self.forecasts_ = [forecasts[-1] for _, forecasts in fits]
        steps, records, row = line.cut[folds.rows], [], np.zeros(len(table.trusted), dtype=int)
        row[table.rows] = np.arange(len(table.rows))
        for fold, held in enumerate(folds.held):
            shown, (at, channel) = np.where(held, np.nan, table.trusted[steps]), np.nonzero(held)
            posterior = self._given(shown, line, [forecasts[fold] for _, forecasts in fits])
            values = table.trusted[steps], posterior.fill(), *posterior.interval(LEVEL)
            records.append([np.c_[row[steps[at]], channel], *(each[held] for each in values), 0 * at + fold])
        self.holdout_ = HoldOut(*map(np.concatenate, zip(*records, strict=True)))
        return self

    def screen(self, X: Any) -> list[Finding]:
        """What a fit would find in X before it begins."""
        return TableScreen.fit(X, self.bounds, self.circular)[1].findings

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with its gaps filled, and if asked, their deviations (0 where observed)."""
        table, posterior = self._posterior(X)
        filled = posterior.answer(table, posterior.fill())
        if not return_std:
            return filled
        low, high = posterior.interval(LEVEL)
        return filled, posterior.answer(table, (high - low) / (2 * ndtri((1 + LEVEL) / 2)), 0.0)

    def transform(self, X: Any) -> Any:
        """X with its gaps filled."""
        return self.impute(X)

    def impute_interval(self, X: Any, level: float = 0.9) -> tuple[Any, Any]:
        """The ends of an interval that holds each gap's value with probability `level`; X elsewhere."""
        _check_level(level)
        table, posterior = self._posterior(X)
        low, high = posterior.interval(level)
        return posterior.answer(table, low), posterior.answer(table, high)

    def sample_imputations(self, X: Any, n_draws: int = 1, random_state: Any = None) -> Any:
        """`n_draws` copies of X, each with its gaps drawn jointly: stacked, or as a list for pandas."""
        table, posterior = self._posterior(X)
        draws = self._draws(posterior, n_draws, random_state)
        return stacked([posterior.answer(table, draw) for draw in draws])

    def totals(
        self, X: Any, period: Any, level: float = 0.9, *, n_draws: int = 200, random_state: Any = None
    ) -> Any:
        """Each channel's sum over each `period`: a pandas frequency such as "MS", or a number of steps.

        A row for each period and channel has the mean `total` of joint draws, their interval from `low` to
        `high`, and the share `filled` of its `steps`. Absent times and wild readings are filled too.
        """
        _check_level(level)
        table, posterior = self._posterior(X, whole=True)
        return totals_of(table, self._draws(posterior, n_draws, random_state), period, level)

    def leave_one_out(self, X: Any, ignore: Any = None) -> tuple[Array, Array]:
        """Each reading's error when the dynamics predict it from all the others, and that error's deviation.

        Both are arrays in X's shape and in standard units, with NaN at the gaps. The deviation does not
        follow the local size of the errors. An angle has the larger error of its cosine and sine.
        `ignore` is boolean, in X's shape. No prediction uses those readings, but they too get an error.
        """
        given, channels = self._checked(X), self.screen_.channels
        line = Timeline.of(given.readings, self.period_, given.rows)
        ignored = np.zeros(given.readings.shape, dtype=bool)
        if ignore is not None:
            ignored[given.rows] = given.container.mask(ignore, "ignore")
        columns, ignored = self.screen_.columns(given.readings[line.steps]), ignored[line.steps][:, channels]
        result = np.array([0 * columns, 0 * columns + 1])
        for group, ensemble in zip(self.groups_, self.ensembles_, strict=True):
            result[..., group] = ensemble.leave_one_out(columns[:, group], line, ignored[:, group])
        for column, channel in list(enumerate(channels))[self.n_features_in_ :]:
            worse = np.greater(*(np.abs(result[0, :, at]) / result[1, :, at] for at in (column, channel)))
            result[:, worse, channel] = result[:, worse, column]
        result = result[:, np.searchsorted(line.steps, given.rows), : self.n_features_in_]
        error, deviation = map(given.container.like, result + 0 * given.container.values)
        return np.asarray(error), np.asarray(deviation)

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
        return {name: float(np.mean([np.mean(each.get(name, 0)) for each in shares])) for name in names}

    def get_state(self) -> State:
        if state := super().get_state():
            state |= {"screen_": self.screen_.get_state(), "holdout_": self.holdout_ and vars(self.holdout_)}
            state["ensembles_"] = [each.get_state() for each in self.ensembles_]
        return state

    def set_state(self, state: State) -> Self:
        if state:
            state = state | {"ensembles_": list(map(Ensemble.from_state, state["ensembles_"]))}
            state["screen_"] = TableScreen.from_state(state["screen_"])
            state["holdout_"] = state["holdout_"] and HoldOut(**state["holdout_"])
        return super().set_state(state)

    def _checked(self, X: Any) -> Table:
        check_is_fitted(self, "ensembles_")
        return self.screen_.apply(X)

    def _posterior(self, X: Any, whole: bool = False) -> tuple[Table, Posterior]:
        """At the caller's rows, or at all steps if the `whole` grid is wanted."""
        table = self._checked(X)
        lines = [Timeline.of(table.trusted, self.period_, rows) for rows in (table.rows, None)[whole:]]
        for line in lines:
            if _digest(table, line) == self.digest_:
                return table, self._given(table.trusted[line.steps], line, self.forecasts_)
        line, read, steps = lines[0], int(np.isfinite(table.trusted).any(axis=1).sum()), len(table.trusted)
        if (period := self.period_) and read < min(period, steps / 2):
            table.findings.append(Finding(LITTLE_CONTEXT, {"read": read, "steps": steps, "period": period}))
        for finding in table.findings:
            report(finding)
        seconds = table.container.seconds_after(self.origin_)
        offset = round(seconds / self.step_) if seconds is not None and self.step_ else None
        columns = self.screen_.columns(table.trusted[line.steps])
        members = zip(self.groups_, self.ensembles_, strict=True)
        tasks = [partial(model.forecast, columns[:, group], line, offset) for group, model in members]
        forecasts = run(tasks, self.seed_, self.n_jobs)
        return table, self._given(table.trusted[line.steps], line, forecasts)

    def _given(self, table: Array, line: Timeline, forecasts: list[Any]) -> Posterior:
        members = list(zip(self.groups_, self.ensembles_, forecasts, strict=True))
        return Posterior(table, line, self.screen_, self.constants_, members)

    def _draws(self, posterior: Posterior, count: int, random_state: Any) -> Iterator[Array]:
        check_scalar(count, "n_draws", Integral, min_val=1)
        seed = _seed(self.random_state if random_state is None else random_state)
        return posterior.draws(count, np.random.default_rng(seed))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.one_d_array = True
        return tags


def _seed(random_state: Any) -> int:
    return int(check_random_state(random_state).randint(2**31 - 1))


def _check_level(level: Any) -> None:
    if not (isinstance(level, Real) and 0 < float(level) < 1):
        raise ValueError(f"level must lie between 0 and 1, such as 0.9, not {level!r}.")


def _digest(table: Table, line: Timeline) -> str:
    """The same for equal tables at equal steps, whichever bits their NaNs have."""
    digest = hashlib.sha256(np.where(np.isnan(table.readings), np.inf, table.readings).tobytes())
    digest.update(line.steps.tobytes() if len(line.steps) < len(table.readings) else b"")
    return digest.hexdigest()
