"""From a study to its sections, and from those to the page and the files beside it."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined

from kronbench.report.blocks import Block, Figure, Heading, Scorecard, Section, Table
from kronbench.report.claims import Finding, Verdict, findings
from kronbench.report.latex import latex
from kronbench.report.plots.saving import save_figures
from kronbench.report.plots.style import report_style
from kronbench.report.published import CLAIMS
from kronbench.report.sections import (
    common,
    detection,
    imputation,
    losses,
    mean_ranks,
    methods,
    opening,
    provenance,
    recognition,
    single_image,
    standings,
    structure,
    uncertainty,
    verdicts,
)
from kronbench.report.study import Study
from kronbench.report.wording import counted
from kronbench.store.files import atomic
from kronbench.store.text import write_csv

_EXPERIMENTS = {
    "imputation": imputation.section,
    "detection": detection.section,
    "single_image": single_image.section,
    "recognition": recognition.section,
    "structure": structure.section,
}


def write_report(study: Study, folder: Path, cores: int = 1) -> None:
    for kind, suffixes in (("tables", (".csv", ".tex")), ("figures", (".pdf", ".png"))):
        (folder / kind).mkdir(exist_ok=True)
        for stale in (path for path in (folder / kind).iterdir() if path.suffix in suffixes):
            stale.unlink()
    found = [finding for claim in CLAIMS for finding in findings(study, claim)]
    with report_style():
        parts = sections(study, found)
    blocks = [block for section in parts for block in section.blocks]
    images = save_figures([each for each in blocks if isinstance(each, Figure)], folder / "figures", cores)
    leads = opening.leads(study)
    first_screen = opening.table(study, leads)
    tables = [*first_screen, *(each for each in blocks if isinstance(each, Table))]
    for table in tables:
        write_csv(_with_labels(study, table.data), folder / "tables" / f"{table.name}.csv")
        _write(latex(table), folder / "tables" / f"{table.name}.tex")

    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("page.html").render(
        name=study.provenance["study"],
        methods=counted(len(methods.compared(study)), "method"),
        datasets=counted(study.ok["dataset"].nunique(), "data set"),
        first_screen=first_screen,
        sections=parts,
        anchors=_anchors(blocks),
        images=images,
        verdicts=dict.fromkeys(Verdict, 0) | Counter(each.verdict for each in found if not each.stand_in),
        judged=any(each.verdict != Verdict.DATA_ABSENT for each in found if not each.stand_in),
        claims=len(CLAIMS),
        broken=losses.broken(study),
        kind=lambda block: type(block).__name__,
    )
    _write(opening.finding(study, leads), folder / "finding.txt")
    _write(page, folder / "report.html")


def sections(study: Study, found: list[Finding]) -> list[Section]:
    parts = [
        standings.section(study),
        mean_ranks.section(study),
        methods.section(study),
        verdicts.section(study, found),
    ]
    for experiment in (name for name in _EXPERIMENTS if name in study.scores["experiment"].values):
        part = _EXPERIMENTS[experiment](study)
        parts.append(replace(part, blocks=common.skipped_data(study, experiment) + part.blocks))
        if experiment == "imputation":
            parts.append(uncertainty.section(study))
    return [part for part in [*parts, losses.section(study), provenance.section(study)] if part]


def _anchors(blocks: list[Block]) -> dict[str, str]:
    """For each link, the id of the first block that has its evidence. One without any is shown as text."""
    anchors: dict[str, str] = {}
    for block in reversed(blocks):
        match block:
            case Table() | Figure():
                anchors |= dict.fromkeys(block.evidence, f"{type(block).__name__.lower()}-{block.name}")
            case Heading() if block.anchor:
                anchors[block.anchor] = block.anchor
            case Scorecard():
                anchors |= {f"claim-{number}": f"claim-{number}" for number, _ in block.claims}
    return anchors


def _with_labels(study: Study, data: pd.DataFrame) -> pd.DataFrame:
    """After the columns of keys, the words that the page has for them."""
    wordings: dict[str, Callable[[str], str]] = {
        "dataset": study.data_label,
        "condition": study.condition_label,
        "method": study.label,
        "rival": study.label,
        "metric": lambda name: study.metric(name).label,
    }
    labels = {f"{key}_label": data[key].map(word) for key, word in wordings.items() if key in data}
    if "metric" in data:  # the file has fractions where the page has percent
        labels["unit"] = [
            each.unit if not each.percent else "fraction" for each in map(study.metric, data["metric"])
        ]
    return data.assign(**labels)


def _write(text: str, path: Path) -> None:
    with atomic(path) as partial:
        partial.write_text(text, encoding="utf-8")
