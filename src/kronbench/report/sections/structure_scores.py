"""The structure experiment's tables and curves, over the number of samples and a simulation's parameters."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from itertools import product
from numbers import Real

import numpy as np
import pandas as pd

from kronbench.metrics import METRICS
from kronbench.report.blocks import Block, Entry, Figure, Table, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.plots.charts import Scale
from kronbench.report.samples import Sample
from kronbench.report.sections.common import Curve, against_time, cases, curves
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, header_of, method_entry, score_table
from kronbench.report.wording import capitalised

NAME = "structure"
# Each metric, and the last part of its files' names.
_METRICS = {
    "log_likelihood": "likelihood",
    "kl_divergence": "kl",
    "frobenius_error": "frobenius",
    "edge_f1": "f1",
}
_ERRORS = ("kl_divergence", "frobenius_error")  # they span decades
FOCUS_NATS = 0.5  # a likelihood's axis ends this far below the worst method's best


def of_dataset(study: Study, dataset: str) -> list[Block]:
    """A table for each metric, with a column for each size and each point of a simulation's grid."""
    case, label = Case(NAME, dataset, "likelihood"), study.data_label(dataset)
    sizes, points, blocks = _sizes(study, case), study.grid(dataset), list[Block]()
    for metric, stem in _scored(study, case).items():
        columns = [
            Column(f"{size} samples", replace(case, params=point | {"samples": size}), metric, where)
            for (where, point), size in product(points.items(), sizes)
        ]
        stems = [NAME, dataset] if metric == "log_likelihood" else [NAME, dataset, stem]
        caption = f"{capitalised(METRICS[metric].title)} on {label}."
        if "function" not in study.entry("datasets", dataset):
            caption += " Each column is over the same classes."
            if beyond := sorted(set(study.settings(NAME).get("training_sizes", ())) - set(sizes)):
                caption += f" There are too few samples to train on {' or '.join(map(str, beyond))}."
        blocks += score_table(study, file_name(*stems), caption, columns)
        blocks += paired_tables(study, file_name(*stems, "tests"), columns)
        if metric == "log_likelihood":
            blocks += _median_table(study, file_name(*stems, "medians"), columns)
    return blocks + _sweeps(study, case)


def figures(study: Study) -> list[Figure]:
    """Each metric against the number of samples, the likelihood against time, and the factors' recovery."""
    panels = {
        ", ".join(filter(None, [title, where])): replace(case, params=point)
        for title, case in cases(study, NAME, "likelihood").items()
        for where, point in study.grid(case.dataset).items()
    }
    x, found, sized = Scale("training samples", log=True), [], {}
    for metric, stem in _METRICS.items():
        scored = {title: case for title, case in panels.items() if metric in _scored(study, case)}
        found += _curves(study, file_name(NAME, stem), scored, metric, "samples", x)
    for title, case in panels.items():
        if sizes := _sizes(study, case):
            size = min(sizes, key=lambda each: abs(each - study.settings(NAME)["images"]))
            sized[f"{title}, {size} samples"] = replace(case, params={**case.params, "samples": size})
    found += against_time(study, file_name(NAME, "time"), "Held-out log-likelihood", sized, "log_likelihood")
    return found + _recovery(study)


def _sweeps(study: Study, case: Case) -> list[Figure]:
    """Each metric against each swept number, with a panel for each size and each value of the others."""
    found = []
    for name, values in study.entry("datasets", case.dataset).get("grid", {}).items():
        if len(values) < 2 or not all(isinstance(value, Real) for value in values):
            continue
        panels = {}
        for point, size in product(study.grid(case.dataset).values(), _sizes(study, case)):
            rest = {key: value for key, value in point.items() if key != name}
            title = ", ".join([f"{size} samples", *(f"{key} = {value}" for key, value in rest.items())])
            panels[title] = replace(case, params=rest | {"samples": size})
        for metric, stem in _scored(study, case).items():
            file = file_name(NAME, case.dataset, stem, name)
            found += _curves(study, file, panels, metric, name, Scale(name))
    return found


def _curves(
    study: Study, name: str, panels: Mapping[str, Case], metric: str, along: str, x: Scale
) -> list[Figure]:
    better = "Higher" if METRICS[metric].sign > 0 else "Lower"
    caption = f"{capitalised(METRICS[metric].label)} against {x.label}. {better} is better."
    y = {"focus": FOCUS_NATS} if metric == "log_likelihood" else {"log": metric in _ERRORS}
    return curves(study, name, caption, panels, _along(study, metric, along), x, metric, **y)


def _along(study: Study, metric: str, parameter: str) -> Curve:
    def curve(case: Case, method: str) -> dict[float, Sample]:
        steps = sorted({params[parameter] for _, _, params in study.rows(case, method, metric)})
        narrowed = {x: replace(case, params={**case.params, parameter: x}) for x in steps}
        return {x: study.sample(each, method, metric) for x, each in narrowed.items()}

    return curve


def _scored(study: Study, case: Case) -> dict[str, str]:
    methods = study.methods(NAME)
    return {name: stem for name, stem in _METRICS.items() if any(study.rows(case, m, name) for m in methods)}


def _sizes(study: Study, case: Case) -> list[int]:
    found = (study.rows(case, method, "log_likelihood") for method in study.methods(NAME))
    return sorted({params["samples"] for rows in found for _, _, params in rows})


def _median_table(study: Study, name: str, columns: Sequence[Column]) -> list[Table]:
    """Of the methods that finished every cell."""
    medians = {
        method: [
            np.median([row[1] for row in study.rows(each.case, method, each.metric)]) for each in columns
        ]
        for method in study.methods(NAME)
        if all(
            (found := study.sample(each.case, method, each.metric)).values and not found.lost
            for each in columns
        )
    }
    if not (medians and columns):
        return []
    titles = [" ".join(filter(None, [each.title, each.subtitle])) for each in columns]
    text = METRICS["log_likelihood"].format
    rows = [[method_entry(study, m), *(Entry(text(x, like=1)) for x in row)] for m, row in medians.items()]
    caption = (
        "Held-out log-likelihood (nats an entry), as medians over classes and splits. Where an entry never "
        "varies in training, a model can grow sure of it, and one new sample that differs there then "
        "outweighs all others in the mean. Tests and verdicts use the mean."
    )
    data = pd.DataFrame([[m, *row] for m, row in medians.items()], columns=["method", *titles])
    return [Table(name, caption, header_of(columns), rows, data)]


def _recovery(study: Study) -> list[Figure]:
    """The simulation is the same for every data set, so the first stands for all."""
    simulated = next(iter(cases(study, NAME, "recovery").values()), None)
    if simulated is None:
        return []
    titles = {"Row factor": "row_error", "Column factor": "col_error"}
    panels = {title: replace(simulated, params={"metric": metric}) for title, metric in titles.items()}

    def curve(case: Case, method: str) -> dict[float, Sample]:
        return study.curve(case, method, case.params["metric"], "samples")

    caption = "Error of the factors recovered from simulated matrices, whose true factors are known."
    x = Scale("simulated matrices", log=True)
    return curves(study, file_name(NAME, "recovery"), caption, panels, curve, x, "factor_error", log=True)
