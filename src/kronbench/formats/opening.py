"""From a path to the family that reads it."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats.arrays.choice import read_array, read_only_array
from kronbench.formats.arrays.file import ARRAY_FORMATS
from kronbench.formats.domain import with_domain
from kronbench.formats.guards import blame, sides
from kronbench.formats.identify import identify
from kronbench.formats.images.stack import read_images, read_painted
from kronbench.formats.layout import Layout
from kronbench.formats.options import Options
from kronbench.formats.source import Source
from kronbench.formats.tables.reading import SHEETS, read_table


def read_source(path: Path, options: Options) -> Source:
    source = _read(path.expanduser(), options)
    if options.domain and not source.is_field:
        raise UserError(f"{path}: {option('domain')} is for a field, and this is {source.data.read_as}.")
    if not options.domain or source.domain is not None:
        return source
    if not (mask := Path(options.domain).expanduser()).exists():
        raise UserError(f"{path}: {option('domain')} {mask} is neither one of its variables nor a file.")
    with blame(mask):
        if (kind := identify(mask)) in SHEETS:
            raise UserError("a field's mask must be an array or an image, and not a table.")
        cells = read_only_array(mask, kind).labelled() if kind in ARRAY_FORMATS else read_painted(mask, kind)
        return with_domain(source, cells.rename(mask.name), is_named=True)


def _read(path: Path, options: Options) -> Source:
    with blame(path):
        kind = identify(path)
        if kind in ARRAY_FORMATS:
            return read_array(path, kind, options)
        options.refuse_sample_axis()
        return (read_table if kind in SHEETS else read_images)(path, kind, options)


def read_mask(path: Path, source: Source) -> np.ndarray:
    """True where the file is not zero. It is laid out as the data, or as one sample for all."""
    path, shape = path.expanduser(), source.array.shape
    with blame(path):
        kind = identify(path)
        if kind in ARRAY_FORMATS:
            mask = read_only_array(path, kind).values
        elif kind not in SHEETS:
            mask = read_painted(path, kind).to_numpy()
    if kind in SHEETS:
        mask = _tabled_mask(path, source)
    elif kind in ARRAY_FORMATS and mask.shape == source.file.values.shape:
        mask = source.as_arranged(mask)
    elif kind in ARRAY_FORMATS and source.is_field and mask.shape == source.file.values.shape[-2:]:
        mask = source.as_arranged(np.broadcast_to(mask, source.file.values.shape))  # x may come before y

    full = (shape[0], *source.grid)
    pixels = full[:3] if "channel" in source.array.dims[1:] and len(full) > 3 else full
    for form in (shape, full, pixels):
        if mask.shape in (form, form[1:], (1, *form[1:])):
            marked = np.broadcast_to(mask != 0, form)
            return np.broadcast_to(marked.reshape(*shape[:-1], -1), shape)
    raise UserError(
        f"{path}: the mask is {sides(mask.shape)}, but the data needs {sides(pixels[1:])} for all "
        f"{'times' if source.is_series else 'samples'} or {sides(pixels)}."
    )


def _tabled_mask(path: Path, source: Source) -> np.ndarray:
    """A table like the data's own, with its times, or bare numbers in the same rows and columns."""
    if isinstance(source.layout, Layout):
        shape = source.layout.shape[: 2 if source.is_colour else None]
        options = Options(shape=shape, order=source.layout.order or "C", labels=False)
        return read_source(path, options).array.to_numpy()
    for day_first in (None, True, False):
        with suppress(UserError):
            timed = read_source(path, Options(series=True, day_first=day_first)).array
            if np.array_equal(timed["time"], source.data["time"]):
                if set(timed["channel"].values) == set(source.data["channel"].values):
                    timed = timed.sel(channel=source.data["channel"])
                return timed.fillna(0).to_numpy()
    bare = np.nan_to_num(read_source(path, Options(series=True, time_axis=("0",))).file.values)
    if bare.shape == source.file.values.shape:
        return source.as_arranged(bare)
    return bare
