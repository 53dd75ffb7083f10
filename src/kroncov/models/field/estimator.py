"""KroneckerField: the estimator for a (time, y, x) cube with clouds."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import product
from numbers import Integral
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np
from sklearn.base import BaseEstimator, clone
from sklearn.utils import check_random_state, check_scalar
from sklearn.utils.validation import check_is_fitted

from kroncov.chunks import changed, is_lazy
from kroncov.models.field.blocks import BLOCK_ENTRIES, Block, Blocks, applied, corner, most_frames
from kroncov.models.field.checking import calibrate
from kroncov.models.field.climate import Climate
from kroncov.models.field.cube import Cube, check_size
from kroncov.models.field.domain import BLANKED, NEVER_SEEN, OPPOSITE_DOMAIN, blanked
from kroncov.models.field.filling import Filler, Reader
from kroncov.models.field.warp import Warp
from kroncov.parameters import BOOLEAN, RANDOM_STATE, SHARE, Rules, check, check_parameters, one_of
from kroncov.screening.labels import check_labels, declared_by, dims_of, labels_of, stacked
from kroncov.screening.stack import StackScreen, wild_findings
from kroncov.state import Stateful
from kroncov.trust import Finding, report
from kroncov.typing import Array, Shape, State
from kroncov.validation import LEVEL, Calibration, HoldOut

RECORDS: dict[str, Any] = {
    "warp_": Warp,
    "climate_": Climate,
    "calibration_": Calibration,
    "holdout_": HoldOut,
}
JUDGED_ENTRIES = 2**20  # the scale of a larger cube is chosen on some of its frames


class Imputation(NamedTuple):
    """At a reading, `std` is 0 and the rest are its value. At a gap outside the domain, all are NaN."""

    fill: Any
    std: Any
    low: Any
    high: Any


class KroneckerField(Stateful, BaseEstimator):
    """Fills the gaps of a field in time, such as a satellite's images of the sea under clouds.

    The frames correlate freely in each band of spatial frequency; see `kroncov.gaussian.bands`. Since that
    belongs to the frames at hand, every fill learns it anew. `fit` learns what lasts: the kind of quantity,
    the domain, the seasons, and the true size of the errors. X is (time, y, x) or one image, as an array or a
    DataArray. If it is backed by dask, so are the answers.

    Parameters
    ----------
    domain : (y, x) booleans, True at the cells that exist. Readings outside it are kept, and not used. By
        default it is the cells that some frame shows, less any land that is stored as a number, or all of a
        single image.
    bounds : (low, high) for the fills, None for none, or "auto" for those that X declares or shows.
    wraps : whether the two ends of x meet. "auto" finds longitudes that go round the globe.
    random_state : seeds the hold-out and the draws.

    Attributes
    ----------
    domain_ : the cells that are filled.
    holdout_ : the readings that the fit hid under borrowed clouds, and how it filled them.
    """

    _rules: ClassVar[Rules] = {"wraps": BOOLEAN | one_of("auto"), "random_state": RANDOM_STATE}
    _state = (
        *RECORDS,
        "dims_",
        "labels_",
        "domain_",
        "wraps_",
        "seed_",
        "screen_",
        "wild_values_",
        "n_frames_",
        "recent_",
        "recent_times_",
    )

    def __init__(self, domain: Any = None, bounds: Any = "auto", wraps: Any = "auto", random_state: Any = 0):
        self.domain = domain
        self.bounds = bounds
        self.wraps = wraps
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        """Learn from X, which has NaN at its gaps."""
        check_parameters(self)
        self.__dict__.pop("holdout_", None)  # a fit that fails must not pass for the one before it
        self._last: dict[Any, Array] = {}
        cube = Cube(X)
        self.dims_, self.labels_ = dims_of(cube.labelled), labels_of(cube.labelled)
        self.wraps_ = cube.wraps if self.wraps == "auto" else bool(self.wraps)
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        trusted, findings = self._screen(cube)
        for finding in findings:
            report(finding)
        blocks = Blocks(trusted.shape, self.wraps_)
        self._learn_record(trusted, cube, blocks)
        fillers = self._fillers(blocks, cube.steps, self.domain_)
        self.calibration_, record = calibrate(cube.values, blocks, fillers)
        self.holdout_ = replace(record, places=cube.places(record.places))
        return self

    def screen(self, X: Any) -> list[Finding]:
        """What a fit would find in X before it begins."""
        return clone(self)._screen(Cube(X))[1]

    def impute(self, X: Any, return_std: bool = False) -> Any:
        """X with the gaps in its domain filled, and if asked, their deviations (0 where observed)."""
        return self.imputation(X)[:2] if return_std else self._answers(X, None, [])[0]

    def impute_interval(self, X: Any, level: float = LEVEL) -> tuple[Any, Any]:
        """The low and the high ends between which each missing entry lies with probability `level`."""
        return self.imputation(X, level)[2:]

    def imputation(self, X: Any, level: float = LEVEL) -> Imputation:
        """The fill, its deviation and its interval, for the work of one of them."""
        check("level", level, SHARE)
        return Imputation(*self._answers(X, level, []))

    def sample_imputations(self, X: Any, n_draws: int = 1, random_state: Any = None) -> Any:
        """Multiple imputation: `n_draws` copies of X, each with its gaps drawn jointly given the rest."""
        check_scalar(n_draws, "n_draws", Integral, min_val=1)
        source = check_random_state(self.random_state if random_state is None else random_state)
        return stacked(self._answers(X, None, source.randint(2**31 - 1, size=n_draws).tolist()))

    def get_state(self) -> State:
        if not self.__sklearn_is_fitted__():
            return {}
        state = super().get_state()
        return state | {name: vars(state[name]) for name in RECORDS} | {"screen_": self.screen_.get_state()}

    def set_state(self, state: State) -> Self:
        self._last = {}
        records = {name: kind(**state[name]) for name, kind in RECORDS.items()}
        return super().set_state(state | records | {"screen_": StackScreen.from_state(state["screen_"])})

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "holdout_")

    def _screen(self, cube: Cube) -> tuple[Any, list[Finding]]:
        """Settle the domain and the quantity. The cube comes back with NaN where no fill is to rest."""
        values = cube.values
        if is_lazy(values):  # the screening reads whole frames
            values = values.rechunk((max(BLOCK_ENTRIES // values[0].size, 1), -1, -1))
        self.domain_ = np.ones(values.shape[1:], bool) if self.domain is None else cube.mask(self.domain)
        shown = np.asarray(~np.isnan(values).all(axis=0))
        if not shown[self.domain_].any():
            advice = OPPOSITE_DOMAIN.advice if shown.any() else "All of it is NaN."
            raise ValueError(f"X has no observed entry in its domain. {advice}")
        finds_domain = self.domain is None and len(values) > 1
        blank, mark = blanked(values) if finds_domain else (np.zeros_like(shown), np.nan)
        values = np.where(self.domain_ & ~blank, values, np.nan)
        self.screen_, findings = StackScreen.fit(values, declared_by(cube.source).with_bounds(self.bounds))
        self.wild_values_ = np.unique(np.concatenate([[], *(each.values for each in findings)]))
        trusted = _mapped(values, self.screen_.trusted)
        if not self.domain_.all():
            inside, outside = shown[self.domain_].mean(), shown[~self.domain_].mean()
            if len(values) > 1 and inside < outside / 2:  # a single image may just be cloudy
                findings.append(Finding(OPPOSITE_DOMAIN, {"inside": inside, "outside": outside}))
        elif finds_domain:
            self.domain_ = np.asarray(~np.isnan(trusted).all(axis=0))
            if count := np.count_nonzero(~self.domain_ & ~blank):
                findings.append(Finding(NEVER_SEEN, {"count": count, "cells": self.domain_.size}))
            if count := np.count_nonzero(blank):
                findings.append(Finding(BLANKED, {"count": count, "value": mark}))
                self.screen_.limits[:, blank] = [[np.inf], [-np.inf]]  # so that later frames do not add them
        return trusted, list(map(cube.located, findings))

    def _learn_record(self, trusted: Any, cube: Cube, blocks: Blocks) -> None:
        """The scale, the climate and the last frames."""
        quantity, times, cells = self.screen_.quantities[0], cube.steps, self.domain_.size
        self.warp_, self.climate_ = Warp(), Climate(np.zeros((1, *self.domain_.shape)))
        if quantity.kind == "non-negative":
            self.warp_ = Warp.fit(np.asarray(trusted[:: max(trusted.size // JUDGED_ENTRIES, 1)]))
        if quantity.depth == 1:  # a block of two years finds the seasons by itself
            has_seasons = cube.year and np.ptp(times[blocks.spans[0][0]]) < 2 * cube.year <= np.ptp(times)
            warped = _mapped(trusted, self.warp_.forward)
            self.climate_ = Climate.fit(warped, times, cube.year if has_seasons else None)
        last = slice(max(len(times) - min(most_frames(cells), BLOCK_ENTRIES // cells), 0), None)
        self.n_frames_, self.recent_ = len(times), np.array(trusted[last])
        self.recent_times_ = None if cube.times is None else cube.times[last]

    def _fillers(self, blocks: Blocks, times: Array, domain: Array) -> dict[Shape, Filler]:
        """By each block's corner. Blocks on one tile share its maps, so that a dask graph holds them once."""
        fillers = {}
        for tile in product(*blocks.spans[1:]):
            limits, maps, cells = (
                blocks.cut_map(each, tile) for each in (self.screen_.limits, self.climate_.maps, domain)
            )
            screen, climate = replace(self.screen_, limits=limits), replace(self.climate_, maps=maps)
            for span in blocks.spans[0]:
                at = corner((span, *tile))
                fillers[at] = Filler(
                    screen, self.warp_, cells, times[span], blocks.wrap, climate, (self.seed_, *at)
                )
        return fillers

    def _answers(self, X: Any, level: float | None, seeds: list[int]) -> list[Any]:
        """Those of `Reader.answers`, each in the container of X."""
        cube, domain = self._checked(X, max(len(seeds), 1))
        if seeds or is_lazy(cube.values):
            rows = self._rows(cube, domain, bool(level or seeds), seeds)
        else:  # the last rows are kept, since intervals often follow the fill, and at many levels
            key = cube.digest()
            if not {(key, True), (key, bool(level))} & set(self._last):
                self._last = {(key, bool(level)): self._rows(cube, domain, bool(level), [])}
            (rows,) = self._last.values()
        reader = Reader(self.screen_.quantities[0], self.warp_, self.calibration_)
        read = partial(reader.answers, level=level, n_draws=len(seeds))
        gaps, answers = np.isnan(cube.values) & domain, []
        for row, answer in enumerate(applied(read, rows, len(seeds) or (4 if level else 1))):
            elsewhere = 0 * np.abs(cube.values) if level and row == 1 else cube.values
            answers.append(cube.like(np.where(gaps, answer, elsewhere)))
        return answers

    def _rows(self, cube: Cube, domain: Array, with_deviation: bool, seeds: list[int]) -> Any:
        """Those of `Filler.rows`, for the whole cube."""
        (values, times, own), depth = self._with_recent(cube), self.screen_.quantities[0].depth
        blocks = Blocks(values.shape, self.wraps_)
        fillers = self._fillers(blocks, times, domain)
        are_draws = np.arange(1 + depth * (1 + with_deviation + len(seeds))) > 2 * depth

        def answer(block: Block) -> Any:
            part, filler = blocks.cut(values, block), fillers[corner(block)]
            work = partial(
                filler.rows, calibration=self.calibration_ if with_deviation else None, seeds=seeds
            )
            return applied(work, part.rechunk(-1) if is_lazy(part) else part, len(are_draws))

        return blocks.join(answer, are_draws)[:, own]

    def _checked(self, X: Any, copies: int) -> tuple[Cube, Array]:
        """X, if it suits the fit and so many answers for it suit the memory; and its domain."""
        check_is_fitted(self)
        cube, domain, (low, high) = Cube(X), self.domain_, self.screen_.limits
        if (shape := cube.values.shape[1:]) != domain.shape:
            raise ValueError(f"X has frames of shape {shape}, but the fit had {domain.shape}.")
        check_labels(cube.labelled, self.dims_, self.labels_)
        if self.climate_.year and not cube.year:
            raise ValueError("The fit learned the seasons, so X needs dates. Pass a DataArray that has them.")
        if self.domain is None and not domain.all():  # later frames may show more cells
            domain = domain | np.asarray(((low <= cube.values) & (cube.values <= high)).any(axis=0))
        if not is_lazy(cube.values):
            check_size(cube.values.size * copies * self.screen_.quantities[0].depth)
            wild = self.screen_.wild(np.where(domain, cube.values, np.nan))
            if not np.isin(cube.values[wild], self.wild_values_).all():  # the fit has named its own
                report(cube.located(*wild_findings(cube.values, wild)))
        return cube, domain

    def _with_recent(self, cube: Cube) -> tuple[Any, Array, slice]:
        """A few frames, among as many of the fit's last ones as fill a block; all times; and their place."""
        times, kept = cube.steps, self.recent_times_
        if cube.times is None or kept is None:  # they follow the fit's, unless they are as many
            step = np.median(np.diff(times)) if len(times) > 1 else 1.0
            kept = times[0] + step * np.arange(-len(self.recent_), 0) * (len(times) != self.n_frames_)
        distance = np.maximum(times[0] - kept, kept - times[-1])
        nearest = np.argsort(distance, kind="stable")[np.count_nonzero(distance <= 0) :]
        nearest = np.sort(nearest[: max(most_frames(self.domain_.size) - len(times), 0)])
        if not len(nearest) or times[0] < kept[0]:  # earlier times may be counted in another way
            return cube.values, times, slice(None)
        before, after = nearest[kept[nearest] < times[0]], nearest[kept[nearest] > times[-1]]
        values = np.concatenate([self.recent_[before], cube.values, self.recent_[after]])
        return values, np.r_[kept[before], times, kept[after]], slice(len(before), len(before) + len(times))


def _mapped(values: Any, change: Callable[[Array], Array]) -> Any:
    return changed(values, change) if is_lazy(values) else change(values)
