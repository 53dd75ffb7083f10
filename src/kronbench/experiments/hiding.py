"""Draw samples, hide entries of them, and keep the answers: what a cell of `imputation` starts from."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator

from kronbench.data.mask import Mask
from kronbench.data.normalise import own_units
from kronbench.data.scaling import centre_and_scale
from kronbench.data.splits import overlap_of_draws
from kronbench.experiments.base import is_series


class Draw(NamedTuple):
    """Samples in the file's order. `truth` is NaN where nothing is scored, and `pool` counts the data's."""

    truth: np.ndarray
    damaged: np.ndarray
    centre: float
    scale: float
    pool: int


def usable(data: xr.Dataset) -> np.ndarray:
    """The samples that have an observed entry."""
    values = data["matrices"].values
    return np.flatnonzero(np.isfinite(values).reshape(len(values), -1).any(axis=1))


def period_of(data: xr.Dataset) -> int | None:
    return int(data.attrs.get("period", 0)) or None


def mask_of(data: xr.Dataset, mask: Mask, share: float, rng: Generator) -> np.ndarray:
    readings = data["matrices"].copy(data=own_units(data["matrices"].values, data))
    return mask.draw(readings, share, rng, period_of(data))


def whole(data: xr.Dataset, hidden: np.ndarray) -> Draw:
    """All of the data, less the `hidden` entries."""
    truth = data["matrices"].values
    damaged = np.where(hidden, np.nan, truth)
    return Draw(truth, damaged, *centre_and_scale(damaged), len(truth))


def withheld(data: xr.Dataset, scored: np.ndarray | bool) -> Draw:
    """The data as it came, with the answers that its own truth has for the `scored` ones of its gaps."""
    damaged = data["matrices"].values
    truth = np.where(np.isnan(damaged) & scored, data["truth"].values, damaged)
    return Draw(truth, damaged, *centre_and_scale(damaged), len(truth))


def some_samples(
    data: xr.Dataset, mask: Mask, share: float, counts: list[int], count: int, rng: Generator
) -> Draw:
    """`count` samples of a stack. Draws of all `counts` are nested, and share their scale and answers."""
    pool = usable(data)
    drawn = rng.permutation(pool)[: max(counts)]
    hidden = mask_of(data.isel(sample=np.sort(drawn)), mask, share, rng)
    if not mask.built_in:  # a user's mask may tell samples apart by their place in the file
        hidden = hidden[np.argsort(np.argsort(drawn))]
    truth = data["matrices"].values[drawn].astype(float)
    damaged = np.where(hidden, np.nan, truth)
    truth[min(counts) :] = np.nan
    order = np.argsort(drawn[:count])
    return Draw(truth[order], damaged[order], *centre_and_scale(damaged), len(pool))


def divide(data: xr.Dataset, draw: Draw) -> tuple[xr.Dataset, xr.Dataset]:
    """What `fit` is given, and what is kept from it. A stack is centred and scaled, and a series is not."""
    centre, scale = (0.0, 1.0) if is_series(data) else (draw.centre, draw.scale)
    gaps, dims = np.isnan(draw.damaged), data["matrices"].dims
    n_train, n_test = int((~gaps).sum()), int(np.isfinite(draw.truth[gaps]).sum())
    # Draws share hidden entries, and those of a stack share samples too.
    shared = 0.0 if is_series(data) else overlap_of_draws(len(gaps), draw.pool)
    low, high = data.attrs.get("range", (0, 1))
    both = {"n_test": n_test, "period": period_of(data) or 0}
    hidden = {
        "gaps": (dims, gaps),
        "answers": ("gap", (draw.truth[gaps] - centre) / scale),
        "readings": ("gap", own_units(draw.truth[gaps], data)),
        "to_own_units": scale * (high - low),  # the size of a method's unit in the data's
        "scaled_unit": draw.scale / scale,  # the size of the unit of `mse` in a method's
        "n_train": n_train,
        "overlap": max(n_test / max(n_train, 1), shared),
    }
    return xr.Dataset({"matrices": (dims, (draw.damaged - centre) / scale), **both}), xr.Dataset(
        hidden | both
    )
