"""The files in a folder, a zip or a tar archive. Nothing is extracted to disk."""

import copy
import io
import os
import shutil
import tarfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from kronbench.errors import UserError
from kronbench.formats import guards
from kronbench.formats.file import copy_zip
from kronbench.formats.images.sides import SIDE_SUFFIXES, side_name

TAR_MODES = {".tar": "w", ".gz": "w:gz", ".tgz": "w:gz", ".bz2": "w:bz2", ".xz": "w:xz"}
ARCHIVE_SUFFIXES: dict[str, tuple[str, ...]] = {"folder": (), "zip": (".zip",), "tar": tuple(TAR_MODES)}

# From a file's name to its new name and content.
Replacements = dict[PurePosixPath, tuple[PurePosixPath, bytes]]


@dataclass(frozen=True)
class Member:
    name: PurePosixPath
    size: int
    open: Callable[[], Any]

    def read(self) -> bytes:
        with self.open() as file:
            return file.read()


@contextmanager
def members(path: Path, kind: str) -> Iterator[list[Member]]:
    """The files in stored order, less what operating systems leave behind."""
    if kind == "zip":
        with zipfile.ZipFile(path) as zipped:
            yield _within_limits(_zip_members(zipped))
    elif kind == "tar":
        with tarfile.open(path) as tarred:
            yield _within_limits(_tar_members(tarred))
    elif kind == "folder":
        yield _within_limits(_folder_members(path))
    else:
        files = [path, *(side for suffix in SIDE_SUFFIXES if (side := side_name(path, suffix)).is_file())]
        yield [
            Member(PurePosixPath(file.name), file.stat().st_size, partial(file.open, "rb")) for file in files
        ]


def repack(path: Path, kind: str, out: Path, new: Replacements) -> None:
    """Copy the image, folder or archive with some files replaced. The others keep their bytes and dates."""
    if kind == "zip":
        with zipfile.ZipFile(path) as archive:
            stored = {PurePosixPath(name.replace("\\", "/")): name for name in archive.namelist()}
        copy_zip(path, out, {stored[old]: (str(name), content) for old, (name, content) in new.items()})
    elif kind == "tar":
        mode: Any = TAR_MODES.get(out.suffix.lower(), "w")
        with tarfile.open(path) as old_tar, tarfile.open(out, mode) as new_tar:
            for entry in old_tar:
                file = old_tar.extractfile(entry)
                found = new.get(PurePosixPath(entry.name))
                name, content = found or (entry.name, file.read() if file else b"")
                fresh = copy.copy(entry)
                fresh.name, fresh.size, fresh.pax_headers = str(name), len(content), {}
                # A hard link becomes a file, since it may now differ from its twin.
                fresh.type = tarfile.REGTYPE if file else entry.type
                new_tar.addfile(fresh, io.BytesIO(content))
    elif kind == "folder":
        for member in _folder_members(path, litter=True):
            target = out / (new[member.name][0] if member.name in new else member.name)
            target.parent.mkdir(parents=True, exist_ok=True)
            if member.name in new:
                target.write_bytes(new[member.name][1])
            else:
                shutil.copy2(path / member.name, target)
    else:
        for renamed, content in new.values():
            out.with_name(str(renamed)).write_bytes(content)


def _is_litter(name: str) -> bool:
    return name.startswith(".") or name == "__MACOSX"


def _within_limits(found: Iterator[Member]) -> list[Member]:
    kept, total = [], 0
    for count, member in enumerate(found, 1):
        if member.name.is_absolute() or ".." in member.name.parts:
            raise UserError(f"its entry {member.name} points outside the archive. Pack the folder again.")
        total += member.size
        guards.check_limit(count, guards.MAX_FILES, "files")
        guards.check_limit(total, guards.MAX_BYTES, "bytes")
        if not any(map(_is_litter, member.name.parts)):
            kept.append(member)
    return kept


def _zip_members(archive: zipfile.ZipFile) -> Iterator[Member]:
    for entry in archive.infolist():
        if entry.flag_bits & 1:
            raise UserError("it is locked with a password. Unpack it, and give the folder.")
        name = entry.filename.replace("\\", "/")
        if not name.endswith("/"):
            yield Member(PurePosixPath(name), entry.file_size, partial(archive.open, entry))


def _tar_members(archive: tarfile.TarFile) -> Iterator[Member]:
    for entry in archive:
        if entry.issym():
            raise UserError(f"its entry {entry.name} is a link. Pack the files themselves (tar -h).")
        if entry.isfile() or entry.islnk():
            size = archive.getmember(entry.linkname).size if entry.islnk() else entry.size
            yield Member(PurePosixPath(entry.name), size, partial(archive.extractfile, entry))
    # tarfile takes a cut between two files for the end, and stops short of a compressed stream's checksum.
    if not archive.fileobj.read(2**20):
        raise EOFError("the end of the archive is missing")


def _folder_members(root: Path, litter: bool = False) -> Iterator[Member]:
    def fail(error: OSError) -> None:
        raise UserError(f"{error.filename}: {error.strerror}.")

    for name, subfolders, files in os.walk(root, onerror=fail, followlinks=True):
        folder = Path(name)
        above = {parent.resolve() for parent in (folder, *folder.parents)}  # a link to these would loop
        wanted = {
            entry
            for entry in (*subfolders, *files)
            if not _is_litter(entry) or (litter and (folder / entry).exists())
        }
        subfolders[:] = [sub for sub in subfolders if sub in wanted and (folder / sub).resolve() not in above]
        for file in (folder / file for file in files if file in wanted):
            relative = PurePosixPath(file.relative_to(root).as_posix())
            with guards.blame(relative):
                size = file.stat().st_size
            yield Member(relative, size, partial(file.open, "rb"))
