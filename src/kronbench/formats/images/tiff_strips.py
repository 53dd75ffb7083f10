"""New pixels for one page of a TIFF, put into the file beside all that it holds.

A page points at its strips, or tiles. tifffile encodes new ones in the page's own layout, and the page is
pointed at those. So EXIF, and what OME or ImageJ describe need not be understood to be kept.
"""

import io
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, PHOTOMETRIC

LOSSLESS = ("NONE", "LZW", "ADOBE_DEFLATE", "DEFLATE", "PACKBITS", "LZMA", "ZSTD", "PNG")


def replace_pixels(stream: io.BytesIO, page: Any, pixels: np.ndarray) -> list[str]:
    """`page` belongs to the file in `stream`. Returns what it could not keep."""
    name = COMPRESSION(page.compression).name
    is_kept = name in LOSSLESS
    compression = page.compression if is_kept else COMPRESSION.ADOBE_DEFLATE
    predictor = page.predictor if is_kept and compression != COMPRESSION.NONE else 1
    strips = _encoded(page, pixels, compression, predictor)

    offsets = _stored(stream, strips, page.dataoffsets, page.databytecounts)
    kind, wide = "Tile" if page.is_tiled else "Strip", "Q" if page.parent.is_bigtiff else "I"
    page.tags[f"{kind}Offsets"].overwrite(offsets, dtype=wide)
    page.tags[f"{kind}ByteCounts"].overwrite([len(strip) for strip in strips], dtype=wide)
    # A JPEG's colours were decoded to RGB, and the new bits run in the usual order.
    photometric = PHOTOMETRIC.RGB if page.photometric == PHOTOMETRIC.YCBCR else page.photometric
    settings = {"Compression": compression, "Predictor": predictor, "PhotometricInterpretation": photometric}
    for tag, value in (settings | {"FillOrder": 1, "YCbCrSubSampling": (1, 1)}).items():
        if tag in page.tags and page.tags[tag].value != value:
            page.tags[tag].overwrite(value)
    return [] if is_kept else [f"its {name} compression became Deflate, which keeps every pixel"]


def _encoded(page: Any, pixels: np.ndarray, compression: int, predictor: int) -> list[bytes]:
    layout: dict[str, Any] = {"tile": page.tile} if page.is_tiled else {"rowsperstrip": page.rowsperstrip}
    if page.samplesperpixel > 1:
        layout["planarconfig"] = page.planarconfig
    if page.bitspersample not in (1, 8 * pixels.itemsize):
        layout["bitspersample"] = page.bitspersample
    tifffile.imwrite(
        scratch := io.BytesIO(),
        pixels,
        byteorder=page.parent.byteorder,
        photometric="minisblack",
        compression=compression,
        predictor=predictor,
        **layout,
    )
    content = scratch.getvalue()
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        new = file.pages.first
        return [content[at : at + size] for at, size in zip(new.dataoffsets, new.databytecounts, strict=True)]


def _stored(stream: io.BytesIO, strips: list[bytes], starts: list[int], sizes: list[int]) -> list[int]:
    """Put each strip into the room that the old ones leave, or else at the end. Returns where each went."""
    offsets, free, room_end = [], 0, 0
    for strip, start, size in zip(strips, starts, sizes, strict=True):
        free, room_end = free if start == room_end else start, start + size
        if free + len(strip) <= room_end:
            offsets.append(stream.seek(free))
            free += len(strip)
        else:
            offsets.append(stream.seek(0, io.SEEK_END))
        stream.write(strip)
    return offsets
