"""What `train` and `sweep` share: their flags, and the hint after Ctrl-C."""

import os
import re
import shlex
import subprocess
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import read_settings
from pocket_arcade.envs.core.options import read_value
from pocket_arcade.envs.registry import game_files
from pocket_arcade.train.runs.algorithms import ALGORITHMS

# Groups of three digits or, in India, of two before the last three. One point alone may be a decimal point.
_GROUPED = re.compile(r"[1-9]\d{0,2}(?:([,\s'])(?:\d{2,3}\1)*\d{3}|(?:\.\d{3}){2,})")


def read_setting(text: str) -> Any:
    """As `read_value`, but a number such as 100.000 stays marked as ambiguous."""
    from pocket_arcade.train.runs.settings import read_float

    value = read_value(text)
    return read_float(text) if isinstance(value, float) else value


def _read_tuned(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> dict[str, Any]:
    return {
        name: read_setting(pair.partition("=")[2].strip())
        for pair in pairs
        for name in read_settings(context, parameter, (pair,))
    }


def read_steps(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    """Takes 2000000, 2_000_000, 2,000,000, 2.000.000, 2 000 000 and 2e6."""
    if text is None:
        return None
    typed = text.strip()
    steps = read_setting(re.sub(r"\D", "", typed) if _GROUPED.fullmatch(typed) else typed.replace("_", ""))
    if type(steps) not in (int, float) or not steps >= 1 or steps % 1:
        raise click.BadParameter(
            f"{text!r} is not clearly a whole number, 1 or more; write it as 100000 or 1e5"
        )
    return int(steps)


def command_line(*words: object) -> str:
    """A command of ours, quoted for the user's shell."""
    games = [word for file in game_files() for word in ("--game", str(file))]
    line = ["pocket-arcade", *games, *map(str, words)]
    return subprocess.list2cmdline(line) if os.name == "nt" else shlex.join(line)


def _is_interrupt(error: BaseException | None) -> bool:
    return error is not None and (isinstance(error, KeyboardInterrupt) or _is_interrupt(error.__context__))


@contextmanager
def resume_hint(record: Path, *words: object, **flags: object) -> Iterator[None]:
    """After Ctrl-C, prints the command that goes on. Until the `record` is written, there is none."""

    def hint(error: BaseException | None) -> None:
        if _is_interrupt(error) and record.exists():
            given = [
                word for name, value in flags.items() if value is not None for word in (f"--{name}", value)
            ]
            line = command_line(*words, "--out", record.parent, "--resume", *given)
            print(f"\nGo on from the last checkpoint with:\n{line}", file=sys.stderr)

    def hint_first(lost: "sys.UnraisableHookArgs") -> None:
        hint(lost.exc_value)
        hook(lost)

    hook, sys.unraisablehook = sys.unraisablehook, hint_first  # where Ctrl-C lands while Numba compiles
    try:
        yield
    except BaseException as error:
        hint(error)
        raise
    finally:
        sys.unraisablehook = hook


algo_option = click.option(
    "--algo", type=click.Choice(ALGORITHMS, case_sensitive=False), help="[default: ppo]"
)


def training_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """Gives a command the parameters of a `Request`, and `device` and `resume`."""
    for decorate in (
        click.option("--resume", is_flag=True, help="Go on from the folder's last checkpoint."),
        click.option("--device", default="cpu", help="cpu, cuda, cuda:1, mps or auto."),
        click.option(
            "--tune",
            "tuned",
            multiple=True,
            metavar="NAME=VALUE",
            callback=_read_tuned,
            help="One setting of the recipe.",
        ),
        click.option(
            "--features",
            type=click.Choice(("designed", "raw"), case_sensitive=False),
            help="raw: a plain observation, and no shaping. [default: the recipe's]",
        ),
        click.option("--recipe", metavar="FILE", help="A TOML file of settings, over the id's own."),
        click.option("--minutes", type=float, help="Train for this long."),
        click.option("--steps", metavar="N", callback=read_steps, help="[default: the recipe's]"),
    ):
        function = decorate(function)
    return function
