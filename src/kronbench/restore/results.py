"""The files that a run leaves: the restored copy, and what lets the user judge it."""

from pathlib import Path

import numpy as np

from kronbench.formats import Source
from kronbench.formats.guards import listed
from kronbench.restore.channels import names_of
from kronbench.restore.filling import LEVEL, Filler, Filling
from kronbench.restore.gaps import Gaps
from kronbench.restore.outputs import Outputs
from kronbench.restore.picture import save_comparison
from kronbench.restore.series_picture import save_longest_gaps
from kronbench.restore.suspects import lost_events
from kronbench.store.models import save_model

MOST_CHANGES_SHOWN = 20
STD_DIGITS = 3
SCORE_DECIMALS = 2


def write_results(filler: Filler, gaps: Gaps, filling: Filling, outputs: Outputs) -> list[str]:
    """Returns what there is to say of them."""
    source, changed = filler.source, gaps.wanted | filling.repaired
    losses, written = source.write(outputs.restored, changed, filling.values, filler.request.markers)
    said = [f"Note: {loss}" for loss in losses]

    # In whole numbers a repair may round to the value that it was to replace.
    replaced = source.as_stored(filling.repaired) & (written != source.file.values)

    std = np.where(changed, filling.std, np.where(np.isnan(gaps.damaged), np.nan, 0))
    if source.is_series:
        np.save(outputs.uncertainty, source.as_stored(std))
        save_longest_gaps(source.data, gaps.damaged, changed, filling, outputs.picture)
    else:
        np.save(outputs.uncertainty, np.moveaxis(std, -1, 1) if "channel" in source.array.dims else std)
        after = np.where(changed, filling.values, gaps.damaged)
        before = np.where(changed, np.nan, gaps.damaged)
        scaled = filler.channel_axis if filler.is_scaled else None
        save_comparison(source.data, before, after, std, outputs.picture, scaled)
    if outputs.flags:
        ends = {f"low_{100 * LEVEL:.0f}": filling.low, f"high_{100 * LEVEL:.0f}": filling.high}
        layers = {"std": std} | {name: np.where(changed, end, np.nan) for name, end in ends.items()}
        stored = {name: source.as_stored(_rounded(layer, std)) for name, layer in layers.items()}
        stored |= {"filled": source.as_stored(gaps.wanted)} | (
            {"repaired": replaced} if outputs.changes else {}
        )
        source.file.write_layers(outputs.flags, source.as_stored(changed), {"value": written} | stored)
    if outputs.changes:
        said += _list_changes(source, replaced, written, filling.scores, outputs.changes)
    if source.is_series and (lost := lost_events(gaps.damaged, filling.repaired)):
        said.append(
            "Note: Readings were replaced in channels that mostly rest at one value: "
            f"{listed(np.take(names_of(source), lost), 6)}. There a rare event, such as a downpour, looks "
            "like a spike. --trust CHANNEL keeps a channel's readings."
        )
    if outputs.model:
        save_model(filler.fitted, outputs.model)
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
