"""The files that a run leaves: the restored copy, and what lets the user judge it."""

from pathlib import Path

import numpy as np

from kronbench.formats import Source
from kronbench.restore.filler import Filler, Filling
from kronbench.restore.series import SeriesFiller
from kronbench.store.models import save_model
from kroncov.validation import LEVEL

MOST_CHANGES_SHOWN = 20
STD_DIGITS = 3
SCORE_DECIMALS = 2


def write_results(filler: Filler, filling: Filling, paths: dict[str, Path]) -> list[str]:
    """Returns what there is to say of them. A gap that the model has no answer for stays as it is."""
    source, gaps, markers = filler.source, filler.gaps, filler.request.markers
    changed = (gaps.wanted | filling.repaired) & np.isfinite(filling.values)
    losses, written = source.write(paths["restored"], changed, filling.values, markers)
    said = [f"Note: {loss}" for loss in losses]

    # In whole numbers a repair may round to the value that it was to replace.
    replaced = source.as_stored(filling.repaired) & (written != source.file.values)

    filling.std = std = np.where(changed, filling.std, np.where(np.isnan(gaps.damaged), np.nan, 0))
    in_colour = "channel" in source.array.dims and not source.is_series
    np.save(
        paths["deviations"],
        source.as_stored(std) if source.is_series else np.moveaxis(std, -1, 1) if in_colour else std,
    )
    filler.draw(filling, changed, paths["picture"])
    if "uncertainty" in paths:
        ends = {f"low_{100 * LEVEL:.0f}": filling.low, f"high_{100 * LEVEL:.0f}": filling.high}
        layers = {"std": std} | {name: np.where(changed, end, np.nan) for name, end in ends.items()}
        stored = {name: source.as_stored(_rounded(layer, std)) for name, layer in layers.items()}
        stored |= {"filled": source.as_stored(gaps.wanted & changed)} | (
            {"repaired": replaced} if "changes" in paths else {}
        )
        source.file.write_layers(paths["uncertainty"], source.as_stored(changed), {"value": written} | stored)
    if "changes" in paths:
        said += _list_changes(source, replaced, written, filling.scores, paths["changes"])
        events = source.file.listing(source.as_stored(filling.possible_events), {"value": source.file.values})
        source.file.write_list(paths["events"], events)
        if len(events):
            said.append(
                f"{len(events):,} strange entries may be real events. They are left, and listed as events."
            )
    if isinstance(filler, SeriesFiller) and "totals" in paths:
        source.file.write_list(paths["totals"], filler.totals())
    for number, draw in enumerate(filler.draws(), 1):
        source.write(paths[f"draw {number}"], changed, draw, markers)
    if "model" in paths:
        save_model(filler.model, paths["model"])
    return said


def _list_changes(
    source: Source, replaced: np.ndarray, new: np.ndarray, scores: np.ndarray, path: Path
) -> list[str]:
    facts = {"old": source.file.values, "new": new, "score": source.as_stored(scores.round(SCORE_DECIMALS))}
    listing = source.file.listing(replaced, facts)
    source.file.write_list(path, listing)
    if listing.empty:
        return ["No observed entry was replaced: the others contradict none."]
    strangest = listing.nlargest(MOST_CHANGES_SHOWN, "score")
    part = f" The {len(strangest)} strangest:" if len(strangest) < len(listing) else ""
    return [
        f"Replaced {len(listing):,} observed entries that the others contradict.{part}",
        strangest.to_string(index=False),
    ]


def _rounded(values: np.ndarray, std: np.ndarray) -> np.ndarray:
    """To the first digits of the deviation. Further ones would mean nothing."""
    scale = 10 ** (STD_DIGITS - np.ceil(np.log10(np.where(std > 0, std, 1))))
    return np.where(std > 0, np.round(values * scale) / scale, values)
