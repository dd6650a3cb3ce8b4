"""Imports what `FILE.py:NAME` or `MODULE:NAME` names, and tells the errors of a user's code from ours."""

import importlib.util
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, reduce
from pathlib import Path
from types import ModuleType
from typing import Any

_REFERENCE = re.compile(r"(?P<place>.+\.py|[\w.-]+):(?P<name>[\w.]*)", re.IGNORECASE)
_MARK = "raised_by_users_code"


def mark(error: BaseException) -> None:
    vars(error)[_MARK] = True


def is_marked(error: BaseException) -> bool:
    """Whether a user's code raised it. The command line then shows the traceback."""
    return _MARK in vars(error)


@contextmanager
def marking_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        mark(error)
        raise


def names_code(name: object) -> bool:
    if not isinstance(name, str):
        return False
    return name.lower().endswith(".py") or bool(_REFERENCE.fullmatch(name) and not Path(name).exists())


def load(reference: str) -> Any:
    parts = _REFERENCE.fullmatch(reference)
    if parts is None or not parts["name"]:
        raise ValueError(f"say which name to use, as in {reference.rstrip(':')}:policy")
    place, name = parts["place"], parts["name"]
    is_file = place.lower().endswith(".py")
    module = _import_file(Path(place).expanduser().resolve()) if is_file else _import_module(place)
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        own = [key for key, value in vars(module).items() if _is_defined_in(module, value)]
        raise ValueError(f"{place} has no {name}; it defines: {', '.join(own) or 'nothing'}") from None


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    return getattr(value, "__module__", None) == module.__name__


def _search_in(folder: Path) -> None:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # last, so that a user's `random.py` cannot replace a library


def _import_module(name: str) -> ModuleType:
    _search_in(Path.cwd())
    try:
        return importlib.import_module(name)
    except Exception as error:
        if isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}."):
            raise ValueError(f"there is no module {name}; a file is named as {name}.py:NAME") from None
        mark(error)
        raise


def _import_file(path: Path) -> ModuleType:
    if not path.is_file():
        raise ValueError(f"there is no file {path}")
    return _run_file(path, path.read_bytes())


@cache
def _run_file(path: Path, source: bytes) -> ModuleType:
    """Runs once for each content, so a notebook sees an edit."""
    _search_in(path.parent)
    name = path.stem
    while name in sys.modules and getattr(sys.modules[name], "__file__", None) != str(path):
        name += "_"
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    with marking_errors():
        exec(compile(source, path, "exec"), vars(module))
    return module
