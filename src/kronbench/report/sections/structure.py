"""Structure: pictures of the factors and their graphs, and then the scores."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from natsort import natsorted

from kronbench.report.blocks import Block, Figure, Heading, Section, file_name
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
from kronbench.report.sections import structure_scores
from kronbench.report.sections.common import splits
from kronbench.report.sections.structure_scores import NAME
from kronbench.report.study import Study
from kronbench.store.results import Exhibit

PALEST_GREY = 0.07  # of a sample's range, so that a blank background shows against the page
_SIDES = {"row": "rows", "col": "columns"}
_MOST_CLASSES = 10
_EDGES = (
    "An edge joins two lines that depend on each other given all the rest; orange is a positive partial "
    "correlation, blue a negative one, and width its size."
)


def section(study: Study) -> Section:
    blocks: list[Block] = []
    for dataset in study.datasets(NAME):
        blocks.append(Heading(study.data_label(dataset)))
        if shown := _first_method(study, dataset, "covariance"):
            blocks += [_covariances(study, shown), _relations(study, shown)]
        if shown := _first_method(study, dataset, "sparsity"):
            blocks.append(_graphs(study, shown))
        blocks += _found_graphs(study, dataset) + structure_scores.of_dataset(study, dataset)
    figures = structure_scores.figures(study)
    blocks += [Heading("Samples and time"), *figures] if figures else []
    summary = (
        "Each method learns a covariance from a few samples, and is scored by the likelihood of others and, "
        f"in a simulation, against the truth ({splits(study, NAME, 'draw')}). The pictures show what the row "
        f"and column factors capture from {study.settings(NAME)['images']} samples of each class."
    )
    return Section(NAME, "Row and column structure", summary, blocks)


def _first_method(study: Study, dataset: str, condition: str) -> list[Exhibit]:
    """The exhibits, class by class, of the paper's own model, or else of the first that has any."""
    shown = study.shown(NAME, dataset, condition)
    method = min((each.method for each in shown), key=study.methods(NAME).index, default=None)
    mine = [each for each in shown if each.method == method]
    return natsorted(mine, key=_class_of)[:_MOST_CLASSES]


def _sides(study: Study, dataset: str) -> dict[str, str]:
    """Each axis under the name that its file gave it."""
    names = {
        side: brief(study.data(dataset).get(f"{side}_name") or name, 16) for side, name in _SIDES.items()
    }
    return names if names["row"] != names["col"] else _SIDES


def _class_of(exhibit: Exhibit) -> str:
    return next(iter(exhibit.params.values()))


def _classes(shown: Sequence[Exhibit]) -> list[str]:
    return [brief(_class_of(each), 16) for each in shown]


def _covariances(study: Study, shown: Sequence[Exhibit]) -> Figure:
    mosaics = []
    for side, title in _sides(study, shown[0].dataset).items():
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


def _relations(study: Study, shown: Sequence[Exhibit]) -> Figure:
    kinds = [(side, relation) for side in _SIDES for relation in range(2)]
    tiles = []
    for index in range(len(kinds)):
        examples = [each.arrays["examples"].values for each in shown]
        ranges = [(np.nanmin(x), np.nanmax(x)) for x in examples]
        limits = [(low - PALEST_GREY * (high - low), high) for low, high in ranges]
        tiles.append(
            [paint(x[index % len(x)], *ends, "gray_r") for x, ends in zip(examples, limits, strict=True)]
        )
    names = _sides(study, shown[0].dataset)
    titles = [f"{names[side]},\n{('highest', 'lowest')[relation]}" for side, relation in kinds]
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
    exhibit = next((each for each in shown if _class_of(each) == "8"), shown[0])  # the paper's example
    arrays, sides = exhibit.arrays, _sides(study, exhibit.dataset)
    paths = {title: list(arrays[f"{side}_precision"].values) for side, title in sides.items()}
    labels = {title: line_labels(arrays, side) for side, title in sides.items()}
    titles = [f"\N{GREEK SMALL LETTER RHO} = {rho:g}" for rho in arrays["rho"].values]
    caption = (
        f"Precision graphs of {study.label(exhibit.method)} for class “{_class_of(exhibit)}” as the "
        f"sparsity prior grows. {_EDGES}"
    )
    return Figure(file_name(NAME, exhibit.dataset, "graphs"), caption, graphs(paths, labels, titles))


def _found_graphs(study: Study, dataset: str) -> list[Block]:
    """Of the first class: the graphs of the methods that left out an edge, after the true ones if known."""
    shown = natsorted(study.shown(NAME, dataset, "covariance"), key=_class_of)
    found = {
        study.label(each.method): [each.arrays[f"{side}_precision"].values for side in _SIDES]
        for each in shown
        if _class_of(each) == _class_of(shown[0]) and "row_precision" in each.arrays
    }
    found = {label: pair for label, pair in found.items() if not all(map(np.all, pair))}
    if not found:
        return []
    arrays, sides = shown[0].arrays, _sides(study, dataset)
    if "true_row_covariance" in arrays:
        truths = [np.linalg.inv(arrays[f"true_{side}_covariance"].values) for side in _SIDES]
        found = {"The truth": truths} | found
    paths = dict(zip(sides.values(), zip(*found.values(), strict=True), strict=True))
    labels = {title: line_labels(arrays, side) for side, title in sides.items()}
    of_class = "" if _class_of(shown[0]) == "all" else f" of class “{_class_of(shown[0])}”"
    caption = f"The graphs that were found in {arrays.sizes['sample']} samples{of_class}. {_EDGES}"
    return [Figure(file_name(NAME, dataset, "edges"), caption, graphs(paths, labels, list(found)))]
