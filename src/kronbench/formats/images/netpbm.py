"""PGM and PPM. Pillow stretches 10- and 12-bit values, and passes a raster of the wrong length."""

import re

import numpy as np

from kronbench.errors import UserError
from kronbench.formats.coding import Coding
from kronbench.formats.images.frame import Frame, check_frames

HEADER = re.compile(rb"P([2356])" + rb"(?:\s|#[^\n]*\n)+(\d+)" * 3 + rb"(\r\n|\s)")
TEXT_VARIANTS, COLOUR_VARIANTS = (2, 3), (3, 6)
PER_LINE = 11  # numbers of five digits, in the 70 characters that a line may have


def decode(content: bytes, files: int = 1) -> list[Frame]:
    if not (header := HEADER.match(content)):
        raise ValueError("its header is incomplete")
    variant, cols, rows, white = map(int, header.groups()[:4])
    check_frames(files, rows, cols)
    shape = rows, cols, 3 if variant in COLOUR_VARIANTS else 1
    dtype = np.dtype("u1" if white < 256 else "u2")
    raster, size = content[header.end() :], rows * cols * shape[2] * dtype.itemsize
    converted = header[5] == b"\r\n"
    if variant in TEXT_VARIANTS:
        pixels = np.array(re.sub(rb"#.*", b"", raster).split(), dtype)
    elif len(raster) < size or raster[size:] not in ([b""] if converted else [b"", b"\n"]):
        cause = "was damaged by a line-end conversion (CRLF)" if converted else "is truncated or damaged"
        amounts = f"{len(raster)} bytes of pixels, not {size}"
        raise UserError(f"it {cause}: {amounts}. Get a fresh copy, in binary mode.")
    else:
        pixels = np.frombuffer(raster[:size], dtype.newbyteorder(">")).astype(dtype)
    return [Frame.of(pixels.reshape(shape), coding=Coding(high=max(white, pixels.max())))]


def patch(content: bytes, frames: list[Frame]) -> tuple[bytes, list[str]]:
    header, pixels = HEADER.match(content), frames[0].pixels
    assert header
    if int(header[1]) not in TEXT_VARIANTS:
        return header[0] + _raster(pixels), []
    numbers = pixels.ravel().astype(str)
    lines = (" ".join(numbers[start : start + PER_LINE]) + "\n" for start in range(0, pixels.size, PER_LINE))
    return header[0] + "".join(lines).encode(), []


def encode(frames: list[Frame]) -> bytes:
    rows, cols, depth = (pixels := frames[0].values()).shape
    header = f"P{5 if depth == 1 else 6}\n{cols} {rows}\n{np.iinfo(pixels.dtype).max}\n"
    return header.encode() + _raster(pixels)


def _raster(pixels: np.ndarray) -> bytes:
    return pixels.astype(pixels.dtype.newbyteorder(">")).tobytes()
