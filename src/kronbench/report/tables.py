"""Tables of methods against cases."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from kronbench.metrics import DASH, Metric
from kronbench.report.blocks import Entry, Table
from kronbench.report.published import published
from kronbench.report.samples import Sample
from kronbench.report.statistics import Estimate, rounded
from kronbench.report.study import Case, Study

_STATUSES = {"failed": "failed", "timeout": "timed out", "skipped": "skipped"}


class Column(NamedTuple):
    title: str
    case: Case
    metric: str
    subtitle: str = ""
    ranks: bool = True  # whether its best is bold


def score_table(
    study: Study, name: str, caption: str, columns: Sequence[Column], without: Collection[str] = ()
) -> list[Table]:
    """Mean and standard deviation over the splits. Only a method that finished them all can be the best."""
    methods = [method for method in methods_of(study, columns) if method not in without]
    samples = {m: [study.sample(each.case, m, each.metric) for each in columns] for m in methods}
    samples = {m: row for m, row in samples.items() if any(each.values or each.lost for each in row)}
    if not samples:
        return []
    rows = {method: [method_entry(study, method)] for method in samples}
    records = []
    for index, (_, case, metric_name, _, ranks) in enumerate(columns):
        metric = study.metric(metric_name)
        whole = [row[index] for row in samples.values() if row[index].values and not row[index].lost]
        best = max((rounded(metric.sign * each.mean) for each in whole), default=np.nan)
        sizes = [size for row in samples.values() if (size := abs(row[index].mean)) > 0] or [0]
        like = max(min(sizes), max(sizes) / 100)  # so that a column has one number of decimals
        for method, row in samples.items():
            sample, paper = row[index], published(case, method, metric_name)
            is_best = (
                ranks and metric.sign != 0 and len(whole) > 1 and rounded(metric.sign * sample.mean) == best
            )
            band = interval_text(sample.estimate, metric, like) if sample.resampled is not None else ""
            notes = [losses(sample), band, f"paper: {paper * metric.scale:g}" if np.isfinite(paper) else ""]
            style = "lost" if sample.lost else "best" if is_best else ""
            rows[method].append(Entry(spread(sample, metric, like), "; ".join(filter(None, notes)), style))
            records.append(record_of(case, method=method, metric=metric_name) | _summary(sample, paper))
    if any(each.resampled is not None for row in samples.values() for each in row):
        caption += " Brackets are 95% intervals from a block bootstrap."
    if any(len(each.values) > 1 for row in samples.values() for each in row):
        caption += " Mean ± standard deviation over the splits."
    if any(entry.style == "best" for row in rows.values() for entry in row):
        partly = any(each.lost and each.values for row in samples.values() for each in row)
        among = ", among the methods that finished every split" if partly else ""
        caption += f" Bold is the best of a column{among}."
    quoted_rows, quoted_records = _quoted(study, columns)
    data = pd.DataFrame(records + quoted_records)
    evidence = [each.case.evidence(each.metric) for each in columns]
    return [Table(name, caption, header_of(columns), [*rows.values(), *quoted_rows], data, evidence=evidence)]


def _quoted(study: Study, columns: Sequence[Column]) -> tuple[list[list[Entry]], list[dict[str, Any]]]:
    """The published figures that the data set's entry has for these columns, as rows and as records."""
    rows, records = [], []
    for quote in study.entry("datasets", columns[0].case.dataset).get("quoted", []):
        row = [Entry(f"{quote['label']} (quoted)", quote["source"], "quoted")]
        for _, case, metric, *_ in columns:
            figure = quote["figures"].get(case.condition, {}).get(metric)
            row.append(
                Entry(DASH if figure is None else f"{figure * study.metric(metric).scale:g}", style="quoted")
            )
            if figure is not None:
                records.append(record_of(case, method=row[0].text, metric=metric) | {"published": figure})
        if any(entry.text != DASH for entry in row[1:]):
            rows.append(row)
    return rows, records


def method_entry(study: Study, method: str, note: str = "") -> Entry:
    return Entry(study.label(method), note, "ours" if study.origin(method) == "ours" else "")


def spread(sample: Sample, metric: Metric, like: float) -> str:
    deviation = f" ± {metric.format(sample.sd, like)}" if np.isfinite(sample.sd) else ""
    return metric.format(sample.mean, like) + deviation


def losses(sample: Sample) -> str:
    total = len(sample.values) + sample.lost.total()
    return ", ".join(
        f"{count} of {total} {_STATUSES[status]}" for status, count in sorted(sample.lost.items())
    )


def interval_text(estimate: Estimate, metric: Metric, like: float) -> str:
    low, high = (metric.format(end, like) for end in (estimate.low, estimate.high))
    return f"[{low}, {high}]" if np.isfinite(estimate.low) else ""


def methods_of(study: Study, columns: Sequence[Column]) -> list[str]:
    return study.methods(columns[0].case.experiment) if columns else []


def header_of(columns: Sequence[Column]) -> list[Entry]:
    return [Entry("Method"), *(Entry(column.title, column.subtitle) for column in columns)]


def record_of(case: Case, **more: str) -> dict[str, Any]:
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
