"""The flags that `train` and `sweep` share."""

from collections.abc import Callable
from typing import Any

import click

from pocket_arcade.cli.shared import read_settings, read_value
from pocket_arcade.train.runs.algorithms import ALGORITHMS


def _read_steps(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    """Takes 2000000, 2_000_000, 2,000,000 and 2e6."""
    if text is None:
        return None
    steps = read_value(text.replace("_", "").replace(",", ""))
    if isinstance(steps, bool) or not isinstance(steps, int | float) or steps < 1 or steps % 1:
        raise click.BadParameter(f"{text!r} is not a whole number, 1 or more")
    return int(steps)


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
            callback=read_settings,
            help="One setting of the recipe.",
        ),
        click.option(
            "--features",
            type=click.Choice(("designed", "raw"), case_sensitive=False),
            help="raw: a plain observation, and no shaping. [default: designed]",
        ),
        click.option("--recipe", metavar="FILE", help="A TOML file of settings, over the id's own."),
        click.option("--minutes", type=float, help="Train for this long."),
        click.option("--steps", metavar="N", callback=_read_steps, help="[default: the recipe's]"),
    ):
        function = decorate(function)
    return function
