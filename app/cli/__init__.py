"""The `pocket-arcade` command.

Each command has a module of its own, which imports games, agents and trainers inside its functions, so that
`--help` stays quick.
"""

import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from pocket_arcade.cli import (
    balls_command,
    benchmark_command,
    check_command,
    dataset_command,
    eval_command,
    list_command,
    play_command,
    replay_command,
    report_command,
    solve_match3,
    solve_puzzle,
    sweep_command,
    train_command,
    watch_command,
)
from pocket_arcade.cli.shared import BAD_INPUT, complain

INTERRUPTED = 130
COMMANDS = (
    balls_command.command,
    benchmark_command.command,
    check_command.command,
    dataset_command.command,
    eval_command.command,
    list_command.command,
    play_command.command,
    replay_command.command,
    report_command.command,
    sweep_command.command,
    train_command.command,
    watch_command.command,
)
SOLVERS = (solve_match3.command, solve_puzzle.command)


def _build() -> click.Group:
    root = click.Group(
        "pocket-arcade",
        help="Four small games, their experts, and agents that learn them.",
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )
    click.version_option(package_name="pocket-arcade")(root)
    for command in (*COMMANDS, click.Group("solve", SOLVERS, help="Solve a board, or a file of them.")):
        root.add_command(command)
    return root


def _leave_interrupted() -> NoReturn:
    print("Interrupted.", file=sys.stderr, flush=True)
    sys.stdout.flush()
    os._exit(INTERRUPTED)  # a compiled search on another thread cannot be waited for


def _is_interrupt(error: BaseException | None) -> bool:
    """Ctrl-C that lands inside a lock or an import comes out as another error, raised while it unwinds."""
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__))


def _notice_lost_interrupt(lost: "sys.UnraisableHookArgs") -> None:
    """While Numba compiles, Ctrl-C often lands in a callback from LLVM, which cannot pass it on."""
    if _is_interrupt(lost.exc_value):
        _leave_interrupted()
    sys.__unraisablehook__(lost)


def _run(arguments: Sequence[str] | None) -> int | None:
    try:
        status: int | None = _build().main(arguments, "pocket-arcade", standalone_mode=False)
    except BaseException as error:
        if isinstance(error, click.Abort) or _is_interrupt(error):
            _leave_interrupted()
        raise
    return status


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    sys.unraisablehook = _notice_lost_interrupt
    try:
        sys.exit(_run(arguments))
    except click.exceptions.NoArgsIsHelpError as error:
        click.echo(error.format_message())
        sys.exit(0)
    except click.ClickException as error:
        complain(error.format_message())
    except OSError as error:
        complain(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except (ValueError, ImportError) as error:
        complain(str(error))
    sys.exit(BAD_INPUT)
