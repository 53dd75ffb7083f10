"""The error of a fill, estimated on observed entries that are hidden in the shape of the real gaps."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from kronbench.formats.guards import listed
from kronbench.restore.baselines import interpolations, mean_fills
from kronbench.restore.filling import LEVEL, Filler
from kroncov.holdout import validation_mask

ENOUGH = 300  # held-out entries, for an RMSE within about a tenth
ENOUGH_A_CHANNEL = 30
MOST = 0.1  # of the observed entries; with more hidden, the trial would be a harder task than the real one
MOST_LINES = 50
TURN = 360  # degrees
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
    pattern, missing = filler.trial_area(wanted), np.isnan(damaged)
    if not pattern.any():
        return pattern
    least = ENOUGH
    if filler.source.is_series:  # it is one sample, of the channels that have gaps
        gappy = pattern.any(axis=0)
        least = max(ENOUGH, ENOUGH_A_CHANNEL * gappy.sum())
        pattern, missing = pattern[None][..., gappy], missing[None][..., gappy]
    most = MOST * np.sum(~missing) / max(np.sum(~pattern), 1)
    rng = np.random.default_rng(seed)
    held = validation_mask(pattern, rng, most, missing & ~pattern, filler.moves, least) & ~missing
    if filler.source.is_series:
        held, part = np.zeros_like(wanted), held[0]
        held[:, gappy] = part & (~part & ~missing[0]).any(axis=0)  # no channel loses its last reading
    return held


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
