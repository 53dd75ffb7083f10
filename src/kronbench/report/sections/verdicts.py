"""Each claim of the two papers, the published figure, ours, and the verdict."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from kronbench.metrics import DASH, METRICS
from kronbench.report.blocks import (
    Block,
    Entry,
    Evidence,
    Heading,
    Overview,
    Paragraph,
    Scorecard,
    Section,
    Table,
)
from kronbench.report.claims import Finding, Verdict, published_pair
from kronbench.report.comparisons import Comparison
from kronbench.report.paired import UNCORRECTED, comparison_record, gain_entry, gain_text, p_text
from kronbench.report.published import EXPERIMENTS, PAPERS, papers_data
from kronbench.report.sections.provenance import describe_data
from kronbench.report.study import Study
from kronbench.report.tables import interval_text
from kronbench.report.wording import listing

# A method that a study does not define has no label in it.
_NAMES = {"bfcm_map": "BFCM", "twodppca": "2DPPCA", "matrixgp": "matrix GP", "raw": "raw pixels"}
_NAMES |= {"ledoit_wolf": "Ledoit-Wolf"} | {key: key.upper() for key in ("pca", "ppca", "hosvd", "glram")}
_SUMMARY = (
    "Each claim is judged on every data set that its paper rests it on, by paired tests of our scores. BFCM "
    "is the paper's own model here, without our changes."
)
_STAND_INS = " Dashed marks are the same tests on other data: they stand in, and are no verdict on a paper."
_WITHIN = "Holm's correction is within a claim and a data set."
_RULES = (
    "A claim is reproduced if each of its comparisons is significant in the claimed direction (5%, with the "
    "corrections of Nadeau-Bengio and Holm). It is not reproduced if one is significant the other way, or "
    "shows no gain and rules out the published one. A row shows the comparison least kind to the claim. "
    "Brackets are 95% intervals, before Holm's correction; under “Here”, that of the first figure. A claim "
    "that there is no gain needs every interval to end below a stated margin. Holm's correction here is for "
    "the claim's own tests, so that adding a method changes no verdict. The tables further down correct for "
    "all methods, so the same comparison can have a larger p there."
)


def section(study: Study, findings: Sequence[Finding]) -> Section | None:
    """There is none in a study that makes none of the papers' comparisons, such as one of series."""
    if not any(each.gain.splits for finding in findings for each in finding.comparisons):
        return None
    blocks: list[Block] = [_overview(findings), Heading("The evidence"), Paragraph(_RULES)]
    for experiment in EXPERIMENTS:
        blocks.append(
            _scorecard(study, experiment, [f for f in findings if f.claim.experiment == experiment])
        )
    blocks += [_verdict_table(study, findings), *_comparison_table(findings)]
    summary = _SUMMARY + _STAND_INS if any(each.stand_in for each in findings) else _SUMMARY
    return Section("claims", "The papers' claims", summary, blocks)


def _overview(findings: Sequence[Finding]) -> Overview:
    """Data sets with the same outcome share a mark."""
    names: dict[tuple[int, str], list[str]] = {}
    for each in findings:
        names.setdefault((each.claim.number, each.outcome), []).append(each.name)
    papers: dict[str, dict[tuple[int, str], list[Entry]]] = {}
    for each in findings:
        claim, paper = each.claim, PAPERS[each.claim.paper]
        claims = papers.setdefault(f"{paper['authors']}: {paper['title']}", {})
        marks = claims.setdefault((claim.number, claim.statement), [])
        if alike := names.pop((claim.number, each.outcome), None):
            marks.append(Entry(each.outcome, ", ".join(alike), _style(each), f"claim-{claim.number}"))
    return Overview(papers)


def _style(finding: Finding) -> str:
    return finding.verdict.name.lower() + (" stand_in" if finding.stand_in else "")


def _scorecard(study: Study, experiment: str, findings: Sequence[Finding]) -> Block:
    first = findings[0].claim
    source = f"{PAPERS[first.paper]['authors']}, {first.source}"
    if not study.datasets(experiment):
        return Paragraph(f"{source}: data absent, since “{experiment}” was not run on any data.")
    claims: dict[tuple[int, str], list[Evidence]] = {}
    for each in findings:
        claims.setdefault((each.claim.number, each.claim.statement), []).append(_evidence(each))
    absent = dict.fromkeys(each.name for each in findings if each.verdict == Verdict.DATA_ABSENT)
    differences = {f"{f.name}: {_difference(study, f)}": None for f in findings if f.name not in absent}
    lacking = [f"Not in this study: {listing(list(absent))}."] if absent else []
    return Scorecard(source, METRICS[first.metric].title, claims, [*differences, *lacking])


