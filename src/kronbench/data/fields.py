"""A stack as a field: frames of one place in time, on the cells that exist."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from kronbench.data.readers import read_matrices
from kronbench.errors import UserError

DATE = re.compile(r"(?<!\d)((?:1[89]|2\d)\d\d)-?(\d\d)-?(\d\d)(?:T?(\d{6}))?(?!\d)")


def read_frames(folder: str, patterns: Sequence[str], **options: Any) -> xr.Dataset:
    """One frame from each file that matches, in the order of the patterns. Each name holds its date."""
    files: dict[Path, None] = {}
    for pattern in patterns:
        if not (found := sorted(Path(folder).glob(pattern))):
            raise UserError(f"no file in {folder} matches {pattern}.")
        files |= dict.fromkeys(found)
    frames = [read_matrices(file, **options)["matrices"] for file in files]
    for file, frame in zip(files, frames, strict=True):
        if frame.shape != (1, *frames[0].shape[1:]):
            raise UserError(
                f"{file} has shape {frame.shape}. Each file must hold one frame, all of one size."
            )
    return xr.concat(frames, "sample").assign_coords(sample=list(map(_date_of, files))).to_dataset()


def _date_of(file: Path) -> pd.Timestamp:
    if match := DATE.search(file.name):
        date = pd.to_datetime("".join(match.groups("000000")), format="%Y%m%d%H%M%S", errors="coerce")
        if isinstance(date, pd.Timestamp):
            return date
    raise UserError(f"the name of {file} holds no date, such as 20240131 or 2024-01-31.")


def frame_times(data: xr.Dataset) -> np.ndarray:
    """Dates or numbers. A model's calendar gives the days since its first frame, and names the positions."""
    index = data.get_index("sample")
    if isinstance(index, xr.CFTimeIndex):
        return np.asarray((index - index[0]) / pd.Timedelta(days=1))
    return index.to_numpy() if index.dtype.kind in "Miuf" else np.arange(len(index))


def as_field(data: xr.Dataset, times: np.ndarray, last: int | None) -> xr.Dataset:
    """The `last` frames in rising `time`, with the `domain`: the cells that any of them shows."""
    if data["matrices"].dims != ("sample", "row", "col"):
        raise UserError(f"a field has frames of rows and columns, and the axes are {data['matrices'].dims}.")
    if len(np.unique(times)) < len(times):
        raise UserError("two of its frames have the same time.")
    data = data.assign_coords(time=("sample", times)).isel(sample=np.argsort(times)[-(last or 0) :])
    return data.assign(domain=data["matrices"].notnull().any("sample"))


def clouds_of(gaps: np.ndarray, dates: np.ndarray, field: xr.Dataset) -> np.ndarray:
    """For each frame of `gaps`, a mask of the whole field that hides them on that frame's date."""
    if gaps.shape[1:] != field["domain"].shape:
        raise UserError(
            f"`clouded` has frames of {gaps.shape[1:]}, and the field of {field['domain'].shape}."
        )
    on_date = dates[:, None] == field["time"].values
    if not on_date.any(axis=1).all():
        raise UserError(f"`clouded` has a frame of {dates[~on_date.any(axis=1)][0]}, and the field has none.")
    return on_date[:, :, None, None] & gaps[:, None]
