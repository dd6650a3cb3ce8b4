from itertools import islice
from pathlib import Path

import click

from pocket_arcade.cli.shared import seed_option, video_option

VIDEO_SECONDS = 10


@click.command("balls")
@click.option(
    "--count", type=int, default=100, help="How many balls, up to a million; the box grows past 500."
)
@click.option("--filled", is_flag=True, help="Start with every ball in the box, not one more a frame.")
@click.option(
    "--engine",
    type=click.Choice(["compiled", "numpy"], case_sensitive=False),
    default="compiled",
    help="Numba kernels, or the same physics in vectorised NumPy.",
)
@seed_option
@click.option(
    "--seconds",
    type=float,
    help=f"Stop after this much animation. By default a video lasts {VIDEO_SECONDS}; a window stays open.",
)
@video_option
def command(
    count: int, filled: bool, engine: str, seed: int | None, seconds: float | None, out: Path | None
) -> None:
    """Show the colliding balls alone, with their count, frame rate and energy."""
    from pocket_arcade.animation import present
    from pocket_arcade.envs.balls.physics import FRAMES_PER_SECOND
    from pocket_arcade.envs.balls.scene import Scene
    from pocket_arcade.envs.balls.scene_view import scene_frames
    from pocket_arcade.envs.core.options import real_number
    from pocket_arcade.envs.display.window import has_display

    if seconds is not None:
        real_number("--seconds", seconds, 0.1, 1e6)
    scene = Scene(count, engine, seed, filled)
    scene.advance()  # kernels get ready before the window opens
    if seconds is None and (out or not has_display()):
        seconds = VIDEO_SECONDS
    frames = islice(scene_frames(scene), None if seconds is None else round(seconds * FRAMES_PER_SECOND))
    present(frames, FRAMES_PER_SECOND, "balls", out)
