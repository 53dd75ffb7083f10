"""From a cell's text to a number, and from a new number to text like its neighbours'."""

import math
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np

from kronbench.errors import UserError, option

GAP = re.compile(
    r"|na|-?nan|n/a|n\.a\.|<na>|null|none|missing|\?|\.|[-\u2013\u2014]+|#n/a|#nv|#[a-z/0]+[!?]",
    re.IGNORECASE,
)
# Among a channel's readings these are gaps too. Elsewhere M, or unknown, may be a class or a name.
NO_READING = re.compile(
    r"mm?|no[ _]?data|n/[de]|unavailable|unknown|offline|invalid|err(or)?|\*+|/+|\.\.+|:", re.IGNORECASE
)
# Separators of thousands that can be nothing else, and those that need the decimal mark to be known.
GROUPED = re.compile(
    r"[-+\u2212]?[1-9]\d{0,2}(?P<mark>[ '\u2019\xa0\u202f]|,(?=.*\.)|\.(?=.*,))"
    r"\d{3}((?P=mark)\d{3})*([.,]\d+)?"
)
GROUPED_BESIDE = {
    decimal: re.compile(rf"[-+\u2212]?[1-9]\d{{0,2}}(?P<mark>[{thousands}])\d{{3}}((?P=mark)\d{{3}})*")
    for decimal, thousands in {".": ",", ",": "."}.items()
}
DATE = r"\d+\.\d\d?\.\d+$"  # 31.12.2020, which is no number with separators of thousands
NUMBER = re.compile(
    rf"(?!{DATE})[-+\u2212]?(\d[\d.,'\xa0\u202f]*|[.,]\d+)(e[-+]?\d+)?|[-+]?inf(inity)?", re.IGNORECASE
)
PLAIN_NUMBER = re.compile(r"[-+\u2212]?\d*[.,]?(\d*)(?:[eE]([-+]?\d+))?")


def is_number(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not (GAP.fullmatch(cell) or NUMBER.fullmatch(cell))


def ungrouped(cell: str, decimal: str | None) -> str:
    """Without separators of thousands. Those of 1,234 and 1.234 go only if the user gave the decimal mark."""
    found = GROUPED.fullmatch(cell) or (decimal and GROUPED_BESIDE[decimal].fullmatch(cell))
    return cell.replace(found["mark"], "") if found else cell


def decimal_mark(cells: Collection[str], delimiter: str) -> str:
    """A comma, if some number has one where it cannot be a separator of thousands."""
    numbers = [cell.lstrip("+-") for cell in cells if is_number(cell)]
    if any("," in cell and not re.fullmatch(r"[1-9]\d{0,2}(,\d{3})+(\.\d*)?", cell) for cell in numbers):
        return ","
    pointed = [cell for cell in numbers if "." in cell]
    # Programs write 12.000 beside 1.508 between tabs; a spreadsheet that groups thousands writes 12.
    doubtful = delimiter == ";" or (delimiter == "\t" and any(n.isdecimal() and int(n) for n in cells))
    if doubtful and pointed and all(re.fullmatch(r"0|[1-9]\d{0,2}(\.\d{3})*", n) for n in numbers):
        raise UserError(
            f"the point in {pointed[0]} may mark decimals or thousands. Set {option('decimal')} to point if "
            "it marks decimals, or else to comma."
        )
    return "."


def number_in(cell: str, decimal: str, line: int, column: int, advice: str = "") -> float:
    with suppress(ValueError):
        if decimal == "." or "." not in cell:
            return float(cell.replace(decimal, ".").replace("\u2212", "-"))
    if GAP.fullmatch(cell):
        return math.nan
    remedy = (
        "Write NaN or nothing for a gap, or name the word as a --missing-value; "
        f"delete titles and notes.{advice}"
        if is_word(cell)
        else f"If it has a separator of thousands, set {option('decimal')} to point or comma."
    )
    raise UserError(f"line {line}, column {column + 1}: {cell!r} is not a plain number. {remedy}")


@dataclass(frozen=True)
class Precision:
    """How the numbers of a column are written."""

    decimals: int  # the most that any of them needs; of the mantissa, if they have exponents
    width: int  # the decimals that all of them show, be they zeros
    has_exponent: bool

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self | None:
        """None if no cell holds a number."""
        found = [match for cell in cells if is_number(cell) and (match := PLAIN_NUMBER.fullmatch(cell))]
        if not found:
            return None
        has_exponent = all(match[2] for match in found)
        shifts = [0 if has_exponent else int(match[2] or 0) for match in found]
        needed = (len(match[1].rstrip("0")) - shift for match, shift in zip(found, shifts, strict=True))
        return cls(max(0, *needed), min(len(match[1]) for match in found), has_exponent)

    def spell(self, value: float, markers: Sequence[float] = ()) -> str:
        """The nearest such number that is no marker of a gap."""
        size = math.floor(math.log10(abs(value))) if value and self.has_exponent else 0
        decimals = self.decimals - size
        unit = max(10.0**-decimals, math.ulp(value))
        near = [
            round(float(value) + steps * unit, decimals) for steps in range(-len(markers), len(markers) + 1)
        ]
        chosen = min((x for x in near if x not in markers), key=lambda x: abs(x - value)) + 0.0  # never -0
        if self.has_exponent:
            return f"{chosen:.{max(self.decimals, self.width)}e}"
        return np.format_float_positional(chosen, min_digits=self.width or None, trim="k").removesuffix(".")
