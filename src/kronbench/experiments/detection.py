"""Find entries that are bad and not marked as such, and repair them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import xarray as xr
from sklearn.metrics import average_precision_score

from kronbench.data.damage import DAMAGE
from kronbench.data.events import with_events
from kronbench.data.normalise import is_standardised, own_units
from kronbench.data.scaling import Scale, entry_scale
from kronbench.data.splits import overlap_of_draws
from kronbench.experiments import hiding
from kronbench.experiments.base import (
    Cell,
    Experiment,
    Score,
    Unsuited,
    is_series,
    require_feasible,
    scalar_scores,
)
from kronbench.experiments.tuning import Stopwatch, chosen, record, tune
from kronbench.methods import adapters
from kronbench.methods.method import Method, Setting

ROUNDING = 1e-6  # of the largest value: a method that works in single precision moves every entry that much


class Detection(Experiment):
    """Damage some entries; a method scores every entry, and repairs those that it holds to be bad.

    Under `events` the clean data gains real events before its spikes, and a method must tell them apart.
    """

    def unsuited_data(self, data: xr.Dataset) -> str | None:
        return None if self.cells(data) else "`hot` needs a stack of samples, and `stuck` a series"

    def unsuited_method(self, method: Method) -> str | None:
        if method.absent or method.offers("outlier_scores"):
            return method.absent
        return "it does not look for bad entries: it has no `outlier_scores`"

    def cells(self, data: xr.Dataset) -> list[Cell]:
        impossible = "hot" if is_series(data) else "stuck"
        kinds = [kind for kind in self.settings["conditions"] if kind != impossible]
        return [Cell(kind, split) for kind in kinds for split in range(self.settings["splits"])]

    def headline(self, cell: Cell) -> str:
        return "average_precision"

    def prepare(self, data: xr.Dataset, cell: Cell) -> tuple[xr.Dataset, xr.Dataset]:
        rng = self.rng(cell.condition, cell.split)
        clean, dims = data["matrices"].values, data["matrices"].dims
        if not is_series(data):
            clean = clean[np.sort(rng.permutation(hiding.usable(data))[: self.settings["samples"]])]
        clean = own_units(data)(clean) if is_standardised(data) else clean
        hidden: dict[str, Any] = {"overlap": overlap_of_draws(len(clean), len(data["matrices"]))}
        if cell.condition == "events":
            clean, events = with_events(clean, hiding.period_of(data), rng)
            hidden["events"] = (dims, events)
        damaged, bad = _damage(cell)(clean, self.settings["share"], rng)
        given = {"matrices": (dims, damaged), "period": hiding.period_of(data) or 0, "any_bad": bad.any()}
        given["standardised"] = is_standardised(data)
        return xr.Dataset(given), xr.Dataset(hidden | {"clean": (dims, clean), "damaged": (dims, damaged)})

    def fit(self, common: xr.Dataset, given: xr.Dataset, cell: Cell, method: Method, part: str) -> xr.Dataset:
        method, damaged, share = method.within("detection"), given["matrices"].values, self.settings["share"]
        require_feasible(method, damaged.shape[1:])
        if not given["any_bad"]:
            raise Unsuited("this draw damages no entry; raise experiments.detection.share")
        scale = entry_scale(damaged) if given["standardised"] else Scale()  # the clean scale would leak
        damaged = scale(damaged)
        hints: dict[str, Any] = {"period": int(given["period"]) or None}
        hints |= {"contamination": share} if method.takes("contamination") else {}

        def build(setting: Setting) -> Any:
            return method.build(setting, damaged.shape[1:], self.seed_of("method", cell.name), **hints)

        # No method may know which entries are bad, so settings are judged on further ones that we add.
        worse, added = _damage(cell)(damaged, share, self.rng("validation", cell.name))
        seen = np.isfinite(damaged)

        def validation_loss(setting: Setting) -> float:
            scores = adapters.outlier_scores(adapters.fit(build(setting), worse), worse)
            return -average_precision_score(added[seen], scores)

        setting, tune_seconds = tune(method, validation_loss)
        model, watch = build(setting), Stopwatch()
        answers = {"scores": ("entry", adapters.outlier_scores(adapters.fit(model, damaged), damaged))}
        if hasattr(model, "repair"):
            answers["repaired"] = ("entry", scale.at(seen).undo(adapters.repair(model, damaged)))
        return record(model, setting, watch.read(), tune_seconds).assign(answers)

    def evaluate(self, hidden: xr.Dataset, cell: Cell, results: Mapping[str, xr.Dataset]) -> list[Score]:
        result, seen = results["all"], np.isfinite(hidden["clean"].values)
        clean, damaged = hidden["clean"].values[seen], hidden["damaged"].values[seen]
        bad = damaged != clean
        scores = [
            Score("average_precision", average_precision_score(bad, result["scores"].values), chosen(result))
        ]
        if "repaired" in result:
            repaired = result["repaired"].values
            left = np.sum((repaired - clean) ** 2) / np.sum((damaged - clean) ** 2)
            sizes = np.where(seen, np.abs(hidden["damaged"].values), 0)
            largest = sizes.max(axis=0 if seen.ndim == 2 else None)  # a series' channels may differ in unit
            changed = np.abs(repaired - damaged) > ROUNDING * np.broadcast_to(largest, seen.shape)[seen]
            scores += [Score("repair_mse", float(left)), Score("false_alarms", float(changed[~bad].mean()))]
            if "events" in hidden:
                events = hidden["events"].values[seen][~bad]
                erased = np.clip(((clean - repaired) * changed)[~bad], 0, events)
                scores.append(Score("events_erased", float(erased.sum() / events.sum())))
        times = scalar_scores(result, "fit_seconds", "cpu_seconds", "tune_seconds")
        return [*scores, *times, *scalar_scores(hidden, "overlap")]


def _damage(cell: Cell) -> Any:
    return DAMAGE["spikes" if cell.condition == "events" else cell.condition]
