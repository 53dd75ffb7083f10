"""TIFFs without a place on the map, through tifffile. A changed file keeps all its tags."""

import io
import logging
import math
import struct
from dataclasses import replace
from typing import Any

import numpy as np
import tifffile
from tifffile import COMPRESSION, EXTRASAMPLE, PHOTOMETRIC

from kronbench.errors import UserError
from kronbench.formats import guards
from kronbench.formats.coding import Coding
from kronbench.formats.images.frame import WHITE, Frame, check_frames
from kronbench.formats.images.pillow import Pillow
from kronbench.formats.images.tiff_strips import replace_pixels

PILLOW = Pillow("TIFF")
START = rb"II[*+]\0|MM\0[*+]"
ORIENTATION = 274
FIRST_PRIVATE_TAG = 32768
DESCRIPTIVE_TAGS = (269, 270, 306, 315, 700)  # name, description, date, artist, XMP
JPEG = (COMPRESSION.JPEG, COMPRESSION.OJPEG)
INKS = (PHOTOMETRIC.SEPARATED, PHOTOMETRIC.CIELAB, PHOTOMETRIC.YCBCR)

# tifffile complains of no-data values that are sound, and that rasterio reads.
logging.getLogger("tifffile").addFilter(lambda record: "GDAL_NODATA" not in record.getMessage())


def all_pages(file: tifffile.TiffFile, content: bytes) -> list[Any]:
    pages, last_link = [page.aspage() for page in file.pages], file.pages.next_page_offset
    if not pages or not last_link or struct.unpack_from(file.tiff.offsetformat, content, last_link)[0]:
        raise EOFError("pages are missing")  # the link after the last page is zero
    return pages


def decode(content: bytes, files: int = 1) -> list[Frame]:
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        pages = _pages(file, content)
        count = _undescribed(file, pages) or len(pages)
        for page in pages:
            check_frames(files * count, page.imagelength, page.imagewidth)
            guards.check_size((count, page.size))
            if page.imagedepth > 1:
                raise UserError(
                    f"its pages are volumes of {guards.sides(page.shape)}. Save one matrix a page."
                )
            if page.compression not in tifffile.TIFF.DECOMPRESSORS or page.compression == COMPRESSION.LERC:
                raise NotImplementedError(f"compression {page.compression}")
        if _is_in_inks(pages[0]):
            return PILLOW.decode(content, files)
        if count > len(pages):
            planes = file.series[0].asarray().reshape(count, *pages[0].shape)
            frames = [_frame(file, pages[0], plane) for plane in planes]
        else:
            frames = [_frame(file, page, page.asarray()) for page in pages]
        return [replace(frames[0], stack=_stack_axes(file, count)), *frames[1:]]


def patch(content: bytes, frames: list[Frame]) -> tuple[bytes, list[str]]:
    stream, losses = io.BytesIO(content), []
    with tifffile.TiffFile(stream) as file:
        pages = _pages(file, content)
        if _is_in_inks(pages[0]):
            return encode(frames), []
        stored = [_as_stored(frame, page) for frame, page in zip(frames, pages * len(frames), strict=False)]
        if len(frames) > len(pages):
            stream.seek(pages[0].dataoffsets[0])
            stream.write(np.array(stored, stored[0].dtype.newbyteorder(file.byteorder)).tobytes())
            return stream.getvalue(), []
        for page, pixels in zip(pages, stored, strict=True):
            if not np.array_equal(page.asarray(), pixels, equal_nan=True):
                losses += replace_pixels(stream, page, pixels)
        if len(pages) < len(file.pages) or pages[0].subifds:
            losses.append("its overviews or thumbnails are as they were, and still show the gaps")
        return stream.getvalue(), losses


def encode(frames: list[Frame]) -> bytes:
    """Of a picture that came in another format, or in inks. Pillow has no colours of 16 bits."""
    if not (frames[0].pixels.dtype == np.uint16 and frames[0].is_colour):
        return PILLOW.encode(frames)
    tifffile.imwrite(file := io.BytesIO(), frames[0].upright(), photometric="rgb", metadata=None)
    return file.getvalue()


