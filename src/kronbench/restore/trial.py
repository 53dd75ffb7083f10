"""The error of a fill, estimated on observed entries that are hidden in the shape of the real gaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from kronbench.formats.guards import listed
from kronbench.restore.baselines import interpolations, mean_fills
from kronbench.restore.filling import LEVEL, Filler
from kronbench.restore.suspects import TURN
from kroncov.holdout import label_gaps, validation_mask

ENOUGH = 300  # held-out entries, for an RMSE within about a tenth
ENOUGH_A_CHANNEL = 30
FEWEST_A_CHANNEL = 10  # the error of fewer is mostly chance
MOST = 0.1  # of the observed entries; with more hidden, the trial would be a harder task than the real one
LARGE = 0.5  # of the entries that may be held out; a larger gap would seldom find room beside the others
MOST_LINES = 50
MODEL = "model"
BASELINES = {"mean fill": mean_fills, "linear interpolation": interpolations}


@dataclass(frozen=True)
class Trial:
    """One value for each held-out entry."""

    places: tuple[np.ndarray, ...]
    errors: dict[str, np.ndarray]  # of the model and of each baseline
    covered: np.ndarray

    def rmse(self, chosen: Any = slice(None)) -> dict[str, float]:
        return {name: _rmse(errors[chosen]) for name, errors in self.errors.items()}

    def summary(self, chosen: Any = slice(None)) -> str:
        rmse = self.rmse(chosen)
        baselines = "; ".join(f"{name}: {rmse[name]:.4g}" for name in BASELINES)
        return (
            f"RMSE {rmse[MODEL]:.4g} ({baselines}); {LEVEL:.0%} intervals cover "
            f"{self.covered[chosen].mean():.0%} of {len(self.covered[chosen]):,} entries"
        )

    def lines(self, axis: int | None, names: Sequence[str], pooled: bool) -> list[str]:
        """`names` are those of the channels along `axis`. Errors in different units are not `pooled`."""
        channels = (
            {}
            if axis is None
            else {names[at]: self.places[axis] == at for at in np.unique(self.places[axis])}
        )
        is_listed = len(channels) <= MOST_LINES
        lines = [
            "Estimated error, on held-out entries"
            + (f": {self.summary()}." if pooled or not is_listed else ":")
        ]
        rmse = {name: self.rmse(chosen) for name, chosen in channels.items()} or {"": self.rmse()}
        if not is_listed:
            worst = sorted(rmse, key=lambda name: -rmse[name][MODEL])[: MOST_LINES // 5]
            channels = {name: channels[name] for name in worst}
            lines.append(f"The {len(worst)} of {len(rmse):,} channels with the largest error:")
        lines += [f"  {name}: {self.summary(chosen)}" for name, chosen in channels.items()]
        for baseline in BASELINES:
            if lost := [name for name, each in rmse.items() if each[baseline] < each[MODEL]]:
                where = f" in {len(lost)} of {len(rmse)} channel(s): {listed(lost, 6)}" if channels else ""
                lines.append(f"The model did worse than {baseline}{where}.")
        return lines


def hold_out(filler: Filler, damaged: np.ndarray, wanted: np.ndarray, seed: int) -> np.ndarray:
    pattern, missing, rng = filler.trial_area(wanted), np.isnan(damaged), np.random.default_rng(seed)
    if not pattern.any():
        return pattern
    if not filler.source.is_series:
        budget = MOST * np.sum(~missing)
        return _moved(pattern, _thinned(pattern, budget, LARGE * budget, rng), missing, filler, ENOUGH, rng)

    def held_in(channels: np.ndarray, least: int) -> np.ndarray:
        gaps, absent = pattern[:, channels], missing[:, channels]
        budget = MOST * np.sum(~absent)
        part = _thinned(gaps.T, budget, LARGE * budget / channels.sum(), rng).T
        return _moved(gaps[None], part[None], absent[None], filler, least, rng)[0]  # the series is one sample

    held, gappy = np.zeros_like(wanted), np.asarray(pattern.any(axis=0))
    held[:, gappy] = held_in(gappy, max(ENOUGH, ENOUGH_A_CHANNEL * gappy.sum()))
    few = gappy & (held.sum(axis=0) < FEWEST_A_CHANNEL)  # beside another channel's long outage
    if few.any() and not np.array_equal(few, gappy):
        held[:, few] |= held_in(few, ENOUGH_A_CHANNEL * few.sum())
    return held & (~held & ~missing).any(axis=0)  # no channel loses its last reading


def _moved(
    gaps: np.ndarray, part: np.ndarray, missing: np.ndarray, filler: Filler, least: int, rng: Generator
) -> np.ndarray:
    """Observed entries in the shape of a `part` of the gaps. One that was thinned takes up the budget."""
    most = MOST * np.sum(~missing) / max(np.sum(~part), 1)
    least = least if np.array_equal(part, gaps) else 1
    return validation_mask(part, rng, most, missing & ~part, filler.moves, least) & ~missing


def _thinned(gaps: np.ndarray, budget: float, large: float, rng: Generator) -> np.ndarray:
    """Of gaps that are over the budget, one share of the `large` ones and of the others. The last is cut.

    Else only the small ones would fit, and their error would pass for that of a long outage.
    """
    labels, _ = label_gaps(gaps)
    _, firsts, sizes = np.unique(labels[gaps], return_index=True, return_counts=True)
    share = budget / gaps.sum()
    if share >= 1 or sizes.max() <= large or budget < FEWEST_A_CHANNEL:
        return gaps
    # Gaps that start at one place, as when all channels fail at once, have one fate.
    turns = rng.permutation(gaps[0].size)[np.flatnonzero(gaps)[firsts] % gaps[0].size]
    quotas = np.zeros(len(sizes), int)
    for alike in (sizes > large, sizes <= large):
        totals = np.bincount(turns[alike], sizes[alike])
        left = share * totals.sum() - (totals.cumsum() - totals)
        quotas[alike] = sizes[alike] * np.clip(left / np.maximum(totals, 1), 0, 1)[turns[alike]]
    kept, boxes = np.r_[False, quotas == sizes][labels], ndimage.find_objects(labels)
    for at in np.flatnonzero((quotas > 0) & (quotas < sizes)):
        places = np.argwhere(labels[boxes[at]] == at + 1)
        distance = (np.abs(places - places[0]) / (np.ptp(places, axis=0) + 1)).max(axis=1)
        kept[boxes[at]][tuple(places[np.argsort(distance, kind="stable")[: quotas[at]]].T)] = True
    return kept if kept.any() else gaps


def try_on(held: np.ndarray, filler: Filler, damaged: np.ndarray, done: Callable[[], Any]) -> Trial:
    """Score a fit that never saw the `held` entries, and the baselines. Each of those has its best form."""
    given, truth = np.where(held, np.nan, damaged), damaged[held]
    is_angle = np.broadcast_to(filler.angles, held.shape)[held]
    filling = filler.fill(given, held, trial=True, done=done)
    filling.clip(*filler.limits)

    def errors_of(fills: np.ndarray) -> np.ndarray:
        errors = fills[held] - truth
        return np.where(is_angle, (errors + TURN / 2) % TURN - TURN / 2, errors)

    errors = {MODEL: errors_of(filling.values)}
    for name, baseline in BASELINES.items():
        forms = baseline(given, filler.source.is_series)
        if is_angle.any():  # directions are averaged as arrows
            east, north = (baseline(part(np.radians(given)), True)[0] for part in (np.sin, np.cos))
            forms = [np.where(filler.angles, np.degrees(np.arctan2(east, north)), forms[0])]
        errors[name] = min(map(errors_of, forms), key=_rmse)
    low, high = filling.low[held], filling.high[held]
    width = np.where(high - low >= TURN, TURN, (high - low) % TURN)
    covered = np.where(is_angle, (truth - low) % TURN <= width, (low <= truth) & (truth <= high))
    return Trial(np.nonzero(held), errors, covered)


def _rmse(errors: np.ndarray) -> float:
    return float(np.sqrt(np.mean(errors**2)))
