"""Structure: the BFCM paper's Figures 2 and 3, precision graphs, and the numbers that we add."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from natsort import natsorted

from kronbench.metrics import METRICS
from kronbench.report.blocks import Block, Entry, Figure, Heading, Section, Table, file_name
from kronbench.report.paired import paired_tables
from kronbench.report.plots.charts import Scale
from kronbench.report.plots.graphs import graphs
from kronbench.report.plots.pictures import (
    NEGATIVE,
    POSITIVE,
    Mosaic,
    line_labels,
    paint,
    paint_signed,
    picture,
)
from kronbench.report.plots.style import brief
from kronbench.report.samples import Sample
from kronbench.report.sections.common import against_time, along, cases, curves, splits
from kronbench.report.study import Case, Study
from kronbench.report.tables import Column, method_entry, score_table
from kronbench.store.results import Exhibit

NAME = "structure"
PALEST_GREY = 0.07  # of an image's range, so that a blank background shows against the page
_SIDES = {"row": "rows", "col": "columns"}
_MOST_CLASSES = 10


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for dataset in study.datasets(NAME):
        blocks.append(Heading(study.data_label(dataset)))
        if shown := _first_method(study, dataset, "covariance"):
            blocks += [_covariances(study, shown), _relations(shown)]
        if shown := _first_method(study, dataset, "sparsity"):
            blocks.append(_graphs(study, shown))
        blocks += _likelihood_tables(study, dataset)
    figures = _likelihood_figures(study) + _recovery(study)
    blocks += [Heading("Samples and time"), *figures] if figures else []
    summary = (
        f"One model is fitted to {study.settings(NAME)['images']} images of each class, to show what its row "
        "and column factors capture. The paper stops at pictures; we add the likelihood of held-out images "
        f"and the recovery of known factors from simulated data ({splits(study, NAME, 'draw')})."
    )
    return Section(NAME, "Row and column structure", summary, blocks)


def _first_method(study: Study, dataset: str, condition: str) -> list[Exhibit]:
    """The exhibits, class by class, of the paper's own model, or else of the first that has any."""
    shown = study.shown(NAME, dataset, condition)
    method = min((each.method for each in shown), key=study.methods(NAME).index, default=None)
    mine = [each for each in shown if each.method == method]
    return natsorted(mine, key=lambda each: each.params.get("digit", ""))[:_MOST_CLASSES]


def _classes(shown: Sequence[Exhibit]) -> list[str]:
    return [brief(each.params["digit"], 16) for each in shown]


def _covariances(study: Study, shown: Sequence[Exhibit]) -> Figure:
    mosaics = []
    for side, title in _SIDES.items():
        tiles = [paint_signed(each.arrays[f"{side}_covariance"].values) for each in shown]
        labels = line_labels(shown[0].arrays, side)
        titles = _classes(shown) if side == "row" else [""] * len(shown)
        mosaics.append(Mosaic([tiles], [title], titles, labels, labels))
    caption = (
        "Row and column covariances of each class, as in the paper's Figure 2. "
        f"{study.label(shown[0].method)} learned them. Red is positive and blue negative, each matrix at its "
        "own scale. An anti-diagonal is mirror symmetry."
    )
    return Figure(file_name(NAME, shown[0].dataset, "covariances"), caption, picture(*mosaics))


def _relations(shown: Sequence[Exhibit]) -> Figure:
    kinds = [(side, relation) for side in _SIDES for relation in range(2)]
    tiles = []
    for index in range(len(kinds)):
        examples = [each.arrays["examples"].values for each in shown]
        ranges = [(np.nanmin(x), np.nanmax(x)) for x in examples]
        limits = [(low - PALEST_GREY * (high - low), high) for low, high in ranges]
        tiles.append(
            [paint(x[index % len(x)], *ends, "gray_r") for x, ends in zip(examples, limits, strict=True)]
        )
    titles = [f"{_SIDES[side]},\n{('highest', 'lowest')[relation]}" for side, relation in kinds]
    row_labels, col_labels = (line_labels(shown[0].arrays, side) for side in _SIDES)
    mosaic = Mosaic(tiles, titles, _classes(shown), row_labels, col_labels, leading=0.25)
    drawing = picture(mosaic)
    for i, (side, relation) in enumerate(kinds):
        for j, each in enumerate(shown):
            if relation < len(correlations := each.arrays[f"{side}_correlations"].values):
                mosaic.note(drawing.axes[0], (i, j), f"{correlations[relation]:+.2f}")
                for line in each.arrays[f"{side}_pairs"].values[relation]:
                    color = POSITIVE if correlations[relation] > 0 else NEGATIVE
                    mosaic.outline(drawing.axes[0], (i, j), int(side == "col"), line, color)
    caption = (
        "The strongest relations, as in the paper's Figure 3. Framed are the two rows or columns with the "
        "highest and the lowest covariance, neighbours aside, over their correlation. Orange lines vary "
        "together, and blue ones against each other."
    )
    return Figure(file_name(NAME, shown[0].dataset, "relations"), caption, drawing)


