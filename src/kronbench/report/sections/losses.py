"""The cells that failed, ran out of time or were skipped, each with its reason."""

from __future__ import annotations

from kronbench.report.blocks import Block, Entry, Paragraph, Section, Table
from kronbench.report.study import Study
from kronbench.report.wording import counted

_RETRY = "To fit only the failed and timed-out cells again, add retry=true to --config in the same command."


def broken(study: Study) -> int:
    """How many cells should have had a score."""
    return int((study.lost["status"] != "skipped").sum())


def section(study: Study) -> Section | None:
    if study.lost.empty:
        return None
    key = ["status", "experiment", "dataset", "method", "reason"]
    data = study.lost.groupby(key, as_index=False).agg(
        cells=("split", "size"), conditions=("condition", lambda each: ", ".join(sorted(set(each))))
    )
    data = data.sort_values("status", key=lambda status: status == "skipped", kind="stable")
    rows = []
    for (status, experiment, dataset, reason), group in data.groupby([*key[:3], "reason"], sort=False):
        conditions = dict.fromkeys(", ".join(group["conditions"]).split(", "))
        where = ", ".join(study.condition_label(each) for each in conditions if each)
        rows.append(
            [
                Entry(
                    status,
                    counted(group["cells"].sum(), "cell") if where else "",
                    "" if status == "skipped" else "lost",
                ),
                Entry(f"{experiment}: {study.data_label(dataset)}", where),
                Entry(", ".join(map(study.label, group["method"]))),
                Entry(reason),
            ]
        )
    header = [Entry(title) for title in ("Status", "Where", "Methods", "Reason")]
    blocks: list[Block] = [Table("lost_cells", "Cells without a score.", header, rows, data, text_columns=4)]
    if broken(study):
        blocks.append(Paragraph(_RETRY))
    summary = (
        "A cell is one method on one split. A table marks every mean that lacks one, a test uses only the "
        "splits that both methods finished, and a curve leaves the point out."
    )
    return Section("lost", "Cells without a score", summary, blocks)
