"""How a file turns values into stored numbers, and which stored numbers it declares to be gaps."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

EXACT_WHOLE = 2**53  # doubles hold every whole number up to here
GAP_ATTRIBUTES = ("_FillValue", "missing_value", "FillValue", "MissingValue", "nodata", "NoDataValue")


def _as_numbers(attribute: np.ndarray) -> np.ndarray:
    """Some programs write an attribute's number as text."""
    with suppress(ValueError, TypeError):
        return attribute if attribute.dtype.kind in "iuf" else attribute.astype(float)
    return np.array([])


def equal_to(values: np.ndarray, markers: Sequence[float] | np.ndarray) -> np.ndarray:
    """Compared in the stored type, so that -999.9 finds its single-precision self."""
    with np.errstate(over="ignore"):
        return np.isin(values, np.array(markers, values.dtype if values.dtype.kind == "f" else None))


@dataclass(frozen=True)
class Coding:
    """value = stored * scale + offset. The other fields are in stored numbers."""

    scale: Any = None
    offset: Any = None
    missing: tuple[Any, ...] = ()
    avoided: tuple[Any, ...] = ()  # these are data, but other programs may take them for gaps
    low: Any = -np.inf
    high: Any = np.inf

    @classmethod
    def from_attributes(cls, attrs: Mapping[str, Any], dtype: np.dtype, unpack: bool = True) -> Self:
        """The attributes of the CF conventions, which netCDF files and many HDF5 files follow."""

        def numbers(*names: str) -> list[Any]:
            found = (np.ravel(attrs[name]) for name in names if name in attrs)
            return [number for array in found for number in _as_numbers(array)]

        def as_stored(number: Any) -> Any:  # a classic file has no unsigned attributes either
            wraps = dtype.kind == "u" and number.dtype.kind == "i" and number.itemsize == dtype.itemsize
            return number.astype(dtype) if wraps or dtype.kind == "f" else number

        scale, offset = (next(iter(numbers(name)), None) for name in ("scale_factor", "add_offset"))
        limits = sorted(numbers("valid_range"))
        if len(limits) != 2:
            limits = [*numbers("valid_min"), np.float64(-np.inf)][:1]
            limits += [*numbers("valid_max"), np.float64(np.inf)][:1]
        packed = dtype.kind in "iu" and (scale is not None or offset is not None)
        if packed and all(limit.dtype.kind == "f" for limit in limits):  # they are in the unpacked unit
            limits = sorted(np.round((limit - (offset or 0)) / (scale or 1)) for limit in limits)
        with np.errstate(over="ignore"):
            missing = tuple(map(as_stored, numbers(*GAP_ATTRIBUTES)))
            low, high = map(as_stored, limits)
        return cls(scale if unpack else None, offset if unpack else None, missing, (), low, high)

    @property
    def limits(self) -> tuple[float, float]:
        """The range of valid values."""
        low, high = sorted(self._unpacked(np.array([self.low, self.high], float)))
        return float(low), float(high)

    def decode(self, stored: np.ndarray) -> np.ndarray:
        """Values with NaN at the gaps. Numbers that are neither packed nor missing keep their type."""
        gaps = equal_to(stored, self.missing) if self.missing else np.zeros(stored.shape, bool)
        if np.isfinite([self.low, self.high]).any():
            gaps |= (stored < self.low) | (stored > self.high)
        packing = [number for number in (self.scale, self.offset) if number is not None]
        if not (packing or gaps.any()):
            return stored
        values = stored.astype(np.result_type(stored.dtype, np.float32, *packing))
        values[gaps] = np.nan
        return self._unpacked(values)

    def encode(self, values: np.ndarray, dtype: np.dtype, markers: Sequence[float] = ()) -> np.ndarray:
        """The nearest valid numbers of this type that would not mark a gap again."""
        wanted, marks = self._packed(values), self._packed(np.array(markers, float))
        taken = np.array([*self.missing, *self.avoided, *marks], float)
        if dtype.kind == "f":
            low, high = max(self.low, np.finfo(dtype).min), min(self.high, np.finfo(dtype).max)
            stored = np.clip(wanted, low, high).astype(dtype)
            inwards = np.where(stored < high, high, low).astype(dtype)
            return np.where(equal_to(stored, taken), np.nextafter(stored, inwards), stored)
        low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        low, high = max(low, float(np.ceil(self.low))), min(high, float(np.floor(self.high)))
        high = high if high < EXACT_WHOLE else np.nextafter(float(high), 0)
        taken = taken if self.scale is None else taken.round()
        reach = np.arange(-len(taken), len(taken) + 1)
        near = np.clip(np.clip(wanted, low, high).round()[..., None] + reach, low, high)
        distance = np.where(np.isin(near, taken), np.inf, np.abs(near - wanted[..., None]))
        return np.take_along_axis(near, distance.argmin(axis=-1)[..., None], axis=-1)[..., 0].astype(dtype)

    def _unpacked(self, stored: np.ndarray) -> np.ndarray:
        scaled = stored if self.scale is None else stored * self.scale
        return scaled if self.offset is None else scaled + self.offset

    def _packed(self, values: np.ndarray) -> np.ndarray:
        return (values - float(self.offset or 0)) / float(self.scale or 1)
