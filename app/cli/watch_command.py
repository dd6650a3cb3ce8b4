from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pocket_arcade.cli.policies import policy_options
from pocket_arcade.cli.shared import id_argument, regret_option, seed_option, set_option, video_option

if TYPE_CHECKING:
    from pocket_arcade.agents.policies.policy import Policy


@click.command("watch")
@id_argument
@policy_options(most=2)
@seed_option
@click.option("--episodes", type=click.IntRange(1), default=1, help="How many to show.")
@click.option("--seconds", type=float, help="Stop after this much animation.")
@regret_option
@video_option
@set_option
def command(
    env_id: str,
    policies: list[Policy],
    seed: int | None,
    episodes: int,
    seconds: float | None,
    regret: bool,
    out: Path | None,
    options: dict[str, Any],
) -> None:
    """Watch an agent play, in a window or as a video. In a two-player game, a second --agent opposes it."""
    from pocket_arcade.animation import present
    from pocket_arcade.envs.core.options import real_number
    from pocket_arcade.envs.core.two_player import two_player_id
    from pocket_arcade.film import filming

    if len(policies) == 2:
        two_player_id(env_id, "--agent is given twice")
        if "opponent" in options:
            raise ValueError("the second --agent is the opponent, so leave out --set opponent")
        options = options | {"opponent": policies[1]}
    if seconds is not None:
        real_number("--seconds", seconds, 0.1, 1e6)
    with filming(policies[0], env_id, options, seed, episodes, seconds, regret) as film:
        present(film.frames, film.fps, env_id, out)
