"""Keeps tables in the user's cache folder. A file is whole and checked, or it is built again."""

import mmap
import shutil
import sys
import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from filelock import FileLock, Timeout

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.cache import cache_folder, cached_copies
from pocket_arcade.envs.files.reading import MEGABYTE
from pocket_arcade.envs.files.writing import replacing

FORMAT = 1
_CHECKSUM_BYTES = 4
_MAX_UNSAVED_BYTES = 100 * MEGABYTE  # anything smaller takes only seconds to build in each process


def cached_table(name: str, recipe: object, size: int, build: Callable[[], Array]) -> Array:
    """`size` read-only bytes that processes share. The checksum also covers `recipe`, which defines them."""
    path = cache_folder() / "tables" / f"{name}.v{FORMAT}.bin"
    salt = zlib.crc32(repr((recipe, sys.byteorder)).encode())
    for copy in cached_copies("tables", path.name):
        if (table := _read(copy, size, salt)) is not None:
            return table
    table = None
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with _turn_to_build(path):
            table = _read(path, size, salt)  # another process may have built it meanwhile
            if table is not None:
                return table
            _make_room(path, size)
            with replacing(path) as draft, draft.open("wb") as file:
                table = build().view(np.uint8)
                file.write(table.data)
                file.write(_checksum(table, salt))
            saved = _read(path, size, salt)
            table = table if saved is None else saved
    except OSError as error:
        problem = f"cannot keep tables in {path.parent} ({error.strerror or error})"
        advice = "POCKET_ARCADE_CACHE can name another folder"
        if size > _MAX_UNSAVED_BYTES:
            raise OSError(error.errno, f"{problem}; {advice}") from error
        _say(f"Warning: {problem}, so each run builds them; {advice}.")
        table = build().view(np.uint8) if table is None else table
    table.flags.writeable = False
    return table


def _say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def _checksum(table: Array, salt: int) -> bytes:
    return zlib.crc32(table.data, salt).to_bytes(_CHECKSUM_BYTES, "little")


def _read(path: Path, size: int, salt: int) -> Array | None:
    try:
        with path.open("rb") as file:
            mapped = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    except (OSError, ValueError):  # ValueError is an empty file
        return None
    if len(mapped) != size + _CHECKSUM_BYTES:
        return None
    with suppress(AttributeError, OSError):  # Linux alone has huge pages for files
        mapped.madvise(mmap.MADV_HUGEPAGE)
    table = np.frombuffer(mapped, np.uint8, size)
    return table if _checksum(table, salt) == mapped[size:] else None


def _turn_to_build(path: Path) -> FileLock:
    """The system frees the lock when its holder dies, so a killed build blocks nobody."""
    lock = FileLock(path.with_suffix(".lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout:
        _say(f"Waiting for another process to build {path.name}.")
    else:
        lock.release()
    return lock


def _make_room(path: Path, size: int) -> None:
    if path.exists():
        _say(f"{path} is damaged or out of date, and will be built again.")
    for abandoned in path.parent.glob(f".{path.stem}.*.draft*"):
        abandoned.unlink()
    if shutil.disk_usage(path.parent).free < size:
        raise OSError(f"the disk lacks the {size / MEGABYTE:.0f} MB that they need")
