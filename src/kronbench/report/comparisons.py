"""Paired comparisons of two methods, corrected as a family."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from kronbench.report.samples import Sample
from kronbench.report.statistics import ALPHA, Estimate, holm
from kronbench.report.study import Case, Study


class Side(NamedTuple):
    case: Case
    method: str


@dataclass(frozen=True)
class Comparison:
    """`gain` is positive where `side` is better than `rival`. `p` is corrected for so many `tests`.

    Both samples hold only the splits on which the two were compared.
    """

    side: Side
    rival: Side
    sample: Sample
    rival_sample: Sample
    gain: Estimate
    p: float = np.nan
    tests: int = 1

    @property
    def wins(self) -> bool:
        return self.p < ALPHA and self.gain.mean > 0

    @property
    def loses(self) -> bool:
        return self.p < ALPHA and self.gain.mean < 0

    @property
    def lost_splits(self) -> int:
        return self.sample.lost.total() + self.rival_sample.lost.total()

    def turned(self) -> Comparison:
        """The same test, as the rival sees it."""
        gain = replace(self.gain, mean=-self.gain.mean, low=-self.gain.high, high=-self.gain.low)
        return Comparison(self.rival, self.side, self.rival_sample, self.sample, gain, self.p, self.tests)


def paired(
    side: Side, rival: Side, ours: Sample, theirs: Sample, sign: int, splits: Collection[int] = ()
) -> Comparison:
    if shared := splits or ours.values.keys() & theirs.values.keys():
        ours, theirs = ours.on(shared), theirs.on(shared)
    return Comparison(side, rival, ours, theirs, ours.minus(theirs) if sign > 0 else theirs.minus(ours))


def compare(
    study: Study, pairs: Iterable[tuple[Side, Side]], metric: str, splits: Collection[int] = ()
) -> list[Comparison]:
    """Test each pair on `splits`, or on all that both finished. Holm's correction is over the pairs."""
    family = []
    for side, rival in pairs:
        samples = study.sample(*side, metric), study.sample(*rival, metric)
        family.append(paired(side, rival, *samples, study.metric(metric).sign, splits))
    return corrected(family)


def corrected(family: Sequence[Comparison]) -> list[Comparison]:
    adjusted = holm([each.gain.p for each in family])
    tests = int(np.isfinite(adjusted).sum())
    return [replace(each, p=p, tests=tests) for each, p in zip(family, adjusted, strict=True)]


def against_all(study: Study, case: Case, method: str, metric: str) -> list[Comparison]:
    rivals = [rival for rival in study.methods(case.experiment) if rival != method]
    return compare(study, [(Side(case, method), Side(case, rival)) for rival in rivals], metric)
