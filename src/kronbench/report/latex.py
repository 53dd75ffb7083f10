"""A table as LaTeX, for a document that loads booktabs and graphicx.

It is laid out for a two-column article, in type of one size: text wraps, a wide table takes both columns and
then goes on in further panels, and a long one goes on in further floats. Widths are counted in digits.
"""

from __future__ import annotations

import textwrap
import unicodedata
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from kronbench.report.blocks import Entry, Table

COLUMN, PAGE, PAGE_LINES = 52, 115, 46  # of that article in \footnotesize, with room for a caption
GAP = 2  # between columns
NARROWEST = 15  # to which a column wraps

_GREEK = {
    letter: unicodedata.name(letter).split()[-1].lower() for letter in "αβγδεζηθικμνξπρστυφχψωΓΔΘΞΠΣΦΨΩ"
}
_ESCAPES = str.maketrans(
    {
        **{special: f"\\{special}" for special in "&%$#_{}"},
        # At the start of a row, these would be read as options of the line break before it.
        **{special: f"{{{special}}}" for special in "[]*"},
        **{letter: f"$\\{name.title() if letter.isupper() else name}$" for letter, name in _GREEK.items()},
        "λ": r"$\lambda$",
        "≤": r"$\leq$",
        "≥": r"$\geq$",
        "\\": r"\textbackslash{}",
        "^": r"\textasciicircum{}",
        "~": r"\textasciitilde{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        '"': r"\texttt{\char34}",
        "`": r"\textasciigrave{}",
        "±": r"$\pm$",
        "▲": r"$\uparrow$",
        "▼": r"$\downarrow$",
        "\N{MULTIPLICATION SIGN}": r"$\times$",
        "\N{MINUS SIGN}": "$-$",
        "\N{EN DASH}": "--",
    }
)


class Row(NamedTuple):
    """A row's LaTeX, the lines that it takes, and the opening of the panel that it belongs to."""

    text: str
    height: float
    opening: str
    opening_height: int


def escape(text: str) -> str:
    return " ".join(text.split()).translate(_ESCAPES)


def latex(table: Table) -> str:
    wanted, needed = _widths(table)
    kind = "table" if _span(wanted) <= COLUMN else "table*"
    rows = [row for panel in _panels(table, needed) for row in _rows(table, panel, wanted, needed)]
    caption = rf"\caption{{{escape(table.caption)}}}" + "\n" + rf"\label{{tab:{table.name}}}"
    lines = [r"% Needs \usepackage{booktabs,graphicx}"]
    for page in _pages(rows):
        lines += [
            rf"\begin{{{kind}}}[tp]",
            r"\centering",
            caption,
            r"\footnotesize\setlength{\tabcolsep}{4pt}",
        ]
        for opening, panel in groupby(page, key=lambda row: row.opening):
            # Only on a narrower page is anything scaled.
            lines += [
                r"\par\medskip\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
                opening,
            ]
            lines += [*(row.text for row in panel), r"\bottomrule", r"\end{tabular}}"]
        lines.append(rf"\end{{{kind}}}")
        caption = rf"\tablename~\ref{{tab:{table.name}}}, continued.\par"
    return "\n".join(lines) + "\n"


def _widths(table: Table) -> tuple[list[int], list[int]]:
    """Of each column: with nothing wrapped, and the least. A number never wraps."""
    wanted, needed = [], []
    for index, column in enumerate(
        zip(table.header, *(row for row in table.rows if not table.spans(row)), strict=True)
    ):
        wanted.append(max(1, *(len(text) for entry in column for text in (entry.text, entry.note))))
        numbers = [len(entry.text) for entry in column[1:] if index >= table.text_columns]
        needed.append(max([min(wanted[-1], NARROWEST), *numbers]))
    return wanted, needed


def _span(widths: Sequence[int]) -> int:
    return sum(widths) + GAP * (len(widths) - 1)


def _panels(table: Table, needed: list[int]) -> list[list[int]]:
    """The columns of the fewest even panels that fit the page. Each panel repeats the columns of text."""
    texts, numbers = list(range(table.text_columns)), list(range(table.text_columns, len(needed)))
    panels = [texts]
    for count in range(1, len(numbers) + 1):
        size = -(-len(numbers) // count)
        panels = [texts + numbers[start : start + size] for start in range(0, len(numbers), size)]
        if all(_span([needed[index] for index in panel]) <= PAGE for panel in panels):
            break
    return panels


def _rows(table: Table, panel: list[int], wanted: list[int], needed: list[int]) -> list[Row]:
    widths = {index: wanted[index] for index in panel}
    while _span(list(widths.values())) > PAGE and (loose := [i for i in panel if widths[i] > needed[i]]):
        widths[max(loose, key=widths.__getitem__)] -= 1
    sides = {index: "l" if index < table.text_columns else "r" for index in panel}

    def row(entries: list[Entry]) -> tuple[str, int]:
        cells = [_lines(entries[index], widths[index]) for index in panel]
        return " & ".join(map(_stacked, cells, sides.values())) + r" \\", max(1, *map(len, cells))

    header, height = row(table.header)
    layout = "".join(sides.values())
    opening = "\n".join([rf"\begin{{tabular}}{{@{{}}{layout}@{{}}}}", r"\toprule", header, r"\midrule"])
    rows, above = [], list[str]()
    for entries in table.rows:
        if table.spans(entries):  # it stays with the row below it
            above = _lines(entries[0], _span(list(widths.values())))
            continue
        text, own = row(entries)
        heading = [rf"\multicolumn{{{len(panel)}}}{{@{{}}l@{{}}}}{{{line}}} \\" for line in above]
        space = [r"\addlinespace[2pt]"] * (own > 1)
        heading = [r"\addlinespace", *heading] if heading else []
        rows.append(
            Row("\n".join([*heading, text, *space]), len(heading) + own + len(space) / 4, opening, height + 2)
        )
        above = []
    return rows


def _pages(rows: list[Row]) -> Iterator[list[Row]]:
    page: list[Row] = []
    for row in rows:
        openings = {each.opening: each.opening_height for each in [*page, row]}
        if page and sum(each.height for each in [*page, row]) + sum(openings.values()) > PAGE_LINES:
            yield page
            page = []
        page.append(row)
    yield page


def _lines(entry: Entry, width: int) -> list[str]:
    command = {"best": r"\textbf{{{}}}", "code": r"\texttt{{{}}}"}.get(entry.style, "{}")
    text, note = ([escape(line) for line in textwrap.wrap(each, width)] for each in (entry.text, entry.note))
    return [*map(command.format, text), *(rf"{{\scriptsize {line}}}" for line in note)]


def _stacked(lines: list[str], side: str) -> str:
    joined = r"\\".join(lines)
    return rf"\begin{{tabular}}[t]{{@{{}}{side}@{{}}}}{joined}\end{{tabular}}" if len(lines) > 1 else joined
