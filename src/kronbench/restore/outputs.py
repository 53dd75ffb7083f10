"""Where the results go. What could stop them is checked before the fit, and all of them appear or none."""

import os
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from kronbench.errors import UserError
from kronbench.formats import KNOWN_SUFFIXES, Source
from kronbench.formats.guards import listed


@dataclass(frozen=True)
class Outputs:
    restored: Path
    uncertainty: Path
    picture: Path
    model: Path | None
    flags: Path | None = None  # the uncertainty again, and what was filled, in a form like the input's
    changes: Path | None = None  # the observed entries that --detect replaced

    @classmethod
    def beside(cls, out: Path, model: Path | None) -> "Outputs":
        out = out if out.name not in ("", "..") else out.resolve()
        return cls(out, Path(f"{out}.uncertainty.npy"), Path(f"{out}.before-after.png"), model)

    def suited_to(self, source: Source, detect: bool) -> "Outputs":
        out, file = self.restored, source.file
        flags = Path(f"{out}.uncertainty{file.layers_suffix}") if file.layers_suffix else None
        suited = replace(self, flags=flags, changes=self._changes(source) if detect else None)
        for path in suited.paths().values():
            wants_folder = path is out and not file.suffixes
            if path.exists() and path.is_dir() != wants_folder:
                raise UserError(
                    f"{path} must name a {'folder' if wants_folder else 'file'}. Choose another name."
                )
        suffix = out.suffix.lower()
        if suffix in KNOWN_SUFFIXES and suffix not in (*file.suffixes, source.path.suffix.lower()):
            name = f"a name that ends in {listed(file.suffixes)}" if file.suffixes else "a folder's name"
            raise UserError(f"The result has the format of {source.path}. Give it {name}, not {out}.")
        return suited

    def paths(self) -> dict[str, Path]:
        return {name: path for name, path in vars(self).items() if path}

    def check_free(self, inputs: list[Path], overwrite: bool) -> None:
        taken = [path.expanduser().resolve() for path in inputs]
        for path in self.paths().values():
            place = path.resolve()
            if clash := [
                other for other in taken if place.is_relative_to(other) or other.is_relative_to(place)
            ]:
                raise UserError(
                    f"Writing {path} would change {clash[0]}, which this run needs. Choose another name."
                )
            if os.path.lexists(path) and not overwrite and not (path.is_dir() and not any(path.iterdir())):
                raise UserError(f"{path} exists. Choose another name, or pass --overwrite.")
            folder = next(parent for parent in place.parents if parent.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise UserError(f"Cannot write {path}: {folder} is not a folder that you may write in.")
            taken.append(place)

    @contextmanager
    def staged(self, source: Source, say: Callable[[str], None]) -> Iterator["Outputs"]:
        """Names in hidden folders to write to. The files take their own names only if the block ends well."""
        try:
            with ExitStack() as stack:
                drafts = {}
                for name, path in self.paths().items():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    hidden = tempfile.TemporaryDirectory(".partial", ".", path.parent)
                    drafts[name] = Path(stack.enter_context(hidden), path.name)
                yield replace(self, **drafts)
                # The restored file leaves first and comes last: while it is there, so is all of its run.
                self._clear(drafts["restored"], say)
                if not self.changes and self._changes(source).exists():
                    say(f"Note: {self._changes(source)} is from an earlier run.")
                for name, path in reversed(self.paths().items()):
                    drafts[name].replace(path)
        except OSError as error:
            raise UserError(
                f"Could not write {self.restored}: {error.strerror or error}. "
                "Check the folder's space and permissions, then run again."
            ) from error

    def _changes(self, source: Source) -> Path:
        return Path(f"{self.restored}.changes{source.file.list_suffix}")

    def _clear(self, draft: Path, say: Callable[[str], None]) -> None:
        """An old folder goes as a whole, but is kept under another name if it holds more than the new one."""
        old = self.restored
        if not os.path.lexists(old):
            return
        if old.is_dir() and any(not (draft / path.relative_to(old)).exists() for path in old.rglob("*")):
            names = (Path(f"{old}.replaced-{number}") for number in count(1))
            kept = old.rename(next(name for name in names if not os.path.lexists(name)))
            say(f"Note: {old} held other files too. It is kept as {kept}.")
        else:
            old.rename(draft.with_name(f"{draft.name}.old"))
