import sys
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import id_argument, make_env, seed_option, set_option


@click.command("play")
@id_argument
@seed_option
@click.option(
    "--record",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Add your games to this file, for `replay`.",
)
@set_option
def command(env_id: str, seed: int | None, record: Path | None, options: dict[str, Any]) -> None:
    """Play a game yourself. The controls are on screen."""
    from pocket_arcade.evaluation.datasets.recordings import Recorder
    from pocket_arcade.playing import play_in_window, require_display

    env = make_env(env_id, options)
    if record is not None and str(options.get("opponent")).lower() == "person":
        raise ValueError("--record keeps the actions of one person, so it cannot replay a game between two")
    require_display()
    recorder = None if record is None else Recorder(record, env_id, options)
    play_in_window(env, seed, env_id, recorder)
    if recorder is not None:
        print(f"Games added to {recorder.path.resolve()}: {recorder.added}", file=sys.stderr)
