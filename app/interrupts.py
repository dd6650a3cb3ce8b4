"""Makes Ctrl-C end the command in one line, wherever it lands. It loads first, so it imports little."""

import os
import sys
from types import TracebackType
from typing import NoReturn

INTERRUPTED = 130
_PROGRAM_NAMES = ("pocket-arcade", "pocket-arcade.exe", "pocket_arcade")


def leave_interrupted() -> NoReturn:
    try:
        print("Interrupted.", file=sys.stderr, flush=True)
        sys.stdout.flush()  # it fails where Ctrl-C has also ended the reader of a pipe
    finally:
        os._exit(INTERRUPTED)  # a compiled search on another thread cannot be waited for


def is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C that lands inside a lock or an import comes out as another error, raised while it unwinds."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or is_interrupt(error.__context__))


def notice_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """While Numba compiles, Ctrl-C often lands in a callback from LLVM, which cannot pass it on."""
    if is_interrupt(lost.exc_value):
        leave_interrupted()
    sys.__unraisablehook__(lost)


def guard_start_up() -> None:
    """The command imports the package, and so Gymnasium, before its `main` can catch anything.

    Any other program that imports the package keeps its own hooks.
    """
    folder, program = os.path.split("".join(sys.orig_argv[-len(sys.argv) :][:1]))
    is_trainer = os.path.isfile(os.path.join(folder, "runs", "script.py"))  # noqa: PTH113, PTH118
    if program not in _PROGRAM_NAMES and not is_trainer:
        return
    show = sys.excepthook

    def notice(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
        if is_interrupt(error):
            leave_interrupted()
        show(kind, error, trace)

    sys.excepthook, sys.unraisablehook = notice, notice_lost_interrupt
