"""Figures as PDF and PNG files. It takes most of a report's time, so the cores share it."""

from base64 import b64encode
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

from kronbench.report.blocks import Figure
from kronbench.report.plots.style import report_style
from kronbench.store.files import atomic

MOST_PROCESSES = 4  # a report has a dozen or two figures, and each process costs memory


def save_figures(figures: Sequence[Figure], folder: Path, cores: int) -> dict[str, str]:
    """Save both formats of each, and return the PNGs in base 64, by name."""
    save = partial(_save, folder)
    if cores == 1:
        return dict(map(save, figures))
    with ProcessPoolExecutor(min(cores, MOST_PROCESSES)) as pool:
        return dict(pool.map(save, figures))


def _save(folder: Path, figure: Figure) -> tuple[str, str]:
    drawing = figure.drawing
    with report_style():
        if layout := drawing.get_layout_engine():
            layout.execute(drawing)  # once, where `savefig` would draw an extra time for each format
            drawing.set_layout_engine(None)
        with atomic(folder / f"{figure.name}.pdf") as pdf:
            drawing.savefig(pdf, metadata={"CreationDate": None})
        with atomic(folder / f"{figure.name}.png") as png:
            drawing.savefig(png)
            return figure.name, b64encode(png.read_bytes()).decode()
