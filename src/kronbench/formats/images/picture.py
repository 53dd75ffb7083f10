"""One image file of any format, and its changed copy."""

import re
from dataclasses import dataclass, replace
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from kronbench.errors import UserError
from kronbench.formats.coding import Coding
from kronbench.formats.guards import listed
from kronbench.formats.images import netpbm, png, raster, tiff
from kronbench.formats.images.frame import Frame
from kronbench.formats.images.pillow import Pillow
from kronbench.formats.images.sides import WORLD, Sides

# Each format's module, its first bytes, and its extensions.
IMAGE_FORMATS: dict[str, tuple[Any, bytes, tuple[str, ...]]] = {
    "PNG": (png, rb"\x89PNG", (".png",)),
    "GIF": (Pillow("GIF"), rb"GIF8[79]a", (".gif",)),
    "BMP": (Pillow("BMP"), rb"BM.{4}\0{4}", (".bmp",)),
    "TIFF": (tiff, tiff.START, (".tif", ".tiff")),
    "JPEG": (Pillow("JPEG"), rb"\xff\xd8\xff", (".jpg", ".jpeg")),
    "PGM": (netpbm, rb"P[2356]\s+[#\d]", (".pgm", ".ppm", ".pnm")),
}
IMAGE_SUFFIXES = {suffix: name for name, (*_, suffixes) in IMAGE_FORMATS.items() for suffix in suffixes}


def image_format(head: bytes) -> str | None:
    return next(
        (name for name, (_, start, _) in IMAGE_FORMATS.items() if re.match(start, head, re.DOTALL)), None
    )


@dataclass(frozen=True)
class Picture:
    name: PurePosixPath
    format: str
    frames: list[Frame]
    sides: Sides

    @classmethod
    def decode(
        cls, name: PurePosixPath, format: str, content: bytes, sides: Sides, files: int = 1
    ) -> "Picture":
        """It is refused if `files` images of its size would pass the limits."""
        if format == "TIFF" and raster.is_raster(content, sides):
            return cls(name, format, raster.decode(content, files, sides), sides)
        return cls(name, format, IMAGE_FORMATS[format][0].decode(content, files), sides)

    def encode(self, content: bytes, format: str, changed: Any) -> tuple[bytes, Sides, list[str]]:
        """These frames in place of those in `content`, its side files, and what was lost.

        `changed` is (frame, row, col).
        """
        module, sides, losses = IMAGE_FORMATS[format][0], self.sides, list[str]()
        try:
            if format != self.format:  # a world file is named for its format, unless it is a .wld
                new = module.encode(self.frames)
                sides = {".wld" if suffix.lower() in WORLD else suffix: sides[suffix] for suffix in sides}
                sides = {} if isinstance(self.frames[0], raster.Raster) else sides
            elif isinstance(self.frames[0], raster.Raster):
                new, sides, losses = raster.patch(content, self.frames, sides)
            else:
                new, losses = module.patch(content, self.frames)
            again = self.decode(self.name, format, new, sides if format == self.format else {}).frames
            is_faithful = all(map(_same, self.frames, again, changed)) and len(again) == len(self.frames)
        except (OSError, TypeError, ValueError, KeyError, NotImplementedError):  # it cannot hold this type
            is_faithful = False
        if not is_faithful:
            suffixes = ".tif or .png" if self.format == "JPEG" else ".tif"
            advice = f"Restore it to a name that ends in {suffixes}"
            advice = "Save it as an uncompressed TIFF first" if format == "TIFF" else advice
            raise UserError(f"{format} cannot keep the observed pixels of {self.name} bit for bit. {advice}.")
        if ".ovr" in sides and sides[".ovr"] is self.sides[".ovr"]:
            losses.append("its overviews are as they were, and still show the gaps")
        lost = [name for name in self.frames[0].info if name not in again[0].info]
        lost += ["side files"] if self.sides and not sides else []
        if self.frames[0].has_opacity and not again[0].has_opacity:
            lost.append("opacity")
        return new, sides, [*losses, f"as {format} it loses its {listed(lost)}"] if lost else losses


def _same(frame: Frame, again: Frame, changed: np.ndarray) -> bool:
    """A format with few colours may round what was changed, but nothing else."""
    shown = replace(frame, is_classes=False, coding=Coding())
    before, after = np.broadcast_arrays(shown.values(), again.values())
    return np.array_equal(before[~changed], after[~changed], equal_nan=True) and np.array_equal(
        np.isnan(before), np.isnan(after)
    )
