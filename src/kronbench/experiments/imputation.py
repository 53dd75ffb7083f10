"""Predict hidden entries: Table 1 and Figure 4 of the BFCM paper, with more masks, curves and error bars."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import xarray as xr
from numpy.random import Generator

from kronbench.data import windows
from kronbench.data.mask import WITHHELD, Mask
from kronbench.data.normalise import is_standardised, standardised_by
from kronbench.experiments import hiding, views
from kronbench.experiments.base import Cell, Experiment, Score, Unsuited, is_field, is_series, scalar_scores
from kronbench.experiments.fill_scores import fill_scores
from kronbench.experiments.filling import Filler
from kronbench.experiments.tuning import chosen
from kronbench.experiments.uncertainty import interval_scores
from kronbench.methods import Method, adapters

FEWEST_OBSERVED = 4


class Imputation(Experiment):
    """Hide entries of a series, of a field or of some samples of a stack, and score each method's fill.

    Data may have real gaps. The methods fill those too, but only entries with a known value are scored.
    """

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        cut = self.settings.get("windows") if is_series(data) else None
        if cut and min(part.stop - part.start for part in windows.parts_of(data, cut)) < cut["steps"]:
            return f"its `train` or its `test` part is shorter than a window of {cut['steps']} steps"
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
            for split in range(self._splits(data, name))
        ]
        points = [("missing_share", "share", share) for share in self.settings["missing_shares"]]
        points += [("sample_count", "samples", count) for count in self._sample_counts(data)]
        splits = range(self.settings["curve_splits"])
        return cells + [Cell(curve, split, {key: value}) for curve, key, value in points for split in splits]

    def headline(self, cell: Cell) -> str:
        return "mse"

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        try:
            # The points of a curve share their seed, and so their samples and, if they can, their masks.
            rng = self.rng(cell.condition, cell.split)
            np.random.seed(self.seed_of(cell.condition, cell.split))  # noqa: NPY002 (a mask may take no rng)
            if is_series(data) and self.settings.get("windows"):
                data, draw = self._draw_in_windows(data, cell, rng)
            else:
                draw = self._draw(data, cell, rng)
            if "scored" in data:
                draw = draw._replace(truth=np.where(data["scored"], draw.truth, draw.damaged))
            given, hidden = hiding.divide(data, draw)
            if hidden["n_test"] == 0 or hidden["n_train"] < 2:
                raise Unsuited("this mask hides none of the observed entries, or nearly all of them")
        except Unsuited as reason:
            return xr.Dataset({"unsuited": str(reason)}), xr.Dataset()
        if cell.split == 0 and not cell.params:
            hidden = views.beside(hidden, views.view_of(data, draw))
        return given, hidden.assign(fixed=self._is_fixed(data, cell))

    def fit(self, common: xr.Dataset, given: xr.Dataset, cell: Cell, method: Method, part: str) -> xr.Dataset:
        if "unsuited" in given:
            raise Unsuited(given["unsuited"].item())
        filler = Filler(method.within("imputation"), given, self.seed_of("method", cell.name))
        return filler.run(self.rng("validation", cell.name))

    def evaluate(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> list[Score]:
        known = np.isfinite(hidden["answers"].values)
        result, own = results["all"].isel(gap=known), self.settings.get("own_metrics", {})
        mse, *others = fill_scores(hidden, result, own, self.rng("bootstrap", cell.name))
        return [
            replace(mse, params=chosen(result)),
            *others,
            *interval_scores(result, hidden["answers"].values[known]),
            *scalar_scores(result, "fit_seconds", "cpu_seconds", "tune_seconds", "converged"),
            *scalar_scores(hidden, "n_train", "n_test", "overlap"),
        ]

    def exhibit(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> xr.Dataset | None:
        return None if cell.split > 0 or cell.params else views.exhibit_of(hidden, results["all"])

    def _mask(self, name: str) -> Mask:
        return Mask.named(name, self.settings.get("masks", {}))

    def _is_fixed(self, data: xr.Dataset, cell: Cell) -> bool:
        if cell.condition == WITHHELD:
            return data.sizes.get("cloud", 1) == 1
        return not cell.params and self._mask(cell.condition).fixed

    def _splits(self, data: xr.Dataset, condition: str) -> int:
        if self._is_fixed(data, Cell(condition, 0)):
            return 1
        return data.sizes["cloud"] if condition == WITHHELD else self.settings["splits"]

    def _draw_in_windows(
        self, data: xr.Dataset, cell: Cell, rng: Generator
    ) -> tuple[xr.Dataset, hiding.Draw]:
        """The test windows, and their draw. Its basis is the training windows, under a like mask."""
        steps = self.settings["windows"]["steps"]
        train, test = windows.parts_of(data, self.settings["windows"])
        if is_standardised(data):
            data = standardised_by(data, data["matrices"].values[train])
        data = data.assign_attrs(window=steps)
        train, test = (windows.whole_windows(part, steps) for part in (train, test))
        if self._is_fixed(data, cell):
            truth, damaged, *_ = self._draw(data, cell, rng)
            return data.isel(time=test), hiding.Draw(truth[test], damaged[test], damaged[train], len(truth))
        earlier, later = (self._draw(data.isel(time=part), cell, rng) for part in (train, test))
        return data.isel(time=test), later._replace(basis=earlier.damaged)

    def _draw(self, data: xr.Dataset, cell: Cell, rng: Generator) -> hiding.Draw:
        share = cell.params.get("share", self.settings["share"])
        if cell.condition == WITHHELD and "clouds" in data:
            return hiding.whole(data, data["clouds"].values[cell.split])
        if cell.condition == WITHHELD:
            if "truth" not in data:
                raise Unsuited("the data set's entry names no `truth`")
            scored = self.settings.get("scored")
            return hiding.withheld(
                data, hiding.mask_of(data, self._mask(scored), share, rng) if scored else True
            )
        mask = Mask.named("random", {}) if cell.params else self._mask(cell.condition)
        if reason := mask.unsuited(data["matrices"], hiding.period_of(data), hiding.window_of(data)):
            raise Unsuited(reason)
        if mask.fixed or is_series(data) or is_field(data):
            return hiding.whole(data, hiding.mask_of(data, mask, share, rng))
        counts = self._sample_counts(data) if "samples" in cell.params else [self.settings["samples"]]
        return hiding.some_samples(data, mask, share, counts, cell.params.get("samples", counts[0]), rng)

    def _sample_counts(self, data: xr.Dataset) -> list[int]:
        """The points of the curve, with those past the size of the data set moved down to it."""
        counts = [] if is_series(data) or is_field(data) else self.settings["sample_counts"]
        return sorted({min(count, len(hiding.usable(data))) for count in counts})
