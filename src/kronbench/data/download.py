"""Fetch a data set's files into data/, from their address or from KRONBENCH_MIRROR.

A file gets its name only once its checksum is right, so a partial or corrupt one is never taken for data.
"""

import hashlib
import os
import shutil
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from kronbench.config.paths import DATA, files_in
from kronbench.errors import UserError
from kronbench.store.files import atomic


def sha256_of(path: Path) -> str:
    """A file's checksum. A folder's is the checksum of its files' names and checksums."""
    if path.is_dir():
        listing = "".join(f"{sha256_of(path / file)}  {file.as_posix()}\n" for file in files_in(path))
        return hashlib.sha256(os.fsencode(listing)).hexdigest()
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


@dataclass(frozen=True)
class Download:
    """One file with its `sha256`, or a folder with `checksums`, a file written by sha256sum."""

    path: str
    url: str = ""
    sha256: str = ""
    checksums: str | None = None

    def files(self) -> dict[str, str]:
        """Each file's checksum, by what follows `path` and `url` in its name."""
        if self.checksums is None:
            return {"": self.sha256.lower()}
        try:
            lines = filter(str.strip, Path(self.checksums).read_text(encoding="utf-8-sig").splitlines())
            files = {
                f"/{name.lstrip('*')}": sha.lower() for sha, name in (line.split(None, 1) for line in lines)
            }
        except (OSError, ValueError) as error:
            raise UserError(f"{self.checksums} is not a list of checksums from sha256sum: {error}") from error
        if any(".." in Path(name).parts for name in files):
            raise UserError(f"{self.checksums} names a file outside its folder.")
        return files

    def lacking(self) -> dict[str, str]:
        """Those of `files` that are not in data/, or are damaged."""
        places = {name: DATA / (self.path + name) for name in self.files()}
        found = {name: sha256_of(place) for name, place in places.items() if place.is_file()}
        return {name: sha256 for name, sha256 in self.files().items() if found.get(name) != sha256}

    def source(self, name: str = "") -> str:
        """Where to get one of `files`: the mirror if there is one, or else its own address, if it has one."""
        if mirror := os.environ.get("KRONBENCH_MIRROR", "").rstrip("/"):
            path = self.path + name
            return f"{mirror}/{quote(path)}" if _is_address(mirror) else str(Path(mirror, path).expanduser())
        return self.url and self.url + quote(name)

    def obtainable(self) -> bool:
        source = self.source()
        return (DATA / self.path).exists() or _is_address(source) or bool(source and Path(source).exists())

    def fetch(self) -> None:
        for name, sha256 in self.lacking().items():
            path, source = self.path + name, self.source(name)
            if not source:
                raise UserError(
                    f"{DATA / path} is missing or does not match its checksum, and has no `url`. "
                    "Put a good copy there, or in KRONBENCH_MIRROR."
                )
            with atomic(DATA / path) as partial:
                _fetch(source, partial, DATA / path)
                if (found := sha256_of(partial)) != sha256:
                    raise UserError(
                        f"{source} is not the expected {DATA / path}: its sha256 is {found}, not {sha256}. "
                        "It was discarded. Run again, or set KRONBENCH_MIRROR to a folder with a good copy."
                    )


def _is_address(source: str) -> bool:
    return source.startswith(("http://", "https://"))


def _fetch(source: str, partial: Path, target: Path) -> None:
    from kronbench.data.web import save

    try:
        if _is_address(source):
            save(source, partial)
        else:
            shutil.copyfile(source, partial)
    except OSError as error:
        raise UserError(
            f"Could not fetch {target} from {source}: {error}\n"
            "Run again, put the file there yourself, or set KRONBENCH_MIRROR to a folder that has it. "
            "If compute nodes have no network, first run the target `download` on a login node."
        ) from error
