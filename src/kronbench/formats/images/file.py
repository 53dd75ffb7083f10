"""A set of images, and a copy of it in which only some pixels have changed."""

from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np

from kronbench.formats.file import Change, File, Written, unfaithful
from kronbench.formats.guards import listed
from kronbench.formats.images.archives import ARCHIVE_SUFFIXES, Replacements, members, repack
from kronbench.formats.images.picture import IMAGE_SUFFIXES, Picture
from kronbench.formats.images.sides import side_name


@dataclass
class ImageFile(File):
    path: Path
    kind: str  # an image, or what holds the images
    pictures: list[Picture]
    values: np.ndarray  # (sample, row, col), and then channel if there are several
    in_colour: bool  # False if colours were mixed to grey
    has_one_unit = True

    def __post_init__(self) -> None:
        self.dims = ("sample", "row", "col", "channel")[: self.values.ndim]
        self.suffixes = ARCHIVE_SUFFIXES.get(self.kind, tuple(IMAGE_SUFFIXES))

    def check_writable(self, out: Path) -> None:
        kinds = {(p.format, p.frames[0].pixels.shape, len(p.frames) > 1): p for p in self.pictures}
        with members(self.path, self.kind) as files:
            named = {member.name: member for member in files}
            for picture in kinds.values():
                nothing = np.zeros((len(picture.frames), *self.values.shape[1:3]), bool)
                picture.encode(named[picture.name].read(), self._format_for(picture, out), nothing)

    def write(self, out: Path, change: Change) -> Written:
        change = change if self.values.ndim == 4 else change[..., None]
        values = self.values.reshape(change.where.shape).copy()
        new: Replacements = {}
        losses: dict[str, list[PurePosixPath]] = {}
        starts = np.cumsum([0, *(len(picture.frames) for picture in self.pictures)])
        owners = {each.name: (each, start) for each, start in zip(self.pictures, starts, strict=False)}
        with members(self.path, self.kind) as files:
            for member in (member for member in files if member.name in owners):
                picture, start = owners[member.name]
                own, format = change[start : start + len(picture.frames)], self._format_for(picture, out)
                if not (own.where.any() or self.kind == "image"):
                    continue
                frames = [frame.changed(own[index]) for index, frame in enumerate(picture.frames)]
                for index, frame in enumerate(frames, start):
                    values[index] = frame.values() if self.in_colour else frame.grey()
                changed = replace(picture, frames=frames)
                content, sides, lost = changed.encode(member.read(), format, own.where.any(-1))
                extension = "" if format == picture.format else f".{format.lower()}"
                name = PurePosixPath(out.name if self.kind == "image" else f"{member.name}{extension}")
                new[member.name] = name, content
                for old, suffix in zip(picture.sides, sides, strict=False):
                    new[side_name(member.name, old)] = side_name(name, suffix), sides[suffix]
                for loss in lost:
                    losses.setdefault(loss, []).append(member.name)
        repack(self.path, self.kind, out, new)
        self._check_packed(out, new)
        said = [f"{listed(names, 3)}: {loss}." for loss, names in losses.items()]
        return Written(said, values.reshape(self.values.shape))

    def locate(self, where: np.ndarray) -> dict[str, Any]:
        places = super().locate(where)
        names = np.array([str(picture.name) for picture in self.pictures for _ in picture.frames], object)
        return places if self.kind == "image" else {"file": names[places["sample"]]} | places

    def _format_for(self, picture: Picture, out: Path) -> str:
        """JPEG cannot keep the observed pixels, so it becomes PNG."""
        if self.kind == "image":
            return IMAGE_SUFFIXES.get(out.suffix.lower(), picture.format)
        return "PNG" if picture.format == "JPEG" else picture.format

    def _check_packed(self, out: Path, new: Replacements) -> None:
        expected = dict(new.values())
        with members(self.path, self.kind) as before, members(out, self.kind) as after:
            contents = {member.name: member.read() for member in after if member.name in expected}
            if self.kind != "image" and (contents != expected or len(before) != len({m.name for m in after})):
                raise unfaithful("its files")
