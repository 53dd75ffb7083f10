"""A digest of the code that a job can run.

A job carries it as a parameter, so that Snakemake reruns the job after an edit to that code. Other people's
installed packages are left out, so upgrading one reruns nothing.
"""

import hashlib
import os
import re
import sys
from collections.abc import Iterable
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from pkgutil import resolve_name

import grimp

from kronbench.config.paths import PACKAGE

OURS = ("kronbench", "kroncov")


def digest(files: Iterable[Path]) -> str:
    """It depends on what the files hold, not on where they are or when they were touched."""
    return hashlib.sha256(b"".join(sorted(map(_file_digest, files)))).hexdigest()[:16]


@cache
def reached_from(target: str | Path, folder: Path | None = None) -> frozenset[Path]:
    """The source files behind a file or a dotted name. The user's modules may also lie in `folder`."""
    folders = {folder} if folder else set()
    if isinstance(target, Path):
        is_ours = target.is_relative_to(PACKAGE)
        return frozenset([target] if is_ours else _users_files(_whole_package(target), folders))
    words = target.split(".")
    if words[0] in OURS:
        return frozenset(_our_files(target))
    if any(map(_is_library, _importable(words[0]))):
        return frozenset()
    return frozenset(_users_files(_named(set(words), folders), folders))


@cache
def _file_digest(file: Path) -> bytes:
    return hashlib.sha256(file.read_bytes() if file.is_file() else b"").digest()


@cache
def _our_imports() -> grimp.ImportGraph:
    return grimp.build_graph(*OURS, cache_dir=None, exclude_type_checking_imports=True)


@cache
def _our_files(name: str) -> set[Path]:
    """Of our own code, exactly the modules that this module or class imports, directly or not."""
    graph = _our_imports()
    if name not in graph.modules:
        try:
            name = resolve_name(name).__module__
        except (ImportError, AttributeError, ValueError):
            return set()  # the check of methods says what is wrong, or the method is skipped
    modules = {name} | graph.find_upstream_modules(name)
    if "kroncov" in modules:  # which imports each model when it is first asked for
        modules |= graph.find_descendants("kroncov")
    paths = (PACKAGE.parent.joinpath(*module.split(".")) for module in modules)
    return {path / "__init__.py" if path.is_dir() else path.with_suffix(".py") for path in paths}


def _users_files(files: set[Path], folders: set[Path]) -> set[Path]:
    """These files, and every module or package whose name occurs in them, directly or not.

    However a file imports a module, it has to name it. So this may count too much, and misses only a
    module in a folder that a function adds to `sys.path`.
    """
    folders = folders | {file.parent for file in files if not file.with_name("__init__.py").exists()}
    texts = (file.read_text(encoding="utf-8", errors="replace") for file in files if file.is_file())
    words = {word for text in texts for word in re.findall(r"\w+", text)}
    named = files | _named(words, folders)
    if named != files:
        return _users_files(named, folders)
    ours = (module for module in _our_imports().modules if words.issuperset(module.split(".")))
    return files.union(*map(_our_files, ours))


def _named(words: set[str], folders: set[Path]) -> set[Path]:
    """The files of the modules and packages that have one of these names, installed libraries aside."""
    names = words - sys.stdlib_module_names - {*OURS, "__main__"}
    places = [place for name in names for place in _importable(name)]
    places += [place for folder in folders for place in _children(folder, names)]
    files = set()
    while places:
        place = places.pop().resolve()
        if _is_library(place):
            continue
        if place.is_file() or (place / "__init__.py").is_file():
            files |= _whole_package(place)
        else:  # a folder without __init__.py, which is as likely to hold data as code
            places += [child for child in _children(place, names) if child.resolve().parent == place]
    return files


def _is_library(path: Path) -> bool:
    return not {"site-packages", "dist-packages"}.isdisjoint(path.parts)


def _importable(name: str) -> list[Path]:
    try:
        spec = find_spec(name)
    except ValueError:  # a module that was made in memory
        return []
    if spec is None:
        return []
    return (
        [Path(str(spec.origin))]
        if spec.has_location
        else list(map(Path, spec.submodule_search_locations or []))
    )


def _children(folder: Path, names: set[str]) -> list[Path]:
    modules = (folder / f"{name}.py" for name in names)
    packages = (folder / name for name in names)
    return [*filter(os.path.isfile, modules), *filter(os.path.isdir, packages)]


def _whole_package(path: Path) -> set[Path]:
    """A lone file, or all the files of the package that it belongs to."""
    path = path.resolve()
    while (path.parent / "__init__.py").is_file():
        path = path.parent
    return set(path.rglob("*.py")) if path.is_dir() else {path}
