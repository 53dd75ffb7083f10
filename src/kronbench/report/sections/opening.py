"""The first screen: for each task and data set, the best method, its margin, and its significance."""

from __future__ import annotations

from collections.abc import Callable
from math import isfinite

import pandas as pd

from kronbench.report.blocks import Entry, Table
from kronbench.report.paired import comparison_record, p_text
from kronbench.report.ranking import Lead, lead, margin, significance
from kronbench.report.sections.provenance import describe_data
from kronbench.report.study import Study
from kronbench.report.tables import method_entry
from kronbench.report.wording import TASKS, counted, listing

MOST_SENTENCES = 3  # that end a run in the terminal
MOST_NAMES = 3  # in a list of methods
_SHARED = "on the splits that all methods finished"
_SIMULATED = "simulated, so no evidence about real data"
# Where a task has a second measure that a reader could take for the one that ranks.
_MEASURED = {"recognition": "at the rank chosen in training", "detection": "in finding them"}


def leads(study: Study) -> list[Lead]:
    found = (
        lead(study, experiment, dataset) for experiment in TASKS for dataset in study.datasets(experiment)
    )
    return [each for each in found if each]


def table(study: Study, found: list[Lead]) -> list[Table]:
    rows, records = [], []
    for each in found:
        first, metric = each.contests[0], study.metric(each.metric)
        measure = f"by {metric.label} {_MEASURED.get(each.experiment, '')}".strip()
        best_in = _share(each) or study.condition_label(first.side.case.condition)
        remarks = [p_text(first)] * (each.cases == 1 and isfinite(first.p))
        remarks += [_SHARED] * each.incomplete + _caveats(study, each)
        if set(each.level) - set(each.rivals):
            remarks.append(f"not told apart from {_names(study.label, each.level)}")
        rows.append(
            [
                Entry(TASKS[each.experiment], measure, link=first.side.case.evidence(each.metric)),
                Entry(study.data_label(each.dataset), describe_data(study, each.dataset)),
                method_entry(study, each.method, best_in + _tie(study.label, each)),
                Entry(margin(each.contests, metric), f"than {_names(study.label, each.rivals)}"),
                Entry(significance(each.contests), "; ".join(remarks), _tone(study, each)),
            ]
        )
        about = {"task": each.experiment, "simulated": study.is_simulated(each.dataset)}
        records += [about | comparison_record(contest, each.metric) for contest in each.contests]
    titles = ("Task", "Data", "Best method", "Against the strongest rival", "Is the lead real?")
    caption = (
        "The best method of each task, against the strongest other method in each case. Tests are paired, at "
        "5%, and corrected for the number of rivals."
    )
    header = [Entry(title) for title in titles]
    return [Table("findings", caption, header, rows, pd.DataFrame(records), len(header))] if rows else []


def finding(study: Study, found: list[Lead]) -> str:
    """The same in a few sentences."""
    lines = [_sentence(study, each) for each in found]
    if more := lines[MOST_SENTENCES:]:
        lines[MOST_SENTENCES:] = [f"The report has {counted(len(more), 'more finding')}."]
    return "".join(
        f"{' '.join(line.split())}\n" for line in lines or ["No two methods have scores to compare."]
    )


def _sentence(study: Study, found: Lead) -> str:
    def name(method: str) -> str:
        return study.label(method) + " (ours)" * (study.origin(method) == "ours")

    best = f"{name(found.method)} is best {_share(found)}".strip() + _tie(name, found)
    lead_by = f"{margin(found.contests, study.metric(found.metric))} {_MEASURED.get(found.experiment, '')}"
    remarks = "; ".join([significance(found.contests), *_caveats(study, found)])
    return (
        f"{TASKS[found.experiment]} on {study.data_label(found.dataset)}: {best}, with {lead_by} than "
        f"{_names(name, found.rivals)} {_SHARED * found.incomplete} ({remarks})."
    )


def _names(name: Callable[[str], str], methods: list[str]) -> str:
    return listing([name(each) for each in methods], MOST_NAMES)


def _share(found: Lead) -> str:
    return f"in {found.ahead} of {found.cases} cases" if found.cases > 1 else ""


def _tie(name: Callable[[str], str], found: Lead) -> str:
    return f", tied with {_names(name, found.tied)}" if found.tied else ""


def _caveats(study: Study, found: Lead) -> list[str]:
    """What a reader must know before quoting the lead."""
    caveats = [f"no score in {counted(found.unscored, 'case')}"] if found.unscored else []
    sign = study.metric(found.metric).sign
    for quote in study.entry("datasets", found.dataset).get("quoted", []):
        pairs = [(quote["figures"].get(c.side.case.condition, {}), c.sample.mean) for c in found.contests]
        if better := sum(sign * figures.get(found.metric, mean) > sign * mean for figures, mean in pairs):
            caveats.append(f"the published figure of {quote['label']} is better in {counted(better, 'case')}")
    return caveats + [_SIMULATED] * study.is_simulated(found.dataset)


def _tone(study: Study, found: Lead) -> str:
    if not _caveats(study, found) and all(each.wins for each in found.contests):
        return "better"
    return "worse" if any(each.loses for each in found.contests) else ""
