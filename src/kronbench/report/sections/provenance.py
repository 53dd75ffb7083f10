"""What made this report, and what to cite."""

from __future__ import annotations

import pandas as pd
import yaml

from kronbench.report.blocks import Block, Entry, Heading, Listing, Paragraph, Section, Table
from kronbench.report.study import Study
from kronbench.report.wording import TIMES, counted, listing

_STATISTICS = [
    "Nadeau, C. and Bengio, Y. (2003). Inference for the generalization error. Machine Learning 52.",
    "Holm, S. (1979). A simple sequentially rejective multiple test procedure. Scand. J. Statistics 6.",
    "Carlstein, E. (1986). The use of subseries values for estimating the variance of a general statistic "
    "from a stationary sequence. Annals of Statistics 14.",
    "Demšar, J. (2006). Statistical comparisons of classifiers over multiple data sets. JMLR 7.",
]
YEAR = 2026  # of the release, as in CITATION.cff
CITATION = f"The kronbench contributors ({YEAR}). kronbench."
_BIBTEX = """@misc{{kronbench,
  author  = {{{{The kronbench contributors}}}},
  title   = {{kronbench: {{Kronecker}}-factored covariance models, and a benchmark for them}},
  year    = {{{year}}},
  note    = {{Version {version}}},
}}"""


def describe_data(study: Study, dataset: str) -> str:
    about = study.data(dataset)
    if about.get("absent") or not about.get("shape"):
        return "absent"
    samples, *sides = about["shape"]
    if len(sides) == 1:
        return f"{counted(samples, 'step')} of {counted(sides[0], 'channel')}"
    classes = f" in {about['classes']:,} classes" if about.get("classes") else ""
    noun, size = "matrices" if len(sides) == 2 else "arrays", f" {TIMES} ".join(map(str, sides))
    noun = "frames" if study.is_field(dataset) else noun
    return f"{samples:,} {noun} of {size}{classes}"


def section(study: Study) -> Section:
    versions = study.provenance["versions"]
    config = yaml.safe_dump(
        study.provenance["config"], sort_keys=False, allow_unicode=True, default_flow_style=None
    )
    threads = sorted(set(study.ok.loc[study.ok["metric"] == "threads", "value"]))
    software = ", ".join(f"{name} {version}" for name, version in versions.items())
    commit = study.provenance.get("run", {}).get("commit")
    version = versions.get("kronbench", "") + (f", commit {commit}" if commit else "")
    blocks: list[Block] = [
        *_run(study),
        _data_table(study),
        Paragraph(f"Software: {software}."),
        *(
            [Paragraph(f"Threads in each timed fit: {listing([f'{n:g}' for n in threads])}.")]
            if threads
            else []
        ),
        Listing("The whole config", config),
        Heading("What to cite"),
        Paragraph(
            "Cite each method by its reference under “The methods”, and each data set by its credit above. "
            "For the benchmark and the methods marked as ours, cite kronbench; for the tests, the papers "
            "below."
        ),
        Listing("BibTeX", _BIBTEX.format(year=YEAR, version=version), open=True),
        *map(Paragraph, _STATISTICS),
    ]
    summary = (
        f"The study's seed is {study.provenance['seed']}. Every mask, split and fit takes its own seed from "
        "that and from its names, so the same config gives the same scores on any number of cores. Each "
        "score is a row of scores.csv; tables/ and figures/ hold everything on this page as CSV, LaTeX, PDF "
        "and PNG."
    )
    return Section("provenance", "Provenance", summary, blocks)


def _run(study: Study) -> list[Block]:
    if not (run := study.provenance.get("run")):
        return []
    code = f"commit {run['commit']}" if run["commit"] else "an installed package, which has no commit"
    text = (
        f"The scores were gathered on {run['date']}, by kronbench "
        f"{study.provenance['versions']['kronbench']} ({code}), on {run['processor']} with "
        f"{counted(run['cores'], 'core')} ({run['system']}). Fits that ran on a cluster were timed on its "
        "nodes."
    )
    return [Paragraph(text), *([Listing("The command", run["command"], open=True)] if run["command"] else [])]


def _data_table(study: Study) -> Table:
    data = pd.DataFrame(
        [
            (
                key,
                study.data_label(key),
                describe_data(study, key),
                about.get("credit") or "",
                about.get("sha256") or "",
            )
            for key, about in study.provenance["datasets"].items()
        ],
        columns=["dataset", "label", "contents", "credit", "sha256"],
    )
    rows = [
        [Entry(label, contents), Entry(credit), Entry(sha, style="code")]
        for _, label, contents, credit, sha in data.values
    ]
    header = [Entry(title) for title in ("Data set", "Credit", "SHA-256")]
    return Table("data", "The data, with its credits and checksums.", header, rows, data, text_columns=3)
