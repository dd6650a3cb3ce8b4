"""The `pocket-arcade` command.

Each module here named `<name>_command.py` defines the click command `command`; `solve_<game>.py` does the
same under `solve`. They import games, agents and trainers inside their functions, so `--help` stays quick.
"""

import os
import pkgutil
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NoReturn

import click

from pocket_arcade.cli.shared import BAD_INPUT, complain

INTERRUPTED = 130


def _build() -> click.Group:
    root = click.Group(
        "pocket-arcade",
        help="Four small games, their experts, and agents that learn them.",
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )
    click.version_option(package_name="pocket-arcade")(root)
    solve = click.Group("solve", help="Solve a board, or a file of them.")
    root.add_command(solve)
    for module in pkgutil.iter_modules(__path__):
        if module.name.endswith("_command") or module.name.startswith("solve_"):
            parent = solve if module.name.startswith("solve_") else root
            parent.add_command(import_module(f"{__name__}.{module.name}").command)
    return root


def _leave_interrupted() -> NoReturn:
    print("Interrupted.", file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(INTERRUPTED)  # a compiled search on another thread cannot be waited for


def _notice_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """While Numba compiles, Ctrl-C often lands in a callback from LLVM, which cannot pass it on."""
    if issubclass(lost.exc_type, KeyboardInterrupt):
        _leave_interrupted()
    sys.__unraisablehook__(lost)


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    sys.unraisablehook = _notice_lost_interrupt
    try:
        sys.exit(_build().main(arguments, "pocket-arcade", standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except (click.Abort, KeyboardInterrupt):
        _leave_interrupted()
    except click.ClickException as error:
        complain(error.format_message())
    except OSError as error:
        complain(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except (ValueError, ImportError) as error:
        complain(str(error))
    sys.exit(BAD_INPUT)
