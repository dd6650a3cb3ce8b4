"""A policy's episodes as an animation, for `watch` and `record`."""

import base64
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path
from typing import Any, NamedTuple

import pygame

from pocket_arcade.agents.policies.base import Agent
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.animation import Step, step_frames
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.core.options import real_number, whole_number
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.evaluation.scoring import options_for
from pocket_arcade.evaluation.single_worlds import SingleWorlds
from pocket_arcade.marks import regret_marks


class Film(NamedTuple):
    frames: Iterator[pygame.Surface]
    fps: int


@dataclass(frozen=True)
class Recording:
    """What `record` returns. It stands for its path, and a notebook shows the animation."""

    path: Path

    def __fspath__(self) -> str:
        return str(self.path)

    def _repr_html_(self) -> str:
        data = base64.b64encode(self.path.read_bytes()).decode()
        if self.path.suffix.lower() == ".gif":
            return f'<img src="data:image/gif;base64,{data}" alt="A recorded game">'
        return f'<video controls loop src="data:video/mp4;base64,{data}"></video>'


def _steps(worlds: SingleWorlds, turns: Iterator[None]) -> Iterator[Step]:
    """The game's own steps, of which a wrapper may take several for one of the policy's."""
    log, states = worlds.logs[0], []
    log.before_step = lambda: states.append(copy_state(log.batch.state))
    for _ in turns:
        states.append(copy_state(log.batch.state))
        actions = log.actions[len(log.actions) - (len(states) - 1) :]
        for (before, after), action in zip(pairwise(states), actions, strict=True):
            yield Step(before, action, after)
        states.clear()
    log.before_step = None


@contextmanager
def filming(
    policy: Policy,
    env_id: str,
    options: dict[str, Any],
    seed: int | None,
    episodes: int = 1,
    seconds: float | None = None,
    regret: bool = False,
) -> Iterator[Film]:
    episodes = whole_number("episodes", episodes, 1, 10**9)
    if seconds is not None:
        real_number("seconds", seconds, 0.1, 1e6)
    options = options_for(policy, env_id, options)
    game = make_game(env_id, {name: value for name, value in options.items() if name != "render_mode"})
    view = game.spec.load("view")(game)
    marks = regret_marks(view) if regret else None
    worlds = SingleWorlds(env_id, options, policy, 1)

    def frames(agent: Agent) -> Iterator[pygame.Surface]:
        for episode in range(episodes):
            turns = worlds.play(agent, [None if episode else seed])
            next(turns)
            yield from step_frames(view, copy_state(worlds.logs[0].batch.state), _steps(worlds, turns), marks)

    with closing(worlds):
        agent = policy.agent(worlds.env, seed)
        if policy.is_ours:  # tables and kernels get ready before a window opens
            list(islice(worlds.play(agent, [seed]), 2))
        yield Film(islice(frames(agent), None if seconds is None else round(seconds * view.fps)), view.fps)
