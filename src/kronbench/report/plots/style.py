"""One look for every figure: each method keeps its colour and marker throughout a report."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import matplotlib.style

from kronbench.report.study import Study

WIDTH = 9.0  # inches

# From Okabe and Ito's palette and Paul Tol's muted one. Colour is never the only cue.
_LOOKS = {
    "bfcm_map": ("#0072B2", "o"),
    "twodppca": ("#332288", "o"),
    "bfcm": ("#56B4E9", "D"),
    "adaptivekronecker": ("#D55E00", "*"),
    "ppca": ("#E69F00", "s"),
    "pca": ("#999933", "P"),
    "hosvd": ("#009E73", "^"),
    "glram": ("#009E73", "^"),
    "matrixgp": ("#CC79A7", "v"),
    "twodpca": ("#CC79A7", "v"),
    "psopca": ("#882255", "X"),
    "tucker": ("#999933", "P"),
    "knn": ("#882255", "X"),
    "iterative": ("#332288", "p"),
    "biharmonic": ("#000000", "x"),
    "ledoit_wolf": ("#000000", "x"),
    "mean": ("#888888", "+"),
    "kroneckerseries": ("#D55E00", "*"),
    "kroneckerclassifier": ("#D55E00", "*"),
    "linear": ("#000000", "x"),
    "seasonal_mean": ("#999933", "P"),
    "softimpute": ("#009E73", "^"),
    "iterative_full": ("#332288", "p"),
    "lrtc_tnn": ("#56B4E9", "D"),
    "lrtc_tnn_tuned": ("#0072B2", "o"),
    "saits": ("#CC79A7", "v"),
    "raw": ("#888888", "+"),
}
_SPARE_COLOURS = ["#117733", "#AA4499", "#44AA99", "#CC6677", "#DDCC77"]
_SPARE_MARKERS = "<>hd8H"
_DASHES = {"control": ":", "peer": "--"}


class Look(NamedTuple):
    label: str
    color: str
    marker: str
    linestyle: str


def looks(study: Study, methods: Iterable[str]) -> dict[str, Look]:
    others = sorted(set(study.scores["method"].unique()) - set(_LOOKS))
    spare = dict(zip(others, zip(cycle(_SPARE_COLOURS), cycle(_SPARE_MARKERS)), strict=False))
    found = {}
    for method in methods:
        color, marker = _LOOKS.get(method) or spare[method]
        found[method] = Look(
            brief(study.label(method)), color, marker, _DASHES.get(study.origin(method), "-")
        )
    return found


def brief(text: object, limit: int = 28) -> str:
    """A long name would squeeze the plot out of its figure."""
    words = " ".join(str(text).split())
    return words if len(words) <= limit else words[: limit - 1] + "…"


@contextmanager
def report_style() -> Iterator[None]:
    with matplotlib.style.context(["default", Path(__file__).with_name("report.mplstyle")]):
        yield
