"""Recognition: the 2DPPCA paper's Table 1, by its own protocol and with honestly chosen ranks."""

from __future__ import annotations

from kronbench.report.blocks import Block, Heading, Section, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.sections import common
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, score_table
from kronbench.report.wording import TASKS

NAME = "recognition"
_PROTOCOLS = {"error": "rank chosen in training", "error_best_rank": "best rank on test set"}


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for dataset in study.datasets(NAME):
        columns = [
            Column(condition, Case(NAME, dataset, condition), metric, protocol, metric == "error")
            for metric, protocol in _PROTOCOLS.items()
            for condition in study.conditions(NAME, dataset)
        ]
        caption = (
            f"Error in percent on {study.data_label(dataset)}, with r training samples a class. The best "
            "rank on the test set flatters a method with many ranks, so those columns have no best."
        )
        blocks.append(Heading(study.data_label(dataset)))
        blocks += score_table(study, file_name(NAME, dataset), caption, columns)
        blocks += paired_tables(study, file_name(NAME, dataset, "tests"), columns)

    cases = common.cases(study, NAME)
    first = {
        t: case for t, case in cases.items() if case.condition == study.conditions(NAME, case.dataset)[0]
    }
    by_condition = dict(sorted(cases.items(), key=lambda item: item[1].condition))
    blocks += common.straddling(study, cases)
    figures = [
        *common.against_dimension(study, file_name(NAME, "dimension"), by_condition, "error_at_rank"),
        *common.refused_ranks(study, cases.values()),
        *common.against_time(study, file_name(NAME, "time"), "Error", first, "error"),
    ]
    blocks += [Heading("Dimension and time"), *figures] if figures else []
    summary = (
        f"Each method learns features from r samples a class. Up to {study.settings(NAME)['test_per_class']} "
        "other samples of each class then take the label of their nearest training sample, or the one that a "
        f"classifier gives them ({common.splits(study, NAME)}, shared by all methods). Methods are compared "
        "at a rank chosen on the training samples alone. Beside that stands the best rank on the test set, "
        "which the 2DPPCA paper reports."
    )
    return Section(NAME, TASKS[NAME], summary, blocks)
