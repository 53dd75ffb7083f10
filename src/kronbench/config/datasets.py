"""Where each data set's files are, or will be once they are downloaded."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kronbench.config.layers import Config
from kronbench.config.paths import DATA, files_in, slug
from kronbench.data.download import Download
from kronbench.errors import UserError

_NOT_FOR_READING = (
    "label",
    "credit",
    "if_absent",
    "url",
    "sha256",
    "checksums",
    "conditions",
    "scored",
    "quoted",
    "simulated",
    "windows",
)


@dataclass(frozen=True)
class Dataset:
    name: str
    entry: dict[str, Any]
    folder: Path  # of the config file that defined it
    section: str = "datasets"

    @classmethod
    def from_config(cls, config: Config, name: str) -> "Dataset":
        return cls(name, config.values["datasets"][name], config.folders["datasets", name])

    @property
    def path(self) -> Path | None:
        """None for a set that is simulated or built in, and for an optional one that is not there."""
        if self.entry.keys() & {"builtin", "function"}:
            return None
        written = Path(self.entry["path"]).expanduser()
        if download := self.download:
            obtainable = "if_absent" not in self.entry or Download(**download).obtainable()
            return DATA / written if obtainable else None
        places = [self.folder / written, written]
        if "if_absent" in self.entry:
            places += [written.with_suffix(suffix) for suffix in (".mat", ".zip")]
        for place in places:
            if place.exists():
                return Path(os.path.relpath(place.resolve()))
        if "if_absent" in self.entry:
            return None
        raise UserError(
            f"{self.section}.{self.name}: {places[0]} does not exist. Paths are relative to the config."
        )

    @property
    def truth(self) -> "Dataset | None":
        """The file that holds the readings which were withheld from this one."""
        if "truth" not in self.entry:
            return None
        entry = self.entry["truth"]
        return Dataset(
            f"{self.name}.truth", {"path": entry} if isinstance(entry, str) else entry, self.folder
        )

    @property
    def downloaded(self) -> list["Dataset"]:
        """Those of its files that are downloaded."""
        return [each for each in (self, self.truth) if each and each.download]

    @property
    def absent(self) -> str | None:
        return self.entry.get("if_absent") if self.path is None else None

    @property
    def download(self) -> dict[str, Any] | None:
        """What `kronbench.data.download.Download` needs, if this set is downloaded."""
        if "sha256" not in self.entry and "checksums" not in self.entry:
            return None
        download = {key: value for key, value in self.entry.items() if key in ("path", "url", "sha256")}
        if "checksums" in self.entry:
            download["checksums"] = str(self.folder / self.entry["checksums"])
        return download

    @property
    def source(self) -> str:
        """The name of its download, which data sets made from the same files share."""
        return slug(self.entry["path"])

    @property
    def reading(self) -> dict[str, Any]:
        """The arguments of `kronbench.data.normalise.normalise`."""
        options = {key: value for key, value in self.entry.items() if key not in _NOT_FOR_READING}
        if self.truth:
            options["truth"] = str(self.truth.path)
        if path := self.path:
            options["path"] = str(path)
            if path.suffix == ".mat" and "\\" in str(options.get("labels")):
                del options["labels"]  # a pattern for file names, meant for a copy that is a folder
        return options

    @property
    def signature(self) -> str | None:
        """It changes when a file of the user's does. A folder's own time would miss an edit inside it."""
        if self.path is None or self.download:
            return None
        listing = [(file, (self.path / file).stat()) for file in files_in(self.path)]
        stamps = [(str(file), stat.st_size, stat.st_mtime_ns) for file, stat in listing]
        return hashlib.sha256(repr(stamps).encode()).hexdigest()[:16]
