"""Choose the matrices and their labels, the series, or the field and its mask, among named arrays."""

import math
import posixpath
import re
from pathlib import Path

from kronbench.errors import UserError, option
from kronbench.formats.arrays import cf
from kronbench.formats.arrays.file import ARRAY_FORMATS, ArrayFile
from kronbench.formats.arrays.stations import find_stations
from kronbench.formats.arrays.variable import Variable, Variables
from kronbench.formats.domain import with_domain
from kronbench.formats.guards import listed, sides
from kronbench.formats.layout import find_layout
from kronbench.formats.options import LABEL_NAMES, Options
from kronbench.formats.source import Source, stack_of

MASK = re.compile(r"mask(?!ed)|^lsm$|^land$|^land_?sea$", re.IGNORECASE)
OTHER_MASK = re.compile(r"cloud|qual|qc|gap|miss|valid", re.IGNORECASE)  # these say nothing of the land


def read_array(path: Path, kind: str, options: Options) -> Source:
    options.refuse_table_options()
    with ARRAY_FORMATS[kind].variables(path) as variables:
        arrays = _arrays(variables)
        key = _choose_key(arrays, options.key, options.series is not False, options.domain)
        file = _load(path, kind, variables, key)
        said = f"{key} ({sides(file.values.shape)})"
        if options.series is not False and (stations := find_stations(variables, key)):
            source: Source | None = file.axes.of_stations(file, stations, said)
        else:
            source = file.axes.in_time(file, options, said, key)
        source = source or _stack(file, arrays, options, said, is_matlab=kind.startswith("mat"))
        source.declare(cf.declared(variables[key], key, file.values))
        if source.is_field and options.domain in (None, *arrays):
            for name in [options.domain] if options.domain else _masks(arrays, key):
                mask = _load(path, kind, variables, name).labelled()
                source = with_domain(source, mask, is_named=bool(options.domain))
                if source.domain is not None:
                    break
    return source


def read_only_array(path: Path, kind: str) -> ArrayFile:
    """The one array of a file, or else its mask."""
    with ARRAY_FORMATS[kind].variables(path) as variables:
        arrays = _arrays(variables)
        masks = {name: v for name, v in arrays.items() if _is_mask(name, v)}
        return _load(path, kind, variables, _choose_key(masks or arrays, None, series=True))


def _stack(file: ArrayFile, arrays: Variables, options: Options, said: str, is_matlab: bool) -> Source:
    stored = file.values
    if stored.ndim < 2:
        raise UserError(f"{said} is no stack of matrices. If it is a series, set {option('time_axis')} to 0.")
    names = _label_keys(arrays, file.key, options)
    for name in names:
        arrays[name].check()
    lengths = {name: math.prod(arrays[name].shape) for name in names}
    likely = [axis for axis, side in enumerate(stored.shape) if side in lengths.values()]
    # Stacks have their samples first by custom, except in MATLAB, where both ends are usual.
    if stored.ndim > 2 and not is_matlab and (not likely or 0 in likely):
        likely = [file.dims.index("sample") if "sample" in file.dims else 0]
    layout = find_layout(stored.shape, options, likely)
    matrices = layout.arrange(stored)
    label_key = _choose_labels(lengths, len(matrices))
    labels = arrays[label_key].load().ravel() if label_key else None
    read_as = f"{said}, {layout}" + (f", labels from {label_key}" if label_key else "")
    data = stack_of(matrices, labels, read_as, file.axes.coordinates(layout))
    return Source(file, layout, data, file.axes.remarks(layout.sample_axis))


def _load(path: Path, kind: str, variables: Variables, key: str) -> ArrayFile:
    stored = variables[key].load()
    if stored.dtype.kind not in "biuf" or stored.size == 0:
        raise UserError(f"{key} is {sides(stored.shape)} of {stored.dtype}, not matrices of real numbers.")
    axes = cf.axes_of(variables, key)
    return ArrayFile(path, ARRAY_FORMATS[kind], key, stored, axes, variables[key].coding.limits)


def _arrays(variables: Variables) -> Variables:
    """Less single numbers, and the labels of the axes."""
    return {name: v for name, v in variables.items() if v.shape and posixpath.basename(name) not in v.dims}


def _is_mask(name: str, variable: Variable) -> bool:
    said = posixpath.basename(name), variable.text("standard_name"), variable.text("long_name")
    return any(map(MASK.search, said))


def _masks(arrays: Variables, key: str) -> list[str]:
    """Those that may tell the sea from the land of this field."""
    own = arrays[key]
    return [
        name
        for name, v in arrays.items()
        if name != key
        and _is_mask(name, v)
        and not OTHER_MASK.search(f"{name} {v.text('long_name')}")
        and v.dtype.kind in "biuf"
        and not v.is_vector
        and set(zip(v.dims, v.shape, strict=False)) <= set(zip(own.dims, own.shape, strict=False))
        and (v.dims or v.shape == own.shape[-len(v.shape) :])
    ]


def _described(variables: Variables) -> str:
    return listed(f"{name} ({sides(variable.shape)})" for name, variable in variables.items()) or "(none)"


def _choose_key(variables: Variables, key: str | None, series: bool, domain: str | None = None) -> str:
    if key is not None:
        if key not in variables:
            raise UserError(
                f"it has no array {key!r}. Set {option('key')} to one of {_described(variables)}."
            )
        return key
    numbers = {name: v for name, v in variables.items() if v.dtype.kind in "biuf" and math.prod(v.shape) > 1}
    numeric = {name: v for name, v in numbers.items() if not v.is_vector}
    if series and all(v.is_minor for v in numeric.values()):
        numeric = numbers
    candidates = {name: v for name, v in numeric.items() if not v.is_minor} or numeric or variables
    fields = {name: v for name, v in candidates.items() if name != domain and not _is_mask(name, v)}
    candidates = fields or candidates
    # What does not change in time, such as the depth of the sea or of a station, describes what does.
    changing = [name for name, v in candidates.items() if _spans_all(v, candidates)]
    if len(changing) == 1:
        return changing[0]
    if not numeric:
        for variable in variables.values():
            variable.check()
        raise UserError(
            f"it has no array of real numbers with rows and columns, only {_described(variables)}."
        )
    raise UserError(f"it holds several arrays. Set {option('key')} to one of {_described(candidates)}.")


def _spans_all(variable: Variable, others: Variables) -> bool:
    return all(v is variable or (v.dims and set(v.dims) < set(variable.dims)) for v in others.values())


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
    able = (name for name, v in vectors.items() if math.prod(v.shape) > 1 or v.refusal)
    named = {name: posixpath.basename(name).lower() for name in able if posixpath.dirname(name) == group}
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
