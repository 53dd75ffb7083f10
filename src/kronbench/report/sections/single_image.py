"""Learning from one sample: the BFCM paper's Table 2."""

from __future__ import annotations

from kronbench.report.blocks import Block, Section, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.sections import common
from kronbench.report.study import Study
from kronbench.report.tables import Column, score_table
from kronbench.report.wording import TASKS

NAME = "single_image"


def section(study: Study) -> Section:
    cases = common.cases(study, NAME, "single")
    columns = [Column(title, case, "accuracy") for title, case in cases.items()]
    blocks: list[Block] = [
        *score_table(study, file_name(NAME), "Nearest-neighbour accuracy in percent.", columns),
        *paired_tables(study, file_name(NAME, "tests"), columns),
        *common.straddling(study, cases),
        *common.against_dimension(study, file_name(NAME, "dimension"), cases, "accuracy_at_rank"),
        *common.refused_ranks(study, cases.values()),
        *common.against_time(study, file_name(NAME, "time"), "Accuracy", cases, "accuracy"),
    ]
    settings = study.settings(NAME)
    summary = (
        "A projection is learned from one sample of a class that is kept out of the test; PCA, which cannot "
        f"do that, gets up to {settings['examples']} samples of {settings['outsiders']} such classes. "
        f"Test samples then take the label of the nearest of {settings['gallery_per_class']} samples a "
        f"class, with settings cross-validated among those ({common.splits(study, NAME)})."
    )
    return Section(NAME, TASKS[NAME], summary, blocks)
