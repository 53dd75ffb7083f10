"""Verdicts on the papers' claims, computed from the scores.

A claim is a family of paired comparisons on one data set. It is

- reproduced if every comparison is significant in the claimed direction or, for a claim that there is no
  gain, if every 95% interval ends below the claim's margin;
- not reproduced if one is significant the other way, or is not significant and rules out a gain as large
  as the published one;
- inconclusive otherwise, or if a method that it names has no score;
- data absent if the study lacks the paper's data. The study's other data sets then stand in: they get
  the same tests, but their outcome is never a verdict on the paper.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from enum import StrEnum
from itertools import product

import numpy as np

from kronbench.metrics import METRICS
from kronbench.report.comparisons import Comparison, Side, compare
from kronbench.report.published import EXPERIMENTS, Claim, papers_data, published
from kronbench.report.statistics import ALPHA, holm
from kronbench.report.study import Case, Study
from kronbench.report.wording import counted, listing


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    DATA_ABSENT = "data absent"


_ON_STAND_IN = {Verdict.REPRODUCED: "holds", Verdict.NOT_REPRODUCED: "fails", Verdict.INCONCLUSIVE: "unclear"}


@dataclass(frozen=True)
class Finding:
    """A claim on one data set. `deciding` is the comparison that is least kind to the claim."""

    claim: Claim
    dataset: str
    name: str
    stand_in: bool
    verdict: Verdict
    reason: str
    comparisons: list[Comparison]
    deciding: Comparison

    @property
    def outcome(self) -> str:
        return _ON_STAND_IN[self.verdict] if self.stand_in else self.verdict.value


def findings(study: Study, claim: Claim) -> list[Finding]:
    """One for each data set of the claim, then one for each stand-in if the study has none of those."""
    present = study.datasets(claim.experiment)
    found = []
    for name in claim.data:
        keys = EXPERIMENTS[claim.experiment]["data"][name]["keys"]
        found.append(_finding(study, claim, next((key for key in keys if key in present), keys[0]), name))
    if all(each.verdict == Verdict.DATA_ABSENT for each in found):
        others = [dataset for dataset in present if not papers_data(claim.experiment, dataset)]
        stand_ins = (_finding(study, claim, dataset, study.data_label(dataset)) for dataset in others)
        # Data on which none of the claim's methods ran, such as a series, says nothing about it.
        found += [
            f for f in stand_ins if any(c.sample.values or c.rival_sample.values for c in f.comparisons)
        ]
    return found


def published_pair(comparison: Comparison, metric: str) -> tuple[float, float]:
    return published(*comparison.side, metric), published(*comparison.rival, metric)


def _finding(study: Study, claim: Claim, dataset: str, name: str) -> Finding:
    stand_in = not papers_data(claim.experiment, dataset)
    family = _family(study, claim, dataset, claim.metric)
    if dataset not in study.datasets(claim.experiment):
        gains = [METRICS[claim.metric].sign * np.subtract(*published_pair(c, claim.metric)) for c in family]
        closest = family[np.argmax(gains) if claim.denied else np.argmin(gains)]
        return Finding(claim, dataset, name, False, Verdict.DATA_ABSENT, "", family, closest)

    verdict, reason, deciding = _judge(study, claim, family, claim.metric)
    if lost := max(each.lost_splits for each in family):
        reason += f" Without {counted(lost, 'unfinished fit')}."
    if claim.recheck:
        second, _, _ = _judge(study, claim, _family(study, claim, dataset, claim.recheck), claim.recheck)
        reason += f" With ranks chosen on training data: {_ON_STAND_IN[second]}."
    return Finding(claim, dataset, name, stand_in, verdict, reason.strip(), family, deciding)


def _family(study: Study, claim: Claim, dataset: str, metric: str) -> list[Comparison]:
    pairs = []
    for condition, method, rival in product(claim.conditions, claim.methods, claim.rivals):
        case = Case(claim.experiment, dataset, condition, claim.params)
        pairs.append(
            (Side(case, method), Side(replace(case, condition=claim.rival_condition or condition), rival))
        )
    return compare(study, pairs, metric)


def _judge(
    study: Study, claim: Claim, family: list[Comparison], metric: str
) -> tuple[Verdict, str, Comparison]:
    def against_claim(each: Comparison) -> float:
        return np.nan_to_num(each.gain.mean if claim.denied else -each.gain.mean, nan=-np.inf)

    def worst(some: list[Comparison]) -> Comparison:
        return max(some, key=against_claim)

    if contrary := [each for each in family if (each.wins if claim.denied else each.loses)]:
        reason = "One is significantly better." if claim.denied else "Significantly the other way."
        return Verdict.NOT_REPRODUCED, reason, worst(contrary)
    smaller = [] if claim.denied else _smaller_than_published(family, metric)
    if ruled_out := [each for each in smaller if not each.wins]:
        return (
            Verdict.NOT_REPRODUCED,
            "No significant gain, and the published one is ruled out.",
            worst(ruled_out),
        )
    if unscored := [each for each in family if not each.gain.splits]:
        names = {study.label((c.rival if c.sample.values else c.side).method) for c in unscored}
        return Verdict.INCONCLUSIVE, f"No score for {listing(sorted(names))}.", worst(family)
    if untested := [each for each in family if np.isnan(each.p)]:
        return Verdict.INCONCLUSIVE, "Too few distinct splits for a test.", worst(untested)
    if claim.denied:  # a gain that is not significant may still be large
        bound = f"A gain of {claim.margin:g} points"
        if open_ := [each for each in family if each.gain.high * METRICS[metric].scale >= claim.margin]:
            return Verdict.INCONCLUSIVE, f"{bound} is not ruled out.", worst(open_)
        return Verdict.REPRODUCED, f"{bound} is ruled out.", worst(family)
    if unsure := [each for each in family if not each.wins]:
        tally = f"{len(family) - len(unsure)} of {len(family)} comparisons significant."
        return Verdict.INCONCLUSIVE, tally if len(unsure) < len(family) else "Not significant.", worst(unsure)
    return Verdict.REPRODUCED, "By less than published." if smaller else "", worst(family)


def _smaller_than_published(family: list[Comparison], metric: str) -> list[Comparison]:
    """Those in which the method keeps a significantly larger share of its rival's error than in the paper.

    Shares, because on easier data no method could gain the published number of points.
    """

    def error(value: float) -> float:
        return 1 - value if metric == "accuracy" else value

    excess = []
    for each in family:
        ours, theirs = published_pair(each, metric)
        share = error(ours) / error(theirs)
        share = share if share < 1 else np.nan
        expected = {split: share * error(value) for split, value in each.rival_sample.values.items()}
        errors = {split: error(value) for split, value in each.sample.values.items()}
        excess.append(replace(each.sample, values=errors).minus(replace(each.rival_sample, values=expected)))
    adjusted = holm([each.p for each in excess])
    return [
        each for each, test, p in zip(family, excess, adjusted, strict=True) if p < ALPHA and test.mean > 0
    ]
