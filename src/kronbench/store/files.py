"""Atomic, versioned HDF5 files that each hold one xarray object.

A file's root attributes say what it is (`kronbench_kind`), in which layout (`format_version`), and what
made it (`made_with` and `versions`, both JSON). No file is ever locked: it has one writer, which works
under a name of its own and renames the file when it is whole.
"""

from __future__ import annotations

import io
import json
import os
import uuid
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kronbench.errors import UserError

if TYPE_CHECKING:
    import xarray as xr

FORMAT_VERSION = 3
RUN_AGAIN = "Delete it and run again: the workflow will remake it."


@contextmanager
def atomic(path: str | Path) -> Iterator[Path]:
    """A name to write to, beside `path`, which it replaces only if the block ends well."""
    path = Path(path)
    partial = path.with_name(f".{uuid.uuid4().hex}.partial{path.suffix}")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield partial
        partial.replace(path)
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise UserError(
            f"Could not write {path}: {cause}. Check the folder's space and permissions, then run again."
        ) from error
    finally:
        if partial.exists():
            partial.unlink()


class _Patient(io.FileIO):
    """A file that keeps a failed write to itself. HDF5, told of one, can crash the process as it closes."""

    error: OSError | None = None

    def write(self, data: Any) -> int:
        rest = memoryview(data).cast("B")
        try:
            while rest and not self.error:
                rest = rest[super().write(rest) :]
        except OSError as error:
            self.error = error
        return memoryview(data).nbytes

    def truncate(self, size: int | None = None) -> int:
        try:
            return super().truncate(size)
        except OSError as error:
            self.error = error
            return 0


@contextmanager
def for_hdf5(partial: Path) -> Iterator[io.FileIO]:
    """The file to hand to HDF5 for writing. If a write fails, that is raised once HDF5 has let go of it."""
    partial.touch()
    with _Patient(partial, "r+") as file:
        try:
            yield file
        finally:
            if file.error:
                raise file.error


@contextmanager
def reading(path: str | Path, remedy: str = RUN_AGAIN) -> Iterator[None]:
    """Turn what HDF5 says of a damaged file into a message that names it."""
    try:
        yield
    except UserError:
        raise
    except FileNotFoundError:
        raise UserError(f"{path} does not exist.") from None
    except (OSError, KeyError, RuntimeError, ValueError) as error:
        raise UserError(f"{path} is damaged, or is not a kronbench file: {error}. {remedy}") from error


@cache
def versions() -> dict[str, str]:
    return {name: version(name) for name in ("kronbench", "numpy", "scipy", "scikit-learn")}


def to_json(value: Any) -> str:
    """JSON that takes NumPy's numbers and arrays too."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False, default=lambda array: array.tolist())


def stamp(kind: str, made_with: Mapping[str, Any] | None) -> dict[str, Any]:
    """The root attributes of a new file."""
    return {
        "kronbench_kind": kind,
        "format_version": FORMAT_VERSION,
        "made_with": to_json(made_with or {}),
        "versions": json.dumps(versions()),
    }


def check_stamp(attrs: Mapping[str, Any], path: str | Path, kind: str, remedy: str = RUN_AGAIN) -> None:
    if attrs.get("kronbench_kind") != kind:
        raise UserError(f"{path} is not a kronbench {kind} file. {remedy}")
    if attrs["format_version"] > FORMAT_VERSION:
        raise UserError(
            f"{path} has format version {attrs['format_version']}, and this kronbench reads up to version "
            f"{FORMAT_VERSION}. Upgrade kronbench."
        )


def write(data: xr.Dataset, path: str | Path, kind: str, made_with: Mapping[str, Any] | None = None) -> None:
    """Save `data` as a file of this `kind`, with the parameters and seed it was `made_with`."""
    import h5netcdf
    from xarray.backends import H5NetCDFStore

    # A stale encoding would cut longer strings in silence.
    stamped = data.drop_encoding().assign_attrs(stamp(kind, made_with))
    with atomic(path) as partial, for_hdf5(partial) as raw, h5netcdf.File(raw, "w") as file:
        stamped.dump_to_store(H5NetCDFStore(file, mode="w", lock=False))


def read(path: str | Path, kind: str, remedy: str = RUN_AGAIN) -> xr.Dataset:
    """Load a file of this `kind` into memory. A message about a damaged file ends with `remedy`."""
    import h5netcdf
    import xarray as xr
    from xarray.backends import H5NetCDFStore

    with reading(path, remedy), h5netcdf.File(path, "r", locking=False, decode_vlen_strings=True) as file:
        check_stamp(file.attrs, path, kind, remedy)
        return xr.open_dataset(H5NetCDFStore(file, lock=False), engine="store").load()


def made_with(path: str | Path, kind: str) -> dict[str, Any]:
    """What a file says made it, without loading its arrays."""
    return attribute(path, "made_with", kind)


def attribute(path: str | Path, name: str, kind: str | None = None) -> dict[str, Any]:
    """`made_with` or `versions`, of a file of this kind or of any."""
    import h5py

    with reading(path), h5py.File(path, "r", locking=False) as file:
        check_stamp(file.attrs, path, kind or file.attrs["kronbench_kind"])
        return json.loads(file.attrs[name])
