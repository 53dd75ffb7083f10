"""The labels of a stack of samples: kept from a fit, checked on later input, and put back on the answers.

Containers are known by their attributes, since importing pandas and xarray would slow every job.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from kroncov.screening.declarations import Declared
from kroncov.typing import Array

Labels = list[list[Any] | None]  # for each axis of a sample: its numbers, its names, or None


def dims_of(X: Any) -> tuple[str, ...]:
    """The names of a sample's axes, if X is a DataArray."""
    return tuple(map(str, getattr(X, "dims", ())))[1:]


def labels_of(X: Any) -> Labels:
    """A DataArray's coordinates along a sample's axes, or a data frame's columns."""
    if hasattr(X, "columns"):
        return [_plain(np.asarray(X.columns))]
    return [_along(X, dim) for dim in getattr(X, "dims", ())[1:]]


def _along(X: Any, dim: Any) -> list[Any] | None:
    """Its own coordinate; or else the one that varies most along it, such as lat(y) or lat(y, x)."""
    if dim in X.coords:
        return _plain(X[dim].to_numpy())
    lines = [
        _plain(each.isel({other: 0 for other in each.dims if other != dim}).to_numpy())
        for _, each in sorted(X.coords.items(), key=lambda item: str(item[0]))
        if dim in each.dims and X.dims[0] not in each.dims
    ]
    return max(lines, key=lambda line: len(set(line)), default=None)


def declared_by(X: Any) -> Declared:
    return Declared.by(attributes_of(X)) if hasattr(X, "dims") else Declared()


def attributes_of(X: Any) -> dict[str, Any]:
    """With its name, and less a `valid_range` that xarray has left in the packed numbers of a file."""
    is_packed = {"scale_factor", "add_offset"} & set(getattr(X, "encoding", ()))
    return {"name": X.name or ""} | {
        name: value for name, value in X.attrs.items() if not (is_packed and name.startswith("valid_"))
    }


def check_labels(X: Any, dims: Sequence[str], labels: Labels) -> None:
    """Refuse samples whose axes or labels are not those of the fit, in the fit's order."""
    given = tuple(map(str, getattr(X, "dims", ())))
    if (
        any(dim in given and given.index(dim) != axis for axis, dim in enumerate(dims, 1))
        and len(given) == len(dims) + 1
    ):
        raise ValueError(
            f"X has samples with the axes {given[1:]}, but the fit had {tuple(dims)}. Transpose X."
        )
    own = labels_of(X)
    for axis, (now, then) in enumerate(zip(own, labels, strict=True) if len(own) == len(labels) else ()):
        if now and then and len(now) == len(then) and (at := _first_difference(now, then)) is not None:
            name = given[axis + 1] if given else "column"
            raise ValueError(
                f"X has {name} {now[at]!r} where the fit had {then[at]!r}. Keep the fit's labels"
                " and their order, or fit a new model."
            )


def like(X: Any, values: Array) -> Any:
    """`values`, which have the size of X, in its shape and its container, with its labels."""
    values = values.reshape((X if hasattr(X, "shape") else np.asarray(X)).shape)
    if hasattr(X, "dims"):
        return X.copy(data=values).drop_encoding()  # a file's packing into integers would round the fills
    if hasattr(X, "iloc"):
        frame = type(X)(values, index=X.index, columns=X.columns)
        frame.attrs = X.attrs
        return frame
    return values


def stacked(copies: Sequence[Any]) -> Any:
    """Several answers as one: a DataArray along `draw`, a list of pandas objects, or an array."""
    if hasattr(copies[0], "dims"):
        import xarray as xr

        return xr.concat(copies, dim="draw")
    return list(copies) if hasattr(copies[0], "iloc") else np.stack(copies)


def _plain(labels: Array) -> list[Any]:
    if labels.dtype.kind in "mM":
        labels = labels.astype(f"{labels.dtype.kind}8[us]")
    return labels.tolist() if labels.dtype.kind in "iuf" else [str(label) for label in labels]


def _first_difference(now: list[Any], then: list[Any]) -> int | None:
    """Numbers may differ by a hundredth of their spacing, as when a file keeps them in single precision."""
    if isinstance(now[0], str) or isinstance(then[0], str):
        differ = np.array(now, dtype=str) != np.array(then, dtype=str)
    else:
        spacing = np.abs(np.diff(then)).min() if len(then) > 1 else 1e-4 * abs(then[0])
        differ = np.abs(np.subtract(now, then)) > spacing / 100
    return int(differ.argmax()) if differ.any() else None
