"""A set of images as one stack: natural order, one size, labels from folders or file names."""

import posixpath
import re
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
import xarray as xr
from natsort import natsorted

from kronbench.errors import UserError, option
from kronbench.formats import guards
from kronbench.formats.axes import Axes
from kronbench.formats.coding import Coding
from kronbench.formats.guards import blame, listed, sides
from kronbench.formats.images.archives import Member, members
from kronbench.formats.images.file import ImageFile
from kronbench.formats.images.frame import MOST_CLASSES, Frame
from kronbench.formats.images.picture import IMAGE_FORMATS, IMAGE_SUFFIXES, Picture, image_format
from kronbench.formats.images.sides import SIDE_SUFFIXES, side_name, suits
from kronbench.formats.layout import Layout
from kronbench.formats.options import Options
from kronbench.formats.source import Source, stack_of

NOTES = re.compile(r"read_?me|licen[cs]e|copying|notice|changelog|makefile|\w*sums", re.IGNORECASE)


def read_images(path: Path, kind: str, options: Options) -> Source:
    options.refuse_key()
    options.refuse_table_options()
    with members(path, kind) as files:
        pictures, others = _decode_all(files, alone=kind == "image")
    pictures, in_colour = _as_classes(pictures) if options.any_form else pictures, options.colour == "keep"
    frames = [frame for picture in pictures for frame in picture.frames]
    file = ImageFile(path, kind, pictures, _stack(pictures, in_colour), in_colour)
    source = _arranged(file, frames, others, options)
    source.declare(
        {name: said for name, said in frames[0].attrs.items() if frames[-1].attrs.get(name) == said}
    )
    if all(frame.is_classes for frame in frames):
        source.declare({"flag_values": np.unique(file.values[~np.isnan(file.values)])})
    return source


def _arranged(file: ImageFile, frames: list[Frame], others: list[PurePosixPath], options: Options) -> Source:
    pictures = file.pictures
    shape = file.values.shape[1:]
    pages = (len(pictures) == 1 and pictures[0].frames[0].stack) or {"sample": len(file.values)}
    inner = tuple(pages.values())[1:]  # the channels or slices of a microscope's stack
    if options.shape not in (None, shape, shape[:2], (*inner, *shape)):
        raise UserError(f"its images are {sides(shape)}. Leave {option('shape')} out: nothing is resized.")
    read_as = f"{len(pictures)} {listed(sorted({picture.format for picture in pictures}))} file(s)"
    read_as += f", passing over {listed(natsorted(map(str, others)), 5)}" if others else ""
    if any(picture.frames[0].has_opacity for picture in pictures):
        read_as += ", with opacity"
    labelled = Axes(
        pages | dict(zip(file.dims[1:], shape, strict=True)), _ticks(frames), {"row": "Y", "col": "X"}
    )
    if options.series and (source := labelled.in_time(file, options, read_as)):
        return source
    if inner and options.shape == (*inner, *shape):
        layout = Layout(0, options.shape)
        return Source(file, layout, stack_of(layout.arrange(file.values), None, read_as))
    notes = []
    if inner:
        notes.append(
            f"Its pages run over {listed(f'{dim} ({side})' for dim, side in pages.items())}, and each "
            f"counts as a sample. With {option('shape')} {sides((*inner, *shape))} those of one "
            f"{next(iter(pages))} are one sample."
        )
    names = [picture.name for picture in pictures for _ in picture.frames]
    data = stack_of(file.values, _labels(names, options.labels), read_as, labelled.ticks, file.dims)
    is_colour = shape[2:] == (3,) and any(frame.is_colour or frame.shows_palette for frame in frames)
    return Source(file, Layout(0, shape), data, notes, is_colour)


def read_painted(path: Path, kind: str) -> xr.DataArray:
    """(sample, row, col): what is neither black nor transparent."""
    with members(path, kind) as files:
        pictures, _ = _decode_all(files, alone=kind == "image")
    grey = _stack(pictures, keep_colour=False)
    frames = [frame for picture in pictures for frame in picture.frames]
    # JPEG leaves ripples around every mark.
    painted = grey > grey.max() / 2 if any(p.format == "JPEG" for p in pictures) else np.nan_to_num(grey) != 0
    for layer, frame in zip(painted, frames, strict=True):
        if frame.has_opacity:
            layer[frame.upright()[..., -1] == 0] = False
    return xr.DataArray(painted, _ticks(frames), ("sample", "row", "col", "channel")[: painted.ndim])


def _ticks(frames: list[Frame]) -> dict[str, xr.Variable]:
    """The places of the rows and columns, if all the frames share them."""
    ticks = frames[0].ticks
    return ticks if all(ticks[dim].equals(frame.ticks.get(dim)) for frame in frames for dim in ticks) else {}


