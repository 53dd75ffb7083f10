"""The methods that were compared: what each is, what was tuned, and whom to cite."""

from __future__ import annotations

import pandas as pd

from kronbench.report.blocks import Entry, Section, Table
from kronbench.report.sections.provenance import CITATION
from kronbench.report.study import Study
from kronbench.report.tables import method_entry
from kronbench.report.wording import TASKS

_ORIGINS = {
    "paper": "from the papers",
    "ours": "from kronbench",
    "user": "added in this study",
    "peer": "rival",
    "control": "control",
}


def compared(study: Study) -> list[str]:
    """The methods that have a score."""
    scored = set(study.ok["method"])
    return list(dict.fromkeys(method for task in TASKS for method in study.methods(task) if method in scored))


def section(study: Study) -> Section | None:
    rows, records = [], []
    for method in compared(study):
        entry = study.entry("methods", method)
        own = [
            section for name, section in entry.get("experiments", {}).items() if method in study.methods(name)
        ]
        tuned = ", ".join(dict.fromkeys(key for section in [entry, *own] for key in section.get("grid", {})))
        about, origin = entry.get("about", entry.get("class", "")), study.origin(method)
        cite = entry.get("cite", CITATION if origin == "ours" else "")
        rows.append(
            [
                method_entry(study, method, f"{method}; {_ORIGINS[origin]}"),
                Entry(about, tuned and f"Tuned: {tuned}."),
                Entry("", cite),
            ]
        )
        records.append(
            {"method": method, "origin": origin, "about": about, "tuned": tuned, "reference": cite}
        )
    if not rows:
        return None
    header = [Entry(title) for title in ("Method", "What it is", "Reference")]
    table = Table("methods", "The methods of this study.", header, rows, pd.DataFrame(records), 3)
    summary = (
        "What is tuned is chosen anew in each split, from training data alone. The config under Provenance "
        "has every parameter and grid."
    )
    return Section("methods", "The methods", summary, [table])
