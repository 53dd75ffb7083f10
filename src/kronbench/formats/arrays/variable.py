"""One named array of a file, before its values are loaded."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kronbench.errors import UserError
from kronbench.formats.coding import Coding
from kronbench.formats.guards import check_size

Patch = Callable[[np.ndarray], np.ndarray]  # from a variable's stored numbers to their changed copy


@dataclass(frozen=True)
class Variable:
    shape: tuple[int, ...]
    dtype: np.dtype
    read: Callable[[], Any]
    coding: Coding = field(default_factory=Coding)
    dims: tuple[str, ...] = ()
    attrs: Mapping[str, Any] = field(default_factory=dict)
    is_minor: bool = False  # cell edges, a struct's field: chosen unasked only if there is nothing else
    refusal: str | None = None  # why it cannot be read

    @classmethod
    def refused(cls, refusal: str, shape: tuple[int, ...] = (1,)) -> "Variable":
        return cls(shape, np.dtype("V"), list, refusal=refusal)

    @property
    def is_vector(self) -> bool:
        return sum(side > 1 for side in self.shape) <= 1

    def text(self, attribute: str) -> str:
        return " ".join(map(_as_text, np.ravel(self.attrs.get(attribute, "")))).strip()

    def check(self) -> None:
        if self.refusal:
            raise UserError(self.refusal)
        check_size(self.shape, self.dtype.itemsize)

    def load(self) -> np.ndarray:
        self.check()
        values = np.asarray(self.read())
        if values.dtype.kind in "OST":
            return np.reshape([_as_text(item) for item in values.flat], values.shape)
        values = values.astype(values.dtype.newbyteorder("="), copy=False)
        return self.coding.decode(values) if values.dtype.kind in "iuf" else values


Variables = dict[str, Variable]


def _as_text(item: Any) -> str:
    return item.decode(errors="backslashreplace") if isinstance(item, bytes) else str(item)
