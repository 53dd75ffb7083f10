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

from kronbench.errors import UserError
from kronbench.methods.own_code import import_beside, run_file


def suggest(word: str, choices: Iterable[str]) -> str:
    """A sentence that offers the nearest choice, or else lists the choices if they are few."""
    known = {choice.lower(): choice for choice in sorted(choices) if not choice.startswith("_")}
    if close := get_close_matches(word.lower(), known, n=1):
        return f"Did you mean '{known[close[0]]}'?"
    return f"Choose from: {', '.join(known.values())}." if 0 < len(known) <= 20 else "Check its spelling."


def require_parameters(owner: str, given: Iterable[str], known: Mapping[str, inspect.Parameter]) -> None:
    """Raise a `UserError`, with a suggestion, unless a signature with the `known` parameters takes these."""
    takes_any = any(each.kind is each.VAR_KEYWORD for each in known.values())
    if not takes_any and (unknown := sorted(set(given) - known.keys())):
        raise UserError(f"{owner} has no parameter '{unknown[0]}'. {suggest(unknown[0], known)}")


def source_file(path: str, base_dir: Path) -> Path | None:
    """The file in `file.py:name`; None for an import path."""
    file = path.rpartition(":")[0]
    return base_dir / Path(file).expanduser() if file.endswith(".py") else None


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
    module = _read_module(file) if file else _import_module(home, base_dir)
    found = getattr(module, name, None)
    if not suits(found):
        names = getattr(module, "__all__", None) or dict(inspect.getmembers(module, suits))
        raise UserError(f"{home} has no {what.lower()} '{name}'. {suggest(name, set(names) - {name})}")
    return found


def _import_module(home: str, base_dir: Path) -> ModuleType:
    top = home.partition(".")[0]
    beside = (base_dir / top).is_dir() or (base_dir / f"{top}.py").is_file()
    try:
        return import_beside(home, base_dir) if beside else import_module(home)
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
