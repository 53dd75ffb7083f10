"""Who is best in each case, by how much, and whether that is significant.

Methods are ranked on the splits that all of them finished, and the margin and its test use those same splits.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from kronbench.metrics import OWN_UNITS, Metric
from kronbench.report.comparisons import Comparison, Side, compare
from kronbench.report.study import Case, Study
from kronbench.report.wording import counted, listing

WHOLE_PERCENT = 0.1  # a margin of this size has two digits without a decimal
# The conditions that are curves: their parameter, and how to word a point.
_POINTS = {
    "missing_share": ("share", "{:.0%} hidden"),
    "sample_count": ("samples", "{} matrices"),
    "likelihood": ("samples", "{} images"),
}


@dataclass(frozen=True)
class Ranking:
    """One case. `methods` have the best first, by their mean `metric` over `splits`."""

    title: str
    case: Case
    metric: str
    methods: list[str]
    splits: frozenset[int]

    def contest(self, study: Study, method: str) -> Comparison:
        """The method against the best of the others.

        Holm's family is always the leader against all others, so a win and its loser's loss have one p-value.
        """
        leader, *others = self.methods
        pairs = [(Side(self.case, leader), Side(self.case, other)) for other in others]
        family = compare(study, pairs, self.metric, self.splits)
        return family[0] if method == leader else family[others.index(method)].turned()


def rankings(study: Study, experiment: str, dataset: str, metric: str = "") -> list[Ranking]:
    """Of every case that two methods have scores in. Each point of a curve is a case of its own.

    Without a `metric`, they are by the experiment's first.
    """
    metric, found = metric or study.lead_metric(experiment, dataset), []
    for condition in study.conditions(experiment, dataset):
        case = Case(experiment, dataset, condition)
        cases = {study.condition_label(condition): case}
        if condition in _POINTS:
            name, wording = _POINTS[condition]
            rows = [row for method in study.methods(experiment) for row in study.rows(case, method, metric)]
            steps = sorted({params[name] for _, _, params in rows})
            cases = {wording.format(step): replace(case, params={name: step}) for step in steps}
        found += [_ranking(study, title, each, metric) for title, each in cases.items()]
    return [each for each in found if len(each.methods) > 1]


def _ranking(study: Study, title: str, case: Case, metric: str) -> Ranking:
    samples = {method: study.sample(case, method, metric) for method in study.methods(case.experiment)}
    splits: frozenset[int] = frozenset()
    ranked: list[str] = []
    for method in sorted(samples, key=lambda method: -len(samples[method].values)):
        own = frozenset(samples[method].values)
        if shared := splits & own if ranked else own:  # one that shares no split with the rest has no rank
            splits = shared
            ranked.append(method)
    sign = study.metric(metric).sign
    ranked.sort(key=lambda method: -sign * samples[method].on(splits).mean)
    return Ranking(title, case, metric, ranked, splits)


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
            return f"{abs(gain):.0%}" if abs(gain) >= WHOLE_PERCENT else f"{abs(gain):.1%}"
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

    It has no contest in `unscored` further cases. It is `incomplete` if lost splits narrowed a ranking.
    """

    experiment: str
    dataset: str
    method: str
    metric: str
    contests: list[Comparison]
    unscored: int
    incomplete: bool

    @property
    def ahead(self) -> int:
        return sum(each.gain.mean >= 0 for each in self.contests)

    @property
    def cases(self) -> int:
        return len(self.contests) + self.unscored

    def rivals(self, study: Study) -> str:
        by_count = Counter(each.rival.method for each in self.contests).most_common()
        return listing([study.label(method) for method, _ in by_count])


def lead(study: Study, experiment: str, dataset: str) -> Lead | None:
    """Curves count only where there is nothing else."""
    every = rankings(study, experiment, dataset)
    main = [each for each in every if not each.case.params] or every
    if not main:
        return None
    firsts = Counter(each.methods[0] for each in main)

    def merit(method: str) -> tuple[int, float]:
        places = [each.methods.index(method) for each in main if method in each.methods]
        return firsts[method], -float(np.mean(places))

    best = max(firsts, key=merit)
    entered = [each for each in main if best in each.methods]
    contests = [each.contest(study, best) for each in entered]
    lost = any(study.sample(each.case, name, each.metric).lost for each in entered for name in each.methods)
    return Lead(experiment, dataset, best, main[0].metric, contests, len(main) - len(entered), lost)
