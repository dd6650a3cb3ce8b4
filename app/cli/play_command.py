from typing import Any

import click

from pocket_arcade.cli.shared import id_argument, make_env, seed_option, set_option


@click.command("play")
@id_argument
@seed_option
@set_option
def command(env_id: str, seed: int | None, options: dict[str, Any]) -> None:
    """Play a game yourself. The controls are on screen."""
    from pocket_arcade.envs.display.window import has_display
    from pocket_arcade.play import play

    env = make_env(env_id, options)
    if not has_display():
        raise ValueError("play needs a display, and there is none; `watch` can write a GIF")
    play(env, seed, env_id)
