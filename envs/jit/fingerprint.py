"""A hash of all that compiling a function bakes in: its code, its helpers and its constants.

It follows the names that the function uses, not its file's imports. So it works in any package and in a
notebook, and an edit costs only the kernels that it can change.
"""

import hashlib
import inspect
import pickle
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

# Their versions stand for their code.
_LIBRARIES = {"numba", "numpy", "llvmlite", *sys.stdlib_module_names}


def fingerprint(*values: Any) -> str:
    digest = hashlib.sha256()
    for part in _parts(values, set()):
        digest.update(part if isinstance(part, bytes) else repr(part).encode())
    return digest.hexdigest()[:24]


def _parts(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, np.ndarray):
        yield from (value.dtype, value.shape, value.tobytes())
    elif isinstance(value, tuple | list):
        yield type(value).__name__, len(value), getattr(value, "_fields", None)
        for entry in value:
            yield from _parts(entry, seen)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_argcount
        yield from _parts(value.co_consts, seen)
    elif hasattr(value, "py_func"):  # a kernel, or a function that Numba compiles for a user
        yield sorted(value.targetoptions.items())
        yield from _parts(value.py_func, seen)
    elif isinstance(value, FunctionType | type) or (callable(value) and hasattr(value, "__wrapped__")):
        yield value.__module__, value.__qualname__
        if id(value) not in seen and value.__module__.partition(".")[0] not in _LIBRARIES:
            seen.add(id(value))
            yield from _definition(value, seen)
    elif isinstance(value, str | bytes | int | float | complex | np.generic | None):
        yield type(value).__name__, repr(value)
    else:
        yield pickle.dumps(value)


def _definition(value: Any, seen: set[int]) -> Iterator[Any]:
    if isinstance(value, type) and hasattr(value, "_fields"):
        yield value._fields, getattr(value, "_field_defaults", None)
    elif isinstance(value, FunctionType) and not _extends_numba(value):
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        yield from _parts((value.__code__, value.__defaults__, cells), seen)
        yield from _named(value.__globals__, _names(value.__code__), seen, ())
    else:  # an intrinsic or a custom type, whose meaning is spread over its module
        yield inspect.getsource(sys.modules[value.__module__])


def _extends_numba(function: FunctionType) -> bool:
    return not {"intrinsic", "overload", "lower_builtin"}.isdisjoint(function.__globals__)


def _names(code: CodeType) -> list[str]:
    inner = (name for const in code.co_consts if isinstance(const, CodeType) for name in _names(const))
    return sorted({*code.co_names, *inner})


def _named(scope: dict[str, Any], names: list[str], seen: set[int], outer: tuple[Any, ...]) -> Iterator[Any]:
    """What `names` mean in a scope, and in the modules that they name, as in `rules.LIMIT`."""
    for name in filter(scope.__contains__, names):
        value = scope[name]
        yield name
        if not isinstance(value, ModuleType):
            yield from _parts(value, seen)
            continue
        yield value.__name__
        if value not in outer and value.__name__.partition(".")[0] not in _LIBRARIES:
            yield from _named(vars(value), names, seen, (*outer, value))
