"""The inside of a MATLAB v5 file. SciPy reads values, but cannot list or write a file that holds an object.

The file is a row of elements, each a type, a length and a body. A variable's body is again such a row: its
class, its shape, its name, and then its numbers, or the fields of a struct.
"""

import io
import struct
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from kronbench.formats import guards
from kronbench.formats.arrays.variable import Patch

HEADER_BYTES = 128
OBJECTS_OFFSET = slice(116, 124)  # where the header says that the contents of objects begin
VERSION_AND_ORDER = {"<": b"\0\1IM", ">": b"\1\0MI"}
MATRIX, COMPRESSED = 14, 15
STORED_AS = {"i1": 1, "u1": 2, "i2": 3, "u2": 4, "i4": 5, "u4": 6, "f4": 7, "f8": 9, "i8": 12, "u8": 13}
NUMBER_CLASSES = dict(enumerate(["f8", "f4", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"], 6))
CELL, STRUCT, CHAR, SPARSE, OPAQUE = 1, 2, 4, 5, 17
LOGICAL_FLAG = 0x200
FIRST_FIELD = 5  # after a struct's class, shape, name, and the length and names of its fields

Element = tuple[int, memoryview]


@dataclass(frozen=True)
class Matrix:
    parts: list[Element]
    order: str  # of the bytes: < or >

    @classmethod
    def of(cls, element: Element, order: str) -> "Matrix":
        kind, body = element
        if kind == COMPRESSED:
            unpacked = zlib.decompressobj().decompress(body, guards.MAX_BYTES)
            _, body = next(elements_in(memoryview(unpacked), order))
        return cls(list(elements_in(body, order)), order)

    def numbers(self, part: int) -> list[int]:
        return np.frombuffer(self.parts[part][1], f"{self.order}i4").tolist()

    @property
    def kind(self) -> int:
        return self.numbers(0)[0] & 0xFF

    @property
    def name(self) -> str:
        return bytes(self.parts[1 if self.kind == OPAQUE else 2][1]).decode()

    def fields(self) -> dict[str, int]:
        """The part that holds each field, if this is a single struct."""
        if self.kind != STRUCT or set(self.numbers(1)) != {1}:
            return {}
        names = np.frombuffer(self.parts[4][1], f"S{self.numbers(3)[0]}")
        return {name.decode(): part for part, name in enumerate(names, FIRST_FIELD) if self.parts[part][1]}

    def load(self) -> np.ndarray:
        from scipy.io import loadmat

        header = b"MATLAB 5.0".ljust(HEADER_BYTES - 4) + VERSION_AND_ORDER[self.order]
        named = Matrix([*self.parts[:2], (STORED_AS["i1"], memoryview(b"x")), *self.parts[3:]], self.order)
        values = loadmat(io.BytesIO(header + packed((MATRIX, named.body()), self.order)))["x"]
        if self.kind in NUMBER_CLASSES and values.dtype.kind != "c":  # MATLAB packs whole doubles as integers
            return values.astype(bool if self.numbers(0)[0] & LOGICAL_FLAG else NUMBER_CLASSES[self.kind])
        return values

    def body(self) -> memoryview:
        return memoryview(b"".join(packed(part, self.order) for part in self.parts))

    def patched(self, fields: list[str], patch: Patch) -> Element:
        parts = list(self.parts)
        if fields:
            part = self.fields()[fields[0]]
            parts[part] = Matrix.of(parts[part], self.order).patched(fields[1:], patch)
        else:
            stored = NUMBER_CLASSES[self.kind]
            numbers = patch(self.load()).astype(self.order + stored)
            parts[3] = STORED_AS[stored], memoryview(numbers.tobytes("F"))
        return MATRIX, Matrix(parts, self.order).body()


def elements_in(row: memoryview, order: str) -> Iterator[Element]:
    while row:
        kind, length = struct.unpack_from(f"{order}II", row)
        start = 8
        if kind >> 16:  # a short body shares eight bytes with its type and length
            kind, length, start = kind & 0xFFFF, kind >> 16, 4
        if (end := start + length) > len(row):
            raise EOFError("a variable is cut short")
        yield kind, row[start:end]
        row = row[end if kind == COMPRESSED else end + -end % 8 :]


def packed(element: Element, order: str) -> bytes:
    kind, body = element
    if 0 < len(body) <= 4:
        return struct.pack(f"{order}I4s", len(body) << 16 | kind, bytes(body))
    padding = bytes(0 if kind == COMPRESSED else -len(body) % 8)
    return struct.pack(f"{order}II", kind, len(body)) + body + padding
