"""The little of a cell that the report draws: a few pictures, one map, or two stretches of a series."""

import numpy as np
import pandas as pd
import xarray as xr

from kronbench.data.mask import picture_axes
from kronbench.data.normalise import own_units
from kronbench.experiments.base import MATRICES, is_field, is_series, line_labels
from kronbench.experiments.hiding import Draw, gaps_of, input_scale
from kronbench.experiments.uncertainty import interval_of
from kroncov.validation import label_gaps

PICTURES = 5
STRETCHES = ("stretch", "step")
GAP_QUANTILES = (0.5, 0.9)  # a usual gap and a long one, chosen by length alone and never by a method's error
STRETCH_STEPS = (72, 480)  # three times the longer gap, within these bounds


def view_of(data: xr.Dataset, draw: Draw) -> xr.Dataset:
    """`truth` and `damaged` as they are drawn, and `place`: which gap of the cell each entry is, or -1."""
    gaps = gaps_of(data, draw)
    place = np.where(gaps, gaps.cumsum().reshape(gaps.shape) - 1, -1)
    scale, own = input_scale(data, draw), own_units(data)
    scored = gaps & np.isfinite(draw.truth)
    if is_series(data) or is_field(data):
        arrays = {"truth": own(draw.truth), "damaged": own(draw.damaged), "place": place}
        arrays |= {"offset": own(scale.centre), "unit": scale.unit / own.unit}
        dims = STRETCHES if is_series(data) else MATRICES
        if is_series(data):
            at, titles = _stretches(data, gaps, scored)
        else:  # the frame with the most hidden cells, of those that are not lost whole
            frame = np.argmax(scored.sum(axis=(1, 2)) * np.isfinite(draw.damaged).any(axis=(1, 2)))
            at, titles = (np.array([frame]),), [_moment(data["time"].values[frame])]
            arrays["domain"] = data["domain"].values
        view = {name: (dims, np.broadcast_to(x, gaps.shape)[at]) for name, x in arrays.items()}
        return xr.Dataset(view | {"title": (dims[0], titles)}, line_labels(data))
    axes = picture_axes(data["matrices"].dims)
    first = (slice(PICTURES), *(slice(None) if axis in axes else 0 for axis in range(1, gaps.ndim)))
    truth, damaged = (scale(each)[first] for each in (draw.truth, draw.damaged))
    arrays = {"truth": truth, "damaged": damaged, "place": place[first]}
    return xr.Dataset({name: (MATRICES, values) for name, values in arrays.items()}, line_labels(data))


def exhibit_of(hidden: xr.Dataset, result: xr.Dataset) -> xr.Dataset:
    """The cell's view, with a method's fill and error bars in its gaps."""
    place, damaged = hidden["shown_place"].values, hidden["shown_damaged"].values
    series, kept = (
        "shown_stretch" in hidden.dims,
        ("shown_truth", "shown_damaged", "shown_title", "shown_domain"),
    )
    view = hidden[[name for name in kept if name in hidden]]
    view = view.rename({name: str(name).removeprefix("shown_") for name in view.data_vars})
    fills = {"restored": result["fill"].values}
    if series and (ends := interval_of(result)) is not None:
        fills |= {"low": ends[0], "high": ends[1]}
    offset, unit = (np.asarray(hidden.get(f"shown_{name}", x)) for name, x in (("offset", 0), ("unit", 1)))
    arrays = {name: np.where(place < 0, damaged, offset + unit * x[place]) for name, x in fills.items()}
    if not series and "std" in result:
        arrays["std"] = np.where(place < 0, 0.0, abs(unit) * result["std"].values[place])
    view = view.rename({dim: str(dim).removeprefix("shown_") for dim in view.dims})
    return view.assign({name: (view["truth"].dims, values) for name, values in arrays.items()})


def beside(hidden: xr.Dataset, view: xr.Dataset) -> xr.Dataset:
    """`hidden` with the view, under names that keep its axes apart from those of the whole cell."""
    return hidden.merge(view.rename({name: f"shown_{name}" for name in {*view.variables, *view.dims}}))


def _stretches(
    data: xr.Dataset, gaps: np.ndarray, scored: np.ndarray
) -> tuple[tuple[np.ndarray, ...], list[str]]:
    runs = label_gaps(gaps.T)[0].T  # each channel as a sample
    lengths = np.bincount(runs.ravel())
    by_length = np.argwhere(scored)[np.argsort(lengths[runs[scored]], kind="stable")]
    chosen = by_length[(np.array(GAP_QUANTILES) * len(by_length)).astype(int)]
    width = min(len(gaps), int(np.clip(3 * lengths[runs[tuple(chosen[-1])]], *STRETCH_STEPS)))
    middles = [
        int(np.flatnonzero(runs[:, channel] == runs[step, channel]).mean()) for step, channel in chosen
    ]
    starts = np.clip(np.array(middles) - width // 2, 0, len(gaps) - width)
    titles = [
        f"channel {data['channel'].values[channel]}, from {_moment(data['time'].values[start])}"
        for start, channel in zip(starts, chosen[:, 1], strict=True)
    ]
    return (starts[:, None] + np.arange(width), chosen[:, 1:]), titles


def _moment(time: np.generic) -> str:
    return f"{pd.Timestamp(time):%Y-%m-%d %H:%M}" if time.dtype.kind == "M" else f"step {time}"
