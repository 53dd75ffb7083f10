"""MATLAB v5 to v7. Variables are replaced one at a time, so all others keep their bytes."""

import struct
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from kronbench.errors import UserError, option
from kronbench.formats import guards
from kronbench.formats.arrays import matlab_elements as v5
from kronbench.formats.arrays.matlab_elements import Element, Matrix, elements_in, packed
from kronbench.formats.arrays.variable import Patch, Variable, Variables

SUFFIXES = (".mat",)


@contextmanager
def variables(path: Path) -> Iterator[Variables]:
    _, order, elements = _opened(path)
    matrices = (Matrix.of(element, order) for element in elements)
    yield {name: found for matrix in matrices if matrix.name for name, found in _within(matrix.name, matrix)}


def write(path: Path, out: Path, key: str, patch: Patch) -> None:
    header, order, elements = _opened(path)
    name, *fields = key.split("/")
    with out.open("wb") as file:
        file.write(header)
        for element in elements:
            matrix = Matrix.of(element, order)
            if matrix.name == name:
                plain = matrix.patched(fields, patch)
                zipped = element[0] == v5.COMPRESSED
                element = (
                    (v5.COMPRESSED, memoryview(zlib.compress(packed(plain, order)))) if zipped else plain
                )
            elif not matrix.name:  # the contents of the objects, which may have moved
                header[v5.OBJECTS_OFFSET] = struct.pack(f"{order}Q", file.tell())
            file.write(packed(element, order))
        file.seek(0)
        file.write(header)


def label_in(cell: Any) -> Any:
    if np.size(cell) != 1:
        raise UserError("its cell array does not hold one label a cell. Join matrices with cat(3, cells{:}).")
    return np.ravel(cell)[0]


def refusal_of(name: str, kind: str) -> str:
    return (
        f"{name} is a MATLAB {kind}, which is not read. Save numbers as a full array and text with cellstr, "
        f"or set {option('labels')} to false if these are labels."
    )


def _within(name: str, matrix: Matrix) -> Iterator[tuple[str, Variable]]:
    if matrix.kind == v5.OPAQUE:
        yield name, Variable.refused(refusal_of(name, bytes(matrix.parts[3][1]).decode()))
        return
    shape = tuple(matrix.numbers(1))
    if fields := matrix.fields():
        for field, part in fields.items():
            yield from _within(f"{name}/{field}", Matrix.of(matrix.parts[part], matrix.order))
    elif matrix.kind in v5.NUMBER_CLASSES:
        yield (
            name,
            Variable(shape, np.dtype(v5.NUMBER_CLASSES[matrix.kind]), matrix.load, is_minor="/" in name),
        )
    elif matrix.kind in (v5.CELL, v5.CHAR):
        shape = shape if matrix.kind == v5.CELL else shape[:1]  # a label a row
        yield name, Variable(shape, np.dtype("O"), partial(_text, matrix))
    else:
        kind = {v5.SPARSE: "sparse matrix", v5.STRUCT: "array of structs"}.get(matrix.kind, "object")
        yield name, Variable.refused(refusal_of(name, kind), shape)


def _text(matrix: Matrix) -> Any:
    values = matrix.load()
    return [label_in(cell) for cell in values.flat] if matrix.kind == v5.CELL else np.char.rstrip(values)


def _opened(path: Path) -> tuple[bytearray, str, list[Element]]:
    guards.check_limit(path.stat().st_size, guards.MAX_BYTES, "bytes")
    content = memoryview(path.read_bytes())
    header = bytearray(content[: v5.HEADER_BYTES])
    order = "<" if header.endswith(b"IM") else ">"
    return header, order, list(elements_in(content[v5.HEADER_BYTES :], order))
