"""A copy of a workbook in which only some cells differ.

Saved by openpyxl, a workbook would lose its charts, the results of its formulas and the last digit of its
numbers. So the cells are replaced in the sheet's own XML, and every other part is copied as it is.
"""

import copy
import datetime as dt
import posixpath
import re
import zipfile
from pathlib import Path
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import pandas as pd

from kronbench.errors import UserError
from kronbench.formats.tables.cells import is_number
from kronbench.formats.tables.sheet import Cells, Edits

WORKBOOK, RELATIONS, CHAIN = "xl/workbook.xml", "xl/_rels/workbook.xml.rels", "xl/calcChain.xml"
ROW, CELL = (
    re.compile(
        rf"<(?P<space>\w+:|){tag}(?P<attrs>\s[^>]*?|)(?:/>|>(?P<body>.*?)</(?P=space){tag}>)", re.DOTALL
    )
    for tag in ("row", "c")
)
FORMULA = re.compile(r"<(\w+:)?f[\s>/][^>]*")


def write_edited(path: Path, out: Path, sheet: str, edits: Edits, epoch: dt.datetime) -> list[str]:
    with zipfile.ZipFile(path) as old, zipfile.ZipFile(out, "w") as new:
        parts = {entry.filename: old.read(entry) for entry in old.infolist()}
        sheets = [
            content.decode() for name, content in parts.items() if re.match(r"xl/worksheets/.*xml$", name)
        ]
        has_formulas = any(map(FORMULA.search, sheets))
        if edits.rows and has_formulas:
            raise UserError("new rows would shift what its formulas refer to. Paste them as values first.")
        part = _part_of(sheet, parts)
        before = parts[part].decode()
        after = _edited_sheet(before, edits, epoch)
        parts[part] = after.encode()
        if has_formulas:
            _ask_to_recalculate(parts)
        for entry in old.infolist():
            if entry.filename in parts:
                new.writestr(copy.copy(entry), parts[entry.filename])
    replaced = len(FORMULA.findall(before)) - len(FORMULA.findall(after))
    losses = {
        f"{replaced:,} formula(s) gave way to new values.": replaced,
        "Formulas hold their old results until a spreadsheet opens the copy.": has_formulas,
        "The ranges of charts, filters and merged cells do not grow with the new rows.": edits.rows,
    }
    return [loss for loss, applies in losses.items() if applies]


def _part_of(sheet: str, parts: dict[str, bytes]) -> str:
    sheets = ElementTree.fromstring(parts[WORKBOOK]).iterfind(".//{*}sheet")
    attrs = next(item.attrib for item in sheets if item.get("name") == sheet)
    link = next(value for name, value in attrs.items() if name.endswith("}id"))
    target = next(
        item.attrib["Target"] for item in ElementTree.fromstring(parts[RELATIONS]) if item.get("Id") == link
    )
    return posixpath.join("xl", target).lstrip("/")


def _ask_to_recalculate(parts: dict[str, bytes]) -> None:
    """Excel rebuilds its list of formulas if there is none, but takes a stale one for damage."""
    if parts.pop(CHAIN, None):
        for name in (RELATIONS, "[Content_Types].xml"):
            parts[name] = re.sub(rb"<[^<>]*calcChain\.xml[^<>]*/>", b"", parts[name])
    parts[WORKBOOK] = re.sub(
        rb"(<(\w+:)?calcPr)(?![^>]*fullCalcOnLoad)", rb'\1 fullCalcOnLoad="1"', parts[WORKBOOK]
    )


def _edited_sheet(xml: str, edits: Edits, epoch: dt.datetime) -> str:
    rows, line = {}, 0
    for row in ROW.finditer(xml):
        rows[line := int(_attribute(row, "r") or line + 1)] = row
    found, written, shift = list(rows.values()), [], 0
    for line in sorted({*rows, *edits.rows}):
        if line in rows:
            is_same = not shift and line not in edits.cells
            written.append(
                rows[line][0] if is_same else _row(rows[line], line + shift, edits.cells.get(line, {}), epoch)
            )
        for new in edits.rows.get(line, ()):
            shift += 1
            written.append(_row(rows[new.like], line + shift, new.cells, epoch))
    head = xml[: found[0].start()]
    head = re.sub(
        r'(<(?:\w+:)?dimension ref="\w+:[A-Z]+)(\d+)', lambda ref: f"{ref[1]}{int(ref[2]) + shift}", head
    )
    return head + "".join(written) + xml[found[-1].end() :]


def _attribute(element: re.Match[str] | None, name: str) -> str:
    found = element and re.search(rf"""\s{name}=["']([^"']*)""", element["attrs"])
    return found[1] if found else ""


def _without(attrs: str, names: str) -> str:
    return re.sub(rf"""\s({names})=["'][^"']*["']""", "", attrs)


def _row(row: re.Match[str], line: int, cells: Cells, epoch: dt.datetime) -> str:
    from openpyxl.utils import column_index_from_string, get_column_letter

    old, column, space = {}, -1, row["space"]
    for cell in CELL.finditer(row["body"] or ""):
        letters = _attribute(cell, "r").rstrip("0123456789")
        old[column := column_index_from_string(letters) - 1 if letters else column + 1] = cell
    written = []
    for column in sorted({*old, *cells}):
        place, was = f"{get_column_letter(column + 1)}{line}", old.get(column)
        attrs, body = (_without(was["attrs"], "r"), was["body"] or "") if was else ("", "")
        if column in cells:
            if (formula := FORMULA.search(body)) and "ref=" in formula[0]:
                raise UserError(f"other cells share the formula in {place}. Paste them as values first.")
            is_text = _attribute(was, "t") in ("s", "str", "inlineStr", "d")
            kind, body = _content(cells[column], is_text, space, epoch)
            attrs = _without(attrs, "t|cm|vm") + kind
        written.append(f'<{space}c r="{place}"{attrs}>{body}</{space}c>')
    return f'<{space}row r="{line}"{_without(row["attrs"], "r|spans")}>{"".join(written)}</{space}row>'


def _content(text: str, was_text: bool, space: str, epoch: dt.datetime) -> tuple[str, str]:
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
