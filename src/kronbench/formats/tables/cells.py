"""From cells' text to numbers, and from a new number to text like its neighbours'."""

import math
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from kronbench.errors import UserError, option

# These patterns serve both Python's re and Arrow's RE2, so they have no look-arounds.
GAP = "|na|-?nan|n/a|n\\.a\\.|<na>|null|none|missing|\\?|\\.|[-\u2013\u2014]+|#n/a|#nv|#[a-z/0]+[!?]"
# Among a channel's readings these are gaps too. Elsewhere M, or unknown, may be a class or a name.
NO_READING = r"mm?|no[ _]?data|n/[de]|unavailable|unknown|offline|invalid|err(or)?|\*+|/+|\.\.+|:"
SIGN, SPACES, INFINITY = "[-+\u2212]?", " '\u2019\xa0\u202f", "[-+]?inf(inity)?"
PLAIN_NUMBER = re.compile(rf"{SIGN}\d*[.,]?(\d*)(?:[eE]([-+]?\d+))?")


def _plain(marks: str) -> str:
    return rf"(\d+[{marks}]?\d*|[{marks}]\d+)(e[-+]?\d+)?"


def _grouped(thousands: str) -> str:
    return rf"[1-9]\d{{0,2}}([{thousands}]\d{{3}})+"


NUMBER = rf"{SIGN}({_plain('.,')}|{_grouped(SPACES + '.,')}([.,]\d+)?)|{INFINITY}"
_NUMBER, _NO_WORD = re.compile(NUMBER, re.IGNORECASE), re.compile(f"{NUMBER}|{GAP}", re.IGNORECASE)


def is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def is_word(cell: str) -> bool:
    return not _NO_WORD.fullmatch(cell)


def mostly(test: Callable[[str], object], cells: Sequence[str]) -> bool:
    return 2 * sum(bool(test(cell)) for cell in cells) > len(cells)


def fits(cells: pa.Array, pattern: str) -> np.ndarray:
    return np.array(pc.match_substring_regex(cells, f"(?i)^(?:{pattern})$"))


def factorised(cells: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """A code for each cell, in order of appearance, and the distinct cells."""
    coded = cells.dictionary_encode()
    return coded.indices.to_numpy(), coded.dictionary


def firsts(codes: np.ndarray) -> np.ndarray:
    """Where each code appears first, if they are in order of appearance."""
    return np.flatnonzero(np.r_[True, np.diff(np.maximum.accumulate(codes)) > 0])


@dataclass(frozen=True)
class Notation:
    decimal: str = "."
    is_sure: bool = False  # whether the other mark, alone in a number, is known to part thousands

    @classmethod
    def of(cls, cells: Collection[str], delimiter: str) -> Self:
        """By the numbers in which a mark cannot be a separator of thousands."""
        numbers = [cell.lstrip("+-") for cell in cells if is_number(cell)]
        marked = {mark: [n for n in numbers if re.search(rf"[{mark}][^.,]*$", n)] for mark in ".,"}
        clear = {mark: [n for n in marked[mark] if not re.fullmatch(_grouped(mark), n)] for mark in ".,"}
        decimal = "," if len(clear[","]) > len(clear["."]) else "."
        # Programs write 12.000 beside 1.508 between tabs; a spreadsheet that groups thousands writes 12.
        doubtful = delimiter == ";" or (delimiter == "\t" and any(n.isdecimal() and int(n) for n in cells))
        if doubtful and marked["."] and all(re.fullmatch(rf"\d{{1,3}}|{_grouped('.')}", n) for n in numbers):
            raise UserError(
                f"the point in {marked['.'][0]} may mark decimals or thousands. Set {option('decimal')} to "
                "point if it marks decimals, or else to comma."
            )
        return cls(decimal, any("." in number and "," in number for number in clear[decimal]))

    def read(self, cells: pa.Array) -> tuple[np.ndarray, np.ndarray]:
        """The numbers, with NaN for all else, and the places of the cells that are no number and no gap."""
        mark, other = self.decimal, "," if self.decimal == "." else "."
        if mark == ".":
            with suppress(pa.ArrowInvalid):  # most columns are no more than this
                is_gap = pc.or_(pc.equal(cells, ""), pc.equal(cells, "NA"))
                return np.array(pc.if_else(is_gap, None, cells).cast(pa.float64())), np.array([], int)
        is_plain = fits(cells, f"-?{_plain(mark)}")
        pointed = pc.replace_substring(cells, ",", ".") if mark == "," else cells
        values = np.array(pc.if_else(is_plain, pointed, None).cast(pa.float64()))
        rest = np.flatnonzero(~is_plain)
        groups = rf"{_grouped(SPACES + other * self.is_sure)}|{_grouped(SPACES + other)}[{mark}]\d+"
        is_read = fits(cells.take(rest), f"{SIGN}({_plain(mark)}|{groups})|{INFINITY}")
        bare = pc.replace_substring_regex(cells.take(rest[is_read]), f"^\\+|[{SPACES}{other}]", "")
        bare = pc.replace_substring(pc.replace_substring(bare, ",", "."), "\u2212", "-")
        values[rest[is_read]] = bare.cast(pa.float64())
        return values, rest[~is_read & ~fits(cells.take(rest), GAP)]


def not_a_number(cell: str, line: int, column: int, advice: str = "") -> UserError:
    remedy = (
        f"Write NaN or nothing for a gap, or name the word as a --missing-value; delete notes.{advice}"
        if is_word(cell)
        else f"If it has a separator of thousands, set {option('decimal')} to point or comma."
    )
    return UserError(f"line {line}, column {column + 1}: {cell!r} is not a plain number. {remedy}")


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


FALLBACK = Precision(decimals=6, width=0, has_exponent=True)  # for a table without one plain number