def _as_classes(pictures: list[Picture]) -> list[Picture]:
    """The indices into one palette of a few colours are classes, as on a map of land cover."""
    frames = [frame for picture in pictures for frame in picture.frames]
    palette = frames[0].palette
    if palette is None or not all(np.array_equal(frame.palette, palette) for frame in frames):  # type: ignore[arg-type]
        return pictures
    used = np.unique(np.concatenate([np.unique(frame.pixels[..., 0]) for frame in frames])).astype(int)
    if len(used) > MOST_CLASSES or not np.ptp(palette[used], axis=1).any():
        return pictures
    coding = Coding(high=len(palette) - 1)
    return [
        replace(p, frames=[replace(f, is_classes=True, coding=coding) for f in p.frames]) for p in pictures
    ]


def _decode_all(files: list[Member], alone: bool) -> tuple[list[Picture], list[PurePosixPath]]:
    pictures: list[Picture] = []
    others, pixels, named = [], 0, {member.name: member for member in files}
    images = [member for member in files if member.name.suffix.lower() in IMAGE_SUFFIXES]
    # Every image is searched only for the kinds of side file that the set has at all.
    suffixes = {suffix for suffix in SIDE_SUFFIXES if any(name.name.endswith(suffix) for name in named)}
    taken = {side_name(member.name, suffix) for member in images for suffix in suffixes}
    for member in files[:1] if alone else (member for member in files if member.name not in taken):
        with blame(None if alone else member.name), member.open() as file:
            head = file.read(32)
            if not (format := image_format(head)):
                others.append(member.name)
                continue
            guards.check_limit(member.size, guards.MAX_FILE_BYTES, "bytes")
            content, alike = head + file.read(), 1 if pictures else max(len(images), 1)
            own = {suffix: side_name(member.name, suffix) for suffix in suffixes if suits(suffix, format)}
            beside = {suffix: named[name].read() for suffix, name in own.items() if name in named}
            pictures.append(Picture.decode(member.name, format, content, beside, alike))
        pixels += sum(frame.pixels[..., 0].size for frame in pictures[-1].frames)
        guards.check_size([pixels])

    # A file that is named like the images, but is none, is a damaged one and not a note.
    suffixes = {picture.name.suffix.lower() for picture in pictures} | set(IMAGE_SUFFIXES)
    for name in others:
        if name.suffix.lower() in suffixes and not NOTES.match(name.name):
            raise UserError(f"{name}: it is damaged, or not an image. Replace it or take it out.")
    if not pictures:
        found = f", only {listed(others, 5)}. Give the path of the file to read" if others else ""
        raise UserError(f"it holds no {listed(IMAGE_FORMATS)} images{found}.")
    return natsorted(pictures, key=lambda picture: (picture.name.parts, str(picture.name).encode())), others


def _stack(pictures: list[Picture], keep_colour: bool) -> np.ndarray:
    """(sample, row, col), and then channel if there are several. Grey images may stand among colour ones."""
    names = [
        f"page {page} of {picture.name}" if len(picture.frames) > 1 else str(picture.name)
        for picture in pictures
        for page in range(1, len(picture.frames) + 1)
    ]
    frames = [frame for picture in pictures for frame in picture.frames]
    forms = list(map(_form, frames))
    distinct, first, counts = np.unique(forms, return_index=True, return_counts=True)
    if len(distinct) > 1:
        usual = min(first[counts == counts.max()])
        odd = (f"{name} is {form}" for name, form in zip(names, forms, strict=True) if form != forms[usual])
        raise UserError(
            f"its images differ in size or depth: {names[usual]} is {forms[usual]}, but {listed(odd, 5)}. "
            "Convert those, or take them out."
        )
    images = [frame.values() if keep_colour else frame.grey() for frame in frames]
    depth = max(image.shape[2] for image in images)
    stack = np.stack([np.broadcast_to(image, (*image.shape[:2], depth)) for image in images])
    return stack[..., 0] if depth == 1 else stack


def _form(frame: Frame) -> str:
    rows, cols, depth = frame.upright().shape
    bands = 1 if frame.is_colour else depth - frame.has_opacity
    dtype = "uint8" if frame.pixels.dtype == bool else frame.pixels.dtype
    return f"{rows}x{cols} {dtype}" + (f" in {bands} bands" if bands > 1 else "")


def _labels(names: list[PurePosixPath], pattern: str | int | None) -> list[str] | None:
    if pattern is False:
        return None
    if pattern is not None:
        return [_matched(str(pattern), name) for name in names]
    top = posixpath.commonpath([name.parent for name in names])
    folders = [str(name.parent.relative_to(top)) for name in names]
    if set(folders) == {"."}:
        return None
    if "." in folders:
        raise UserError(
            f"{names[folders.index('.')]} lies outside the subfolders that label the other images. "
            f"Move it, or set {option('labels')} to a file-name pattern or to false."
        )
    return folders


def _matched(pattern: str, name: PurePosixPath) -> str:
    try:
        match = re.search(pattern, name.name) or re.search(pattern, str(name))
    except re.error as error:
        raise UserError(
            f"{option('labels')} must be a regular expression, such as '^([^_]+)_': {error}."
        ) from None
    if not match:
        raise UserError(
            f"the name {name} does not match '{pattern}', the regular expression in {option('labels')}."
        )
    return match[1 if match.re.groups else 0] or match[0]
