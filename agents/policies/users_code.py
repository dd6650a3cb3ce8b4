"""Imports what `FILE.py:NAME` or `MODULE:NAME` names, and tells the errors of a user's code from ours."""

import importlib
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from difflib import get_close_matches
from functools import reduce
from inspect import isclass, ismodule, isroutine
from pathlib import Path
from types import ModuleType
from typing import Any

from pocket_arcade.envs.user_modules import import_file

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
    place, name = (parts["place"], parts["name"]) if parts else (reference, "")
    is_file = place.lower().endswith(".py")
    if not (parts or is_file):
        raise ValueError(f"expected FILE.py:NAME or MODULE:NAME, with a colon, not {reference!r}")
    module = _import_file(Path(place).expanduser().resolve()) if is_file else _import_module(place)
    if not name:
        raise ValueError(f"say which name to use, as in {place}:NAME; {_offer(module, name)}")
    try:
        return reduce(getattr, name.split("."), module)
    except AttributeError:
        raise ValueError(f"{place} has no {name}; {_offer(module, name)}") from None


def _offer(module: ModuleType, wanted: str) -> str:
    """The name that was probably meant, or else those that could be."""
    public = {key: value for key, value in vars(module).items() if key[0] != "_" and not ismodule(value)}
    if close := get_close_matches(wanted, public, 1, 0.7):
        return f"did you mean {close[0]}?"
    own = [key for key, value in public.items() if _could_be_named(module, value)]
    return f"it defines: {', '.join(own)}" if own else "it defines no function, class or model"


def _could_be_named(module: ModuleType, value: Any) -> bool:
    """A function or class of the module's own, or an object that can play, such as a loaded model."""
    if isclass(value) or isroutine(value):
        return f"{getattr(value, '__module__', '')}.".startswith(f"{module.__name__}.")
    return callable(value) or hasattr(value, "act") or hasattr(value, "predict")


def _import_module(name: str) -> ModuleType:
    if (here := str(Path.cwd())) not in sys.path:
        sys.path.append(here)  # last, so that a user's `random.py` cannot replace a library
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
    with marking_errors():
        return import_file(path)
