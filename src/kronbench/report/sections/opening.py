"""The first screen: for each task and data set, the best method, its margin, and its significance."""

from __future__ import annotations

import pandas as pd

from kronbench.report.blocks import Entry, Table
from kronbench.report.paired import comparison_record
from kronbench.report.ranking import Lead, lead, margin, significance
from kronbench.report.sections.provenance import describe_data
from kronbench.report.study import Study
from kronbench.report.tables import scores_anchor
from kronbench.report.wording import TASKS, counted, format_p

MOST_SENTENCES = 3  # that end a run in the terminal
_SHARED = "on the splits that all methods finished"


def leads(study: Study) -> list[Lead]:
    found = (
        lead(study, experiment, dataset) for experiment in TASKS for dataset in study.datasets(experiment)
    )
    return [each for each in found if each]


def table(study: Study, found: list[Lead]) -> list[Table]:
    rows, records = [], []
    for each in found:
        first, cases = each.contests[0], each.cases
        best_in = (
            f"in {each.ahead} of {cases} cases"
            if cases > 1
            else study.condition_label(first.side.case.condition)
        )
        test = [format_p(first.p, first.tests)] if cases == 1 else []
        if each.incomplete:
            test.append(_SHARED)
        if each.unscored:
            test.append(_unscored(each))
        rows.append(
            [
                Entry(TASKS[each.experiment], link=scores_anchor(each.experiment, each.dataset)),
                Entry(study.data_label(each.dataset), describe_data(study, each.dataset)),
                Entry(study.label(each.method), best_in, "winner"),
                Entry(margin(each.contests, study.metric(each.metric)), f"than {each.rivals(study)}"),
                Entry(significance(each.contests), "; ".join(test), _tone(each)),
            ]
        )
        records += [{"task": each.experiment} | comparison_record(c, each.metric) for c in each.contests]
    titles = ("Task", "Data", "Best method", "Against the strongest rival", "Is the lead real?")
    caption = "The best method of each task, against the strongest other method in each case."
    header = [Entry(title) for title in titles]
    return [Table("findings", caption, header, rows, pd.DataFrame(records), len(header))] if rows else []


def _unscored(found: Lead) -> str:
    return f"no score in {counted(found.unscored, 'case')}"


def _tone(found: Lead) -> str:
    if not found.unscored and all(each.wins for each in found.contests):
        return "better"
    return "worse" if any(each.loses for each in found.contests) else ""


def finding(study: Study, found: list[Lead]) -> str:
    """The same in a few sentences."""
    lines = [_sentence(study, each) for each in found]
    if more := lines[MOST_SENTENCES:]:
        lines[MOST_SENTENCES:] = [f"The report has {counted(len(more), 'more finding')}."]
    return "".join(
        f"{' '.join(line.split())}\n" for line in lines or ["No two methods have scores to compare."]
    )


def _sentence(study: Study, found: Lead) -> str:
    text = (
        f"{TASKS[found.experiment]} on {study.data_label(found.dataset)}: {study.label(found.method)} is best"
    )
    if found.cases > 1:
        text += f" in {found.ahead} of {found.cases} cases"
    text += f", with {margin(found.contests, study.metric(found.metric))} than {found.rivals(study)}"
    if found.incomplete:
        text += f" {_SHARED}"
    remarks = [significance(found.contests), *([_unscored(found)] if found.unscored else [])]
    return f"{text} ({'; '.join(remarks)})."