def _pages(file: tifffile.TiffFile, content: bytes) -> list[Any]:
    pages = all_pages(file, content)
    return [page for page in pages if not (page.is_reduced or page.is_mask)] or pages


def _stack_axes(file: tifffile.TiffFile, count: int) -> dict[str, int]:
    """ImageJ and OME say which pages are times, slices and channels."""
    if not (file.is_imagej or file.is_ome) or {"C", "S"} <= set(file.series[0].axes):
        return {}
    axes = {
        dim: side for dim, side in file.series[0].sizes.items() if dim not in ("height", "width", "sample")
    }
    return axes if math.prod(axes.values()) == count else {}


def _undescribed(file: tifffile.TiffFile, pages: list[Any]) -> int:
    """The number of pages, where ImageJ describes only the first of a long stack and the others follow it."""
    if len(pages) > 1 or not (file.is_imagej or file.is_shaped or file.is_stk):
        return 0
    count = file.series[0].size // pages[0].size
    if count * pages[0].samplesperpixel < (file.imagej_metadata or {}).get("images", 1):
        raise EOFError("pages are missing")
    return count


def _is_in_inks(page: Any) -> bool:
    """Whether its colours need converting to RGB, which the JPEG decoder does by itself."""
    return page.photometric in INKS and not (
        page.photometric == PHOTOMETRIC.YCBCR and page.compression in JPEG
    )


def _as_stored(frame: Frame, page: Any) -> np.ndarray:
    return (np.moveaxis(frame.pixels, -1, 0) if page.axes == "SYX" else frame.pixels).reshape(page.shape)


def _frame(file: tifffile.TiffFile, page: Any, stored: np.ndarray) -> Frame:
    pixels = np.moveaxis(stored, 0, -1) if page.axes == "SYX" else np.atleast_3d(stored)
    if pixels.dtype.kind == "c":
        raise UserError("it holds complex numbers. Save their real part, or their size.")
    is_colour = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.YCBCR)
    # tifffile calls any fourth band opacity, unless it is told otherwise. Real opacity is a whole number.
    is_opacity = page.extrasamples in [(EXTRASAMPLE.ASSOCALPHA,), (EXTRASAMPLE.UNASSALPHA,)]
    has_opacity = is_opacity and (pixels.dtype.kind == "u" or not is_colour)
    # A microscope's colours only show its measurements. Those of a picture are its content.
    is_measured = file.is_imagej or file.is_ome or page.bitspersample > 8
    palette = None
    if page.photometric == PHOTOMETRIC.PALETTE and not is_measured:
        colours = page.colormap.T[: 2**page.bitspersample]
        palette = (colours >> 8 if colours.max() > WHITE else colours).astype(np.uint8)
    coding = Coding(
        high=2**page.bitspersample - 1 if pixels.dtype.kind == "u" and palette is None else np.inf
    )
    white_is_zero = page.photometric == PHOTOMETRIC.MINISWHITE
    orientation = int(page.tags.valueof(ORIENTATION, 1))
    return Frame(pixels, has_opacity, is_colour, palette, white_is_zero, orientation, coding, _info(page))


def _info(page: Any) -> dict[str, Any]:
    tags = [tag for tag in page.tags if tag.code in DESCRIPTIVE_TAGS or tag.code >= FIRST_PRIVATE_TAG]
    info: dict[str, Any] = {tag.name: None for tag in tags if tag.name != "InterColorProfile"}
    if page.resolutionunit != tifffile.RESUNIT.NONE and "XResolution" in page.tags:
        info["dpi"] = page.get_resolution(tifffile.RESUNIT.INCH)
    if page.photometric == PHOTOMETRIC.MINISWHITE and page.bitspersample > 1:
        info["MinIsWhite, so it shows as a negative"] = None
    return info | ({"icc_profile": page.iccprofile} if page.iccprofile else {})
