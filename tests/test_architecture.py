"""What docs/contributing.md promises of the code, beyond what import-linter checks."""

import ast
import inspect
import re
import tomllib
from contextlib import suppress
from importlib import import_module

from studies import ROOT

OURS = ("kronbench", "kroncov")
PUBLIC_DESPITE_THE_UNDERSCORE = {"_asdict", "_fields", "_make", "_replace", "_exit"}  # named tuples, and os


def is_private(name):
    return name.startswith("_") and not name.endswith("__")


def test_no_private_name_of_a_dependency_is_used():
    nodes = [node for file in ROOT.glob("src/**/*.py") for node in ast.walk(ast.parse(file.read_bytes()))]
    imported, read, defined = set(), set(), set(PUBLIC_DESPITE_THE_UNDERSCORE)
    for node in nodes:
        if isinstance(node, ast.Import):
            imported |= {alias.name for alias in node.names}
        elif isinstance(node, ast.ImportFrom):
            imported |= {f"{node.module}.{alias.name}" for alias in node.names}
        elif isinstance(node, ast.Attribute):
            (defined if isinstance(node.ctx, ast.Store) else read).add(node.attr)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            defined.add(node.name)
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            defined.add(node.id)
    foreign = [name for name in imported if not name.startswith(OURS)]
    assert [name for name in foreign if any(map(is_private, name.split(".")))] == []
    assert set(filter(is_private, read - defined)) == set()


def our_classes():
    for file in ROOT.glob("src/*/**/[!_]*.py"):
        name = ".".join(file.relative_to(ROOT / "src").with_suffix("").parts)
        with suppress(ModuleNotFoundError):  # it needs an optional package
            members = inspect.getmembers(import_module(name), inspect.isclass)
            yield from (kind for _, kind in members if kind.__module__ == name)


def test_no_class_fills_in_a_private_hook_of_a_dependency():
    classes = list(our_classes())
    assert len(classes) > 100
    for kind in classes:
        parents = [parent for parent in kind.__mro__ if "site-packages" in _file_of(parent)]
        theirs = {
            word for parent in parents for word in re.findall(r"self\.(\w+)", inspect.getsource(parent))
        }
        assert not set(filter(is_private, theirs & vars(kind).keys())), kind


def _file_of(kind):
    return getattr(inspect.getmodule(kind), "__file__", "")


def test_no_class_is_defined_in_an_init_file():
    for file in ROOT.glob("src/**/__init__.py"):
        assert not re.search(r"^class ", file.read_text(encoding="utf-8"), re.MULTILINE), file


def test_the_picture_shows_the_layers_that_are_enforced():
    contracts = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    enforced = [layer for contract in contracts if "containers" in contract for layer in contract["layers"]]
    page = (ROOT / "docs/contributing.md").read_text(encoding="utf-8")
    assert re.findall(r"^ +│ (.*?) *│", page, re.MULTILINE) == enforced
