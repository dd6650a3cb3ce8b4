from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import (
    agent_option,
    id_argument,
    make_env,
    seed_option,
    set_option,
    video_option,
)


@click.command("watch")
@id_argument
@agent_option
@seed_option
@click.option("--episodes", type=click.IntRange(1), default=1, help="How many to show.")
@click.option("--seconds", type=float, help="Stop after this much animation.")
@video_option
@set_option
def command(
    env_id: str,
    agent: str,
    seed: int | None,
    episodes: int,
    seconds: float | None,
    out: Path | None,
    options: dict[str, Any],
) -> None:
    """Watch an agent play, in a window or as a video."""
    from pocket_arcade.agents import make_agent
    from pocket_arcade.agents.catalog import trained_options
    from pocket_arcade.animation import episode_frames, present
    from pocket_arcade.envs.core.options import real_number

    if seconds is not None:
        real_number("--seconds", seconds, 0.1, 1e6)
    env = make_env(env_id, trained_options(agent, env_id) | options)
    player = make_agent(agent, env, seed)
    # Tables and kernels get ready before the window opens.
    env.step(player.act(*env.reset(seed=seed)))

    def frames() -> Iterator[Any]:
        for episode in range(episodes):
            player.reset()
            yield from episode_frames(env, env.reset(seed=None if episode else seed), player.act)

    fps = env.renderer.view.fps
    present(islice(frames(), None if seconds is None else round(seconds * fps)), fps, env_id, out)
