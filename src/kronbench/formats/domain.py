"""Which cells of a field exist. Masks differ in what they call the sea, so the readings settle that."""

from dataclasses import replace

import numpy as np
import xarray as xr

from kronbench.errors import UserError
from kronbench.formats.guards import sides
from kronbench.formats.source import Source

RARELY = 0.1  # land has readings in less than this share of its cells, taking the sea's share as 1
MOST_CLASSES = 64  # a mask with more values holds shares or depths, and only its zeros are a class


def with_domain(source: Source, mask: xr.DataArray, is_named: bool) -> Source:
    """`is_named` if the user chose the mask. One that was only found is used if the readings bear it out."""
    cells, seen = np.nan_to_num(_on_grid(mask, source)), source.array.notnull().to_numpy().any(axis=0)
    cells = cells if len(np.unique(cells)) <= MOST_CLASSES else np.sign(cells)
    _, classes = np.unique(cells.ravel(), return_inverse=True)
    shares = np.bincount(classes, np.broadcast_to(seen, cells.shape).ravel()) / np.bincount(classes)
    is_sea = shares >= RARELY * shares.max()
    domain = is_sea[classes].reshape(cells.shape).any(axis=0)
    # Whoever names a mask means the cells that are not zero, unless the readings lie in the others.
    if is_named and (is_sea.all() or ((cells == 0).any() and not domain[(cells == 0).all(axis=0)].any())):
        domain = (cells != 0).any(axis=0)
    elif domain.all() and not is_named:
        return source
    if not (seen & domain).any():
        raise UserError(f"no reading lies inside the mask {mask.name}. Name another.")
    note = f"{np.sum(~domain):,} of {domain.size:,} cells lie outside the domain that {mask.name!r} gives."
    if cells.any() and not cells[:, domain].any():
        note += " Its zeros are the domain, since the readings lie there."
    return replace(source, domain=domain, notes=[*source.notes, note])


def _on_grid(mask: xr.DataArray, source: Source) -> np.ndarray:
    """(frame, y, x), with its axes turned and flipped to run as the field's do."""
    field = source.array
    mask = mask.squeeze(drop=True)
    if mask.ndim not in (2, 3) or mask.shape[-2:] != field.shape[1:]:
        raise UserError(f"{mask.name} is {sides(mask.shape)}, but a frame is {sides(field.shape[1:])}.")
    for theirs, ours in zip(mask.dims[-2:], ("y", "x"), strict=True):
        if theirs in mask.coords and ours in field.coords:
            ticks = field[ours].to_numpy().astype(float)
            if (mask[theirs][-1] > mask[theirs][0]) != (ticks[-1] > ticks[0]):
                mask = mask.isel({theirs: slice(None, None, -1)})
            if not np.allclose(mask[theirs], ticks, rtol=0, atol=np.abs(np.diff(ticks)).min() / 2):
                raise UserError(f"{mask.name} lies on other coordinates than the field along {theirs}.")
    return mask.to_numpy().astype(float).reshape(-1, *field.shape[1:])
