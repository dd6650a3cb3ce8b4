"""Imports a user's Python file by its path."""

import os
import re
import sys
from importlib.util import find_spec
from pathlib import Path
from types import ModuleType

_sources: dict[Path, bytes] = {}  # of the files that ran here


def file_of(module: ModuleType | None) -> Path | None:
    file = getattr(module, "__dict__", {}).get("__file__")  # `getattr` would wake a lazy module
    return Path(os.path.realpath(file)) if isinstance(file, str) else None


def import_file(file: Path) -> ModuleType:
    """It runs once for each content, so a notebook sees an edit. The running script does not run again."""
    path = file.expanduser().resolve()
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    source, name = path.read_bytes(), _module_name(path)
    for module in (sys.modules.get(name), sys.modules.get("__main__"), sys.modules.get("__mp_main__")):
        if module is not None and file_of(module) == path and _sources.get(path, source) == source:
            return module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # last, so that a user's `random.py` cannot replace a library
    module = sys.modules[name] = ModuleType(name)
    module.__file__, _sources[path] = str(path), source
    try:
        exec(compile(source, path, "exec"), vars(module))
    except BaseException:
        del sys.modules[name]
        raise
    return module


def _module_name(path: Path) -> str:
    """The file's own, unless another module has it."""
    name = re.sub(r"\W", "_", path.stem)
    while not _is_free(name, path):
        name += "_"
    return name


def _is_free(name: str, path: Path) -> bool:
    if name in sys.modules:
        return file_of(sys.modules[name]) == path
    found = find_spec(name)
    return found is None or found.origin is None or Path(found.origin).resolve() == path
