"""One image file of any format, and its changed copy."""

import re
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np

from kronbench.errors import UserError
from kronbench.formats.guards import listed
from kronbench.formats.images import netpbm, png, tiff
from kronbench.formats.images.frame import Frame
from kronbench.formats.images.pillow import Pillow

# Each format's module, its first bytes, and its extensions.
IMAGE_FORMATS: dict[str, tuple[Any, bytes, tuple[str, ...]]] = {
    "PNG": (png, rb"\x89PNG", (".png",)),
    "GIF": (Pillow("GIF"), rb"GIF8[79]a", (".gif",)),
    "BMP": (Pillow("BMP"), rb"BM.{4}\0{4}", (".bmp",)),
    "TIFF": (tiff, rb"II[*+]\0|MM\0[*+]", (".tif", ".tiff")),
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

    @classmethod
    def decode(cls, name: PurePosixPath, format: str, content: bytes, files: int = 1) -> "Picture":
        """It is refused if `files` images of its size would pass the limits."""
        return cls(name, format, IMAGE_FORMATS[format][0].decode(content, files))

    def encode(self, content: bytes, format: str, changed: Any) -> tuple[bytes, list[str]]:
        """These frames in place of those in `content`, and what was lost. `changed` is (frame, row, col)."""
        module = IMAGE_FORMATS[format][0]
        try:
            new, losses = (
                module.patch(content, self.frames)
                if format == self.format
                else (module.encode(self.frames), [])
            )
            again = module.decode(new)
            is_faithful = all(map(_same, self.frames, again, changed)) and len(again) == len(self.frames)
        except (OSError, TypeError, ValueError, KeyError, NotImplementedError):  # it cannot hold this type
            is_faithful = False
        if not is_faithful:
            suffixes = ".tif or .png" if self.format == "JPEG" else ".tif"
            advice = f"Restore it to a name that ends in {suffixes}"
            advice = "Save it as an uncompressed TIFF first" if format == "TIFF" else advice
            raise UserError(f"{format} cannot keep the observed pixels of {self.name} bit for bit. {advice}.")
        lost = [name for name in self.frames[0].info if name not in again[0].info]
        if self.frames[0].has_opacity and not again[0].has_opacity:
            lost.append("opacity")
        if lost:
            return new, [*losses, f"as {format} it loses its {listed(lost)}"]
        return new, losses


def _same(frame: Frame, again: Frame, changed: np.ndarray) -> bool:
    """A format with few colours may round what was changed, but nothing else."""
    before, after = np.broadcast_arrays(frame.values(), again.values())
    return np.array_equal(before[~changed], after[~changed], equal_nan=True) and np.array_equal(
        np.isnan(before), np.isnan(after)
    )
