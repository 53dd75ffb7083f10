"""Which entries are gaps, which of those are to be filled, and what the user should know of them."""

from dataclasses import dataclass

import numpy as np

from kronbench.formats import Source, read_mask
from kronbench.formats.coding import equal_to
from kronbench.formats.guards import listed
from kronbench.restore.channels import chosen_channels
from kronbench.restore.request import Request
from kroncov.interpolation import run_lengths

MOST_MASKED = 0.5  # of the entries; a mask that marks more is probably inverted
STEP_ROUNDING = 1e-3  # a duration is divided by a step that was estimated from the times


@dataclass(frozen=True)
class Gaps:
    damaged: np.ndarray  # the entries as floats, with NaN in every gap
    wanted: np.ndarray  # the gaps to fill
    notes: list[str]


def find_gaps(source: Source, request: Request) -> Gaps:
    request.check(source.is_series, source.is_field)
    stored, notes = source.array.to_numpy(), list(source.notes)
    marked = equal_to(stored, request.markers)
    gaps = np.isnan(stored) | (marked.all(axis=-1, keepdims=True) if source.is_colour else marked)
    for marker in request.markers:
        if not (np.isnan(marker) or equal_to(stored, [marker]).any()):
            notes.append(f"No entry equals the --missing-value {marker:.10g}.")
    for name, marker in request.channel_markers:
        marked = equal_to(stored, [marker]) & chosen_channels(source, [name], "--missing-value")
        gaps |= marked
        if not marked.any():
            notes.append(f"No reading of {name} equals the --missing-value {marker:.10g}.")
    if request.mask:
        masked = read_mask(request.mask, source)
        gaps |= masked
        if not 0 < masked.mean() <= MOST_MASKED:
            notes.append(
                f"{request.mask} marks {masked.mean():.0%} of the entries. A mask is 0 (black) where they "
                "are sound."
            )
    damaged = np.where(gaps, np.nan, stored.astype(float))
    if source.is_series:
        left = _left_in_series(source, gaps, request, notes)
    else:  # a field's model fills lost frames, and says itself what it takes for land
        left = _left(gaps, request, [] if source.is_field and request.suits_a_field else notes)
    if source.domain is not None:
        left = left | ~source.domain
    return Gaps(damaged, gaps & ~left & (source.places >= 0), notes)


def _left(gaps: np.ndarray, request: Request, notes: list[str]) -> np.ndarray:
    """Of some gaps a stack of matrices tells little: a cell that is never observed, or a whole sample."""
    within = tuple(range(1, gaps.ndim))
    if len(gaps) > 1:
        never, what = gaps.all(axis=0, keepdims=True), "cell(s) are empty in every sample"
    else:
        lines = gaps.all(axis=1, keepdims=True) | gaps.all(axis=2, keepdims=True)
        never, what = lines, "entries lie in rows or columns that are never observed"
    whole = gaps.all(axis=within, keepdims=True)
    if never.any():
        fate = "They are filled from their neighbours; --keep-empty leaves them."
        notes.append(f"{never.sum():,} {what}. " + ("They stay empty." if request.keep_empty else fate))
    if whole.any():
        fate = (
            "Samples count as independent, so these get the mean. If they follow each other in time, "
            "--time-axis, without --model, fills them from their neighbours; --keep-empty leaves them."
        )
        said = f"Sample(s) {listed(np.flatnonzero(whole), 6)} are wholly missing. "
        notes.append(said + ("They stay empty." if request.keep_empty else fate))
    return np.asarray((never | whole) & request.keep_empty)


def _left_in_series(source: Source, gaps: np.ndarray, request: Request, notes: list[str]) -> np.ndarray:
    absent, dead = source.places < 0, gaps.all(axis=0)
    if absent.any() and source.file.can_add_rows:
        notes.append(f"The file has no row for {absent.sum():,} entries. --add-rows would add and fill them.")
    left = absent | dead
    if source.file.remarks is not None and (count := source.file.remarks.sum()):
        notes.append(f"{count:,} cell(s) hold text. No fill relies on them, and they stay as they are.")
        left |= source.file.remarks.ravel()[source.places]
    if request.max_gap:
        longest = source.timeline.in_steps(request.max_gap, "--max-gap")
        long = run_lengths(gaps) > longest + STEP_ROUNDING
        notes.append(
            f"{np.sum(long & ~left):,} entries lie in gaps longer than --max-gap, and stay as they are."
        )
        left |= long
    return left
