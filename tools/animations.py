"""Draws the manual's animations into docs/media: python tools/animations.py"""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import pygame

from pocket_arcade.agents import make_agent
from pocket_arcade.animation import episode_frames
from pocket_arcade.envs.display.drawing import BACKGROUND
from pocket_arcade.envs.display.video import write_video

MEDIA = Path(__file__).resolve().parents[1] / "docs" / "media"
FPS = 20
PANEL_HEIGHT, GAP = 300, 8


class Clip(NamedTuple):
    env_id: str
    seed: int
    options: dict[str, Any]
    skipped_seconds: float = 0


PUZZLE = Clip("Puzzle15-v0", 4, {"image": True, "scramble": 40})
MATCH3 = Clip("Match3-v0", 1, {})
LEVELS = Clip("Match3Levels-v0", 0, {"level": 29})
COMMAND = Clip("CommandInputArcade-v0", 3, {}, 0.5)
DUEL = Clip("Duel-v0", 1, {"opponent": "rusher"})
BALLS = Clip("BallDodge-v0", 0, {}, 4)


def frames(clip: Clip, seconds: float) -> Iterator[pygame.Surface]:
    """The expert's play at `FPS`. An episode that ends early keeps its last picture."""
    env: Any = gym.make(clip.env_id, **clip.options).unwrapped
    played = episode_frames(env, env.reset(seed=clip.seed), make_agent("expert", env).act)
    frame, taken = next(played), 0
    for shown in range(round(seconds * FPS)):
        due = round((clip.skipped_seconds + shown / FPS) * env.renderer.view.fps)
        for _ in range(due - taken):
            frame = next(played, frame)
        taken = due
        yield frame


def side_by_side(pictures: tuple[pygame.Surface, ...]) -> pygame.Surface:
    panels = [pygame.transform.smoothscale_by(each, PANEL_HEIGHT / each.get_height()) for each in pictures]
    strip, left = pygame.Surface((sum(panel.get_width() + GAP for panel in panels) - GAP, PANEL_HEIGHT)), 0
    strip.fill(BACKGROUND)
    for panel in panels:
        left = strip.blit(panel, (left, 0)).right + GAP
    return strip


if __name__ == "__main__":
    write_video(MEDIA / "command.gif", frames(COMMAND, 10), FPS)
    write_video(MEDIA / "balls.gif", frames(BALLS._replace(skipped_seconds=0.5), 7), FPS)
    write_video(MEDIA / "levels.gif", (side_by_side((frame,)) for frame in frames(LEVELS, 12)), FPS)
    write_video(MEDIA / "duel.gif", (side_by_side((frame,)) for frame in frames(DUEL, 12)), FPS)
    clips = (frames(clip, 10) for clip in (PUZZLE, MATCH3, COMMAND, BALLS))
    write_video(MEDIA / "arcade.gif", map(side_by_side, zip(*clips, strict=True)), FPS)
