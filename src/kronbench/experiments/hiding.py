"""Draw samples, hide entries of them, and keep the answers: what a cell of `imputation` starts from."""

from typing import Any, NamedTuple

import numpy as np
import xarray as xr
from numpy.random import Generator

from kronbench.data.mask import Mask
from kronbench.data.normalise import is_standardised, own_units
from kronbench.data.scaling import Scale, entry_scale, standardiser
from kronbench.data.splits import overlap_of_draws
from kronbench.experiments.base import is_field, is_series, line_labels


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


def window_of(data: xr.Dataset) -> int | None:
    """The steps of a window, if the series is cut into train and test windows."""
    return data.attrs.get("window")


def gaps_of(data: xr.Dataset, draw: Draw) -> np.ndarray:
    """The entries to fill: all that are missing, but for a field's land."""
    return np.isnan(draw.damaged) & (data["domain"].values if is_field(data) else True)


def mask_of(data: xr.Dataset, mask: Mask, share: float, rng: Generator) -> np.ndarray:
    readings = data["matrices"].copy(data=own_units(data)(data["matrices"].values))
    period = period_of(data)
    return mask.draw(readings, share=share, rng=rng, period=period, window_steps=window_of(data) or period)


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
    """The map to a method's units. A whole series or field keeps its own, unless it is to be standardised."""
    if is_standardised(data) or window_of(data):
        return entry_scale(draw.basis)
    return Scale() if is_series(data) or is_field(data) else standardiser(draw.basis)


def divide(data: xr.Dataset, draw: Draw) -> tuple[xr.Dataset, xr.Dataset]:
    """What `fit` is given, and what is kept from it."""
    scale, own = input_scale(data, draw), own_units(data)
    gaps, seen, dims = gaps_of(data, draw), np.isfinite(draw.damaged), data["matrices"].dims
    scored = gaps & np.isfinite(draw.truth)
    n_train, n_test = int(seen.sum()), int(scored.sum())
    # Draws share hidden entries. Those of a stack share samples too, and a field's may share a few frames.
    shared = 0.0 if is_series(data) else overlap_of_draws(len(gaps), draw.pool)
    if is_field(data):
        shared = overlap_of_draws(n_test, max(n_test + seen[scored.any(axis=(1, 2))].sum(), 1))
    both = {"n_test": n_test, "period": period_of(data) or 0}
    to_own = scale.at(gaps).unit / own.at(gaps).unit  # the size of a method's unit in the data's
    basis = own(draw.basis)[..., data["scored"].values if "scored" in data else slice(None)]
    hidden = {
        "gaps": (dims, gaps),
        "answers": ("gap", scale(draw.truth)[gaps]),
        "readings": ("gap", own(draw.truth)[gaps]),
        "to_own_units": ("gap", to_own) if np.ndim(to_own) else to_own,
        "scaled_unit": standardiser(basis).unit,  # the size of the unit of `mse` in the data's
        "n_train": int(np.isfinite(draw.basis).sum()) if window_of(data) else n_train,
        "overlap": max(n_test / max(n_train, 1), shared),
    }
    given = {"matrices": (dims, scale(draw.damaged))} | _described(data)
    if window_of(data):
        given |= {"train": (("earlier", "channel"), scale(draw.basis)), "window": window_of(data)}
    return xr.Dataset(given | both), xr.Dataset(hidden | both)


def _described(data: xr.Dataset) -> dict[str, Any]:
    """What a fit may know of the data beside its entries."""
    each_entry = is_standardised(data) or bool(window_of(data))
    facts: dict[str, Any] = {name: data[name].variable for name in ("domain", "scored") if name in data}
    if is_series(data):
        facts["names"] = "channel", data["channel"].values.astype(str)
        facts["in_own_units"] = not each_entry and own_units(data) == Scale()
    if is_field(data):
        times = data["time"].values
        stored = times.astype(np.int64) if times.dtype.kind == "M" else times
        facts |= {"times": ("sample", stored, {"type": str(times.dtype)}), **line_labels(data)}
    return facts | {"standardised": each_entry}
