"""A study's stored results, and the questions that the report asks of them."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from itertools import product
from pathlib import Path
from statistics import fmean, median
from typing import Any

import numpy as np
import pandas as pd

from kronbench.config.selection import FOR_KINDS, settings_for
from kronbench.data import FIELD_KEYS
from kronbench.metrics import METRICS, OWN_UNITS, Metric
from kronbench.report.samples import Sample
from kronbench.report.wording import CONDITIONS
from kronbench.store.files import reading
from kronbench.store.results import Exhibit, read_exhibits, read_scores

_ORIGINS = ["paper", "ours", "user", "peer", "control"]
_PAPERS_OWN = ["twodppca", "bfcm_map"]
_LEAD_METRICS = {
    "imputation": "mse",
    "detection": "average_precision",
    "single_image": "accuracy",
    "recognition": "error",
    "structure": "log_likelihood",
}


@dataclass(frozen=True)
class Case:
    """A problem that every method faces, split after split. `params` narrow it, to a training size, say."""

    experiment: str
    dataset: str
    condition: str
    params: Mapping[str, Any] = field(default_factory=dict)

    def evidence(self, metric: str) -> str:
        """What a link asks for, and a table or a curve offers."""
        return json.dumps([self.experiment, self.dataset, self.condition, metric])


class Study:
    def __init__(self, scores: pd.DataFrame, exhibits: list[Exhibit], provenance: Mapping[str, Any]) -> None:
        self.provenance = provenance
        self.exhibits = exhibits
        # A score that is not a number must not pass for one that is.
        broken = (scores["status"] == "ok") & ~np.isfinite(scores["value"].astype(float))
        self.scores = scores.assign(
            status=scores["status"].mask(broken, "failed"),
            reason=scores["reason"].mask(broken, "Its " + scores["metric"] + " is not a finite number."),
        )
        self.ok = self.scores[self.scores["status"] == "ok"]
        self.lost = self.scores[self.scores["status"] != "ok"]
        key = ["experiment", "dataset", "condition", "method"]
        self._ok = self.ok.groupby([*key, "metric"]).indices
        self._lost = self.lost.groupby(key).indices
        self._ok_columns = self.ok[["split", "value", "params"]].to_numpy()
        self._lost_columns = self.lost[["split", "status", "params"]].to_numpy()
        self._attempted = self.scores.loc[self.scores["condition"] != "", key].drop_duplicates()
        self._resampled = {
            (each.experiment, each.dataset, each.condition, each.method, str(metric)): values
            for each in exhibits
            if "resampled" in each.arrays
            for metric, values in zip(
                each.arrays["metric"].values, each.arrays["resampled"].values, strict=True
            )
        }
        # A study that was run before CPU time was recorded has the wall clock's.
        self.clock = "cpu_seconds" if "cpu_seconds" in self.ok["metric"].values else "fit_seconds"

    @classmethod
    def load(cls, folder: Path) -> Study:
        with reading(folder / "provenance.json"):
            provenance = json.loads((folder / "provenance.json").read_text(encoding="utf-8"))
        return cls(read_scores(folder / "scores.csv"), read_exhibits(folder / "exhibits.h5"), provenance)

    def entry(self, section: str, name: str) -> Mapping[str, Any]:
        """What the config says of this experiment, data set, method, mask or metric."""
        return self.provenance["config"].get(section, {}).get(name, {})

    def settings(self, experiment: str, dataset: str = "") -> Mapping[str, Any]:
        if self.entry("datasets", dataset) and self.entry("experiments", experiment):
            return settings_for(self.provenance["config"], experiment, dataset)
        return self.entry("experiments", experiment)

    def metric(self, name: str, *datasets: str) -> Metric:
        """With the unit that it has on these data sets."""
        metric = METRICS.get(name) or Metric.from_config(name, self.entry("metrics", name))
        standardised = [self.entry("datasets", each).get("standardise") for each in datasets]
        if metric.unit != OWN_UNITS or not any(standardised):
            return metric
        return replace(metric, unit="standardised units" if all(standardised) else "each data set's units")

    def lead_metric(self, experiment: str, dataset: str) -> str:
        """The metric by which methods are ranked."""
        return self.settings(experiment, dataset).get("metrics", [_LEAD_METRICS[experiment]])[0]

    def condition_label(self, condition: str) -> str:
        return self.entry("masks", condition).get("label") or CONDITIONS.get(condition, condition)

    def is_series(self, dataset: str) -> bool:
        return len(self.data(dataset).get("shape") or ()) == 2

    def is_field(self, dataset: str) -> bool:
        return bool(self.entry("datasets", dataset).keys() & FIELD_KEYS)

    def is_simulated(self, dataset: str) -> bool:
        entry = self.entry("datasets", dataset)
        return entry.get("simulated", "function" in entry or entry.get("builtin") == "simulated_sensors")

    def grid(self, dataset: str) -> dict[str, dict[str, Any]]:
        """The points of a simulation's grid, by title. Other data has one, which is empty."""
        grid = self.entry("datasets", dataset).get("grid", {})
        points = [dict(zip(grid, values, strict=True)) for values in product(*grid.values())]
        return {", ".join(f"{name} = {value}" for name, value in each.items()): each for each in points}

    def data(self, dataset: str) -> Mapping[str, Any]:
        return self.provenance["datasets"].get(dataset, {})

    def data_label(self, dataset: str) -> str:
        return self.data(dataset).get("label") or dataset

    def origin(self, method: str) -> str:
        return self.provenance["methods"].get(method, {}).get("origin", "user")

    def label(self, method: str) -> str:
        """Without a mark of its origin: in the user's paper, our methods are the rivals."""
        return self.provenance["methods"].get(method, {}).get("label") or method

    def datasets(self, experiment: str) -> list[str]:
        """Those that the experiment ran on, in the config's order."""
        listed = self.settings(experiment).get("datasets", [])
        return _ordered(self._distinct("dataset", experiment=experiment), listed)

    def conditions(self, experiment: str, dataset: str) -> list[str]:
        listed = [*self.settings(experiment, dataset).get("conditions", []), *CONDITIONS]
        return _ordered(self._distinct("condition", experiment=experiment, dataset=dataset), listed)

    def methods(self, experiment: str) -> list[str]:
        """The papers' own models first, and the controls last."""
        found = self._distinct("method", experiment=experiment)
        lists = [self.settings(experiment), *(self.settings(experiment).get(kind, {}) for kind in FOR_KINDS)]
        listed = _ordered(
            found, [*_PAPERS_OWN, *(name for each in lists for name in each.get("methods", []))]
        )
        return sorted(listed, key=lambda method: _ORIGINS.index(self.origin(method)))

    def rows(self, case: Case, method: str, metric: str) -> list[tuple[int, float, dict[str, Any]]]:
        """The split, value and params of every score."""
        key = (case.experiment, case.dataset, case.condition, method, metric)
        rows = self._ok_columns[self._ok.get(key, [])]
        return [(split, value, params) for split, value, params in rows if _agree(params, case.params)]

    def sample(self, case: Case, method: str, metric: str) -> Sample:
        """A split's cells, such as its classes, are averaged. If one of them is lost, so is the split."""
        lost_rows = self._lost_columns[
            self._lost.get((case.experiment, case.dataset, case.condition, method), [])
        ]
        lost = {split: status for split, status, params in lost_rows if _agree(params, case.params)}
        cells: dict[int, list[float]] = {}
        for split, value, _ in self.rows(case, method, metric):
            if split not in lost:
                cells.setdefault(split, []).append(value)
        values = {split: sum(each) / len(each) for split, each in sorted(cells.items())}
        resampled = self._resampled.get((case.experiment, case.dataset, case.condition, method, metric))
        overlap, blocks = (self._recorded(case, method, name) for name in ("overlap", "blocks"))
        return Sample(values, Counter(lost.values()), overlap, resampled, round(blocks))

    def seconds(self, case: Case, method: str) -> float:
        """What a result costs: the median search for the settings, and the median fit at those."""
        fits, searches = (
            [row[1] for row in self.rows(case, method, m)] for m in (self.clock, "tune_seconds")
        )
        return median(fits or [np.nan]) + median(searches or [0])

    def curve(self, case: Case, method: str, metric: str, along: str) -> dict[float, Sample]:
        """A sample at each value of the parameter `along`."""
        steps = sorted({params[along] for _, _, params in self.rows(case, method, metric)})
        narrowed = {x: Case(case.experiment, case.dataset, case.condition, {along: x}) for x in steps}
        return {x: self.sample(each, method, metric) for x, each in narrowed.items()}

    def shown(self, experiment: str, dataset: str, condition: str) -> list[Exhibit]:
        key = (experiment, dataset, condition)
        return [each for each in self.exhibits if (each.experiment, each.dataset, each.condition) == key]

    def _recorded(self, case: Case, method: str, name: str) -> float:
        """What the experiment recorded of the case, such as Nadeau and Bengio's `overlap`."""
        return fmean([value for _, value, _ in self.rows(case, method, name)] or [0])

    def _distinct(self, column: str, **equal: str) -> list[str]:
        rows = self._attempted
        return sorted(set(rows.loc[(rows[list(equal)] == pd.Series(equal)).all(axis=1), column]))


def _agree(params: Mapping[str, Any], wanted: Mapping[str, Any]) -> bool:
    """A cell's row lacks the params of its scores, such as `level`, and stands for them all."""
    return all(params.get(name, value) == value for name, value in wanted.items())


def _ordered(names: list[str], first: list[str]) -> list[str]:
    return [name for name in dict.fromkeys([*first, *names]) if name in names]
