"""What the user says about a file."""

import operator
import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from kronbench.errors import UserError, option

LABEL_NAMES = {"label", "labels", "class", "classes", "target", "targets", "gnd", "y"}
DECIMAL_MARKS = {"point": ".", ".": ".", "comma": ",", ",": ","}


@dataclass(frozen=True)
class Options:
    """`read_matrices` and `read_series` describe most of these."""

    key: str | None = None
    shape: tuple[int, ...] | None = None
    order: str | None = None
    sample_axis: int | None = None
    labels: str | int | None = None
    colour: str = "grey"
    series: bool | None = False  # None: a series if the file has times and no `shape` is given
    time: tuple[str, ...] = ()
    time_axis: tuple[str, ...] = ()
    channel: tuple[str, ...] = ()
    day_first: bool | None = None
    add_rows: bool = False  # whether a table's copy gets a row for each absent time
    gap_words: tuple[str, ...] = ()  # text that marks a gap in a table, beside the usual words
    keep_text: bool = False  # whether other text among a series' readings is passed over, and not refused
    decimal: str | None = None  # a table's decimal mark, where its numbers do not settle it
    time_format: str | None = None
    header_line: int | None = None  # from 1; 0 says that there is none
    columns: tuple[str, ...] = ()
    subject: tuple[str, ...] = ()
    domain: str | None = None  # the variable, or the file, that is not zero where a field has values
    any_form: bool = False  # whether the caller takes whatever the file holds: a field, or classes

    @classmethod
    def checked(
        cls,
        key: Any = None,
        shape: Any = None,
        order: Any = None,
        sample_axis: Any = None,
        labels: Any = None,
        **more: Any,
    ) -> Self:
        if order not in (None, "C", "F", "c", "f"):
            raise UserError(
                f"{option('order')} must be C (row by row) or F (column by column), not {order!r}."
            )
        if not isinstance(sample_axis, int | np.integer | None):
            raise UserError(
                f"{option('sample_axis')} must be a whole number, such as 0 or -1, not {sample_axis!r}."
            )
        if labels is True or not isinstance(labels, str | int | None):
            raise UserError(
                f"{option('labels')} must be a key, a column, a file-name pattern or false, not {labels!r}."
            )
        if more.get("colour", "grey") not in ("grey", "keep"):
            raise UserError(f"`colour` must be grey or keep, not {more['colour']!r}.")
        if (decimal := more.get("decimal")) not in (None, *DECIMAL_MARKS):
            raise UserError(f"{option('decimal')} must be point or comma, not {decimal!r}.")
        more["any_form"] = more.get("series", False) is None
        more["decimal"] = DECIMAL_MARKS.get(decimal or "")
        more |= {
            name: _names(more.get(name)) for name in ("time", "time_axis", "channel", "columns", "subject")
        }
        line = more.get("header_line")
        if line is not None and (
            isinstance(line, bool) or not isinstance(line, int | np.integer) or line < 0
        ):
            raise UserError(f"{option('header_line')} counts from 1, and 0 is for no header; not {line!r}.")
        of_series = [name for name in ("time_axis", "channel", "add_rows") if more.get(name)]
        of_series += [name for name in ("time", "time_format") if more.get(name) and not more["subject"]]
        given = {"subject": more["subject"] or None, "shape": shape, "sample_axis": sample_axis}
        of_stack = [name for name, value in given.items() if value is not None]
        if of_stack and (others := of_series + (of_stack[1:] if more["subject"] else [])):
            raise UserError(
                f"{option(of_stack[0])} and {option(others[0])} do not go together. Leave one out."
            )
        if of_series or of_stack:
            more["series"] = bool(of_series)
        sample_axis = None if sample_axis is None else int(sample_axis)
        key = None if key is None else str(key).strip("/")
        shape = None if shape is None else _sides(shape)
        return cls(key, shape, order and order.upper(), sample_axis, labels, **more)

    def refuse_table_options(self) -> None:
        for name in ("time", "channel", "add_rows", "time_format", "header_line", "columns", "subject"):
            if getattr(self, name):
                raise UserError(
                    f"{option(name)} is for tables. For an array's time axis, set {option('time_axis')}."
                )

    def refuse_key(self) -> None:
        if self.key is not None:
            raise UserError(f"it holds no named arrays. Leave {option('key')} out.")

    def refuse_sample_axis(self) -> None:
        if self.sample_axis:
            raise UserError(f"each image or table row is one sample. Leave {option('sample_axis')} out.")


def _names(given: Any) -> tuple[str, ...]:
    """True, like None, leaves it to be found."""
    if given is None or isinstance(given, bool):
        return ()
    return tuple(map(str, given if isinstance(given, list | tuple) else [given]))


def _sides(shape: Any) -> tuple[int, ...]:
    try:
        parts = map(int, re.split(r"\s*[xX, ]\s*", shape.strip("()[] "))) if isinstance(shape, str) else shape
        sides = tuple(map(operator.index, parts))
    except (TypeError, ValueError):
        sides = ()
    if len(sides) < 2 or min(sides) < 1:
        raise UserError(
            f"{option('shape')} must be two positive whole numbers, rows and columns, or more for more "
            f"axes, not {shape!r}."
        )
    return sides