def _evidence(finding: Finding) -> Evidence:
    metric, deciding = METRICS[finding.claim.metric], finding.deciding
    scores = deciding.side.case.evidence(finding.claim.metric)
    about = (
        Entry(finding.name, "stand-in" if finding.stand_in else "", link=scores),
        Entry(_contest(finding, deciding)),
    )
    verdict = Entry(finding.outcome, finding.reason, _style(finding))
    figures = published_pair(deciding, finding.claim.metric)
    published = Entry(DASH)
    if np.isfinite(figures).all():
        digits = ".1f" if metric.percent else "g"
        published = Entry(" vs ".join(f"{each * metric.scale:{digits}}" for each in figures))
    if not deciding.gain.splits:
        return Evidence(*about, published, Entry(DASH), Entry(DASH), verdict)
    means = " vs ".join(metric.format(each.mean) for each in (deciding.sample, deciding.rival_sample))
    own = deciding.sample.estimate
    if metric.percent:  # a rate has no room beyond 0 and 1
        own = replace(own, low=np.clip(own.low, 0, 1), high=np.clip(own.high, 0, 1))
    ends = np.array([deciding.gain.low, deciding.gain.mean, deciding.gain.high])
    bar = tuple(ends / (np.abs(ends).max() or 1)) if np.isfinite(ends).all() else ()
    ours = Entry(means, interval_text(own, metric, own.mean))
    gain = Entry(gain_text(deciding, metric), p_text(deciding))
    return Evidence(*about, published, ours, gain, verdict, bar)


def _contest(finding: Finding, comparison: Comparison) -> str:
    side, rival = comparison.side, comparison.rival
    if side.method == rival.method:
        return f"{side.case.condition} vs {rival.case.condition} gaps"
    where = f", {side.case.condition}" if len(finding.claim.conditions) > 1 else ""
    return f"{_NAMES[side.method]} vs {_NAMES[rival.method]}{where}"


def _difference(study: Study, finding: Finding) -> str:
    if finding.verdict == Verdict.DATA_ABSENT:
        return "Not in this study."
    theirs = papers_data(finding.claim.experiment, finding.dataset).get("differs", "Not the paper's data.")
    return f"{describe_data(study, finding.dataset)}. {theirs}"


def _verdict_table(study: Study, findings: Sequence[Finding]) -> Table:
    rows = []
    records: list[dict[str, object]] = []
    for each in findings:
        shown, claim = _evidence(each), each.claim
        if not records or records[-1]["claim"] != claim.number:
            rows.append([Entry(f"{claim.number}. {claim.statement}", METRICS[claim.metric].title)])
        data = Entry(f"{each.name} (stand-in)" if each.stand_in else each.name)
        rows.append([data, shown.contest, Entry(each.outcome), shown.published, shown.ours, shown.gain])
        about = {"claim": claim.number, "paper": PAPERS[claim.paper]["authors"], "source": claim.source}
        about |= {"statement": claim.statement, "data": each.name, "stand_in": each.stand_in}
        about |= {"verdict": each.outcome, "reason": each.reason, "our_data": _difference(study, each)}
        records.append(about | _record(each, each.deciding))
    header = [Entry(title) for title in ("Data", "Comparison", "Verdict", "Published", "Here", "Gain [95%]")]
    caption = (
        "The claims of both papers, each with its measure and the comparison least kind to it. "
        f"{_WITHIN} {UNCORRECTED}"
    )
    return Table("claims", caption, header, rows, pd.DataFrame(records), 3, "The verdicts as one table")


def _comparison_table(findings: Sequence[Finding]) -> list[Table]:
    rows, records = [], []
    for finding in findings:
        for each in (each for each in finding.comparisons if each.gain.splits):
            claim, metric = finding.claim, METRICS[finding.claim.metric]
            paper = published_pair(each, claim.metric)
            gains = (
                Entry(metric.format(metric.sign * (paper[0] - paper[1]), signed=True)),
                gain_entry(each, metric),
            )
            contest = Entry(_contest(finding, each), metric.title)
            rows.append([Entry(str(claim.number)), Entry(finding.name), contest, *gains])
            records.append({"claim": claim.number} | _record(finding, each))
    header = [Entry(title) for title in ("Claim", "Data", "Comparison", "Published gain", "Gain here [95%]")]
    caption = f"Every comparison behind the verdicts. {_WITHIN} {UNCORRECTED}"
    table = Table(
        "claims-tests", caption, header, rows, pd.DataFrame(records), 3, "Every comparison behind them"
    )
    return [table] if rows else []


def _record(finding: Finding, comparison: Comparison) -> dict[str, object]:
    paper, papers_rival = published_pair(comparison, finding.claim.metric)
    record = comparison_record(comparison, finding.claim.metric)
    record.pop("samples", None)
    more = {
        "rival_condition": comparison.rival.case.condition,
        "published": paper,
        "published_rival": papers_rival,
    }
    return record | more
