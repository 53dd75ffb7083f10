"""A fitted kroncov model as an HDF5 file, without pickle.

The dataset `model` is a JSON tree of the estimator's parameters and its `get_state()`, whose leaves name the
datasets in the group `arrays`. Loading builds kroncov's public estimators, and nothing else.
"""

import json
import os
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from sklearn.base import BaseEstimator

import kroncov
from kronbench.errors import UserError
from kronbench.formats.guards import check_size
from kronbench.store.files import atomic, check_stamp, for_hdf5, reading, stamp
from kronbench.store.migrations import from_version_2
from kronbench.store.migrations.version_1 import model_from_version_1
from kroncov.state import Stateful

KIND = "model"
REMEDY = "Fit the model again, and save it with save_model or --save-model."


def save_model(model: BaseEstimator, path: str | os.PathLike[str]) -> None:
    """Write a fitted kroncov model to `path`. A file that is there is replaced only by a whole one."""
    if not _is_ours(type(model)):
        raise UserError(f"Only kroncov's models can be saved, not a {type(model).__name__}.")
    if not model.get_state():
        raise UserError(f"This {type(model).__name__} is not fitted. Call fit before saving it.")
    with atomic(Path(path)) as partial, for_hdf5(partial) as raw, h5py.File(raw, "w") as file:
        tree = _encode(model, file.create_group("arrays"))
        file.attrs.update(stamp(KIND, {"class": tree["estimator"], "params": tree["params"]}))
        file.create_dataset("model", data=np.frombuffer(json.dumps(tree).encode(), np.uint8), fletcher32=True)


def load_model(path: str | os.PathLike[str]) -> Any:
    """The fitted model that `save_model` wrote."""
    with reading(Path(path), REMEDY), h5py.File(path, locking=False) as file:
        check_stamp(file.attrs, Path(path), KIND, REMEDY)
        try:
            tree = json.loads(_array(file["model"]).tobytes())
            version = file.attrs["format_version"]
            return _decode(model_from_version_1(tree) if version == 1 else tree, file["arrays"], version)
        except TypeError as error:
            raise UserError(f"{path} holds a model that this kronbench lacks ({error}). {REMEDY}") from None


def _is_ours(kind: Any) -> bool:
    public = isinstance(kind, type) and getattr(kroncov, kind.__name__, None) is kind
    return public and issubclass(kind, Stateful)


def _class_named(name: str) -> Any:
    package, _, attribute = name.partition(".")
    kind = getattr(kroncov, attribute, None) if package == "kroncov" else None
    if not _is_ours(kind):
        raise TypeError(f"{name} is no part of kroncov")
    return kind


def _encode(value: Any, arrays: h5py.Group) -> Any:
    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: _encode(item, arrays) for name, item in named.items()}

    match value:
        case np.generic():
            return value.item()
        case None | bool() | int() | float() | str():
            return value
        case list():
            return [_encode(item, arrays) for item in value]
        case tuple():
            return {"tuple": _encode(list(value), arrays)}
        case dict() if all(isinstance(name, str) for name in value):
            return {"dict": each(value)}
        case np.ndarray() if value.dtype.kind in "OU":  # a data frame's column names
            return {"strings": value.astype(str).tolist()}
        case np.ndarray() if value.dtype.kind in "mM":
            raise UserError("The model's labels are times, which cannot be saved. Fit it on their text.")
        case np.ndarray():
            stored = arrays.create_dataset(str(len(arrays)), data=value, fletcher32=value.size > 1)
            return {"array": stored.name}
        case _ if hasattr(value, "dims"):  # a DataArray, such as a field's domain
            return _encode(np.asarray(value), arrays)
        case BaseEstimator() if _is_ours(type(value)):
            params, state = each(value.get_params(deep=False)), each(value.get_state())
            return {"estimator": f"kroncov.{type(value).__name__}", "params": params, "state": state}
    raise UserError(f"The model holds a {type(value).__name__}, which cannot be saved. Use plain parameters.")


def _decode(node: Any, arrays: h5py.Group, version: int) -> Any:
    def each(named: dict[str, Any]) -> dict[str, Any]:
        return {name: _decode(item, arrays, version) for name, item in named.items()}

    match node:
        case list():
            return [_decode(item, arrays, version) for item in node]
        case {"tuple": items}:
            return tuple(_decode(items, arrays, version))
        case {"dict": named}:
            return each(named)
        case {"strings": strings}:
            return np.array(strings, object)
        case {"array": name}:
            return _array(arrays[name])
        case {"estimator": name, "params": params, "state": state}:
            kind, params, state = _class_named(name), each(params), each(state)
            if version <= 2:
                from_version_2(kind.__name__, params, state)
            return kind(**params).set_state(state) if state else kind(**params)
        case dict():
            raise TypeError(f"{node} is no part of kroncov")
    return node


def _array(stored: h5py.Dataset) -> np.ndarray:
    check_size(stored.shape, stored.dtype.itemsize)
    return stored[...]
