"""Predict hidden entries: Table 1 and Figure 4 of the BFCM paper, with more masks, curves and error bars."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial

import numpy as np
import xarray as xr

from kronbench.data.mask import WITHHELD, Mask
from kronbench.data.scaling import Scale, entry_scale
from kronbench.experiments import hiding, views
from kronbench.experiments.base import (
    Cell,
    Experiment,
    Score,
    Unsuited,
    is_series,
    require_feasible,
    scalar_scores,
)
from kronbench.experiments.fill_scores import fill_scores
from kronbench.experiments.tuning import Stopwatch, chosen, record, tune
from kronbench.experiments.uncertainty import interval_scores, own_intervals
from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting
from kroncov.validation import hold_out, hold_out_table

FEWEST_OBSERVED = 4


class Imputation(Experiment):
    """Hide entries of a series, or of some samples of a stack, and score each method's fill.

    Data may have real gaps. The methods fill those too, but only entries with a known value are scored.
    """

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        observed = np.isfinite(data["matrices"].values)
        if observed.reshape(1 if is_series(data) else len(observed), -1).sum(axis=1).max() < FEWEST_OBSERVED:
            return f"no matrix has {FEWEST_OBSERVED} observed entries: too few to hide some and learn"
        return None

    def unsuited_method(self, method: Method) -> str | None:
        if method.absent or adapters.can_fill(method):
            return method.absent
        return (
            "it does not fill gaps: it has no `impute`, and its entry does not say `transform_imputes: true`"
        )

    def cells(self, data: xr.Dataset) -> list[Cell]:
        cells = [
            Cell(name, split)
            for name in self.settings["conditions"]
            for split in range(1 if self._is_fixed(name) else self.settings["splits"])
        ]
        points = [("missing_share", "share", share) for share in self.settings["missing_shares"]]
        points += [("sample_count", "samples", count) for count in self._sample_counts(data)]
        splits = range(self.settings["curve_splits"])
        return cells + [Cell(curve, split, {key: value}) for curve, key, value in points for split in splits]

    def headline(self, cell: Cell) -> str:
        return "mse"

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        try:
            draw = self._draw(data, cell)
            given, hidden = hiding.divide(data, draw)
            if hidden["n_test"] == 0 or hidden["n_train"] < 2:
                raise Unsuited("this mask hides none of the observed entries, or nearly all of them")
        except Unsuited as reason:
            return xr.Dataset({"unsuited": str(reason)}), xr.Dataset()
        if cell.split == 0 and not cell.params:
            hidden = views.beside(hidden, views.view_of(data, draw))
        return given, hidden.assign(fixed=not cell.params and self._is_fixed(cell.condition))

    def fit(self, common: xr.Dataset, given: xr.Dataset, cell: Cell, method: Method, part: str) -> xr.Dataset:
        if "unsuited" in given:
            raise Unsuited(given["unsuited"].item())
        method, damaged = method.within("imputation"), given["matrices"].values
        shape, period = damaged.shape[1:], int(given["period"]) or None
        require_feasible(method, shape)
        build = partial(method.build, shape=shape, seed=self.seed_of("method", cell.name), period=period)

        inner = damaged
        if method.grid:
            draw = hold_out if damaged.ndim > 2 else partial(hold_out_table, period=period)
            held = draw(np.isnan(damaged), self.rng("validation", cell.name))
            inner = np.where(held, np.nan, damaged)

        def validation_error(setting: Setting) -> float:
            scale = entry_scale(inner) if given["standardised"] else Scale()
            fill = adapters.fill(adapters.fit(build(setting), scale(inner)), scale(inner))
            fill = scale.at(np.isnan(inner)).undo(fill)
            return float(np.nanmean((fill - damaged[np.isnan(inner)]) ** 2))

        setting, tune_seconds = tune(method, validation_error)
        model, watch = build(setting), Stopwatch()
        fill, std = adapters.fill_with_deviation(adapters.fit(model, damaged), damaged)
        result = record(model, setting, watch.read(), tune_seconds).assign(fill=("gap", fill))
        result = result.merge(own_intervals(model, damaged, fill, std))
        return result if std is None else result.assign(std=("gap", std))

    def evaluate(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> list[Score]:
        known = np.isfinite(hidden["answers"].values)
        result, own = results["all"].isel(gap=known), self.settings.get("own_metrics", {})
        mse, *others = fill_scores(hidden, result, own, self.rng("bootstrap", cell.name))
        unit = abs(hidden["scaled_unit"] / hidden.isel(gap=known)["to_own_units"]).values
        return [
            replace(mse, params=chosen(result)),
            *others,
            *interval_scores(result, hidden["answers"].values[known], unit),
            *scalar_scores(result, "fit_seconds", "cpu_seconds", "tune_seconds", "converged"),
            *scalar_scores(hidden, "n_train", "n_test", "overlap"),
        ]

    def exhibit(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> xr.Dataset | None:
        return None if cell.split > 0 or cell.params else views.exhibit_of(hidden, results["all"])

    def _mask(self, name: str) -> Mask:
        return Mask.named(name, self.settings.get("masks", {}))

    def _is_fixed(self, condition: str) -> bool:
        return condition == WITHHELD or self._mask(condition).fixed

    def _draw(self, data: xr.Dataset, cell: Cell) -> hiding.Draw:
        # The points of a curve share their seed, and so their samples and, as far as they can, their masks.
        rng, share = self.rng(cell.condition, cell.split), cell.params.get("share", self.settings["share"])
        np.random.seed(self.seed_of(cell.condition, cell.split))  # noqa: NPY002 (for a mask that takes no rng)
        if cell.condition == WITHHELD:
            if "truth" not in data:
                raise Unsuited("the data set's entry names no `truth`")
            scored = self.settings.get("scored")
            return hiding.withheld(
                data, hiding.mask_of(data, self._mask(scored), share, rng) if scored else True
            )
        mask = Mask.named("random", {}) if cell.params else self._mask(cell.condition)
        if reason := mask.unsuited(data["matrices"], hiding.period_of(data)):
            raise Unsuited(reason)
        if mask.fixed or is_series(data):
            return hiding.whole(data, hiding.mask_of(data, mask, share, rng))
        counts = self._sample_counts(data) if "samples" in cell.params else [self.settings["samples"]]
        return hiding.some_samples(data, mask, share, counts, cell.params.get("samples", counts[0]), rng)

    def _sample_counts(self, data: xr.Dataset) -> list[int]:
        """The points of the curve, with those past the size of the data set moved down to it."""
        counts = [] if is_series(data) else self.settings["sample_counts"]
        return sorted({min(count, len(hiding.usable(data))) for count in counts})
