"""One page of an image, with its stored values."""

from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import xarray as xr
from scipy.spatial import KDTree

from kronbench.formats import guards
from kronbench.formats.coding import Coding
from kronbench.formats.file import Change

LUMA = np.array([19595, 38470, 7471]) / 2**16  # ITU-R 601, as Pillow rounds it
WHITE = 255  # of a bitmap or a palette
MOST_CLASSES = 64  # more colours from a palette make a photograph, or show a measurement


def check_frames(count: int, rows: int, cols: int) -> None:
    guards.check_limit(rows * cols, guards.MAX_PIXELS, "pixels")
    guards.check_size((count, rows, cols))


@dataclass(frozen=True)
class Frame:
    pixels: np.ndarray  # (row, col, channel): grey, a palette index, RGB or bands, and then perhaps opacity
    has_opacity: bool = False
    is_colour: bool = False  # False for grey, and for bands that are no colours
    palette: np.ndarray | None = None  # (index, RGB)
    white_is_zero: bool = False
    orientation: int = 1  # as EXIF numbers it, from 1 to 8
    coding: Coding = field(default_factory=Coding)
    info: dict[str, Any] = field(default_factory=dict)  # the metadata, under Pillow's names where it has any
    stack: dict[str, int] = field(default_factory=dict)  # the axes along which its file's pages run, if known
    is_classes: bool = False  # whether its values are the numbers of classes, whatever their colours
    attrs: dict[str, str] = field(default_factory=dict)  # what it declares of its values, under CF's names
    ticks: dict[str, xr.Variable] = field(default_factory=dict)  # the places of its rows and columns

    @classmethod
    def of(cls, pixels: np.ndarray, **more: Any) -> "Frame":
        """Grey or RGB, with opacity if there is one channel more."""
        pixels = np.atleast_3d(pixels)
        return cls(pixels, pixels.shape[2] in (2, 4), pixels.shape[2] > 2, **more)

    @property
    def shows_palette(self) -> bool:
        return self.palette is not None and not self.is_classes

    def upright(self, pixels: np.ndarray | None = None) -> np.ndarray:
        """A view of the pixels as they are meant to be shown."""
        pixels, turn = self.pixels if pixels is None else pixels, self.orientation
        pixels = pixels.swapaxes(0, 1) if turn in (5, 6, 7, 8) else pixels
        return pixels[:: -1 if turn in (3, 4, 7, 8) else 1, :: -1 if turn in (2, 3, 6, 7) else 1]

    def values(self) -> np.ndarray:
        """(row, col, channel), upright and without opacity. Colours that are all grey take one channel."""
        pixels = self.upright()[..., : self.pixels.shape[2] - self.has_opacity]
        if self.palette is not None and self.shows_palette:
            pixels = self.palette[pixels[..., 0].astype(np.intp)]
        elif pixels.dtype == bool:
            pixels = (pixels != self.white_is_zero) * np.uint8(WHITE)
        values = self.coding.decode(pixels)
        is_grey = (self.is_colour or self.shows_palette) and values.shape[2] == 3 and _alike(values)
        return values[..., :1] if is_grey else values

    def grey(self) -> np.ndarray:
        """As `values`, with colours mixed to one channel. Bands stay apart."""
        values = self.values()
        if values.shape[2] == 1 or not (self.is_colour or self.shows_palette):
            return values
        luma = values[..., :3] @ LUMA
        return (luma if values.dtype.kind == "f" else np.floor(luma + 0.5)).astype(values.dtype)[..., None]

    def changed(self, change: Change) -> "Frame":
        """`change` is (row, col, channel), upright. It has one channel for all, or one for each."""
        pixels = self.pixels.copy()
        shown, holes = self.upright(pixels), change.where.any(axis=2)
        depth = pixels.shape[2] - self.has_opacity
        fills = np.where(change.where, change.values, self.values())[holes]
        if self.palette is not None and self.shows_palette:
            usable = np.asarray(~np.isin(self.palette, change.markers).all(axis=1))
            if isinstance(clear := self.info.get("transparency"), int) and clear < len(usable):
                usable[clear] = False
            nearest = KDTree(self.palette[usable]).query(fills * np.ones(3))[1]
            shown[holes, 0] = np.flatnonzero(usable)[nearest]
        elif pixels.dtype == bool:
            shown[holes, 0] = (fills.mean(axis=1) > WHITE / 2) != self.white_is_zero
        elif depth == 1:
            shown[holes, 0] = self.coding.encode(fills.mean(axis=1), pixels.dtype, change.markers)
        else:
            stored = self.coding.encode(np.nan_to_num(fills), pixels.dtype, change.markers)
            shown[holes, :depth] = np.where(change.where[holes], stored, shown[holes, :depth])
        return replace(self, pixels=pixels)


def _alike(colours: np.ndarray) -> bool:
    return all(np.array_equal(colours[..., 0], colours[..., k], equal_nan=True) for k in (1, 2))
