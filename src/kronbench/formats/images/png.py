"""PNG. A changed file gets new pixels, and keeps its other chunks: text, gamma, EXIF and all the rest."""

import struct
import zlib
from collections.abc import Iterator
from dataclasses import replace

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import PngInfo

from kronbench.formats.images.frame import WHITE, Frame
from kronbench.formats.images.pillow import Pillow

PILLOW = Pillow("PNG")
SIGNATURE_BYTES = 8
DEPTH_AT, COLOUR_TYPE_AT = 24, 25  # bytes from the start of the file
CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # by colour type
UP_FILTER = 2  # each byte is stored as its difference from the one above


def decode(content: bytes, files: int = 1) -> list[Frame]:
    frames, channels = PILLOW.decode(content, files), CHANNELS[content[COLOUR_TYPE_AT]]
    if content[DEPTH_AT] == 16 and channels > 1:  # Pillow keeps only the high byte of these
        pixels = imagecodecs.png_decode(content)[..., :channels]
        return [replace(frames[0], pixels=pixels, is_colour=channels > 2)]
    return frames


def patch(content: bytes, frames: list[Frame]) -> tuple[bytes, list[str]]:
    if len(frames) > 1:
        return encode(frames), []
    parts, raster = [content[:SIGNATURE_BYTES]], _raster(frames[0], content[DEPTH_AT])
    for name, body in _chunks(content):
        if name == b"IHDR":
            body = body[:-1] + b"\0"  # the new rows are not interlaced
        if name == b"IDAT":
            body, raster = raster, b""
        if body or name != b"IDAT":
            checksum = zlib.crc32(name + body)
            parts += [struct.pack(">I", len(body)), name, body, struct.pack(">I", checksum)]
    return b"".join(parts), []


def encode(frames: list[Frame]) -> bytes:
    first = frames[0]
    if first.pixels.dtype == np.uint16 and first.pixels.shape[2] > 1:
        return bytes(imagecodecs.png_encode(np.ascontiguousarray(first.upright())))
    if first.pixels.dtype not in (bool, np.uint8, np.uint16):
        raise ValueError("PNG holds no such numbers")
    notes = PngInfo()
    for name, value in first.info.items():
        if isinstance(value, str) or name == "comment":
            notes.add_text(name, value)
    return PILLOW.encode(frames, pnginfo=notes)


def _chunks(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    start, name = SIGNATURE_BYTES, b""
    while name != b"IEND":
        length, name = struct.unpack_from(">I4s", content, start)
        yield name, content[start + 8 : start + 8 + length]
        start += length + 12  # its length, name and checksum


def _raster(frame: Frame, depth: int) -> bytes:
    pixels = frame.pixels
    if depth < 8:
        if frame.palette is None and pixels.dtype != bool:  # Pillow stretched these greys
            pixels = np.round(pixels / WHITE * (2**depth - 1))
        bits = np.unpackbits(pixels.astype(np.uint8), axis=2)[..., -depth:]
        rows = np.packbits(bits.reshape(len(bits), -1), axis=1)
    else:
        rows = np.frombuffer(pixels.astype(f">u{depth // 8}").tobytes(), np.uint8).reshape(len(pixels), -1)
    differences = np.diff(rows, axis=0, prepend=np.zeros_like(rows[:1]))
    return zlib.compress(np.insert(differences, 0, UP_FILTER, axis=1).tobytes())
