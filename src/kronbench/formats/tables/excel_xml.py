"""A copy of a workbook in which only some cells differ.

Saved by openpyxl, a workbook would lose its charts, the results of its formulas and the last digit of its
numbers. So the cells are replaced in the sheet's own XML, and every other part is copied as it is.
"""

import posixpath
import re
import zipfile
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import numpy as np
import pandas as pd

from kronbench.errors import UserError
from kronbench.formats.file import copy_zip
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.sheet import Cells, Edits

WORKBOOK = "xl/workbook.xml"
ROW, CELL = (
    re.compile(rf"<(?P<space>\w+:|){tag}(?P<attrs>\s[^>]*?|)(?:/>|>(?P<body>.*?)</(?P=space){tag}>)", re.S)
    for tag in ("row", "c")
)
FORMULA, RESULT = re.compile(r"<(\w+:)?f[\s>/][^>]*"), re.compile(r"<(\w+:)?v>[^<]")
Element = re.Match[str]


def formulas_in(path: Path, sheet: str) -> dict[tuple[int, int], bool]:
    """For each (row, column) that a formula fills, whether the workbook holds its result."""
    from openpyxl.utils import range_boundaries

    with zipfile.ZipFile(path) as archive:
        xml = archive.read(_part_of(archive, sheet)).decode()
    found: dict[tuple[int, int], bool] = {}
    for row, element in _rows(xml).items() if FORMULA.search(xml) else ():
        for column, cell in _cells(element).items():
            if formula := FORMULA.search(cell["body"] or ""):
                if 't="array"' in formula[0] and (spill := re.search(r'ref="([^"]+)', formula[0])):
                    left, top, right, bottom = range_boundaries(spill[1])
                    found |= {(r, c): True for r in range(top - 1, bottom) for c in range(left - 1, right)}
                found[row, column] = bool(RESULT.search(cell["body"])) or _attribute(cell, "t") == "str"
    return found


def write_edited(path: Path, out: Path, sheet: str, edits: Edits, epoch: Any) -> list[str]:
    with zipfile.ZipFile(path) as old:
        parts, own = {name: old.read(name) for name in old.namelist()}, _part_of(old, sheet)
        linked = [name for name in _links(old, own).values() if name in parts]
    sheets = (part.decode() for name, part in parts.items() if re.match(r"xl/worksheets/.*xml$", name))
    has_formulas, has_new_rows = any(map(FORMULA.search, sheets)), edits.is_new.any()
    if has_new_rows and has_formulas:
        raise UserError("new rows would shift what its formulas refer to. Paste them as values first.")
    xml, moved = parts[own].decode(), np.flatnonzero(~edits.is_new)
    rows, written = _rows(xml), []
    for row, like in enumerate(edits.order.tolist()):
        if row in edits.cells or (like in rows and row != like):
            written.append(_row(rows.get(like), row, edits.cells.get(row, {}), epoch))
        elif like in rows:
            written.append(rows[like][0])
    head, tail = xml[: rows[min(rows)].start()].encode(), xml[rows[max(rows)].end() :].encode()
    parts[own] = _shifted(head, moved) + "".join(written).encode() + _shifted(tail, moved)
    for name in linked:
        if re.search(r"comment|table\d|\.vml$", name, re.IGNORECASE):
            parts[name] = _shifted(parts[name], moved)
    if has_formulas:
        calculation = rb"(<(\w+:)?calcPr)(?![^>]*fullCalcOnLoad)"
        parts[WORKBOOK] = re.sub(calculation, rb'\1 fullCalcOnLoad="1"', parts[WORKBOOK])
    copy_zip(path, out, {name: (name, part) for name, part in parts.items()})
    losses = {
        "Formulas hold their old results until a spreadsheet opens the copy.": has_formulas,
        "The ranges of charts and named ranges do not grow with the new rows.": has_new_rows,
    }
    return [loss for loss, applies in losses.items() if applies]


