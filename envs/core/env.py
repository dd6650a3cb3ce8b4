"""The Gymnasium environment of every game: a batch of one world."""

from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.envs.core.batch import Snapshot
from pocket_arcade.envs.core.budget import Budget
from pocket_arcade.envs.core.compatibility import limit_given_to_make, take_options_from_sb3
from pocket_arcade.envs.core.game import GameT
from pocket_arcade.envs.core.interface import Interface
from pocket_arcade.envs.core.options import choice, seed_number
from pocket_arcade.envs.core.renderer import RENDER_MODES
from pocket_arcade.envs.core.state import Array

_PLAIN_INTEGERS = (int, np.int64)


class ArcadeEnv(Interface[GameT], gym.Env[Array, Any]):
    """A game as a Gymnasium environment. `register` makes the subclass, which sets `game_class`."""

    def __init__(self, render_mode: str | None = None, **options: Any) -> None:
        self._open(1, options, limit_given_to_make(self))
        self.render_mode = None if render_mode is None else choice("render_mode", render_mode, RENDER_MODES)
        self.observation_space = self.batch.observation_space
        self.action_space = self.game.action_space
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        take_options_from_sb3(self)
        if seed is None:
            self._seed_unless_seeded()
            self.batch.reset(self.batch.everyone, (), options)
        else:
            self.batch.reset(self.batch.everyone, [seed := seed_number(seed)], options)
            super().reset(seed=seed)
            self._seeds = range(seed, seed + 1)
        self._running = True
        return self.batch.observe_first(), self._report()

    def step(self, action: Any) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        batch = self.batch
        if type(action) in _PLAIN_INTEGERS and 0 <= action < batch.action_count:
            batch.actions[0] = action
        else:
            batch.load_actions([action])
        reward, terminated, truncated = batch.first_outcome
        if self._running:
            if Budget.current is not None:
                Budget.current.spend(1)
            batch.step(batch.state, batch.actions, batch.everyone)
        else:
            batch.require_started()
            gym.logger.warn("the episode has ended, so step() changes nothing; call reset()")
            reward[0] = 0.0
        game_over, out_of_steps = terminated.item(), truncated.item()
        self._running = not (game_over or out_of_steps)
        return batch.observe_first(), reward.item(), game_over, out_of_steps, self._report()

    def _report(self) -> dict[str, Any]:
        """Shows the world in `human` mode, and returns its `info`."""
        info = {}
        for key, read in self.batch.first_info_readers:
            info[key] = read()
        if self.render_mode == "human":
            self.render()
        return info

    def action_masks(self) -> Array:
        """True for each legal action."""
        mask: Array = self.batch.action_masks()[0]
        return mask

    def get_keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        """The keys for `gymnasium.utils.play`."""
        return self.game.keys_to_action()

    def get_state(self) -> Snapshot:
        """The whole state, random stream included, as an immutable value."""
        return self.batch.snapshot()

    def set_state(self, state: Snapshot, seed: int | None = None) -> None:
        """Goes back to a state from `get_state`. A seed replaces the random draws that are still to come."""
        self.batch.restore(state, seed)
        episodes = self.batch.state.episodes
        self._running = not (episodes.terminated[0] or episodes.truncated[0])

    def render(self) -> Any:
        self.batch.require_started()
        return self.renderer.render(self.batch.state, self.render_mode, self.metadata["render_fps"])

    def close(self) -> None:
        self.renderer.close()
