"""One run of `kronbench restore`, from the file to its results."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np

from kronbench.data.overview import tick_labels
from kronbench.errors import UserError
from kronbench.formats import Source
from kronbench.restore.filling import Filler, Filling
from kronbench.restore.gaps import Gaps
from kronbench.restore.matrices import MatrixFiller
from kronbench.restore.outputs import Outputs
from kronbench.restore.progress import progress
from kronbench.restore.request import Request
from kronbench.restore.results import write_results
from kronbench.restore.series import SeriesFiller
from kronbench.restore.trial import Trial, hold_out, try_on

Say = Callable[[str], None]
MOST_WARNINGS = 10  # tiles may each have their own
# A model's advice is for Python. This is what it means on the command line.
ADVICE = {
    "Raise max_iter or tol.": "Judge the fill by its estimated error.",
    "To replace them, set them to NaN.": "They stay as they are; --detect replaces them.",
    "Set them to NaN, or use AdaptiveKronecker, which goes without them.": "--detect replaces them.",
    "Use AdaptiveKronecker or KroneckerSeries.": "Leave --model out, or pass --time-axis for a series.",
}


def choose_filler(source: Source, gaps: Gaps, request: Request, saved: Any = None) -> Filler:
    if np.isinf(gaps.damaged).any():
        raise UserError(
            f"{source.path} holds infinities. If they are gaps, pass --missing-value inf (or -inf)."
        )
    if np.isnan(gaps.damaged).all():
        raise UserError(f"{source.path} has no observed entry.")
    return (SeriesFiller if source.is_series else MatrixFiller)(source, request, saved, gaps.damaged)


def intention(filler: Filler, gaps: Gaps) -> str:
    count, total = gaps.wanted.sum(), filler.source.file.values.size
    return f"{count:,} of {total:,} entries ({100 * count / total:.3g}%) with {filler.title}"


def forecast(source: Source, gaps: Gaps, request: Request) -> list[tuple[str, str]]:
    """What `restore` would do and say before it fits, as headings and sentences."""
    try:
        filler = choose_filler(source, gaps, request)
    except UserError as error:
        return [("restore", f"would stop: {error}"), *(("note", note) for note in gaps.notes)]
    deed = f"would fill {intention(filler, gaps)}" if gaps.wanted.any() else "would find no gaps to fill"
    return [("restore", deed), *(("note", note) for note in gaps.notes + filler.notes)]


def restore(filler: Filler, gaps: Gaps, outputs: Outputs, say: Say) -> None:
    source, request = filler.source, filler.request
    for note in gaps.notes + filler.notes:
        say(f"Note: {note}")
    if filler.is_new and not (
        gaps.wanted.any() or outputs.model or request.detect or request.max_gap or request.keep_empty
    ):
        raise UserError(
            f"{source.path} has no gaps to fill. Mark them with NaN, a --mask or a --missing-value it holds. "
            "To find bad entries, pass --detect."
        )
    source.check_writable(outputs.restored)
    if outputs.model:
        filler.check_savable()
    also = ", and looking for bad ones" if request.detect else ""
    say(f"Filling {intention(filler, gaps)}{also}.")
    try:
        filling, trial, cautions = _fill_and_try(filler, gaps)
    except ValueError as error:
        raise UserError(f"{source.path}: {error}") from None
    except MemoryError:
        raise UserError(f"{source.path}: the fit needs more memory. Restore it in parts.") from None
    for caution in cautions:
        say(f"Note: {caution}")
    if not np.isfinite(filling.values[gaps.wanted | filling.repaired]).all():
        raise UserError(
            f"{source.path}: the model found no finite fill. Look for wild values, or try --scale."
        )

    with outputs.staged(source, say) as drafts:
        said = write_results(filler, gaps, filling, drafts)
    for line in said + _estimate(trial, filler):
        say(line)
    for name, path in outputs.paths().items():
        say(f"{name:<12} {path}")


def _fill_and_try(filler: Filler, gaps: Gaps) -> tuple[Filling, Trial | None, list[str]]:
    """With what the model warned of. The trial's warnings would be about data that the user does not have."""
    held = hold_out(filler, gaps.damaged, gaps.wanted, filler.request.seed)
    fits = filler.parts(gaps.wanted, trial=False) + (filler.parts(held, trial=True) if held.any() else 0)
    with progress(fits) as done:
        with warnings.catch_warnings(record=True, action="always", category=UserWarning) as caught:
            filling = filler.fill(gaps.damaged, gaps.wanted, trial=False, done=done)
        filling.clip(*filler.limits)
        doubted = filling.repaired | filler.ignored
        sound, held = np.where(doubted, np.nan, gaps.damaged), held & ~doubted
        with warnings.catch_warnings(action="ignore"):
            trial = try_on(held, filler, sound, done) if held.any() else None
    messages = list(dict.fromkeys(_in_our_words(str(warning.message)) for warning in caught or []))
    if len(messages) > MOST_WARNINGS:
        messages[MOST_WARNINGS:] = [f"The model gave {len(messages) - MOST_WARNINGS} more such warnings."]
    return filling, trial, messages


def _in_our_words(warning: str) -> str:
    for theirs, ours in ADVICE.items():
        warning = warning.replace(theirs, ours)
    return warning


def _estimate(trial: Trial | None, filler: Filler) -> list[str]:
    if trial is None:
        return ["No error estimate: there are no gaps, or too few observed entries to hold some out."]
    source, axis, names = filler.source, filler.channel_axis, []
    if axis is not None:
        dim = str(source.array.dims[axis])
        names = [name if source.is_series else f"{dim} {name}" for name in tick_labels(source.data, dim)]
    if "unit" in source.data.coords:
        units = (unit.strip("()[]") for unit in source.data["unit"].to_numpy().tolist())
        names = [f"{name} ({unit})" if unit else name for name, unit in zip(names, units, strict=True)]
    lines = trial.lines(axis, names, pooled=not source.is_series)
    if not filler.is_new:
        lines.append("If the saved model was fitted to this very file, that estimate is too low.")
    return lines
