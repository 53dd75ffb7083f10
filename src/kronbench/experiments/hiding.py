"""Draw samples, hide entries of them, and keep the answers: what a cell of `imputation` starts from."""

from typing import NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator

from kronbench.data.mask import Mask
from kronbench.data.normalise import is_standardised, own_units
from kronbench.data.scaling import Scale, standardiser
from kronbench.data.splits import overlap_of_draws
from kronbench.experiments.base import is_series


class Draw(NamedTuple):
    """Samples in the file's order. `truth` is NaN where nothing is scored, and `pool` counts the data's.

    `basis` holds the entries that every scale is taken from. None of them is hidden.
    """

    truth: np.ndarray
    damaged: np.ndarray
    basis: np.ndarray
    pool: int


def usable(data: xr.Dataset) -> np.ndarray:
    """The samples that have an observed entry."""
    values = data["matrices"].values
    return np.flatnonzero(np.isfinite(values).reshape(len(values), -1).any(axis=1))


def period_of(data: xr.Dataset) -> int | None:
    return int(data.attrs.get("period", 0)) or None


def mask_of(data: xr.Dataset, mask: Mask, share: float, rng: Generator) -> np.ndarray:
    readings = data["matrices"].copy(data=own_units(data)(data["matrices"].values))
    return mask.draw(readings, share, rng, period_of(data))


def whole(data: xr.Dataset, hidden: np.ndarray) -> Draw:
    """All of the data, less the `hidden` entries."""
    truth = data["matrices"].values
    damaged = np.where(hidden, np.nan, truth)
    return Draw(truth, damaged, damaged, len(truth))


def withheld(data: xr.Dataset, scored: np.ndarray | bool) -> Draw:
    """The data as it came, with the answers that its own truth has for the `scored` ones of its gaps."""
    damaged = data["matrices"].values
    truth = np.where(np.isnan(damaged) & scored, data["truth"].values, damaged)
    return Draw(truth, damaged, damaged, len(truth))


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
    return Draw(truth[order], damaged[order], damaged, len(pool))


def input_scale(data: xr.Dataset, draw: Draw) -> Scale:
    """The map to a method's units. A series keeps its own, unless it is to be standardised."""
    each_entry = is_standardised(data)
    return Scale() if is_series(data) and not each_entry else standardiser(draw.basis, each_entry)


def divide(data: xr.Dataset, draw: Draw) -> tuple[xr.Dataset, xr.Dataset]:
    """What `fit` is given, and what is kept from it."""
    scale, own = input_scale(data, draw), own_units(data)
    gaps, dims = np.isnan(draw.damaged), data["matrices"].dims
    n_train, n_test = int((~gaps).sum()), int(np.isfinite(draw.truth[gaps]).sum())
    # Draws share hidden entries, and those of a stack share samples too.
    shared = 0.0 if is_series(data) else overlap_of_draws(len(gaps), draw.pool)
    both = {"n_test": n_test, "period": period_of(data) or 0}
    to_own = scale.at(gaps).unit / own.at(gaps).unit  # the size of a method's unit in the data's
    hidden = {
        "gaps": (dims, gaps),
        "answers": ("gap", scale(draw.truth)[gaps]),
        "readings": ("gap", own(draw.truth)[gaps]),
        "to_own_units": ("gap", to_own) if np.ndim(to_own) else to_own,
        "scaled_unit": standardiser(own(draw.basis)).unit,  # the size of the unit of `mse` in the data's
        "n_train": n_train,
        "overlap": max(n_test / max(n_train, 1), shared),
    }
    given = {"matrices": (dims, scale(draw.damaged)), "standardised": is_standardised(data)}
    return xr.Dataset(given | both), xr.Dataset(hidden | both)