def _graphs(study: Study, shown: Sequence[Exhibit]) -> Figure:
    exhibit = next((each for each in shown if each.params["digit"] == "8"), shown[0])  # the paper's example
    arrays = exhibit.arrays
    paths = {title: arrays[f"{side}_precision"].values for side, title in _SIDES.items()}
    labels = {title: line_labels(arrays, side) for side, title in _SIDES.items()}
    caption = (
        f"Precision graphs of {study.label(exhibit.method)} for class “{exhibit.params['digit']}” as the "
        "sparsity prior grows. An edge joins two lines that depend on each other given all the rest; "
        "orange is a positive partial correlation, blue a negative one, and width its size."
    )
    return Figure(
        file_name(NAME, exhibit.dataset, "graphs"), caption, graphs(paths, labels, arrays["rho"].values)
    )


def _sizes(study: Study, case: Case) -> list[int]:
    found = (study.rows(case, method, "log_likelihood") for method in study.methods(NAME))
    return sorted({params["samples"] for rows in found for _, _, params in rows})


def _likelihood_tables(study: Study, dataset: str) -> list[Block]:
    case = Case(NAME, dataset, "likelihood")
    columns = [
        Column(f"{size} images", replace(case, params={"samples": size}), "log_likelihood")
        for size in _sizes(study, case)
    ]
    caption = f"Held-out log-likelihood on {study.data_label(dataset)}, in nats an entry, over all classes."
    if beyond := sorted(set(study.settings(NAME).get("training_sizes", ())) - set(_sizes(study, case))):
        caption += f" The smallest class has too few samples to train on {' or '.join(map(str, beyond))}."
    return [
        *score_table(study, file_name(NAME, dataset), caption, columns),
        *paired_tables(study, file_name(NAME, dataset, "tests"), columns),
        *_median_table(study, file_name(NAME, dataset, "medians"), columns),
    ]


def _median_table(study: Study, name: str, columns: Sequence[Column]) -> list[Table]:
    """Of the methods that lost no cell."""
    medians = {
        method: [
            np.median([row[1] for row in study.rows(each.case, method, each.metric)]) for each in columns
        ]
        for method in study.methods(NAME)
        if all(
            (found := study.sample(each.case, method, each.metric)).values and not found.lost
            for each in columns
        )
    }
    if not (medians and columns):
        return []
    titles, text = [each.title for each in columns], METRICS["log_likelihood"].format
    rows = [[method_entry(study, m), *(Entry(text(x, like=1)) for x in row)] for m, row in medians.items()]
    caption = (
        "The same as medians over classes and splits. Where a border is blank in every training image, a "
        "model can grow sure of it, and one new image with ink there then outweighs all others in the mean. "
        "Tests and verdicts use the mean."
    )
    data = pd.DataFrame([[m, *row] for m, row in medians.items()], columns=["method", *titles])
    return [Table(name, caption, [Entry(title) for title in ["Method", *titles]], rows, data)]


def _likelihood_figures(study: Study) -> list[Figure]:
    panels = cases(study, NAME, "likelihood")
    images = study.settings(NAME)["images"]
    sized = {}
    for title, case in panels.items():
        if sizes := _sizes(study, case):
            size = min(sizes, key=lambda each: abs(each - images))
            sized[f"{title}, {size} images"] = replace(case, params={"samples": size})
    return curves(
        study,
        file_name(NAME, "likelihood"),
        "Held-out log-likelihood against the number of training images. Higher is better.",
        panels,
        along(study, "log_likelihood", "samples"),
        Scale("training images a class", log=True),
        "log_likelihood",
    ) + against_time(study, file_name(NAME, "time"), "Held-out log-likelihood", sized, "log_likelihood")


def _recovery(study: Study) -> list[Figure]:
    """The simulation is the same for every data set, so the first stands for all."""
    simulated = next(iter(cases(study, NAME, "recovery").values()), None)
    if simulated is None:
        return []
    titles = {"Row factor": "row_error", "Column factor": "col_error"}
    panels = {title: replace(simulated, params={"metric": metric}) for title, metric in titles.items()}

    def curve(case: Case, method: str) -> dict[float, Sample]:
        return study.curve(case, method, case.params["metric"], "samples")

    caption = "Error of the factors recovered from simulated matrices, whose true factors are known."
    x = Scale("simulated matrices", log=True)
    return curves(study, file_name(NAME, "recovery"), caption, panels, curve, x, "factor_error", log=True)
