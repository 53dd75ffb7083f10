"""Where the results go. What could stop them is checked before the fit, and all of them appear or none."""

import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from kronbench.errors import UserError
from kronbench.formats import KNOWN_SUFFIXES, Source
from kronbench.formats.guards import listed
from kronbench.formats.images.file import ImageFile
from kronbench.formats.images.sides import SIDE_SUFFIXES, side_name
from kronbench.restore.request import Request
from kronbench.store.privacy import as_private_as


@dataclass(frozen=True)
class Outputs:
    """`files` has each result's path, under the name that the printout gives it."""

    files: dict[str, Path]
    overwrite: bool
    sides: list[Path] = field(default_factory=list)  # where GIS programs look for facts of the restored image

    @classmethod
    def beside(cls, out: Path, model: Path | None, overwrite: bool) -> "Outputs":
        out = out if out.name not in ("", "..") else out.resolve()
        files = {
            "restored": out,
            "deviations": Path(f"{out}.uncertainty.npy"),
            "picture": Path(f"{out}.before-after.png"),
        }
        return cls(files | ({"model": model} if model else {}), overwrite)

    @property
    def restored(self) -> Path:
        return self.files["restored"]

    def suited_to(self, source: Source, request: Request) -> "Outputs":
        out, file, endings = self.restored, source.file, {}
        if file.layers_suffix:
            endings["uncertainty"] = f"uncertainty{file.layers_suffix}"
        if request.detect:
            endings |= {name: f"{name}{file.list_suffix}" for name in ("changes", "events")}
        if request.totals:
            endings["totals"] = f"totals{file.list_suffix}"
        endings |= {f"draw {n}": f"draw-{n}{out.suffix}" for n in range(1, request.draws + 1)}
        files = self.files | {name: Path(f"{out}.{ending}") for name, ending in endings.items()}
        for name, path in files.items():
            wants_folder = name.startswith(("restored", "draw")) and not file.suffixes
            if path.exists() and path.is_dir() != wants_folder:
                raise UserError(
                    f"{path} must name a {'folder' if wants_folder else 'file'}. Choose another name."
                )
        suffix = out.suffix.lower()
        if suffix in KNOWN_SUFFIXES and suffix not in (*file.suffixes, source.path.suffix.lower()):
            name = f"a name that ends in {listed(file.suffixes)}" if file.suffixes else "a folder's name"
            raise UserError(f"The result has the format of {source.path}. Give it {name}, not {out}.")
        suffixes = SIDE_SUFFIXES if isinstance(file, ImageFile) and file.suffixes else ()
        inputs_own = {side_name(source.path.resolve(), suffix) for suffix in suffixes}
        sides = [side_name(out, suffix) for suffix in suffixes]
        return Outputs(files, self.overwrite, [path for path in sides if path.resolve() not in inputs_own])

    def check_free(self, inputs: list[Path]) -> None:
        taken = [path.expanduser().resolve() for path in inputs]
        for path in [*self.files.values(), *filter(os.path.lexists, self.sides)]:
            place = path.resolve()
            if clash := [
                other for other in taken if place.is_relative_to(other) or other.is_relative_to(place)
            ]:
                raise UserError(
                    f"Writing {path} would change {clash[0]}, which this run needs. Choose another name."
                )
            if _is_taken(path) and not self.overwrite:
                raise UserError(f"{path} exists. Choose another name, or pass --overwrite.")
            folder = next(parent for parent in place.parents if parent.exists())
            if not (folder.is_dir() and os.access(folder, os.W_OK)):
                raise UserError(f"Cannot write {path}: {folder} is not a folder that you may write in.")
            taken.append(place)

    @contextmanager
    def staged(self, source: Source, say: Callable[[str], None]) -> Iterator[dict[str, Path]]:
        """Names in hidden folders to write to. The files take their own names only if the block ends well."""
        try:
            with ExitStack() as stack:
                drafts = {}
                for name, path in self.files.items():
                    path.parent.mkdir(parents=True, exist_ok=True)
                    hidden = tempfile.TemporaryDirectory(".partial", ".", path.parent)
                    drafts[name] = Path(stack.enter_context(hidden), path.name)
                yield drafts
                # The restored file leaves first and comes last: while it is there, so is all of its run.
                moves = {
                    made: self.files[name].with_name(made.name)
                    for name, draft in reversed(drafts.items())
                    for made in sorted(draft.parent.iterdir(), key=draft.__eq__)
                }
                for made in moves:
                    as_private_as(made, source.path)
                self._make_room(moves, drafts["restored"], say)
                changes = Path(f"{self.restored}.changes{source.file.list_suffix}")
                if "changes" not in self.files and changes.exists():
                    say(f"Note: {changes} is from an earlier run.")
                for made, path in moves.items():
                    made.replace(path)
        except OSError as error:
            raise UserError(
                f"Could not write {self.restored}: {error.strerror or error}. "
                "Check the folder's space and permissions, then run again."
            ) from error

    def _make_room(self, moves: dict[Path, Path], draft: Path, say: Callable[[str], None]) -> None:
        for made, path in list(moves.items()):  # a side file that the input shares is there already
            if (
                made.name not in (own.name for own in self.files.values())
                and path.is_file()
                and path.read_bytes() == made.read_bytes()
            ):
                del moves[made]
                self.sides[:] = [side for side in self.sides if side != path]
        if not self.overwrite:
            return self._reserve(moves)
        for path in self.sides:  # an earlier mask would hide the fills
            path.unlink(missing_ok=True)
        old = self.restored
        if old.is_dir() and any(not (draft / path.relative_to(old)).exists() for path in old.rglob("*")):
            say(f"Note: {old} held other files too. It is kept as {old.rename(self._spare('replaced'))}.")
        for made, path in reversed(moves.items()):
            if os.path.lexists(path) and (made == draft or path.is_dir()):
                path.rename(made.with_name(f"{made.name}.old"))

    def _reserve(self, moves: dict[Path, Path]) -> None:
        """Claim each name in one step, as a file may have appeared during the fit. If one has, keep both."""
        claimed: list[Path] = []
        try:
            for made, path in reversed(moves.items()):
                if made.is_dir() and path.is_dir() and not _is_taken(path):
                    continue
                path.mkdir() if made.is_dir() else path.touch(exist_ok=False)
                claimed.append(path)
        except FileExistsError as error:
            for path in claimed:
                path.rmdir() if path.is_dir() else path.unlink()
            (kept := self._spare("kept")).mkdir(mode=0o700)
            for made in moves:
                shutil.move(made, kept)
            raise UserError(
                f"{error.filename} appeared during the fit, and is not replaced. The results are in {kept}."
            ) from None

    def _spare(self, word: str) -> Path:
        names = (Path(f"{self.restored}.{word}-{number}") for number in count(1))
        return next(name for name in names if not os.path.lexists(name))


def _is_taken(path: Path) -> bool:
    return os.path.lexists(path) and not (path.is_dir() and not any(path.iterdir()))
