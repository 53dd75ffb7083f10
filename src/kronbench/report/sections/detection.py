"""Bad entries: who finds them, and what is left of the error after repair."""

from __future__ import annotations

from dataclasses import replace

from kronbench.report.blocks import Block, Heading, Paragraph, Section, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.sections.common import splits
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, score_table
from kronbench.report.wording import TASKS

NAME = "detection"
DEFINITIONS = {
    "spikes": "Spikes are scattered entries that were moved up or down by one to three standard deviations.",
    "hot": "Hot entries are places that show the data's largest value in every sample.",
    "stuck": "In a stuck run, a channel repeats its last reading for 6 to 48 steps.",
    "events": (
        "For spikes among real events, the clean data first gains events that a method must leave alone: "
        "point sources in a stack, and in a series a flood, a peak in each period and a channel of showers. "
        "The spikes are single entries, moved by one to three standard deviations."
    ),
}
ERASED = "Percent of the real events' total height that the repair took away. At 0, they are whole."


def section(study: Study) -> Section:
    used = {each for dataset in study.datasets(NAME) for each in study.conditions(NAME, dataset)}
    blocks: list[Block] = [Paragraph(text) for each, text in DEFINITIONS.items() if each in used]
    for dataset in study.datasets(NAME):
        label = study.data_label(dataset)
        ranking, repair, alarms = (
            [
                Column(
                    study.condition_label(each), Case(NAME, dataset, each), metric, study.metric(metric).label
                )
                for each in study.conditions(NAME, dataset)
            ]
            for metric in ("average_precision", "repair_mse", "false_alarms")
        )
        caption = (
            f"Finding and repairing the bad entries of {label}. An average precision of 1 ranks every bad "
            "entry above every clean one. The error is over all entries, as a share of that before repair."
        )
        changed = score_table(
            study,
            file_name(NAME, dataset, "alarms"),
            f"Percent of the clean entries of {label} changed.",
            alarms,
        )
        erased = [
            Column(study.condition_label(each), Case(NAME, dataset, each), "events_erased")
            for each in {"events"} & set(study.conditions(NAME, dataset))
        ]
        blocks += [
            Heading(label),
            *score_table(study, file_name(NAME, dataset), caption, ranking + repair),
            *score_table(study, file_name(NAME, dataset, "events"), ERASED, erased),
            *paired_tables(study, file_name(NAME, dataset, "tests"), ranking + repair),
            *(replace(table, folded_as="Clean entries that were changed") for table in changed),
        ]
    summary = (
        f"About {study.settings(NAME)['share']:.1%} of the entries are made bad "
        f"({splits(study, NAME, 'draw')}), and no method is told which. A method with settings to choose is "
        "tuned on further damage of the same kind, and one that takes a contamination parameter is told the "
        "true share. Robust gets neither help."
    )
    return Section(NAME, TASKS[NAME], summary, blocks)
