"""Who is best in each case, by how much, and whether that is significant.

Methods are ranked on the splits that all of them finished, and the margin and its test use those same splits.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from kronbench.metrics import OWN_UNITS, Metric
from kronbench.report.comparisons import Comparison, Side, compare
from kronbench.report.statistics import rounded
from kronbench.report.study import Case, Study
from kronbench.report.wording import counted

_SHARE = Metric("share", percent=True)
# The conditions that are curves: their parameter, and how to word a point.
_POINTS = {
    "missing_share": ("share", "{:.0%} hidden"),
    "sample_count": ("samples", "{} samples"),
    "likelihood": ("samples", "{} samples"),
}


@dataclass(frozen=True)
class Ranking:
    """One case. `merits` have the best method first: the mean `metric` over `splits`, signed to rise."""

    title: str
    case: Case
    metric: str
    merits: dict[str, float]
    splits: frozenset[int]

    @property
    def methods(self) -> list[str]:
        return list(self.merits)

    @property
    def best(self) -> list[str]:
        """More than one in a tie."""
        return [method for method, merit in self.merits.items() if merit == max(self.merits.values())]

    def contests(self, study: Study, method: str) -> list[Comparison]:
        """A best method against each of the others, strongest first; any other against the best.

        Holm's family is always the leader against all others, so a win and its loser's loss have one p-value.
        """
        leader = method if method in self.best else self.methods[0]
        pairs = [(Side(self.case, leader), Side(self.case, each)) for each in self.merits if each != leader]
        family = compare(study, pairs, self.metric, self.splits)
        return family if method == leader else [c.turned() for c in family if c.rival.method == method]

    def contest(self, study: Study, method: str) -> Comparison:
        """The method against the best of the others."""
        return self.contests(study, method)[0]


def cases_of(study: Study, experiment: str, dataset: str, metric: str) -> list[tuple[str, Case]]:
    """With their titles. Each point of a curve, and of a simulation's grid, is a case of its own."""
    found = []
    for condition in study.conditions(experiment, dataset):
        case = Case(experiment, dataset, condition)
        if condition not in _POINTS:
            found.append((study.condition_label(condition), case))
            continue
        name, wording = _POINTS[condition]
        rows = [row for method in study.methods(experiment) for row in study.rows(case, method, metric)]
        steps = sorted({params[name] for _, _, params in rows})
        for (where, point), step in product(study.grid(dataset).items(), steps):
            title = ", ".join(filter(None, [wording.format(step), where]))
            found.append((title, replace(case, params=point | {name: step})))
    return found


def rankings(study: Study, experiment: str, dataset: str, metric: str = "") -> list[Ranking]:
    """Of every case that two methods have scores in. The usual `metric` is the experiment's first."""
    metric = metric or study.lead_metric(experiment, dataset)
    found = (_ranking(study, *each, metric) for each in cases_of(study, experiment, dataset, metric))
    return [each for each in found if len(each.merits) > 1]


def main_rankings(study: Study, experiment: str, dataset: str) -> list[Ranking]:
    """Curves count only where there is nothing else."""
    every = rankings(study, experiment, dataset)
    return [each for each in every if not each.case.params] or every


def _ranking(study: Study, title: str, case: Case, metric: str) -> Ranking:
    samples = {method: study.sample(case, method, metric) for method in study.methods(case.experiment)}
    splits: frozenset[int] = frozenset()
    ranked: list[str] = []
    for method in sorted(samples, key=lambda method: -len(samples[method].values)):
        own = frozenset(samples[method].values)
        if shared := splits & own if ranked else own:  # one that shares no split with the rest has no rank
            splits = shared
            ranked.append(method)
    merits = {
        method: rounded(study.metric(metric).sign * samples[method].on(splits).mean) for method in ranked
    }
    return Ranking(title, case, metric, dict(sorted(merits.items(), key=lambda item: -item[1])), splits)


