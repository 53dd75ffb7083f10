"""Tables of paired tests, and how a gain is written."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from kronbench.metrics import DASH, Metric
from kronbench.report.blocks import Entry, Table, file_name
from kronbench.report.comparisons import Comparison, against_all
from kronbench.report.statistics import ALPHA
from kronbench.report.study import Study
from kronbench.report.tables import Column, header_of, interval_text, method_entry, methods_of, record_of
from kronbench.report.wording import listing

SMALLEST_P = 0.001  # that is printed
UNCORRECTED = "Intervals are not corrected, so one may exclude zero where p is above 0.05."


def paired_tables(study: Study, name: str, columns: Sequence[Column]) -> list[Table]:
    """The first method with scores (the paper's own, if it ran) and each of the user's, against the rest."""
    scored = [
        m
        for m in methods_of(study, columns)
        if any(study.rows(each.case, m, each.metric) for each in columns)
    ]
    if len(scored) < 2:
        return []
    own = [method for method in scored[1:] if study.origin(method) == "user"]
    names = {scored[0]: name} | {method: f"{name}-{file_name(method)}" for method in own}
    return [_paired_table(study, name, columns, method, scored) for method, name in names.items()]


def _paired_table(
    study: Study, name: str, columns: Sequence[Column], method: str, scored: list[str]
) -> Table:
    rows = {rival: [method_entry(study, rival)] for rival in scored if rival != method}
    records = []
    for column in columns:
        for each in against_all(study, column.case, method, column.metric):
            if each.rival.method in rows:
                rows[each.rival.method].append(gain_entry(each, study.metric(column.metric)))
                records.append(comparison_record(each, column.metric))
    label = study.label(method)
    titles = (study.metric(each.metric, each.case.dataset).title for each in columns)
    measures = listing(list(dict.fromkeys(titles)))
    caption = (
        f"Gain of {label} over each other method in {measures}, with its 95% interval. Positive favours "
        f"{label}. ▲ and ▼ mark p below 0.05 in a paired t-test, with the Nadeau-Bengio correction over "
        "splits or a block bootstrap on a fixed mask, and with Holm's correction for the tests of its "
        f"column. {UNCORRECTED}"
    )
    folded_as = f"Paired tests of {label}"
    return Table(name, caption, header_of(columns), list(rows.values()), pd.DataFrame(records), 1, folded_as)


def gain_text(comparison: Comparison, metric: Metric) -> str:
    """`+0.012 [0.008, 0.016]`"""
    gain = comparison.gain
    like = 10 * np.nanmax(np.abs([gain.mean, gain.high - gain.mean, 0]))  # two digits
    return f"{metric.format(gain.mean, like, signed=True)} {interval_text(gain, metric, like)}".strip()


def p_figure(p: float) -> str:
    """`= 0.043`, with more digits where three would not show its side of 5%."""
    return f"< {SMALLEST_P}" if p < SMALLEST_P else f"= {p:.{5 if round(p, 3) == ALPHA else 3}f}"


def p_text(comparison: Comparison) -> str:
    """With the size of its family, and with the test's own p where the correction made the difference."""

    if not np.isfinite(comparison.p):
        return "no test"
    alone = f"; alone, p {p_figure(comparison.gain.p)}" if comparison.gain.p < ALPHA <= comparison.p else ""
    family = f" (of {comparison.tests} tests{alone})" if comparison.tests > 1 else ""
    return f"p {p_figure(comparison.p)}{family}"


def gain_entry(comparison: Comparison, metric: Metric) -> Entry:
    if not comparison.gain.splits:
        return Entry(DASH)
    mark, style = ("▲ ", "better") if comparison.wins else ("▼ ", "worse") if comparison.loses else ("", "")
    shared = f"; shared splits: {comparison.gain.splits}" if comparison.lost_splits else ""
    return Entry(gain_text(comparison, metric), mark + p_text(comparison) + shared, style)


def comparison_record(comparison: Comparison, metric: str) -> dict[str, Any]:
    side, rival, gain = comparison.side, comparison.rival, comparison.gain
    return record_of(side.case, method=side.method, rival=rival.method, metric=metric) | {
        "mean": comparison.sample.mean,
        "rival_mean": comparison.rival_sample.mean,
        "gain": gain.mean,
        "gain_low": gain.low,
        "gain_high": gain.high,
        "p": gain.p,
        "p_holm": comparison.p,
        "tests": comparison.tests,
        "splits": gain.splits,
        "overlap": max(comparison.sample.overlap, comparison.rival_sample.overlap),
    }
