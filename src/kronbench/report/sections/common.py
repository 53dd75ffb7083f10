"""What the experiments' sections share: curves, error against time, and notes on what is missing."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

import numpy as np

from kronbench.metrics import FILL_METRICS
from kronbench.report.blocks import Block, Figure, Paragraph
from kronbench.report.plots.charts import Scale, Series, chart
from kronbench.report.plots.style import looks
from kronbench.report.samples import Sample
from kronbench.report.study import Case, Study
from kronbench.report.wording import counted

Curve = Callable[[Case, str], Mapping[float, Sample]]
_LOSSES = " A point is left out unless all of its splits finished."
SHORTEST_SECONDS = 1e-4  # a clock may read 0, which a logarithmic axis cannot show
FOCUS_POINTS = 15  # how far past the worst method's best rate the plot against dimension reaches


def cases(study: Study, experiment: str, *conditions: str) -> dict[str, Case]:
    """By title, the cases that were run under these conditions, or under any."""
    found = [
        Case(experiment, dataset, condition)
        for dataset in study.datasets(experiment)
        for condition in study.conditions(experiment, dataset)
        if condition in conditions or not conditions
    ]
    labels = [study.data_label(dataset) for dataset in study.datasets(experiment)]
    name = study.data_label if len(set(labels)) == len(labels) else str
    if len(conditions) == 1:
        return {name(case.dataset): case for case in found}
    return {f"{name(case.dataset)}, {study.condition_label(case.condition)}": case for case in found}


def along(study: Study, metric: str, parameter: str) -> Curve:
    return partial(study.curve, metric=metric, along=parameter)


def curves(
    study: Study,
    name: str,
    caption: str,
    panels: Mapping[str, Case],
    curve: Curve,
    x: Scale,
    metric: str,
    *,
    x_unit: float = 1,
    spread: str = "Bands",
    **y: Any,
) -> list[Figure]:
    """A panel a case and a curve a method. A mean that lacks a split is left out, as the caption says.

    `spread` is what the caption calls the deviations, or nothing to leave them out. `y` goes to its `Scale`.
    """
    drawn: dict[str, dict[str, Series]] = {}
    methods, lost, scale = [], False, study.metric(metric).scale
    for title, case in panels.items():
        methods = study.methods(case.experiment)
        for method in methods:
            lost |= bool(study.sample(case, method, metric).lost.keys() - {"skipped"})
            whole = {at: s for at, s in curve(case, method).items() if s.values and not s.lost}
            if points := [(at, s.mean, s.sd if spread else np.nan) for at, s in whole.items()]:
                at, mean, sd = np.transpose(points)
                drawn.setdefault(title, {})[method] = Series(at * x_unit, mean * scale, sd * scale)
    if not drawn:
        return []
    if any(np.isfinite(each.spread).any() for series in drawn.values() for each in series.values()):
        caption += f" {spread} are one standard deviation over the splits."
    measure = study.metric(metric, *(case.dataset for case in panels.values()))
    drawing = chart(drawn, looks(study, methods), x, Scale(measure.title, **y))
    evidence = [panels[title].evidence(metric) for title in drawn]
    return [Figure(name, caption + _LOSSES if lost else caption, drawing, evidence)]


def against_time(study: Study, name: str, what: str, panels: Mapping[str, Case], metric: str) -> list[Figure]:
    def point(case: Case, method: str) -> dict[float, Sample]:
        seconds = study.seconds(case, method)
        return {max(seconds, SHORTEST_SECONDS): study.sample(case, method, metric)} if seconds >= 0 else {}

    clock = "CPU time" if study.clock == "cpu_seconds" else "time"
    corner = "Upper" if study.metric(metric).sign > 0 else "Lower"
    caption = (
        f"{what} against {clock}. It is the search for a method's settings plus one fit at those, each the "
        f"median over the splits. {corner} left is better."
    )
    x = Scale("seconds", True)
    return curves(study, name, caption, panels, point, x, metric, spread="Bars", log=metric in FILL_METRICS)


def against_dimension(study: Study, name: str, panels: Mapping[str, Case], metric: str) -> list[Figure]:
    """Many pairs of ranks have about one dimension, so a curve follows the best of each half octave."""

    def curve(case: Case, method: str) -> dict[float, Sample]:
        whole = study.sample(case, method, metric)
        ranks: dict[tuple[int, str], dict[int, float]] = {}
        for split, value, params in study.rows(case, method, metric):
            ranks.setdefault((params["dimension"], str(params["rank"])), {})[split] = value
        best: dict[int, tuple[float, Sample]] = {}
        for (dimension, _), values in sorted(ranks.items()):
            sample, step = Sample(values, whole.lost), round(2 * np.log2(dimension))
            better = step not in best or study.metric(metric).sign * (sample.mean - best[step][1].mean) > 0
            if better and values.keys() == whole.values.keys():
                best[step] = dimension, sample
        points = dict(best.values())
        return {1: sample} | points if len(ranks) == 1 and points else points  # without a rank, a level line

    sign = study.metric(metric).sign
    caption = (
        f"Test {'accuracy' if sign > 0 else 'error'} against the number of features. Curves run off the plot "
        "where they are far from the best, and a method without a rank is a level line."
    )
    x = Scale("features", True)
    return curves(study, name, caption, panels, curve, x, metric, spread="", focus=FOCUS_POINTS * sign)


def skipped_data(study: Study, experiment: str) -> list[Block]:
    rows = study.lost[study.lost["experiment"] == experiment]
    rows = rows[~rows["dataset"].isin(study.datasets(experiment))].drop_duplicates("dataset")
    return [
        Paragraph(f"{study.data_label(dataset)} was skipped. {sentence(reason)}", warning=True)
        for dataset, reason in zip(rows["dataset"], rows["reason"], strict=True)
    ]


def straddling(study: Study, panels: Mapping[str, Case]) -> list[Block]:
    """How many test samples have an identical twin among the training samples."""
    counts = {}
    for title, case in panels.items():
        samples = (
            study.sample(case, each, "straddling_duplicates") for each in study.methods(case.experiment)
        )
        counts[title] = max(samples, key=lambda sample: len(sample.values))
    if not any(sample.values for sample in counts.values()):
        return []
    leaks = "; ".join(f"{sample.mean:.3g} on {title}" for title, sample in counts.items() if sample.mean > 0)
    if not leaks:
        return [Paragraph("No test sample is identical to a training sample.")]
    text = "Some test samples are identical to a training sample, which flatters every method."
    return [Paragraph(f"{text} Per split: {leaks}.", warning=True)]


def refused_ranks(study: Study, panels: Iterable[Case]) -> list[Block]:
    counts: dict[str, int] = {}
    for case in panels:
        for method in study.methods(case.experiment):
            refused = sum(study.sample(case, method, "failed_ranks").values.values())
            counts[method] = counts.get(method, 0) + round(refused)
    told = "; ".join(f"{study.label(method)}: {counted(n, 'fit')}" for method, n in counts.items() if n)
    return [Paragraph(f"Ranks that a model refused are left out of its search. {told}.")] if told else []


def splits(study: Study, experiment: str, noun: str = "split") -> str:
    return counted(study.scores.loc[study.scores["experiment"] == experiment, "split"].nunique(), noun)


def sentence(text: str) -> str:
    return text if text.rstrip().endswith((".", "?", "!")) else f"{text.rstrip()}."