def margin(contests: Sequence[Comparison], metric: Metric) -> str:
    """`12% lower RMSE`, or the range over several contests. Rates differ by points."""
    rivals = np.array([each.rival_sample.mean for each in contests])
    gains = np.array([each.gain.mean for each in contests])
    relative = metric.sign < 0 and not metric.percent and rivals.min() > 0

    points = " points" if metric.percent else ""
    unit = f" ({metric.unit})" if metric.unit not in ("", OWN_UNITS) and not (relative or points) else ""
    least, most = np.sort(gains / rivals if relative else gains)[[0, -1]]

    def amount(gain: float) -> str:
        if relative:
            return _SHARE.format(abs(gain)) + "%" if abs(gain) < 0.1 else f"{abs(gain):.0%}"
        return metric.format(abs(gain), like=max(abs(least), abs(most)))

    def way(gain: float) -> str:
        return f"{points} {'higher' if gain * metric.sign > 0 else 'lower'}"

    if not gains.any():
        return f"no {way(1).split()[-1]} {metric.label}"
    if least < 0 < most:
        return f"between {amount(least)}{way(least)} and {amount(most)}{way(most)} {metric.label}{unit}"
    amounts = dict.fromkeys(amount(gain) for gain in sorted((least, most), key=abs))
    return f"{' to '.join(amounts)}{way(least or most)} {metric.label}{unit}"


def significance(contests: Sequence[Comparison]) -> str:
    tested = [each for each in contests if np.isfinite(each.p)]
    if not tested:
        return "too few splits for a test"
    wins, defeats = sum(each.wins for each in tested), sum(each.loses for each in tested)
    if len(contests) == 1:
        return "significantly ahead" if wins else "significantly behind" if defeats else "not significant"
    noun = "case" if len(tested) == len(contests) else "tested case"
    cases = counted(len(tested), noun)
    if not wins and not defeats:
        where = {1: f"the one {noun}", 2: f"either {noun}"}.get(len(tested), f"any of {cases}")
        return f"not significant in {where}"
    ahead = f"significantly ahead in {wins or 'none'} of {cases}"
    return f"{ahead}, behind in {defeats}" if defeats else ahead


@dataclass(frozen=True)
class Lead:
    """The method that is best in most cases of one task on one data set, and its contest in each of them.

    The `tied` methods are best in as many cases, and it has no significant lead in any over those `level`
    with it. It has no contest in `unscored` further cases, and is `incomplete` if a failure cost a split.
    """

    experiment: str
    dataset: str
    method: str
    metric: str
    contests: list[Comparison]
    tied: list[str]
    level: list[str]
    unscored: int
    incomplete: bool

    @property
    def ahead(self) -> int:
        return sum(each.gain.mean >= 0 for each in self.contests)

    @property
    def cases(self) -> int:
        return len(self.contests) + self.unscored

    @property
    def rivals(self) -> list[str]:
        """The strongest of each case, the most frequent first."""
        return [method for method, _ in Counter(each.rival.method for each in self.contests).most_common()]


def lead(study: Study, experiment: str, dataset: str) -> Lead | None:
    if not (main := main_rankings(study, experiment, dataset)):
        return None
    firsts = Counter(method for each in main for method in each.best)

    def mean_place(method: str) -> float:
        return float(np.mean([each.methods.index(method) for each in main if method in each.merits]))

    best, *tied = sorted((each for each in firsts if firsts[each] == max(firsts.values())), key=mean_place)
    entered = [each for each in main if best in each.merits]
    families = [each.contests(study, best) for each in entered]
    tested = [each for family in families for each in family if np.isfinite(each.p)]
    beaten = {each.rival.method for each in tested if each.wins}
    level = sorted(
        {each.rival.method: None for each in tested if each.rival.method not in beaten}, key=mean_place
    )
    lost = any(study.sample(each.case, name, each.metric).lost for each in entered for name in each.merits)
    contests = [family[0] for family in families]
    return Lead(
        experiment, dataset, best, main[0].metric, contests, tied, level, len(main) - len(entered), lost
    )
