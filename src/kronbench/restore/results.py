"""The files that a run leaves: the restored copy, and what lets the user judge it."""

import numpy as np

from kronbench.restore.filling import LEVEL, Filler, Filling
from kronbench.restore.gaps import Gaps
from kronbench.restore.outputs import Outputs
from kronbench.restore.picture import save_comparison
from kronbench.restore.series_picture import save_longest_gaps
from kronbench.store.models import save_model

MOST_CHANGES_SHOWN = 20
STD_DIGITS = 3


def write_results(filler: Filler, gaps: Gaps, filling: Filling, outputs: Outputs) -> list[str]:
    """Returns what there is to say of them."""
    source, changed = filler.source, gaps.wanted | filling.repaired
    losses, written = source.write(outputs.restored, changed, filling.values, filler.request.markers)
    said = [f"Note: {loss}" for loss in losses]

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
        flags = {"filled": gaps.wanted} | ({"repaired": filling.repaired} if outputs.changes else {})
        stored |= {name: source.as_stored(flag) for name, flag in flags.items()}
        source.file.write_layers(outputs.flags, source.as_stored(changed), {"value": written} | stored)
    if outputs.changes:
        facts = {
            "old": source.file.values,
            "new": written,
            "score": source.as_stored(filling.scores.round(2)),
        }
        listing = source.file.listing(source.as_stored(filling.repaired), facts)
        source.file.write_list(outputs.changes, listing)
        said.append(f"Replaced {len(listing):,} observed entries that the others contradict.")
        if len(listing):
            strangest = listing.nlargest(MOST_CHANGES_SHOWN, "score")
            said += ["The strangest of them:"] * (len(strangest) < len(listing)) + [
                strangest.to_string(index=False)
            ]
    if outputs.model:
        save_model(filler.fitted, outputs.model)
    return said


def _rounded(values: np.ndarray, std: np.ndarray) -> np.ndarray:
    """To the first digits of the deviation. Further ones would mean nothing."""
    scale = 10 ** (STD_DIGITS - np.ceil(np.log10(np.where(std > 0, std, 1))))
    return np.where(std > 0, np.round(values * scale) / scale, values)
