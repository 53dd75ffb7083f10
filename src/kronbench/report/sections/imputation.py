"""Filling gaps: the BFCM paper's Table 1 and Figure 4, and the masks, series and curves that we add."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from kronbench.data.windows import USUAL_PARTS, are_shares
from kronbench.metrics import METRICS
from kronbench.report.blocks import Block, Figure, Heading, Paragraph, Section, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.plots.charts import Scale
from kronbench.report.sections import series
from kronbench.report.sections.common import against_time, along, cases, curves
from kronbench.report.sections.gallery import field_maps, gallery
from kronbench.report.sections.provenance import describe_data
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, score_table
from kronbench.report.wording import MASKS, TASKS, capitalised, counted, listing

NAME = "imputation"
_CURVES = ("missing_share", "sample_count")


def masks(study: Study, dataset: str) -> list[Case]:
    """The cases of a data set, less those that are the points of a curve."""
    return [Case(NAME, dataset, each) for each in study.conditions(NAME, dataset) if each not in _CURVES]


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for dataset in (each for each in study.datasets(NAME) if masks(study, each)):
        blocks += [Heading(study.data_label(dataset)), Paragraph(_protocol(study, dataset))]
        blocks += _tables(study, dataset)
        pictures = (
            series.filled if study.is_series(dataset) else field_maps if study.is_field(dataset) else gallery
        )
        blocks += pictures(study, dataset)
    trends = [figure for of_series in (False, True) for figure in _trends(study, of_series)]
    blocks += [Heading("Longer gaps, more samples, more time"), *trends] if trends else []
    summary = (
        "Entries are hidden, and each method fills them in. Its settings are chosen on further entries held "
        "out from the observed ones, so no method sees what it is scored on. Real gaps are never scored."
    )
    return Section(NAME, TASKS[NAME], summary, blocks + _unconverged(study))


def _protocol(study: Study, dataset: str) -> str:
    settings, fixed, drawn = study.settings(NAME, dataset), [], []
    for case in masks(study, dataset):
        rows = [row for method in study.methods(NAME) for row in study.rows(case, method, "n_test")]
        label = study.condition_label(case.condition)
        hides = MASKS.get(study.entry("masks", case.condition).get("function", case.condition))
        label += f" ({hides}; " if hides else " ("
        if any(study.rows(case, method, "blocks") for method in study.methods(NAME)):
            fixed.append(f"{label}{rows[0][1]:,.0f} scored)")
        elif rows:
            draws, size = counted(len({row[0] for row in rows}), "draw"), fmean(row[1] for row in rows)
            drawn.append(f"{label}{draws} of about {size:,.0f} entries)")
    text = f"The data is {describe_data(study, dataset)}."
    if study.is_series(dataset) and (windows := settings.get("windows")):
        train, test = (_part(windows.get(name, usual)) for name, usual in USUAL_PARTS.items())
        text += (
            f" It is cut into windows of {windows['steps']} steps. A method learns from those {train}, under "
            f"a like mask, and fills each of those {test} from that window alone."
        )
    if channels := study.entry("datasets", dataset).get("scored_channels"):
        text += f" Scores are for {listing(list(map(str, channels)))} alone."
    if drawn:
        some = (
            ""
            if study.is_series(dataset) or study.is_field(dataset)
            else f" from up to {settings['samples']} samples a draw"
        )
        text += f" Hidden{some}: {listing(drawn)}."
    if fixed:
        text += f" Hidden once, from all of the data: {listing(fixed)}."
    if "block" in study.conditions(NAME, dataset):
        text += (
            " The fixed rectangle lies at one place in every draw, so its spread and its tests describe that "
            "hole only; the mask moving_block tries others."
        )
    return text


def _part(ends: Sequence[float | str]) -> str:
    first, last = (f"{100 * float(end):g}%" if are_shares(ends) else end for end in ends)
    return f"from {first} to {last}" + " of its time" * are_shares(ends)


def _tables(study: Study, dataset: str) -> list[Block]:
    """A table for each metric, or one for them all if there is one mask. Minor ones are folded."""
    label, found = study.data_label(dataset), masks(study, dataset)
    lead, *others = study.settings(NAME, dataset).get("metrics", ["mse"])
    scored = set(study.ok.loc[study.ok["dataset"] == dataset, "metric"])
    metrics = [lead, *(each for each in others if each in scored)]
    blocks: list[Block] = []
    for group in [metrics] if len(found) == 1 else [[metric] for metric in metrics]:
        metric, first = study.metric(group[0], dataset), group[0] == lead
        name = file_name(NAME, dataset) if first else file_name(NAME, dataset, *group)
        if len(found) == 1:
            columns = [
                Column(study.metric(each).label, found[0], each, study.metric(each, dataset).unit)
                for each in group
            ]
            caption = f"Scores on {label}: {study.condition_label(found[0].condition)}."
        else:
            columns = [Column(study.condition_label(case.condition), case, group[0]) for case in found]
            caption = f"{capitalised(metric.title)} on the hidden entries of {label}."
        if {"mse", "crps"} & set(group):
            caption += " In scaled units, an entry's average variance is 1."
        if "mape" in group and study.entry("datasets", dataset).get("standardise"):
            caption += " The readings are standardised, so many are near zero, and MAPE says little."
        tables = score_table(study, name, caption, columns)
        if first or group[0] not in METRICS or study.entry("datasets", dataset).get("quoted"):
            blocks += tables + paired_tables(study, f"{name}-tests", columns)
        else:
            blocks += [replace(table, folded_as=metric.title) for table in tables]
    for quote in study.entry("datasets", dataset).get("quoted", []):
        if any(case.condition in quote["figures"] for case in found):
            blocks.append(
                Paragraph(f"{quote['label']} is quoted, and was not run here. {quote.get('differs', '')}")
            )
    return blocks


def _trends(study: Study, of_series: bool) -> list[Figure]:
    """Series and stacks are drawn apart, since they may be ranked by different metrics."""
    datasets = [each for each in study.datasets(NAME) if study.is_series(each) == of_series]
    if not datasets:
        return []
    metric, kind = study.lead_metric(NAME, datasets[0]), ["series"] if of_series else []

    def panels(*conditions: str) -> dict[str, Case]:
        return {
            title: case for title, case in cases(study, NAME, *conditions).items() if case.dataset in datasets
        }

    masked = {title: case for title, case in panels().items() if case.condition not in _CURVES}
    firsts = {title: case for title, case in masked.items() if case == masks(study, case.dataset)[0]}
    return [
        *(series.against_gap_length(study, masked) if of_series else []),
        *curves(
            study,
            file_name(NAME, *kind, "missing_share"),
            "Error against the share of entries hidden at random.",
            panels("missing_share"),
            along(study, metric, "share"),
            Scale("entries hidden (%)"),
            metric,
            x_unit=100,
            log=True,
        ),
        *curves(
            study,
            file_name(NAME, "sample_count"),
            "Error against the number of samples to learn from. The same ones are scored throughout.",
            panels("sample_count"),
            along(study, metric, "samples"),
            Scale("samples", log=True),
            metric,
            log=True,
        ),
        *against_time(study, file_name(NAME, *kind, "time"), "Error", firsts, metric),
    ]


def _unconverged(study: Study) -> list[Block]:
    rows = study.ok[(study.ok["experiment"] == NAME) & (study.ok["metric"] == "converged")]
    counts = [
        f"{study.label(str(method))}: {(values == 0).sum()} of {len(values)}"
        for method, values in rows.groupby("method")["value"]
        if not values.all()
    ]
    text = f"Fits that stopped before converging are scored as they stood. {'; '.join(counts)}."
    return [Paragraph(text)] if counts else []
