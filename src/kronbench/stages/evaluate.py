"""Score every method of one experiment and data set. It is the only stage that reads what was hidden."""

import json
import math
import traceback
from collections.abc import Iterator
from functools import cache
from typing import Any

import xarray as xr

from kronbench.experiments.base import Cell, Experiment, Score
from kronbench.stages import Job
from kronbench.store.bundles import Bundle
from kronbench.store.outcomes import Outcome, read_fit
from kronbench.store.results import Exhibit, Row, skipped_row, write_evaluation

_WORST_FIRST = ["failed", "timeout", "skipped", "ok"]
LONGEST_REASON = 500  # letters in scores.csv; the job's log has all of it


def _by_cell(outcomes: dict[str, Outcome]) -> Iterator[tuple[Cell, dict[str, Outcome]]]:
    cells: dict[str, dict[str, Outcome]] = {}
    for key, outcome in outcomes.items():
        cell, part = json.loads(key)
        cells.setdefault(json.dumps(cell), {})[part] = outcome
    return ((Cell(*json.loads(name)), parts) for name, parts in cells.items())


def _score(
    experiment: Experiment, hidden: xr.Dataset, cell: Cell, parts: dict[str, Outcome]
) -> tuple[Outcome, list[Score]]:
    """A cell is scored whole or not at all: the best of half a grid would not be the same protocol."""
    worst = min(parts.values(), key=lambda outcome: _WORST_FIRST.index(outcome.status))
    if worst.status == "ok":
        try:
            results: dict[str, Any] = {part: outcome.arrays for part, outcome in parts.items()}
            scores = experiment.evaluate(hidden, cell, results)
            for score in scores:
                if not math.isfinite(score.value):
                    raise ValueError(f"its {score.metric} is {score.value}")
            exhibit = experiment.exhibit(hidden, cell, results)
            if drawn := {score.metric: score.resampled for score in scores if score.resampled is not None}:
                resampled = xr.DataArray(list(drawn.values()), {"metric": list(drawn)}, ("metric", "draw"))
                exhibit = (xr.Dataset() if exhibit is None else exhibit).assign(resampled=resampled)
            if scores:
                scores = [*scores, Score("threads", worst.threads)]
            return worst._replace(arrays=exhibit), scores
        except Exception as error:
            traceback.print_exc()
            worst = Outcome("failed", f"it could not be scored: {error}")
    return worst, [Score(experiment.headline(cell), math.nan)]


def run(job: Job) -> None:
    experiment, rows, exhibits = job.experiment, [], []
    with Bundle(job.input[0], "hidden") as bundle:
        hidden = cache(bundle.__getitem__)  # each method gets a copy, which a user's metric may change
        for fit in map(read_fit, job.input[1:]):
            where: dict[str, Any] = {
                "experiment": job.spec["experiment"],
                "dataset": job.spec["dataset"],
                "method": fit.method,
            }
            if fit.skipped:
                rows.append(skipped_row(**where, reason=fit.skipped))
            for cell, parts in _by_cell(fit.outcomes):
                outcome, scores = _score(experiment, hidden(cell.name).copy(deep=True), cell, parts)
                at: dict[str, Any] = where | {"condition": cell.condition, "split": cell.split}
                state: dict[str, Any] = {
                    "status": outcome.status,
                    "reason": " ".join(outcome.reason.split())[:LONGEST_REASON],
                }
                for score in scores:
                    params = {**cell.params, **score.params}
                    rows.append(Row(**at, **state, metric=score.metric, value=score.value, params=params))
                if outcome.arrays is not None:
                    exhibits.append(Exhibit(**at, params=cell.params, arrays=outcome.arrays))
    write_evaluation(rows, exhibits, job.output[0], job.spec)
