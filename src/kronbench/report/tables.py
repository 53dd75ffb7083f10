"""Tables of methods against cases: the scores, and the paired tests."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kronbench.metrics import DASH, Metric
from kronbench.report.blocks import Entry, Table, file_name
from kronbench.report.comparisons import Comparison, against_all
from kronbench.report.published import published
from kronbench.report.samples import Sample
from kronbench.report.statistics import Estimate
from kronbench.report.study import Case, Study
from kronbench.report.wording import format_p

_STATUSES = {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}
FAMILIES = (
    "Each p-value is corrected by Holm's method for the tests of that method against all others in its case."
)


class Column(NamedTuple):
    title: str
    case: Case
    metric: str
    subtitle: str = ""


def scores_anchor(experiment: str, dataset: str) -> str:
    """The id on the page of the main table of an experiment on a data set."""
    return "table-" + (experiment if experiment == "single_image" else file_name(experiment, dataset))


def score_table(
    study: Study, name: str, caption: str, columns: Sequence[Column], without: Collection[str] = ()
) -> list[Table]:
    """Mean and standard deviation over the splits. Only a method that finished them all can be the best."""
    methods = [method for method in _methods(study, columns) if method not in without]
    samples = {m: [study.sample(each.case, m, each.metric) for each in columns] for m in methods}
    samples = {m: row for m, row in samples.items() if any(each.values or each.lost for each in row)}
    if not samples:
        return []
    rows = {method: [method_entry(study, method)] for method in samples}
    quoted = [
        each
        for each in study.entry("datasets", columns[0].case.dataset).get("quoted", [])
        if _quotes(each, columns)
    ]
    quoted_rows = [[Entry(f"{each['label']} (quoted)", each["source"], "quoted")] for each in quoted]
    records = []
    for index, (_, case, metric_name, _) in enumerate(columns):
        metric = study.metric(metric_name)
        whole = [row[index] for row in samples.values() if row[index].values and not row[index].lost]
        best = max((metric.sign * each.mean for each in whole), default=np.nan)
        sizes = [abs(row[index].mean) for row in samples.values() if row[index].values] or [0]
        like = max(min(sizes), max(sizes) / 100)  # so that a column has one number of decimals
        for method, row in samples.items():
            sample, paper = row[index], published(case, method, metric_name)
            is_best = (
                metric.sign != 0 and len(whole) > 1 and np.isclose(metric.sign * sample.mean, best, atol=0)
            )
            band = interval_text(sample.estimate, metric, like) if sample.resampled is not None else ""
            notes = [losses(sample), band, f"paper: {paper * metric.scale:g}" if np.isfinite(paper) else ""]
            style = "lost" if sample.lost else "best" if is_best else ""
            rows[method].append(Entry(spread(sample, metric, like), "; ".join(filter(None, notes)), style))
            records.append(_where(case, method=method, metric=metric_name) | _summary(sample, paper))
        for quote, quoted_row in zip(quoted, quoted_rows, strict=True):
            figure = quote["figures"].get(case.condition, {}).get(metric_name, np.nan)
            quoted_row.append(
                Entry(f"{figure * metric.scale:g}" if np.isfinite(figure) else DASH, style="quoted")
            )
            records.append(
                _where(case, method=quoted_row[0].text, metric=metric_name) | {"published": figure}
            )
    if any(each.resampled is not None for row in samples.values() for each in row):
        caption += " Brackets are 95% intervals from a block bootstrap."
    if any(len(each.values) > 1 for row in samples.values() for each in row):
        caption += " Mean ± standard deviation over the splits."
    if any(entry.style == "best" for row in rows.values() for entry in row):
        caption += (
            " Bold is the best of a column"
            + ", among the methods that lost no split"
            * any(each.lost and each.values for row in samples.values() for each in row)
            + "."
        )
    return [Table(name, caption, _header(columns), [*rows.values(), *quoted_rows], pd.DataFrame(records))]


def _quotes(quote: Mapping[str, Any], columns: Sequence[Column]) -> bool:
    return any(each.metric in quote["figures"].get(each.case.condition, {}) for each in columns)


def paired_tables(study: Study, name: str, columns: Sequence[Column]) -> list[Table]:
    """The first method with scores (the paper's own, if it ran) and each of the user's, against the rest."""
    scored = [
        m for m in _methods(study, columns) if any(study.rows(each.case, m, each.metric) for each in columns)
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
    caption = (
        f"Gain of {label} over each other method, with its 95% interval. Positive favours {label}. Paired "
        "t-tests, with the Nadeau-Bengio correction over splits or a block bootstrap on a fixed mask; ▲ and "
        "▼ mark p below 0.05. Holm's correction here is for a whole column. A paper's claim is corrected "
        "for its own, fewer tests, so the same comparison can have a smaller p there."
    )
    folded_as = f"Paired tests of {label}"
    return Table(name, caption, _header(columns), list(rows.values()), pd.DataFrame(records), 1, folded_as)


def method_entry(study: Study, method: str) -> Entry:
    return Entry(study.label(method), style="ours" if study.origin(method) == "ours" else "")


def spread(sample: Sample, metric: Metric, like: float) -> str:
    deviation = f" ± {metric.format(sample.sd, like)}" if np.isfinite(sample.sd) else ""
    return metric.format(sample.mean, like) + deviation


def losses(sample: Sample) -> str:
    total = len(sample.values) + sample.lost.total()
    return ", ".join(
        f"{count} of {total} {_STATUSES[status]}" for status, count in sorted(sample.lost.items())
    )


def gain_text(comparison: Comparison, metric: Metric) -> str:
    """`+0.012 [0.008, 0.016]`"""
    gain = comparison.gain
    like = 10 * np.nanmax(np.abs([gain.mean, gain.high - gain.mean, 0]))  # two digits
    return f"{metric.format(gain.mean, like, signed=True)} {interval_text(gain, metric, like)}".strip()


def interval_text(estimate: Estimate, metric: Metric, like: float) -> str:
    low, high = (metric.format(end, like) for end in (estimate.low, estimate.high))
    return f"[{low}, {high}]" if np.isfinite(estimate.low) else ""


def gain_entry(comparison: Comparison, metric: Metric) -> Entry:
    if not comparison.gain.splits:
        return Entry(DASH)
    mark, style = ("▲ ", "better") if comparison.wins else ("▼ ", "worse") if comparison.loses else ("", "")
    shared = f"; shared splits: {comparison.gain.splits}" if comparison.lost_splits else ""
    return Entry(
        gain_text(comparison, metric), mark + format_p(comparison.p, comparison.tests) + shared, style
    )


def comparison_record(comparison: Comparison, metric: str) -> dict[str, Any]:
    side, rival, gain = comparison.side, comparison.rival, comparison.gain
    return _where(side.case, method=side.method, rival=rival.method, metric=metric) | {
        "mean": comparison.sample.mean,
        "rival_mean": comparison.rival_sample.mean,
        "gain": gain.mean,
        "gain_low": gain.low,
        "gain_high": gain.high,
        "p": gain.p,
        "p_holm": comparison.p,
        "tests": comparison.tests,
        "splits": gain.splits,
    }


def _methods(study: Study, columns: Sequence[Column]) -> list[str]:
    return study.methods(columns[0].case.experiment) if columns else []


def _header(columns: Sequence[Column]) -> list[Entry]:
    return [Entry("Method"), *(Entry(column.title, column.subtitle) for column in columns)]


def _where(case: Case, **more: str) -> dict[str, Any]:
    return {"dataset": case.dataset, "condition": case.condition, **case.params, **more}


def _summary(sample: Sample, paper: float) -> dict[str, Any]:
    interval = sample.estimate
    return {
        "mean": sample.mean,
        "sd": sample.sd,
        "low": interval.low,
        "high": interval.high,
        "splits": interval.splits,
        "lost_splits": sample.lost.total(),
        "published": paper,
    }
