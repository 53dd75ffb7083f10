"""Train and test windows: a series is split by time, and each part is cut into windows of equal length."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import xarray as xr

from kronbench.errors import UserError

USUAL_PARTS = {"train": (0, 0.7), "test": (0.7, 1)}


def parts_of(data: xr.Dataset, windows: Mapping[str, Any]) -> tuple[slice, slice]:
    """The steps of the training part and of the test part. They never overlap.

    The test part begins a whole number of windows after the training part. Otherwise a method would learn
    windows that begin at midnight, say, and be scored on windows that begin at noon.
    """
    train, test = (_steps(data, name, windows.get(name, usual)) for name, usual in USUAL_PARTS.items())
    if train.stop > test.start:
        raise UserError("windows: the `train` part must end before the `test` part begins.")
    return train, slice(test.start + (train.start - test.start) % windows["steps"], test.stop)


def whole_windows(part: slice, steps: int) -> slice:
    return slice(part.start, part.stop - max(part.stop - part.start, 0) % steps)


def are_shares(ends: Sequence[float | str]) -> bool:
    return all(not isinstance(end, str) and 0 <= end <= 1 for end in ends)


def _steps(data: xr.Dataset, name: str, ends: Sequence[float | str]) -> slice:
    """`ends` are two shares of the series, or its first and its last date, such as 2017-08 for that month."""
    times = data.get_index("time")
    if are_shares(ends):
        return slice(*(round(float(end) * len(times)) for end in ends))
    if times.dtype.kind != "M":
        raise UserError(f"windows.{name}: the series has no dates, so give two shares, such as [0, 0.7].")
    if all(str(end)[:4].isdigit() for end in ends):  # pandas would guess the order of 01/07/2016
        with suppress(TypeError, ValueError):
            return slice(*times.slice_locs(*map(str, ends)))
    raise UserError(
        f"windows.{name}: expected two shares or two dates, such as [0, 0.7] or [2016-07-01, 2017-08], "
        f"not {list(ends)}."
    )
