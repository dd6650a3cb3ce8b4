"""How many cores a run has, and how the threads of torch and NumPy leave room for its own."""

import os
from contextlib import AbstractContextManager, nullcontext


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def shorten_spinning() -> None:
    """Call it before torch is imported. By default, torch's idle threads spin for many milliseconds.

    They then hold the core that the game's step needs, and a run on a busy machine slows several times over.
    """
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")  # GNU's OpenMP, on Linux
    os.environ.setdefault("KMP_BLOCKTIME", "1")  # LLVM's and Intel's, in milliseconds


def playing_on(threads: int) -> AbstractContextManager[object]:
    """While several threads play episodes, NumPy's own threads would only compete with them for the cores."""
    from threadpoolctl import threadpool_limits

    return threadpool_limits(1, "blas") if threads > 1 else nullcontext()
