"""Run a user's code so that it can import the files beside it.

Its folder goes at the end of `sys.path`, where it hides no installed package. Two folders may each have a
`utils.py`, so one folder is open at a time, and opening another forgets the modules of the last.
"""

import sys
import threading
from importlib import import_module, invalidate_caches
from pathlib import Path
from types import ModuleType


class _OpenFolder:
    def __init__(self) -> None:
        self.path: Path | None = None
        self.already_on_path = False
        self.files: dict[tuple[Path, bytes], ModuleType] = {}  # by content, so that an edit is noticed

    def move_to(self, folder: Path) -> None:
        if folder == self.path:
            return
        if self.path and not self.already_on_path:
            sys.path[:] = [each for each in sys.path if each != str(self.path)]
            for name in [name for name in sys.modules if self._holds(name.partition(".")[0])]:
                del sys.modules[name]
        self.path, self.already_on_path, self.files = folder, str(folder) in sys.path, {}
        if not self.already_on_path:
            sys.path.append(str(folder))
        invalidate_caches()

    def _holds(self, top: str) -> bool:
        spec = getattr(sys.modules.get(top), "__spec__", None)
        places = [*(spec.submodule_search_locations or [spec.origin])] if spec else []
        return any(place and Path(place).parent == self.path for place in places)


_open = _OpenFolder()
_lock = threading.RLock()  # the threads of one run load different methods


def import_beside(module: str, folder: Path) -> ModuleType:
    """Import a module that is installed or lies in this folder."""
    with _lock:
        _open.move_to(folder.resolve())
        return import_module(module)


def run_file(file: Path) -> ModuleType:
    """The module in this file. Inside a package, it may import its neighbours by relative names too."""
    file = file.resolve()
    folder = file.parent
    packages: list[str] = []
    while (folder / "__init__.py").is_file() and folder.name.isidentifier():
        folder, packages = folder.parent, [folder.name, *packages]
    source = file.read_bytes()
    with _lock:
        _open.move_to(folder)
        if (file, source) not in _open.files:
            module = ModuleType(f"kronbench_user_{file.stem}")
            module.__file__, module.__package__ = str(file), ".".join(packages)
            sys.modules[module.__name__] = module
            exec(compile(source, file, "exec"), module.__dict__)
            _open.files[file, source] = module
        return _open.files[file, source]
