"""Error bars: do the intervals of the imputation experiment hold?"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import pandas as pd

from kronbench.metrics import DASH, METRICS
from kronbench.report.blocks import Block, Entry, Figure, Paragraph, Section, Table, file_name
from kronbench.report.plots.charts import Scale
from kronbench.report.samples import Sample
from kronbench.report.sections.common import cases, curves
from kronbench.report.sections.imputation import NAME, masks
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, losses, method_entry, score_table
from kronbench.report.wording import counted

HONEST = (0.85, 0.95)  # the coverage of 90% intervals that is called about right
_TABLES = {
    "coverage": ("Percent of the hidden entries of {} inside a method's 90% interval. 90 is ideal.", ""),
    "crps": ("Continuous ranked probability score on {}. Lower is better.", "CRPS on {}"),
}


def section(study: Study) -> Section | None:
    probabilistic = set(study.ok.loc[study.ok["metric"].isin(list(_TABLES)), "method"])
    if not probabilistic:
        return None
    others = set(study.methods(NAME)) - probabilistic
    blocks: list[Block] = [Paragraph(text) for each in study.methods(NAME) if (text := _answer(study, each))]
    series: list[Case] = []
    for dataset in study.datasets(NAME):
        if study.is_series(dataset):
            series += masks(study, dataset)
            continue
        label = study.data_label(dataset)
        panels = {study.condition_label(case.condition): case for case in masks(study, dataset)}
        blocks += _figure(study, file_name("calibration", dataset), label, panels)
        for metric, (text, folded_as) in _TABLES.items():
            columns = [Column(title, case, metric) for title, case in panels.items()]
            tables = score_table(study, file_name(metric, dataset), text.format(label), columns, others)
            blocks += [replace(table, folded_as=folded_as.format(label)) for table in tables]
        levels = _levels(study, file_name("levels", dataset), label, panels)
        blocks += [replace(table, folded_as=f"Coverage at every level on {label}") for table in levels]
    panels = {title: case for title, case in cases(study, NAME).items() if case in series}
    blocks += _figure(study, "calibration", "the series", panels) + _levels(
        study, "levels", "the series", panels
    )
    summary = (
        "A probabilistic method gives an interval, or a standard deviation, with each entry that it fills "
        "in. Coverage asks whether its intervals hold the truth as often as they promise. CRPS, from its "
        "draws or else from a Gaussian of its deviation, also rewards their being narrow."
    )
    return Section("uncertainty", "Error bars", summary, blocks)


def _answer(study: Study, method: str) -> str:
    """Whether a method's 90% intervals hold, and where they hold least."""
    found = {
        title: sample.mean
        for title, case in cases(study, NAME).items()
        if case in masks(study, case.dataset) and (sample := study.sample(case, method, "coverage")).values
    }
    if not found:
        return ""
    least, covered, every = (
        min(found, key=found.__getitem__),
        sorted(found.values()),
        counted(len(found), "case"),
    )
    span = " to ".join(dict.fromkeys(map(METRICS["coverage"].format, (covered[0], covered[-1]))))
    faults = {
        f"too narrow (under {HONEST[0]:.0%})": sum(each < HONEST[0] for each in covered),
        f"too wide (over {HONEST[1]:.0%})": sum(each > HONEST[1] for each in covered),
    }
    verdict = " and ".join(f"{fault} in {count} of {every}" for fault, count in faults.items() if count)
    return (
        f"The 90% intervals of {study.label(method)} are {verdict or 'about right'}: they hold {span}% of "
        f"the hidden entries{f', and least on {least}' if len(found) > 1 else ''}."
    )


def _figure(study: Study, name: str, data: str, panels: Mapping[str, Case]) -> list[Figure]:
    def excess(case: Case, method: str) -> dict[float, Sample]:
        return {
            level: replace(sample, values={split: value - level for split, value in sample.values.items()})
            for level, sample in study.curve(case, method, "calibration", "level").items()
        }

    caption = f"Calibration on {data}. Below zero, intervals cover less than they promise."
    x = Scale("nominal level (%)")
    return curves(study, name, caption, panels, excess, x, "calibration", x_unit=100, zero_line=True)


def _levels(study: Study, name: str, data: str, panels: Mapping[str, Case]) -> list[Table]:
    found = {
        (title, method): curve
        for title, case in panels.items()
        for method in study.methods(NAME)
        if (curve := study.curve(case, method, "calibration", "level"))
    }
    levels = sorted({level for curve in found.values() for level in curve})
    rows, records, percent = [], [], METRICS["coverage"].format
    for (title, method), curve in found.items():
        covered = (Entry(percent(curve[level].mean) if level in curve else DASH) for level in levels)
        rows.append([Entry(title, losses(next(iter(curve.values())))), method_entry(study, method), *covered])
        where = {"dataset": panels[title].dataset, "condition": panels[title].condition, "method": method}
        records += [where | {"level": level, "covered": sample.mean} for level, sample in curve.items()]
    header = [Entry(title) for title in ("Case", "Method", *(f"{level:.0%}" for level in levels))]
    caption = f"Percent of the hidden entries of {data} inside the interval of each level."
    return [Table(name, caption, header, rows, pd.DataFrame(records), 2)] if rows else []
