"""Methods over several data sets: their mean ranks, and which of those differ (Demšar 2006)."""

from __future__ import annotations

from collections.abc import Mapping

import pandas as pd

from kronbench.report.blocks import Block, Entry, Figure, Heading, Paragraph, Section, Table, file_name
from kronbench.report.paired import p_figure
from kronbench.report.plots.ranks import critical_difference
from kronbench.report.plots.style import looks
from kronbench.report.ranking import Ranking, main_rankings
from kronbench.report.statistics import ALPHA, friedman, nemenyi
from kronbench.report.study import Study
from kronbench.report.tables import method_entry
from kronbench.report.wording import TASKS, counted, listing


def section(study: Study) -> Section | None:
    """Stacks, series and fields are ranked apart, since each has its own methods."""
    groups: dict[tuple[str, str], dict[str, list[Ranking]]] = {}
    for task in TASKS:
        for dataset in study.datasets(task):
            kind = "series" if study.is_series(dataset) else "fields" if study.is_field(dataset) else "stacks"
            if found := main_rankings(study, task, dataset):
                groups.setdefault((task, kind), {})[dataset] = found
    blocks = [
        block for key, group in groups.items() if len(group) > 1 for block in _blocks(study, *key, group)
    ]
    summary = (
        "Methods are ranked in each case, and a data set ranks them by their mean over its cases, so that it "
        "counts once. Rank 1 is the best, and a tie shares its ranks. The tests take the data sets to be "
        "independent, and with few of them they can show little."
    )
    return Section("ranks", "Mean ranks", summary, blocks) if blocks else None


def ranks_of(group: Mapping[str, list[Ranking]]) -> pd.DataFrame:
    """A row for each data set and, best first, a column for each method that has a score in every case."""
    merits = pd.concat({name: pd.DataFrame([each.merits for each in found]) for name, found in group.items()})
    in_cases = merits.dropna(axis=1).rank(axis=1, ascending=False)
    ranks = in_cases.groupby(level=0, sort=False).sum().rank(axis=1)
    return ranks[ranks.mean().sort_values(kind="stable").index]


def alike(means: Mapping[str, float], critical: float) -> list[list[str]]:
    """The longest runs of methods, which come best first, within which no two differ by `critical`."""
    methods, runs = list(means), list[list[str]]()
    for start, first in enumerate(methods):
        run = [each for each in methods[start:] if means[each] - means[first] < critical]
        if len(run) > 1 and not (runs and run[-1] == runs[-1][-1]):
            runs.append(run)
    return runs


def _blocks(study: Study, task: str, kind: str, group: Mapping[str, list[Ranking]]) -> list[Block]:
    ranks, title, name = ranks_of(group), f"{TASKS[task]} on {kind}", file_name("ranks", task, kind)
    scored = {method for found in group.values() for each in found for method in each.merits}
    partial = [study.label(each) for each in study.methods(task) if each in scored and each not in ranks]
    left_out = f" Left out, for want of a score in every case: {listing(partial)}." if partial else ""
    if ranks.shape[1] < 2:
        return [Heading(title), Paragraph(f"No two methods can be ranked.{left_out}")]
    means = {str(method): float(rank) for method, rank in ranks.mean().items()}
    p, critical = friedman(ranks.to_numpy()), nemenyi(*ranks.shape)
    groups = alike(means, critical) if p < ALPHA else [list(means)]
    over = f"over {counted(len(ranks), 'data set')}"
    if simulated := sum(map(study.is_simulated, group)):
        over += f" ({'all' if simulated == len(group) else simulated} simulated)"
    verdict = "differ" if p < ALPHA else "do not differ"
    tester = "Friedman's test" if len(means) > 2 else "sign test"
    test = f"The ranks {verdict} significantly ({tester}, p {p_figure(p)})."
    caption = (
        f"{title}: mean ranks {over}. {test} A bar joins methods that Nemenyi's test cannot tell apart at 5%."
    )
    drawing = critical_difference(means, groups, critical, looks(study, means))

    header = [Entry("Method"), Entry("Mean rank")]
    header += [
        Entry(study.data_label(key), study.metric(found[0].metric).label) for key, found in group.items()
    ]
    rows = [
        [
            method_entry(study, method),
            Entry(f"{mean:.2f}", style="best" if mean == min(means.values()) else ""),
            *(Entry(f"{rank:g}") for rank in ranks[method]),
        ]
        for method, mean in means.items()
    ]
    data = ranks.rename_axis("dataset").melt(var_name="method", value_name="rank", ignore_index=False)
    data = data.assign(mean_rank=data["method"].map(means), friedman_p=p, critical_difference=critical)
    table = Table(name, f"{title}: ranks {over}. {test}{left_out}", header, rows, data.reset_index())
    return [Heading(title), Figure(name, caption + left_out, drawing), table]
