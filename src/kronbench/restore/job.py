"""One run of `kronbench restore`, from the file to its results."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

import kroncov
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.restore.estimate import estimate_lines, estimate_of
from kronbench.restore.field import FieldFiller
from kronbench.restore.filler import Filler
from kronbench.restore.gaps import Gaps
from kronbench.restore.matrices import MatrixFiller
from kronbench.restore.notes import notes_on
from kronbench.restore.outputs import Outputs
from kronbench.restore.progress import progress
from kronbench.restore.request import Request
from kronbench.restore.results import write_results
from kronbench.restore.series import SeriesFiller
from kroncov.trust import collecting

Say = Callable[[str], None]


def choose_filler(source: Source, gaps: Gaps, request: Request, saved: Any = None) -> Filler:
    if np.isinf(gaps.damaged).any():
        raise UserError(
            f"{source.path} holds infinities. If they are gaps, pass --missing-value inf (or -inf)."
        )
    if np.isnan(gaps.damaged).all():
        raise UserError(f"{source.path} has no observed entry.")
    if source.is_field and (isinstance(saved, kroncov.KroneckerField) if saved else request.suits_a_field):
        return FieldFiller(source, request, gaps, saved)
    return (SeriesFiller if source.is_series else MatrixFiller)(source, request, gaps, saved)


def intention(filler: Filler) -> str:
    count, total = filler.gaps.wanted.sum(), np.count_nonzero(filler.source.places >= 0)
    return f"{count:,} of {total:,} entries ({100 * count / total:.3g}%) with {filler.title}"


def forecast(source: Source, gaps: Gaps, request: Request) -> list[tuple[str, str]]:
    """What `restore` would do and say before it fits, as headings and sentences."""
    try:
        filler = choose_filler(source, gaps, request)
        with _blaming(source):
            notes = gaps.notes + filler.notes + notes_on(filler.screen(), filler)
    except UserError as error:
        return [("restore", f"would stop: {error}"), *(("note", note) for note in gaps.notes)]
    deed = f"would fill {intention(filler)}" if gaps.wanted.any() else "would find no gaps to fill"
    return [("restore", deed), *(("note", note) for note in notes)]


def restore(filler: Filler, outputs: Outputs, say: Say) -> None:
    source, request, gaps = filler.source, filler.request, filler.gaps
    for note in gaps.notes + filler.notes:
        say(f"Note: {note}")
    has_a_task = (
        "model" in outputs.files or request.detect or request.max_gap or request.keep_empty or request.totals
    )
    if filler.is_new and not (gaps.wanted.any() or has_a_task):
        with _blaming(source):
            for note in notes_on(filler.screen(), filler):
                say(f"Note: {note}")
        raise UserError(
            f"{source.path} has no gaps to fill. Mark them with NaN, a --mask or a --missing-value it holds. "
            "To find bad entries, pass --detect."
        )
    source.check_writable(outputs.restored)
    say(f"Filling {intention(filler)}{', and looking for bad ones' if request.detect else ''}.")
    with _blaming(source), progress() as advance:
        with collecting() as findings:
            filling = filler.fill(advance)
        estimate = estimate_of(filler, findings)
    # --detect says itself what became of the wild entries.
    for note in notes_on((each for each in findings if not (request.detect and len(each.places))), filler):
        say(f"Note: {note}")
    with outputs.staged(source, say) as drafts, _blaming(source), collecting():
        said = write_results(filler, filling, drafts)
    for line in said + estimate_lines(estimate, filler):
        say(line)
    for name, path in outputs.files.items():
        say(f"{name:<12} {path}")


@contextmanager
def _blaming(source: Source) -> Iterator[None]:
    """What the library refuses is a fault of this file."""
    try:
        yield
    except UserError:
        raise
    except ValueError as error:
        raise UserError(f"{source.path}: {error}") from None
    except MemoryError:
        raise UserError(f"{source.path}: the fit needs more memory. Restore it in parts.") from None