def _links(archive: zipfile.ZipFile, part: str) -> dict[str, str]:
    """The parts that this one refers to, by their ids."""
    folder, name = posixpath.split(part)
    if (listing := f"{folder}/_rels/{name}.rels") not in archive.namelist():
        return {}
    links = (item.attrib for item in ElementTree.fromstring(archive.read(listing)))
    return {
        link["Id"]: posixpath.normpath(posixpath.join(folder, link["Target"])).lstrip("/") for link in links
    }


def _part_of(archive: zipfile.ZipFile, sheet: str) -> str:
    sheets = ElementTree.fromstring(archive.read(WORKBOOK)).iterfind(".//{*}sheet")
    attrs = next(item.attrib for item in sheets if item.get("name") == sheet)
    return next(_links(archive, WORKBOOK)[link] for name, link in attrs.items() if name.endswith("}id"))


def _shifted(xml: bytes, moved: np.ndarray) -> bytes:
    """Comments, tables, filters, links and merged cells follow their rows, which have `moved` to these."""

    def follow(number: re.Match[bytes], first: int = 1) -> bytes:
        known = min(int(number[0]) - first, len(moved) - 1)
        return b"%d" % min(int(number[0]) + moved[known] - known, 2**20)

    xml = re.sub(rb'\s(?:sq)?ref="[^"]*"', lambda ref: re.sub(rb"\d+", follow, ref[0]), xml)
    return re.sub(rb"(?<=:Row>)\d+", lambda row: follow(row, 0), xml)


def _rows(xml: str) -> dict[int, Element]:
    line = 0
    return {(line := int(_attribute(row, "r") or line + 1)) - 1: row for row in ROW.finditer(xml)}


def _cells(row: Element) -> dict[int, Element]:
    from openpyxl.utils import column_index_from_string

    cells, column = {}, -1
    for cell in CELL.finditer(row["body"] or ""):
        letters = _attribute(cell, "r").rstrip("0123456789")
        cells[column := column_index_from_string(letters) - 1 if letters else column + 1] = cell
    return cells


def _attribute(element: Element | None, name: str) -> str:
    found = element and re.search(rf"""\s{name}=["']([^"']*)""", element["attrs"])
    return found[1] if found else ""


def _without(element: Element | None, names: str) -> str:
    return re.sub(rf"""\s({names})=["'][^"']*["']""", "", element["attrs"]) if element else ""


def _row(like: Element | None, row: int, cells: Cells, epoch: Any) -> str:
    from openpyxl.utils import get_column_letter

    old, space, written = _cells(like) if like else {}, like["space"] if like else "", ""
    for column in sorted({*old, *cells}):
        was = old.get(column)
        if column in cells:
            is_text = _attribute(was, "t") in ("s", "str", "inlineStr", "d")
            kind, body = _content(cells[column], is_text, space, epoch)
            attrs = _without(was, "r|t|cm|vm") + kind
        else:
            attrs, body = _without(was, "r"), old[column]["body"] or ""
        written += f'<{space}c r="{get_column_letter(column + 1)}{row + 1}"{attrs}>{body}</{space}c>'
    return f'<{space}row r="{row + 1}"{_without(like, "r|spans")}>{written}</{space}row>'


def _content(text: str, was_text: bool, space: str, epoch: Any) -> tuple[str, str]:
    """A cell's type and body. A time is text where it was, and else a number of days."""
    from openpyxl.utils.datetime import to_excel

    if not text:
        return "", ""
    if is_number(text) and "," not in text:
        return "", f"<{space}v>{text}</{space}v>"
    if was_text or is_number(text):
        return ' t="inlineStr"', f"<{space}is><{space}t>{escape(text)}</{space}t></{space}is>"
    time = pd.Timestamp(text).to_pydatetime() if "-" in text else pd.Timedelta(text).to_pytimedelta()
    return "", f"<{space}v>{to_excel(time, epoch)!r}</{space}v>"
