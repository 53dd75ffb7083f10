"""Georeferenced TIFFs, through rasterio, so that a file means here what it means to GDAL."""

import io
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import tifffile
import xarray as xr

from kronbench.errors import UserError
from kronbench.formats import guards
from kronbench.formats.coding import Coding
from kronbench.formats.file import Change
from kronbench.formats.images import tiff
from kronbench.formats.images.frame import MOST_CLASSES, Frame, check_frames
from kronbench.formats.images.sides import Sides, side_name

TAGS = {33550, 33922, 34264, 34735, 42112, 42113, 50844}  # GeoTIFF's and GDAL's own
LERC = tifffile.COMPRESSION.LERC
LOSSLESS = (None, "LZW", "DEFLATE", "PACKBITS", "LZMA", "ZSTD")
CATEGORIES = re.compile(rb'<CategoryNames|[">]thematic')


@dataclass(frozen=True)
class Raster(Frame):
    codings: tuple[Coding, ...] = ()  # one a band
    valid: Any = True  # (row, col, band): false where a mask or the alpha band hides the pixel

    def values(self) -> np.ndarray:
        bands = np.stack([code.decode(self.pixels[..., band]) for band, code in enumerate(self.codings)], -1)
        return bands if self.valid.all() else np.where(self.valid, bands, np.float32(np.nan))

    def changed(self, change: Change) -> "Raster":
        pixels = self.pixels.copy()
        where, fills, valid = np.broadcast_arrays(change.where, change.values, self.valid)
        for band, coding in enumerate(self.codings):
            own = Change(where[..., band], fills[..., band], change.markers)
            pixels[..., band] = own.apply(pixels[..., band], coding)
        if self.has_opacity:
            pixels[where.any(axis=2) & (pixels[..., -1] == 0), -1] = np.iinfo(pixels.dtype).max
        return replace(self, pixels=pixels, valid=valid | where)


def is_raster(content: bytes, sides: Sides) -> bool:
    with tifffile.TiffFile(io.BytesIO(content)) as file:
        pages = tiff.all_pages(file, content)
        if file.is_imagej or file.is_ome:
            return any(tag.code in TAGS for tag in pages[0].tags)
        if {suffix.lower() for suffix in sides} - {".xml", ".prj"} or pages[0].compression == LERC:
            return True  # LERC keeps its gaps in a mask that tifffile does not read
        return any(page.is_mask or TAGS & set(page.tags.keys()) for page in pages)


def decode(content: bytes, files: int, sides: Sides) -> list[Frame]:
    import rasterio

    has_categories = any(s.lower() == ".vat.dbf" or CATEGORIES.search(sides[s]) for s in sides)
    frames: list[Frame] = []
    with _unpacked(content, sides) as (_, pages):
        for page in pages:
            with rasterio.open(page, driver="GTiff") as raster:
                check_frames(files * len(pages), *raster.shape)
                guards.check_size((files, len(pages), raster.count, *raster.shape))
                frames.append(_frame(raster, has_categories))
    return frames


def patch(content: bytes, frames: list[Any], sides: Sides) -> tuple[bytes, Sides, list[str]]:
    import rasterio

    losses, is_outside = [], ".ovr" in map(str.lower, sides)
    with _unpacked(content, sides) as (path, pages), rasterio.Env(TIFF_USE_OVR=is_outside):
        with rasterio.open(path, driver="GTiff") as old:
            structure, layout, overviews = old.tags(ns="IMAGE_STRUCTURE"), old.profile, old.overviews(1)
        if (compression := structure.get("COMPRESSION")) not in LOSSLESS:
            losses.append(f"its {compression} compression became Deflate, which keeps every pixel")
            tiles = {name: layout[name] for name in ("tiled", "blockxsize", "blockysize") if layout["tiled"]}
            _convert(path, "GTiff", compress=(compression := "DEFLATE"), **tiles)
        for suffix in (suffix for suffix in sides if suffix.lower().endswith(".ovr")):
            side_name(path, suffix).unlink()
        for page, frame in zip(pages, frames, strict=True):
            with rasterio.open(page, "r+", driver="GTiff", IGNORE_COG_LAYOUT_BREAK="YES") as new:
                _write(new, frame, new.overviews(1) if pages[1:] else overviews)
        if structure.get("LAYOUT") == "COG":
            predictor = {"2": "STANDARD", "3": "FLOATING_POINT"}.get(structure.get("PREDICTOR"), "NO")
            settings = {"compress": compression or "NONE", "blocksize": layout["blockxsize"]}
            _convert(path, "COG", predictor=predictor, overviews="FORCE_USE_EXISTING", **settings)
        written = {file.name.lower(): file.read_bytes() for file in path.parent.iterdir()}
    # GDAL deletes an .aux.xml once it has moved all of it into the TIFF.
    after = {s: written.get(side_name(path, s).name.lower(), b"<PAMDataset/>") for s in sides}
    after |= {
        s: re.sub(rb"(?s)<Histograms>.*?</Histograms>", b"", after[s]) for s in sides if "aux" in s.lower()
    }
    return written[path.name], after, losses


