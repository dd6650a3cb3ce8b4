"""A space of prompts that can cross the shared memory of `AsyncVectorEnv`.

That class reads its shared memory once, and expects a view that follows what the workers write. Gymnasium's
own `Text` gives it a copy of the empty memory instead.
"""

import multiprocessing
from collections.abc import Sequence
from typing import Any

from gymnasium.spaces import Text
from gymnasium.vector.utils import create_shared_memory, read_from_shared_memory, write_to_shared_memory


class Prompts(Text):
    """Text in ASCII."""


class _SharedPrompts(Sequence[str]):
    """The workers' latest prompts. A copy, which is what users get by default, is a tuple."""

    def __init__(self, buffers: list[Any]) -> None:
        self._buffers = buffers

    def __len__(self) -> int:
        return len(self._buffers)

    def __getitem__(self, index: Any) -> Any:
        return tuple(self)[index] if isinstance(index, slice) else self._buffers[index].value.decode()

    def __reduce__(self) -> tuple[Any, ...]:
        return tuple, (list(self),)


@create_shared_memory.register(Prompts)
def _create(space: Prompts, n: int = 1, ctx: Any = multiprocessing) -> list[Any]:
    return [ctx.RawArray("c", space.max_length + 1) for _ in range(n)]


@read_from_shared_memory.register(Prompts)
def _read(space: Prompts, shared_memory: Any, n: int = 1) -> _SharedPrompts:
    return _SharedPrompts(shared_memory)


@write_to_shared_memory.register(Prompts)
def _write(space: Prompts, index: int, value: Any, shared_memory: Any) -> None:
    shared_memory[index].value = value.encode()
