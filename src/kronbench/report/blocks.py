"""What a report is made of. All text here is plain: each output format escapes it in its own way."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import matplotlib.figure
    import pandas as pd


@dataclass(frozen=True)
class Entry:
    """A table's cell. `style` is a class of page.css, and `link` an id there or a `Case.evidence`."""

    text: str
    note: str = ""
    style: str = ""
    link: str = ""


@dataclass(frozen=True)
class Table:
    """`rows` are what the page and LaTeX show, and `data` the unrounded numbers for the CSV file."""

    name: str
    caption: str
    header: list[Entry]
    rows: list[list[Entry]]
    data: pd.DataFrame
    text_columns: int = 1
    folded_as: str = ""
    evidence: Sequence[str] = ()

    def spans(self, row: list[Entry]) -> bool:
        """Whether the row is one entry across all columns, which heads the rows below it."""
        return len(row) < len(self.header)


@dataclass(frozen=True)
class Figure:
    name: str
    caption: str
    drawing: matplotlib.figure.Figure
    evidence: Sequence[str] = ()


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""


@dataclass(frozen=True)
class Paragraph:
    text: str
    warning: bool = False


@dataclass(frozen=True)
class Listing:
    """Text to be shown as it is, such as a config."""

    title: str
    text: str
    open: bool = False


@dataclass(frozen=True)
class Evidence:
    """A claim on one data set. `bar` is the gain's low end, mean and high end, scaled into [-1, 1]."""

    data: Entry
    contest: Entry
    published: Entry
    ours: Entry
    gain: Entry
    verdict: Entry
    bar: tuple[float, ...] = ()


@dataclass(frozen=True)
class Scorecard:
    """The claims that rest on one experiment, by number and statement, and how our data differs."""

    title: str
    unit: str
    claims: dict[tuple[int, str], list[Evidence]]
    differences: list[str]


@dataclass(frozen=True)
class Overview:
    """By paper and claim, a verdict for each data set. The entry's note names the data."""

    papers: dict[str, dict[tuple[int, str], list[Entry]]]


Block = Table | Figure | Heading | Paragraph | Listing | Overview | Scorecard


@dataclass(frozen=True)
class Section:
    """Its `headline` is also shown at the top of the page."""

    name: str
    title: str
    summary: str
    blocks: list[Block] = field(default_factory=list)
    headline: list[Entry] = field(default_factory=list)


def file_name(*parts: str) -> str:
    """A name that any file system, shell and LaTeX take. Parts that differ never give the same one."""

    def safe(part: str) -> str:
        plain = re.sub(r"[^a-z0-9_]+", "_", part.lower())[:40]
        return (
            part if plain == part else f"{plain.strip('_')}_{hashlib.sha256(part.encode()).hexdigest()[:6]}"
        )

    return "-".join(map(safe, parts))