@contextmanager
def _unpacked(content: bytes, sides: Sides) -> Iterator[tuple[Path, list[Any]]]:
    """The file among its side files, in a folder that holds nothing else, and GDAL's names for its pages."""
    import rasterio

    for suffix, side in sides.items():  # GDAL would follow these to other files, or to web addresses
        is_image = suffix.lower().endswith((".msk", ".ovr"))
        if not re.match(tiff.START, side) if is_image else b"OVERVIEW_FILE" in side.upper():
            raise UserError(f"its {suffix} file is damaged, or points to other files. Take it away.")
    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        (path := Path(folder, "raster.tif")).write_bytes(content)
        for suffix, side in sides.items():
            side_name(path, suffix).write_bytes(side)
        with rasterio.open(path, driver="GTiff") as raster:
            if "OVERVIEW_FILE" in map(str.upper, raster.tags(ns="OVERVIEWS")):
                raise UserError("its overviews lie in a file of another name. Remove them: gdaladdo -clean.")
            pages = raster.subdatasets or [path]
        yield path, pages


def _frame(raster: Any, has_categories: bool) -> Raster:
    if "complex" in raster.dtypes[0]:
        raise UserError("it holds complex numbers. Save their real part, or their size.")
    pixels, meanings = np.moveaxis(raster.read(), 0, -1), [each.name for each in raster.colorinterp]
    has_opacity = meanings[1:][-1:] == ["alpha"] and pixels.dtype.kind == "u"
    bands = raster.count - has_opacity
    valid = np.moveaxis(raster.read_masks(list(range(1, bands + 1))), 0, -1) != 0
    valid &= pixels[..., -1:] != 0 if has_opacity else True
    bits = raster.tags(1, ns="IMAGE_STRUCTURE").get("NBITS") if pixels.dtype.kind == "u" else None
    # Some programs mark gaps with the end of the type's range, and declare a number that it cannot hold.
    extremes = (np.finfo(pixels.dtype).min, np.finfo(pixels.dtype).max) if pixels.dtype.kind == "f" else ()
    codings = tuple(
        Coding(
            scale=None if scale == 1 else np.float64(scale),
            offset=np.float64(offset) if offset else None,
            missing=extremes if nodata is None else (*extremes, nodata),
            high=2 ** int(bits) - 1 if bits else np.inf,
        )
        for scale, offset, nodata in zip(raster.scales, raster.offsets, raster.nodatavals, strict=True)
    )
    is_classes = has_categories or raster.tags(1).get("LAYER_TYPE") == "thematic"
    if meanings[0] == "palette":
        table, used = raster.colormap(1), np.unique(pixels[valid[..., 0], 0]).tolist()
        is_classes |= len(used) <= MOST_CLASSES and any(len({*table[index][:3]}) > 1 for index in used)
    said = {"units": set(raster.units[:bands]), "long_name": set(raster.descriptions[:bands])}
    return Raster(
        pixels,
        has_opacity,
        is_colour=meanings[:bands] == ["red", "green", "blue"],
        info={"georeferencing": None},
        is_classes=is_classes and bands == 1,
        attrs={name: texts.pop() for name, texts in said.items() if len(texts) == 1 and all(texts)},
        ticks=_centres(raster),
        codings=codings[:bands],
        valid=valid,
    )


def _centres(raster: Any) -> dict[str, xr.Variable]:
    """Of its rows and columns on the map, if they run along the map's axes."""
    to_map = raster.transform
    if to_map.is_identity or to_map.b or to_map.d:
        return {}
    in_degrees = raster.crs and raster.crs.is_geographic
    axes = {
        "row": (to_map.f + to_map.e * (np.arange(raster.height) + 0.5), "y", "degrees_north"),
        "col": (to_map.c + to_map.a * (np.arange(raster.width) + 0.5), "x", "degrees_east"),
    }
    return {
        dim: xr.Variable(dim, centres, {"long_name": name} | ({"units": unit} if in_degrees else {}))
        for dim, (centres, name, unit) in axes.items()
    }


def _write(raster: Any, frame: Raster, overviews: list[int]) -> None:
    from rasterio.enums import MaskFlags, Resampling

    raster.write(np.moveaxis(frame.pixels, -1, 0))
    if raster.mask_flag_enums[0] == [MaskFlags.per_dataset]:
        raster.write_mask((raster.read_masks(1) != 0) | frame.valid.any(axis=2))
    if overviews:
        raster.build_overviews(overviews, Resampling.nearest if frame.is_classes else Resampling.average)
    described = [band for band in raster.indexes if any("STATISTICS_" in tag for tag in raster.tags(band))]
    for band in described:
        if (numbers := raster.read(band, masked=True).compressed().astype(float)).size:
            numbers = numbers[~np.isnan(numbers)]
            new = {"MINIMUM": numbers.min(), "MAXIMUM": numbers.max(), "MEAN": numbers.mean()}
            new |= {"STDDEV": numbers.std(), "VALID_PERCENT": 100 * numbers.size / frame.pixels[..., 0].size}
            raster.update_tags(band, **{f"STATISTICS_{name}": f"{value:.14g}" for name, value in new.items()})


def _convert(path: Path, driver: str, **options: Any) -> None:
    """In place, and blind to the side files, which GDAL would otherwise take into the TIFF."""
    import rasterio.shutil

    blind = rasterio.Env(GDAL_DISABLE_READDIR_ON_OPEN="EMPTY_DIR", TIFF_USE_OVR=False)
    with blind, rasterio.open(path, driver="GTiff") as old:
        if old.subdatasets:
            raise UserError("its pages cannot be changed in this compression. Save it with Deflate.")
        rasterio.shutil.copy(old, new := path.with_name("new.tif"), driver, bigtiff="IF_SAFER", **options)
    new.replace(path)
