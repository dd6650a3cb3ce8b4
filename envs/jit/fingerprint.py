"""A hash of all that compiling a kernel bakes in: its code, its helpers and its constants.

It follows the names that the kernel uses, not its file's imports. So it works in any package and in a
notebook, and an edit costs only the kernels that it can change.

It vouches only for the kinds of value listed here. Numba keeps what it once compiled for its own decorators,
such as `@overload`, so their source does not say what they do: a kernel that uses one has no hash.
"""

import builtins
import dis
import hashlib
import sys
from collections.abc import Iterator
from enum import Enum
from functools import lru_cache
from pathlib import Path
from types import CodeType, EllipsisType, FunctionType, ModuleType
from typing import Any

import numpy as np
from numba import types
from numba.core import imputils
from numba.core.typing import templates

# Their versions stand for their code.
_LIBRARIES = {"builtins", "math", "cmath", "_operator", "_heapq", "numpy", "numba"}
_PACKAGE, _FOLDER = "pocket_arcade", __name__.rpartition(".")[0]
# Our own intrinsics, whose meaning is spread over their modules. A file may change after it is imported.
_INTRINSICS = {f"{_FOLDER}.{path.stem}": path.read_bytes() for path in Path(__file__).parent.glob("*.py")}
_PLAIN_VALUES = (str, bytes, int, float, complex, slice, np.dtype, EllipsisType, type(None))
_PLAIN_TYPES = (types.Number, types.Boolean, types.NoneType, types.Omitted, types.UnicodeType, types.Record)
_EXTENSIONS = (
    templates.builtin_registry.functions,
    templates.builtin_registry.attributes,
    imputils.builtin_registry.functions,
)


class _UnknownValueError(Exception):
    pass


def fingerprint(*values: Any) -> str | None:
    """None if the values lead to something that a hash cannot stand for."""
    digest, kernels = hashlib.sha256(), dict[FunctionType, int]()
    try:
        for part in _parts(values, kernels):
            digest.update(repr(part).encode())
    except _UnknownValueError:
        return None
    extenders = _extenders(sum(map(len, _EXTENSIONS)))
    if extenders and any(_package(function.__module__) != _PACKAGE for function in kernels):
        return None
    digest.update(repr(extenders).encode())
    return digest.hexdigest()[:24]


def _parts(value: Any, kernels: dict[FunctionType, int]) -> Iterator[Any]:
    """`kernels` numbers those met so far, since they may call each other and share a name."""
    if isinstance(value, Enum):
        yield from _parts((type(value), value.name), kernels)
    elif isinstance(value, np.ndarray | np.generic):
        yield type(value), value.dtype, value.shape, value.strides, hashlib.sha256(value.tobytes()).digest()
    elif isinstance(value, _PLAIN_VALUES):
        yield type(value), value
    elif isinstance(value, tuple):
        yield type(value), len(value), getattr(value, "_fields", None)
        for entry in value:
            yield from _parts(entry, kernels)
    elif isinstance(value, frozenset):
        yield sorted(map(repr, value))
    elif isinstance(value, CodeType):
        yield value.co_code, value.co_names, value.co_varnames, value.co_freevars, value.co_argcount
        yield value.co_flags, getattr(value, "co_exceptiontable", None)
        yield from _parts(value.co_consts, kernels)
    elif isinstance(value, types.Type):
        yield str(value)
        yield from _parts(_inside_type(value), kernels)
    elif type(value).__module__ == f"{_FOLDER}.compiler":  # a kernel
        is_new = value.py_func not in kernels
        yield kernels.setdefault(value.py_func, len(kernels))
        if is_new:
            yield value.__module__, value.__qualname__, sorted(value.targetoptions.items())
            yield from _parts(_inside_function(value.py_func), kernels)
    elif getattr(value, "__module__", None) in _INTRINSICS:
        yield value.__name__, hashlib.sha256(_INTRINSICS[value.__module__]).digest()
    elif name := _name_in_library(value):
        yield name
    elif isinstance(value, type):
        yield value
        yield from _parts(_inside_class(value), kernels)
    else:
        raise _UnknownValueError


def _inside_type(kind: Any) -> tuple[Any, ...]:
    """What the name of a Numba type leaves out, such as the fields of a named tuple."""
    if isinstance(kind, types.BaseTuple):
        return getattr(kind, "instance_class", None), *kind.types
    if isinstance(kind, types.EnumMember):
        return (kind.instance_class,)
    if isinstance(kind, types.Array | types.List | types.ListType):
        return (kind.dtype,)
    if isinstance(kind, _PLAIN_TYPES):
        return ()
    raise _UnknownValueError


def _inside_class(kind: Any) -> tuple[Any, ...]:
    if issubclass(kind, Enum):
        return tuple((name, member.value) for name, member in kind.__members__.items())
    if issubclass(kind, tuple) and hasattr(kind, "_fields"):
        return kind._fields, kind.__new__.__defaults__
    if issubclass(kind, BaseException):
        return ()
    raise _UnknownValueError


def _inside_function(function: FunctionType) -> tuple[Any, ...]:
    code, used = function.__code__, []
    cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))
    try:
        for is_global, name, *attributes in _references(code):
            if is_global:
                value = function.__globals__.get(name, getattr(builtins, name, None))
            else:  # a cell that is not the function's own holds one of its local variables
                value = cells[name].cell_contents if name in cells else None
            for attribute in attributes:
                value = getattr(value, attribute) if isinstance(value, ModuleType) else value
            used.append(value)
    except (AttributeError, ValueError):  # Numba will say what is missing
        raise _UnknownValueError from None
    return code, function.__defaults__, tuple((function.__kwdefaults__ or {}).items()), *used


@lru_cache(maxsize=4096)
def _references(code: CodeType) -> list[list[Any]]:
    """Each use of an outer name: whether it is global, the name, and the attributes after it."""
    found: list[list[Any]] = []
    chain: list[Any] = []
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            found.append(chain := [instruction.opname == "LOAD_GLOBAL", instruction.argval])
        elif instruction.opname in ("LOAD_ATTR", "LOAD_METHOD") and not instruction.is_jump_target:
            chain.append(instruction.argval)
        elif instruction.opname != "EXTENDED_ARG":
            chain = []
    inner = (const for const in code.co_consts if isinstance(const, CodeType))
    return found + [reference for const in inner for reference in _references(const)]


def _package(module: str | None) -> str:
    return (module or "").partition(".")[0]


def _name_in_library(value: Any) -> str | None:
    module, name = getattr(value, "__module__", type(value).__module__), getattr(value, "__name__", "")
    is_there = _package(module) in _LIBRARIES and getattr(sys.modules.get(module), name, None) is value
    return f"{module}.{name}" if is_there else None


@lru_cache(maxsize=1)
def _extenders(registered: int) -> list[str]:
    """The modules of others that teach Numba a method, an operator or a library's function.

    A kernel can use these without naming anything of theirs. Ours need none of them.
    """
    functions, attributes, lowerings = _EXTENSIONS
    taught = [(getattr(made, "_overload_func", made), getattr(made, "key", None)) for made in functions]
    taught += [(getattr(made, "_overload_func", made), None) for made in attributes]
    taught += [(function, target) for function, target, _ in lowerings]
    return sorted({how.__module__ for how, target in taught if _is_foreign(how) and not _is_foreign(target)})


def _is_foreign(value: Any) -> bool:
    return _package(getattr(value, "__module__", None)) not in {"", "abc", _PACKAGE, *_LIBRARIES}
