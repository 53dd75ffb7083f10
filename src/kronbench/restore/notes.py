"""The library's findings as notes: its statement, the places in the file, and a command's own advice."""

import shlex
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from kronbench.restore.channels import names_of
from kronbench.restore.filler import Filler
from kroncov.screening.wild import WILD, looks_like_code
from kroncov.trust import MOST_NAMED, Finding

ADVICE = {  # by the name of a finding's kind
    "wild": "--detect replaces them.",
    "never_seen": "To fill any of them, pass --domain with a mask of the cells that exist.",
    "blanked": "If those are readings, pass --domain with a mask that has those cells.",
    "angles": "If they are none, pass --no-circular.",
    "mixed_units": "If so, pass --scale with rows, cols or channels for that axis.",
    "not_converged": "Judge the fill by its estimated error.",
    "little_learned": "Leave --model out, or pass --time-axis for a series.",
    "narrow_intervals": "Leave --model out for a better one.",
    "clock_change": "If it is not, keep one of the two rows.",
}


def notes_on(findings: Iterable[Finding], filler: Filler) -> list[str]:
    """Without those that the reading of the file has made already."""
    notes = []
    for finding in findings:
        statement = _statement(finding, filler)
        advice = _markers(finding, filler) if finding.kind is WILD else ""
        if statement not in filler.gaps.notes:
            notes.append(f"{statement} {advice or ADVICE.get(finding.kind.name, '')}".strip())
    return notes


def _statement(finding: Finding, filler: Filler) -> str:
    if not len(finding.places):
        return finding.say(finding.kind.statement)
    source = filler.source

    def locate(place: np.ndarray) -> str:
        chosen = np.zeros(filler.shown.shape, dtype=bool)
        chosen[tuple(place)] = True
        (entry,) = source.file.listing(source.as_stored(chosen), {}).to_dict("records")
        return f"({', '.join(f'{name} {at}' for name, at in entry.items())})"

    return replace(finding, places=filler.placed(finding.places)).say(finding.kind.statement, locate)


def _markers(finding: Finding, filler: Filler) -> str:
    """Advice to declare the wild values that recur or look like codes.

    One that is a usual reading elsewhere in a series, as 99 is of a direction, is named with its channel.
    """
    source, places, typed = filler.source, filler.placed(finding.places), []
    values, counts = np.unique(finding.values, return_counts=True)
    for value in values[(counts > 1) | looks_like_code(values)][:MOST_NAMED]:
        marker, own = str(source.array.dtype.type(value)).removesuffix(".0"), places[finding.values == value]
        if (
            source.is_series
            and ((np.fmin.reduce(filler.shown) < value) & (value < np.fmax.reduce(filler.shown))).any()
        ):
            typed += [f"{names_of(source)[channel]}={marker}" for channel in np.unique(own[:, 1])]
        else:
            typed.append(marker)
    options = " ".join(f"--missing-value {shlex.quote(marker)}" for marker in typed[:MOST_NAMED])
    return f"If they mark gaps, pass {options}." if typed else ""
