"""What each task of a fit job came to, saved as it arrives so that a killed job can resume."""

from __future__ import annotations

import json
import shutil
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import xarray as xr

from kronbench.config.paths import FAILED, checkpoints_of
from kronbench.errors import UserError
from kronbench.store.bundles import Bundle, group_name, write_bundle
from kronbench.store.files import atomic, versions


class Outcome(NamedTuple):
    status: str
    reason: str
    threads: int = 0
    arrays: xr.Dataset | None = None

    @property
    def settled(self) -> bool:
        """Whether running it again would be pointless."""
        return self.status in ("ok", "skipped")


class Fit(NamedTuple):
    """A method's outcomes by `task_key`, or why it was skipped altogether."""

    method: str
    skipped: str | None
    outcomes: dict[str, Outcome]


def task_key(cell: str, part: str) -> str:
    return json.dumps([json.loads(cell), part])


def write_fit(
    path: Path, made_with: Mapping[str, Any], outcomes: Mapping[str, Outcome], skipped: str | None = None
) -> None:
    with write_bundle(path, "fit", made_with) as bundle:
        for key, outcome in outcomes.items():
            if outcome.arrays is not None:
                bundle.add(key, outcome.arrays)
        bundle.describe({"skipped": skipped, "tasks": {key: each[:3] for key, each in outcomes.items()}})


def read_fit(path: Path) -> Fit:
    with Bundle(path, "fit") as bundle:
        outcomes = {
            key: Outcome(status, reason, threads, bundle[key] if status == "ok" else None)
            for key, (status, reason, threads) in bundle.contents["tasks"].items()
        }
        return Fit(bundle.made_with["method"]["name"], bundle.contents["skipped"], outcomes)


class Checkpoints:
    """The settled outcomes of earlier attempts at one fit job, and the new ones.

    Each is a file of its own, named after a digest of the job's code, parameters, data and libraries. A file
    with any other digest, or one that is damaged, is dropped and its tasks are run again.

    A timeout is kept too, until the job finishes or `time_limit` changes. Otherwise a job that a batch system
    ended would spend each new attempt on the same hanging tasks.
    """

    def __init__(self, output: Path, made_with: Mapping[str, Any], time_limit: float = 0) -> None:
        self._output, self._made_with, self._folder = output, made_with, checkpoints_of(output)
        self._digest = group_name(json.dumps([made_with, versions()], sort_keys=True))
        self.outcomes: dict[str, Outcome] = {}
        for path in self._folder.glob(f"{self._digest}-*.h5"):
            with suppress(UserError):
                self.outcomes |= {key: each for key, each in read_fit(path).outcomes.items() if each.settled}
        self._timeouts = group_name(f"{self._digest} {time_limit:g}")
        for path in self._folder.glob(f"{self._timeouts}-*.h5"):
            with suppress(UserError):
                self.outcomes = read_fit(path).outcomes | self.outcomes

    def _new_file(self, digest: str) -> Path:
        return self._folder / f"{digest}-{uuid.uuid4().hex}.h5"

    def add(self, key: str, outcome: Outcome) -> None:
        self.outcomes[key] = outcome
        if outcome.status != "failed":
            digest = self._digest if outcome.settled else self._timeouts
            write_fit(self._new_file(digest), self._made_with, {key: outcome})

    def finish(self, keys: Sequence[str], skipped: str | None) -> None:
        """Write the job's output. A copy, which Snakemake will not delete, replaces the small files."""
        write_fit(self._output, self._made_with, {key: self.outcomes[key] for key in keys}, skipped)
        older = list(self._folder.glob("*"))
        with atomic(self._new_file(self._digest)) as partial:
            shutil.copyfile(self._output, partial)
        for path in older:
            path.unlink(missing_ok=True)
        if not all(outcome.settled for outcome in self.outcomes.values()):
            (self._folder / FAILED).write_text(uuid.uuid4().hex)
