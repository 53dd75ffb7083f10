"""Choose the matrices and their labels, or the series, among a file's named arrays."""

import math
import posixpath
from pathlib import Path

import numpy as np
import xarray as xr

from kronbench.errors import UserError, option
from kronbench.formats.arrays.file import ARRAY_FORMATS, ArrayFile
from kronbench.formats.arrays.variable import Variables
from kronbench.formats.axes import Axes
from kronbench.formats.guards import listed, sides
from kronbench.formats.layout import Layout, find_layout
from kronbench.formats.options import LABEL_NAMES, Options
from kronbench.formats.source import Source, dims_of, stack_of


def read_array(path: Path, kind: str, options: Options) -> Source:
    options.refuse_table_options()
    with ARRAY_FORMATS[kind].variables(path) as variables:
        file = _load(path, kind, variables, _choose_key(variables, options.key, options.series is not False))
        stored, said = file.values, f"{file.key} ({sides(file.values.shape)})"
        labelled = Axes(dict(zip(file.dims, stored.shape, strict=True)), file.ticks)
        if axes := labelled.of_time(options):
            return labelled.series_along(axes, file, said, file.key, variables[file.key].unit)
        if stored.ndim < 2:
            raise UserError(
                f"{said} is no stack of matrices. If it is a series, set {option('time_axis')} to 0."
            )

        names = _label_keys(variables, file.key, options)
        for name in names:
            variables[name].check()
        lengths = {name: math.prod(variables[name].shape) for name in names}
        likely = [axis for axis, side in enumerate(stored.shape) if side in lengths.values()]
        # Stacks have their samples first by custom, except in MATLAB, where both ends are usual.
        if stored.ndim > 2 and not kind.startswith("mat") and (not likely or 0 in likely):
            likely = [file.dims.index("sample") if "sample" in file.dims else 0]
        layout = find_layout(stored.shape, options, likely)
        matrices = layout.arrange(stored)
        label_key = _choose_labels(lengths, len(matrices))
        labels = variables[label_key].load().ravel() if label_key else None
    read_as = f"{said}, {layout}" + (f", labels from {label_key}" if label_key else "")
    data = stack_of(matrices, labels, read_as, _coordinates(file, layout))
    return Source(file, layout, data, labelled.remarks(layout.sample_axis))


def read_only_array(path: Path, kind: str) -> np.ndarray:
    """The one array of a file, as it is stored."""
    with ARRAY_FORMATS[kind].variables(path) as variables:
        return _load(path, kind, variables, _choose_key(variables, None, series=True)).values


def _load(path: Path, kind: str, variables: Variables, key: str) -> ArrayFile:
    variable = variables[key]
    stored = variable.load()
    if stored.dtype.kind not in "biuf" or stored.size == 0 or stored.ndim == 0:
        raise UserError(f"{key} is {sides(stored.shape)} of {stored.dtype}, not matrices of real numbers.")
    named = len(set(variable.dims)) == stored.ndim
    dims = variable.dims if named else tuple(f"axis{axis}" for axis in range(stored.ndim))
    ticks = {dim: labels.load() for dim, labels in variable.ticks.items()}
    return ArrayFile(path, ARRAY_FORMATS[kind], key, stored, dims, ticks, variable.coding.limits)


def _described(variables: Variables) -> str:
    return listed(f"{name} ({sides(variable.shape)})" for name, variable in variables.items()) or "(none)"


def _choose_key(variables: Variables, key: str | None, series: bool = False) -> str:
    if key is not None:
        if key not in variables:
            raise UserError(
                f"it has no array {key!r}. Set {option('key')} to one of {_described(variables)}."
            )
        return key
    numeric = {name: v for name, v in variables.items() if v.dtype.kind in "biuf" and not v.is_vector}
    candidates = {name: v for name, v in numeric.items() if not v.is_minor}
    if series and not candidates:
        numeric = {
            name: v for name, v in variables.items() if v.dtype.kind in "biuf" and math.prod(v.shape) > 1
        }
        candidates = {name: v for name, v in numeric.items() if not v.is_minor}
    candidates = candidates or numeric or variables
    if len(candidates) == 1:
        return next(iter(candidates))
    if not numeric:
        for variable in variables.values():
            variable.check()
        raise UserError(
            f"it has no array of real numbers with rows and columns, only {_described(variables)}."
        )
    raise UserError(f"it holds several arrays. Set {option('key')} to one of {_described(candidates)}.")


def _label_keys(variables: Variables, key: str, options: Options) -> list[str]:
    """The vector that the user named, or those beside the matrices that are named as labels usually are."""
    vectors = {name: variable for name, variable in variables.items() if variable.is_vector and name != key}
    if options.labels is False:
        return []
    if options.labels is not None:
        if (name := str(options.labels).strip("/")) not in vectors:
            raise UserError(
                f"it has no vector {name!r}. Set {option('labels')} to one of {_described(vectors)}."
            )
        return [name]
    group = posixpath.dirname(key)
    beside = (
        name
        for name, v in vectors.items()
        if posixpath.dirname(name) == group and (math.prod(v.shape) > 1 or v.refusal)
    )
    named = {name: posixpath.basename(name).lower() for name in beside}
    usual = LABEL_NAMES - {"y"} if "x" in named.values() else LABEL_NAMES  # vectors x and y are a grid
    return [name for name in named if named[name] in usual]


def _choose_labels(lengths: dict[str, int], samples: int) -> str | None:
    fitting = [name for name, length in lengths.items() if length == samples]
    if len(fitting) > 1:
        raise UserError(
            f"several arrays could be its labels. Set {option('labels')} to one of {listed(fitting)}."
        )
    if lengths and not fitting:
        raise UserError(
            f"it has {samples} samples, but {listed(lengths)} has {listed(lengths.values())} entries. "
            f"If those are no labels, set {option('labels')} to false."
        )
    return fitting[0] if fitting else None


def _coordinates(file: ArrayFile, layout: Layout) -> dict[str, xr.Variable]:
    """netCDF's labels along each axis, with the axis's own name as `long_name`."""
    first = None if layout.sample_axis is None else file.dims[layout.sample_axis]
    sizes = {dim: side for dim, side in zip(file.dims, file.values.shape, strict=True) if dim != first}
    rest = [dim for dim, side in sizes.items() if side > 1 or len(sizes) == len(layout.shape)]
    theirs = [first, *rest] if len(rest) == len(layout.shape) else [first]
    return {
        ours: xr.Variable(ours, file.ticks[name], {"long_name": name})
        for ours, name in zip(dims_of(len(layout.shape)), theirs, strict=False)
        if name in file.ticks
    }
