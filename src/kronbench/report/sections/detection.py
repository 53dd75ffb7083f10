"""Bad entries: who finds them, and what is left of the error after repair."""

from __future__ import annotations

from dataclasses import replace

from kronbench.report.blocks import Block, Heading, Section, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.sections.common import splits
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, score_table
from kronbench.report.wording import TASKS

NAME = "detection"


def section(study: Study) -> Section:
    blocks: list[Block] = []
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
            study, file_name(NAME, dataset, "alarms"), "Percent of clean entries changed.", alarms
        )
        blocks += [
            Heading(label),
            *score_table(study, file_name(NAME, dataset), caption, ranking + repair),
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
