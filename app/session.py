"""A person's game, for a window or a notebook to show."""

import copy
from collections.abc import Iterator
from typing import Any

import numpy as np
import pygame

from pocket_arcade.agents.policies.base import expert_for
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.display.controls import Controls, has_ended
from pocket_arcade.evaluation.datasets.recordings import Recorder

SHARED_LEGEND = ("H: hint", "N: new game")
SHARED_BUTTONS = {"Hint": (pygame.K_h,), "New game": (pygame.K_n,)}


class Session:
    """A person's game, advanced one frame at a time."""

    def __init__(self, env: ArcadeEnv[Any], seed: int | None, recorder: Recorder | None = None) -> None:
        self.env = env
        self._expert = expert_for(env.game) if env.game.spec.expert else None
        self._recorder, self._seeds = recorder, np.random.default_rng(seed)
        self._steps: list[tuple[Any, float]] = []  # each action of this game, with its reward
        self._start(seed)
        # Tables and kernels get ready now, so that no first hint or step freezes the window.
        copy.deepcopy(env).step(next(self._expert_line(), env.action_space.sample()))

    def _start(self, seed: int | None) -> None:
        self.save()
        self._seed = int(self._seeds.integers(10**9)) if seed is None else seed
        self.env.reset(seed=self._seed)
        self.controls: Controls[Any] = self.env.game.spec.load("controls")(self.env, self._expert_line)
        self._animation: Iterator[pygame.Surface] = iter(())

    def _forget_undone_steps(self) -> None:
        del self._steps[self.env.batch.state.episodes.steps[0] :]

    def save(self) -> None:
        """Adds the game to the recording, when the person leaves it. Until then, a step can be undone."""
        self._forget_undone_steps()
        steps, self._steps = self._steps, []
        if steps and self._recorder is not None:
            self._recorder.add(
                self._seed, [action for action, _ in steps], sum(reward for _, reward in steps)
            )

    def _expert_line(self) -> Iterator[Any]:
        trial = copy.deepcopy(self.env)
        trial.set_state(trial.get_state(), seed=0)  # a hint must not know the real future
        while self._expert is not None and not has_ended(trial):
            action = self._expert.actions(trial.batch.state)[0]
            yield action
            trial.step(action)

    def handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        if key == pygame.K_n:
            speed = self.controls.speed
            self._start(None)
            self.controls.speed = speed
        elif key != pygame.K_h:
            self.controls.handle(event)
        elif self._expert is not None and not self.controls.has_ended:
            self.controls.hint()

    def frame(self) -> pygame.Surface:
        while (frame := next(self._animation, None)) is None:
            action = None if self.controls.has_ended else self.controls.next_action()
            if action is None:
                return self.controls.idle_frame()
            before = copy_state(self.env.batch.state)
            self._forget_undone_steps()
            reward = self.env.step(action)[1]
            self._steps.append((self.env.batch.actions[0].tolist(), reward))
            self._animation = self.controls.step_frames(before, action, copy_state(self.env.batch.state))
        return frame
