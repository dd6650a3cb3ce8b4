from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import json_option, make_env, print_json, regret_option, video_option


@click.command("replay")
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--game", type=click.IntRange(1), help="Only this one, counted from 1.")
@regret_option
@video_option
@json_option
def command(file: Path, game: int | None, regret: bool, out: Path | None, as_json: bool) -> None:
    """Rate the games of `play --record` against the expert, and show them. --json alone shows nothing."""
    from pocket_arcade.animation import episode_frames, present
    from pocket_arcade.evaluation.datasets.rating import describe, rate
    from pocket_arcade.evaluation.datasets.recordings import read_games
    from pocket_arcade.marks import regret_marks

    recording = read_games(file)
    if game is not None and game > len(recording.games):
        raise ValueError(f"there is no game {game}; {file} holds {len(recording.games)}")
    numbers = [game] if game else range(1, len(recording.games) + 1)
    env = make_env(recording.id, recording.options)
    marks = regret_marks(env.renderer.view) if regret else None
    for number in numbers:
        rating = rate(recording, number)
        if as_json:
            print_json(rating)
        else:
            print(describe(rating), flush=True)

    def frames(number: int) -> Iterator[Any]:
        seed, actions, *_ = recording.games[number - 1]
        remaining = iter(actions if actions.ndim > 1 else actions.tolist())
        yield from episode_frames(env, env.reset(seed=seed), lambda obs, info: next(remaining, None), marks)

    if out is not None or not as_json:
        every = (frame for number in numbers for frame in frames(number))
        present(every, env.renderer.view.fps, recording.id, out)
