"""CF's stations with times of their own: ragged along one axis, or padded to one length."""

import numpy as np
import pandas as pd

from kronbench.errors import UserError
from kronbench.formats.arrays import cf
from kronbench.formats.arrays.variable import Variable, Variables
from kronbench.formats.axes import Stations
from kroncov.screening.clock import SLACK


def find_stations(variables: Variables, key: str) -> Stations | None:
    own, others, found = variables[key], cf.beside(variables, key), cf.coordinates(variables, key)
    identifiers = [v for v in others.values() if v.text("cf_role")]
    is_swath = any(cf.role(v) in ("Y", "X") and len(v.dims) > 1 for v in found.values())
    for time in (v for v in found.values() if cf.role(v) == "T"):
        if len(time.dims) == 2 and (identifiers or not (is_swath or len(own.dims) > 2)):
            instance = next((v.dims[0] for v in identifiers if v.dims[:1] == time.dims[1:]), time.dims[0])
            station = np.indices(time.shape)[time.dims.index(instance)]
        elif len(time.dims) == 1 and (ragged := _ragged(others, time)):
            instance, station = ragged
        else:
            continue
        times, station = time.load().ravel(), station.ravel()
        placed = np.flatnonzero(np.isfinite(times) & (station >= 0))
        present, station = np.unique(station[placed], return_inverse=True)
        labels = identifiers + [v for name, v in others.items() if name == instance or v.dtype.kind in "SOU"]
        names = next((v.load()[present] for v in labels if v.dims == (instance,)), present)
        dates = cf.as_dates(_on_shared_times(times[placed], station), time)
        return Stations(time.dims, instance, placed, dates, station, names.astype(str).tolist())
    return None


def _ragged(others: Variables, time: Variable) -> tuple[str, np.ndarray] | None:
    """The axis of the stations, and the place on it of each observation, or -1."""
    for v in others.values():
        if (v.text("sample_dimension"),) == time.dims:
            station = np.repeat(np.arange(v.shape[0]), np.nan_to_num(v.load()).astype(int))
            if len(station) > time.shape[0]:
                raise UserError(f"its stations count {len(station)} rows, but it has {time.shape[0]}.")
            return v.dims[0], np.r_[station, np.full(time.shape[0] - len(station), -1)]
        if v.text("instance_dimension") and v.dims == time.dims:
            return v.text("instance_dimension"), np.nan_to_num(v.load(), nan=-1).astype(int)
    for v in others.values():
        if v.text("cf_role") == "timeseries_id" and v.dims == time.dims:  # each row names its station
            _, first, station = np.unique(v.load(), return_index=True, return_inverse=True)
            return v.dims[0], first[station]
    return None


def _on_shared_times(times: np.ndarray, station: np.ndarray) -> np.ndarray:
    """Stations that report minutes apart share a step: that of the fastest."""
    own = pd.Series(times).sort_values().groupby(pd.Series(station)).diff()
    step = own[own > 0].groupby(pd.Series(station)).median().min()
    if not np.diff(np.unique(times)).min(initial=np.inf) < (1 - SLACK) * step:
        return times
    steps = np.floor((times - times.min()) / step + 0.5)
    return times if pd.MultiIndex.from_arrays([station, steps]).has_duplicates else times.min() + steps * step
