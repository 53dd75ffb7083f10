"""Truth, damage and repair on a stack, as in the BFCM paper's Figure 4, and as maps of a field."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kronbench.report.blocks import Figure, file_name
from kronbench.report.plots.maps import maps
from kronbench.report.plots.pictures import Mosaic, line_labels, paint, picture
from kronbench.report.plots.style import brief
from kronbench.report.study import Study

NAME = "imputation"
# Tiles flatter than this, or more of them than this side by side, read better down the page than across it.
FLATTEST, MOST_ACROSS = 0.7, 14


def gallery(study: Study, dataset: str) -> list[Figure]:
    """Each mask on a matrix of its own: the truth, the damage, and every method's repair."""
    shown = {mask: study.shown(NAME, dataset, mask) for mask in study.conditions(NAME, dataset)}
    repairs = {mask: {each.method: each.arrays for each in found} for mask, found in shown.items() if found}
    if not repairs:
        return []
    methods = [method for method in study.methods(NAME) if any(method in each for each in repairs.values())]
    tiles = []
    for index, by_method in enumerate(repairs.values()):
        arrays = next(iter(by_method.values()))
        sample = index % arrays.sizes["sample"]
        scale = np.nanpercentile(arrays["truth"].values, [0.5, 99.5])
        restored = (by_method[method]["restored"] if method in by_method else None for method in methods)
        matrices = [arrays["truth"], arrays["damaged"], *restored]
        tiles.append([None if each is None else paint(each.values[sample], *scale) for each in matrices])
    titles = ["Truth", "Damaged", *(brief(study.label(method)) for method in methods)]
    mosaic = Mosaic(tiles, [study.condition_label(mask) for mask in repairs], titles)
    mosaic = replace(mosaic, row_labels=line_labels(arrays, "row"), col_labels=line_labels(arrays, "col"))
    if mosaic.aspect < FLATTEST or mosaic.row_labels or mosaic.col_labels or len(titles) > MOST_ACROSS:
        mosaic = mosaic.transposed()
    mosaic = replace(mosaic, side_titles=_wrapped(mosaic.side_titles), top_titles=_wrapped(mosaic.top_titles))
    caption = (
        f"Truth, damage and repair on {study.data_label(dataset)}. From the first draw; gaps are orange."
    )
    if len(study.data(dataset).get("shape") or ()) > 3:
        caption += " Of each further axis, the first slice is shown."
    if any(tile is None for row in tiles for tile in row):
        caption += " A blank is a fit that gave no result."
    return [Figure(file_name(NAME, dataset, "repairs"), caption, picture(mosaic))]


def field_maps(study: Study, dataset: str) -> list[Figure]:
    """For each mask, one frame of its first draw."""
    figures = []
    for mask in study.conditions(NAME, dataset):
        shown = {each.method: each.arrays for each in study.shown(NAME, dataset, mask)}
        frames = {study.label(key): shown[key].isel(sample=0) for key in study.methods(NAME) if key in shown}
        if frames:
            caption = (
                f"Fills and their errors on {study.data_label(dataset)} under {study.condition_label(mask)}, "
                f"at {next(iter(frames.values()))['title'].item()}: the frame with the most hidden cells, of "
                "those that show any. A cell is white if a map has no value, and grey if no frame shows it."
            )
            figures.append(Figure(file_name(NAME, dataset, mask, "maps"), caption, maps(frames)))
    return figures


def _wrapped(titles: Sequence[str]) -> list[str]:
    return [textwrap.fill(title, 10, break_long_words=False) for title in titles]
