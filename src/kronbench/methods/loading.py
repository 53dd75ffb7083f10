"""Find the class or function that a config entry names, or suggest what was meant."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Mapping
from difflib import get_close_matches
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

from kronbench.errors import UserError, suggest
from kronbench.methods.own_code import import_beside, run_file


def require_parameters(owner: str, given: Iterable[str], known: Mapping[str, inspect.Parameter]) -> None:
    """Raise a `UserError`, with a suggestion, unless a signature with the `known` parameters takes these."""
    takes_any = any(each.kind is each.VAR_KEYWORD for each in known.values())
    if not takes_any and (unknown := sorted(set(given) - known.keys())):
        raise UserError(f"{owner} has no parameter '{unknown[0]}'. {suggest(unknown[0], known)}")


def source_file(path: str, base_dir: Path) -> Path | None:
    """The file in `file.py:name`; None for an import path."""
    file = path.rpartition(":")[0]
    return base_dir / Path(file).expanduser() if file.endswith(".py") else None


def lies_in(folder: Path, name: str) -> bool:
    """Whether this folder has the module or package with which the dotted name begins."""
    top = name.partition(".")[0]
    return (folder / top).is_dir() or (folder / f"{top}.py").is_file()


def load_class(path: str, base_dir: Path) -> type:
    """The class at `package.module.Class` or `file.py:Class`."""
    if path.endswith("IterativeImputer"):
        import_module("sklearn.experimental.enable_iterative_imputer")
    return _load(path, base_dir, "Class", inspect.isclass)


def load_function(path: str, base_dir: Path) -> Callable[..., Any]:
    """The function at `package.module.function` or `file.py:function`."""
    return _load(path, base_dir, "function", callable)


def _load(path: str, base_dir: Path, what: str, suits: Callable[[Any], bool]) -> Any:
    home, _, name = path.rpartition(":" if ":" in path else ".")
    if not home or not name or (home.startswith(".") and not home.endswith(".py")) or path.endswith(".py"):
        raise UserError(
            f"'{path}' does not name a {what.lower()}. Write package.module.{what}, or file.py:{what}."
        )
    file = source_file(path, base_dir)
    try:
        module = _read_module(file) if file else _import_module(home, base_dir)
    except SystemExit as error:
        raise UserError(
            f'{home} ends the program when it is imported. Put its script under `if __name__ == "__main__":`.'
        ) from error
    found = getattr(module, name, None)
    if not suits(found):
        names = getattr(module, "__all__", None) or dict(inspect.getmembers(module, suits))
        raise UserError(f"{home} has no {what.lower()} '{name}'. {suggest(name, set(names) - {name})}")
    return found


def _import_module(home: str, base_dir: Path) -> ModuleType:
    try:
        return import_beside(home, base_dir) if lies_in(base_dir, home) else import_module(home)
    except ModuleNotFoundError as error:
        parent, _, child = (error.name or home).rpartition(".")
        if parent:
            siblings = pkgutil.iter_modules(getattr(sys.modules.get(parent), "__path__", []))
            advice = suggest(child, (module.name for module in siblings))
        else:
            close = get_close_matches(child, [module.name for module in pkgutil.iter_modules()], 1, 0.75)
            advice = f"Did you mean '{close[0]}'? If not, install it." if close else "Install it."
        raise UserError(f"there is no module '{error.name}'. {advice}") from error
    except Exception as error:
        raise UserError(f"{home} cannot be imported: {type(error).__name__}: {error}") from error


def _read_module(file: Path) -> ModuleType:
    if not file.is_file():
        beside = [other.name for other in file.parent.glob("*.py")]
        advice = suggest(file.name, beside) if beside else "The path is relative to the config file."
        raise UserError(f"there is no file {file}. {advice}")
    try:
        return run_file(file)
    except Exception as error:
        raise UserError(f"{file} does not run: {type(error).__name__}: {error}") from error
