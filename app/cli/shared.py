"""Arguments and output that several commands share."""

from __future__ import annotations

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click
import gymnasium as gym

from pocket_arcade.envs.core.options import read_value
from pocket_arcade.envs.registry import load_id

if TYPE_CHECKING:
    from pocket_arcade.envs.core.env import ArcadeEnv

BAD_INPUT = 2


def complain(message: str) -> None:
    print("pocket-arcade: error:", " ".join(message.split()), file=sys.stderr)


def print_json(record: dict[str, Any]) -> None:
    print(json.dumps(record), flush=True)


def read_settings(
    context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]
) -> dict[str, Any]:
    settings = {}
    for pair in pairs:
        name, equals, value = pair.partition("=")
        if not equals:
            raise click.BadParameter(f"{pair!r} is not name=value")
        settings[name.strip().lower().replace("-", "_")] = read_value(value.strip())
    return settings


def _video_path(context: click.Context, parameter: click.Parameter, path: Path | None) -> Path | None:
    if path is not None:
        from pocket_arcade.envs.display.video import check_video_path

        check_video_path(path)
    return path


def make_env(env_id: str, options: dict[str, Any]) -> ArcadeEnv[Any]:
    """The bare environment, once the options are known to be the game's own."""
    for name in {"id", "render_mode", "max_episode_steps", "disable_env_checker"} & options.keys():
        raise ValueError(f"--set takes the game's own options, and {name} is not one")
    return cast("ArcadeEnv[Any]", gym.make(env_id, **options).unwrapped)


id_argument = click.argument("env_id", metavar="ID", callback=lambda _, __, name: load_id(name))
set_option = click.option(
    "--set", "options", multiple=True, metavar="NAME=VALUE", callback=read_settings, help="A game option."
)
seed_option = click.option("--seed", type=click.IntRange(0), help="Makes it repeatable.")
json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
regret_option = click.option("--regret", is_flag=True, help="Mark the steps that are not optimal.")
video_option = click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    callback=_video_path,
    help="Write the animation to this .gif or .mp4.",
)
