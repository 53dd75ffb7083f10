"""The record of each method of ours and of the user's, with every case that it loses."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kronbench.report.blocks import Block, Entry, Heading, Paragraph, Section, Table, file_name
from kronbench.report.comparisons import Comparison
from kronbench.report.paired import UNCORRECTED, comparison_record, gain_entry
from kronbench.report.ranking import Ranking, margin, rankings, significance
from kronbench.report.study import Study
from kronbench.report.tables import losses, method_entry
from kronbench.report.wording import TASKS, capitalised, counted

Contest = tuple[Ranking, Comparison]
MOST_OPEN_ROWS = 6  # a longer list of losses is folded, under a title that counts them


def section(study: Study) -> Section | None:
    ranked = [each for task in TASKS for data in study.datasets(task) for each in _cases(study, task, data)]
    methods = dict.fromkeys(method for task in TASKS for method in study.methods(task))
    blocks: list[Block] = []
    tallies = []
    for method in (each for origin in ("user", "ours") for each in methods if study.origin(each) == origin):
        if contests := [(each, each.contest(study, method)) for each in ranked if method in each.methods]:
            tally, anchor = _tally(study, [each for _, each in contests]), file_name("record", method)
            tallies.append(Entry(study.label(method), tally, link=anchor))
            blocks += [Heading(study.label(method), anchor), *_record(study, method, contests, ranked)]
    if leaders := [(each, each.contest(study, each.methods[0])) for each in ranked if not each.case.params]:
        table = _table(
            study, "leaders", "The best method in each case, against the next best.", leaders, True
        )
        blocks += [
            Heading("All methods"),
            replace(table, folded_as="The best method in each case" if blocks else ""),
        ]
    summary = (
        "Each method of ours, and each that you added, is set against the strongest other method in every "
        "case, the points of the curves and the repair of bad entries included. Both the ranking and the "
        "margin come from the splits that all methods finished."
    )
    return Section("standings", "Wins and losses", summary, blocks, tallies) if blocks else None


def _cases(study: Study, task: str, dataset: str) -> list[Ranking]:
    """A method may find bad entries best and yet repair them badly, so each is a case of its own."""
    repairs = rankings(study, task, dataset, "repair_mse") if task == "detection" else []
    return rankings(study, task, dataset) + repairs


def _tally(study: Study, contests: Sequence[Comparison]) -> str:
    signs = np.sign([each.gain.mean for each in contests]).tolist()
    if len(signs) == 1:
        text = f"{['loses', 'ties', 'wins'][int(signs[0]) + 1]} its one case"
    else:
        text = f"loses {signs.count(-1) or 'none'} of {len(signs)}" + f", ties {signs.count(0)}" * (
            0 in signs
        )
    simulated = sum(study.is_simulated(each.side.case.dataset) for each in contests)
    made_up = (
        f"; {'all' if simulated == len(signs) > 1 else simulated} on simulated data" if simulated else ""
    )
    return f"{text} ({significance(contests)}{made_up})"


def _record(study: Study, method: str, contests: Sequence[Contest], ranked: Sequence[Ranking]) -> list[Block]:
    label, behind = study.label(method), [contest for contest in contests if contest[1].gain.mean < 0]
    text = (
        f"{label} has the best score in {len(contests) - len(behind)} of {counted(len(contests), 'case')}, "
        f"and loses {len(behind) or 'none'}. {capitalised(significance([each for _, each in contests]))}."
    )
    for task, metric in dict.fromkeys((each.case.experiment, each.metric) for each, _ in contests):
        own = [c for each, c in contests if (each.case.experiment, each.metric) == (task, metric)]
        text += f" {TASKS[task]}: {margin(own, study.metric(metric))} than its strongest rival"
        time = _time_ratio(study, own)
        if time > 0:
            text += (
                f", in {f'{time:.2g}' if time < 10 else f'{time:,.0f}'} times that rival's time with tuning"
            )
        text += "."
    samples = (study.sample(each.case, method, each.metric) for each in ranked)
    if unscored := sum(bool(sample.lost) and not sample.values for sample in samples):
        text += f" It has no score in {counted(unscored, 'further case')}."
    blocks: list[Block] = [Paragraph(text)]
    if behind:
        table = _table(study, file_name("losses", method), f"The cases where {label} loses.", behind)
        if len(behind) > MOST_OPEN_ROWS:
            table = replace(table, folded_as=f"The {len(behind)} cases that it loses")
        blocks.append(table)
    table = _table(study, file_name("cases", method), f"{label} in every case.", contests)
    return [*blocks, replace(table, folded_as=f"{label} in every case")]


def _time_ratio(study: Study, contests: Sequence[Comparison]) -> float:
    """The geometric mean, over the cases, of the method's time divided by the rival's."""
    pairs = [[study.seconds(*each.side), study.seconds(*each.rival)] for each in contests]
    return float(np.exp(np.mean(np.log(pairs) @ [1, -1]))) if np.min(pairs) > 0 else np.nan


def _table(study: Study, name: str, caption: str, contests: Sequence[Contest], named: bool = False) -> Table:
    rows = []
    for ranking, each in contests:
        metric, case = study.metric(ranking.metric, ranking.case.dataset), ranking.case
        methods = [each.side.method, each.rival.method] if named else [each.rival.method]
        sides = each.sample, each.rival_sample
        scores = [
            Entry(metric.format(s.mean, min(abs(s.mean) for s in sides) or None), losses(s)) for s in sides
        ]
        title = f"{study.data_label(case.dataset)}, {ranking.title}"
        where = Entry(title, metric.title, link=case.evidence(ranking.metric))
        rows.append([where, *(method_entry(study, m) for m in methods), *scores, gain_entry(each, metric)])
    titles = (
        ["Best", "Next best", "Best's score", "Next's"]
        if named
        else ["Strongest rival", "Own score", "Rival's"]
    )
    header = [Entry(title) for title in ("Case", *titles, "Gain [95%]")]
    data = pd.DataFrame([comparison_record(each, ranking.metric) for ranking, each in contests])
    caption += (
        f" Holm's correction is for the tests of a case's best method against all others. {UNCORRECTED}"
    )
    return Table(name, caption, header, rows, data, text_columns=3 if named else 2)
