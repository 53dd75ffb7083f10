"""The files that GIS programs keep beside an image: its place on the map, its mask and its overviews."""

from pathlib import PurePath
from typing import TypeVar

WORLD = (".tfw", ".tifw", ".tiffw", ".pgw", ".pngw", ".jgw", ".jpgw", ".gfw", ".bpw", ".wld")
REPLACING = (*WORLD, ".prj", ".rpb")  # these replace the image's own extension, and the others follow it
LOWER = (*REPLACING, ".aux.xml", ".msk", ".ovr", ".msk.ovr", ".xml", ".vat.dbf", ".vat.cpg")
SIDE_SUFFIXES = (*LOWER, *map(str.upper, LOWER))

Sides = dict[str, bytes]  # by suffix
Name = TypeVar("Name", bound=PurePath)


def suits(suffix: str, format: str) -> bool:
    """A world file starts as its format does, so a.jgw is not for a.tif."""
    return suffix.lower() not in WORLD or suffix[1].upper() in ("W", format[0])


def side_name(image: Name, suffix: str) -> Name:
    return image.with_suffix(suffix) if suffix.lower() in REPLACING else image.with_name(image.name + suffix)
