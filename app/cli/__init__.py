"""The `pocket-arcade` command.

Each command has a module of its own, which imports games, agents and trainers inside its functions, so that
`--help` stays quick.
"""

import errno
import io
import os
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

import click

from pocket_arcade.cli import (
    balls_command,
    benchmark_command,
    check_command,
    compile_command,
    dataset_command,
    difficulty_command,
    eval_command,
    exploit_command,
    grade_command,
    list_command,
    play_command,
    replay_command,
    report_command,
    solve_match3,
    solve_puzzle,
    study_command,
    sweep_command,
    tasks_command,
    tournament_command,
    train_command,
    verify_command,
    watch_command,
)
from pocket_arcade.cli.shared import BAD_INPUT, complain
from pocket_arcade.envs.registry import load_games
from pocket_arcade.interrupts import is_interrupt, leave_interrupted, notice_lost_interrupt

PIPE_CLOSED = 1  # as click has it
COMMANDS = (
    balls_command.command,
    benchmark_command.command,
    check_command.command,
    compile_command.command,
    dataset_command.command,
    difficulty_command.command,
    eval_command.command,
    exploit_command.command,
    grade_command.command,
    list_command.command,
    play_command.command,
    replay_command.command,
    report_command.command,
    study_command.command,
    sweep_command.command,
    tasks_command.command,
    tournament_command.command,
    train_command.command,
    verify_command.command,
    watch_command.command,
)
SOLVERS = (solve_match3.command, solve_puzzle.command)


def _build() -> click.Group:
    root = click.Group(
        "pocket-arcade",
        help="Small games, their experts, and agents that learn them.",
        context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
    )
    click.version_option(package_name="pocket-arcade")(root)
    click.option(
        "--game",
        multiple=True,
        metavar="FILE.py",
        expose_value=False,
        callback=lambda _, __, files: [load_games(Path(file)) for file in files],
        help="Load a game of your own. A command's ID may also be FILE.py:ID.",
    )(root)
    for command in (*COMMANDS, click.Group("solve", SOLVERS, help="Solve a board, or a file of them.")):
        root.add_command(command)
    return root


def _reader_has_left(error: BaseException) -> bool:
    """As `head` does. Windows says EINVAL, which has other causes too, so only another write can tell."""
    if not isinstance(error, OSError) or error.errno not in (errno.EPIPE, errno.EINVAL):
        return False
    try:
        print(flush=True)
    except OSError:
        return True
    return False


def _run(arguments: Sequence[str] | None) -> int | None:
    try:
        status: int | None = _build().main(arguments, "pocket-arcade", standalone_mode=False)
        print(end="", flush=True)
    except BaseException as error:
        if isinstance(error, click.Abort) or is_interrupt(error):
            leave_interrupted()
        if not _reader_has_left(error):
            raise
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # Python flushes once more as it ends
        return PIPE_CLOSED
    return status


def main(arguments: Sequence[str] | None = None) -> NoReturn:
    sys.unraisablehook = notice_lost_interrupt
    if isinstance(sys.stdout, io.TextIOWrapper):  # a pipe on Windows lacks most characters
        sys.stdout.reconfigure(errors="backslashreplace")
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
