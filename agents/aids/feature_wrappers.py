"""A game as the shipped agents meet it: their inputs, and their numbering of the actions."""

from typing import Any, SupportsFloat

import gymnasium as gym
import numpy as np
from gymnasium import spaces
from gymnasium.vector import VectorEnv
from gymnasium.vector.utils import batch_space

from pocket_arcade.agents.aids.features import PolicyInput, features_for
from pocket_arcade.agents.aids.wrapper_base import NativeWrapper, batch_of_single
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.state import Array


class _Encoder:
    """Holds the last two observations of each world, which are what features are made from."""

    def __init__(self, batch: Batch[Any], observed: gym.Space[Any]) -> None:
        if batch.game.common.observation is not None or observed != batch.game.observation_space:
            advice = "leave observation= out, and put other observation wrappers outside this one"
            raise ValueError(f"features are made from the id's own observation; {advice}")
        self._batch, self.features = batch, features_for(batch.game)
        self.space = spaces.Box(-np.inf, np.inf, (self.features.size,), np.float32)
        self.current = self._previous = batch.observe()

    def look(self, stepped: bool) -> PolicyInput:
        """A reset may restart only some of the worlds, and the others keep what they remember."""
        state = self._batch.state
        previous, self.current = self.current if stepped else self._previous, self._batch.observe()
        fresh = (state.episodes.steps == 0).reshape(-1, *[1] * (previous.ndim - 1))
        self._previous = np.where(fresh, self.current, previous)
        self._seen = self.features.encode(self.current, self._previous, state.mask)
        return self._seen

    def actions(self, choices: Any) -> Array:
        self._batch.require_started()
        self._batch.load_actions(choices)  # choices have the space of actions, so this checks them
        return self._seen.actions(self._batch.actions.copy())

    def masks(self) -> Array:
        self._batch.action_masks()  # for its refusals
        return np.array(self._seen.allowed)


class FeatureObservation(gym.Wrapper[Array, Any, Array, Any], gym.utils.RecordConstructorArgs):
    """Gives the inputs that were designed by hand for the shipped agents, as a float32 `Box`.

    Where those mirror the scene, actions and masks are mirrored too. Masks leave out what the agents rule
    out, such as undoing the last move.
    """

    def __init__(self, env: gym.Env[Array, Any]) -> None:
        self._encoder = _Encoder(batch_of_single(env), env.observation_space)
        gym.utils.RecordConstructorArgs.__init__(self)
        gym.Wrapper.__init__(self, env)
        self.observation_space = self._encoder.space

    def _report(self, info: dict[str, Any], stepped: bool) -> tuple[Array, dict[str, Any]]:
        inputs, allowed, _ = self._encoder.look(stepped)
        return inputs[0], info if allowed is None else info | {"action_mask": allowed[0].astype(np.int8)}

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        return self._report(self.env.reset(seed=seed, options=options)[1], stepped=False)

    def step(self, action: Any) -> tuple[Array, SupportsFloat, bool, bool, dict[str, Any]]:
        _, reward, terminated, truncated, info = self.env.step(self._encoder.actions([action])[0])
        inputs, info = self._report(info, stepped=True)
        return inputs, reward, terminated, truncated, info

    def action_masks(self) -> Array:
        """True for each action that may be taken."""
        return np.asarray(self._encoder.masks()[0])


class VectorFeatureObservation(NativeWrapper):
    """`FeatureObservation` for the native batch of `make_vec`, in any autoreset mode."""

    def __init__(self, env: VectorEnv[Any, Any, Any]) -> None:
        super().__init__(env)
        self._encoder = _Encoder(self._native.batch, env.single_observation_space)
        self.single_observation_space = self._encoder.space
        self.observation_space = batch_space(self._encoder.space, self.num_envs)

    def _report(self, infos: dict[str, Any], stepped: bool) -> tuple[Array, dict[str, Any]]:
        inputs, allowed, _ = self._encoder.look(stepped)
        if allowed is not None:
            infos["action_mask"] = (allowed & infos["_action_mask"][:, None]).astype(np.int8)
        return inputs, infos

    def reset(
        self, *, seed: Any = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        return self._report(self.env.reset(seed=seed, options=options)[1], stepped=False)

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        _, rewards, terminated, truncated, infos = self.env.step(self._encoder.actions(actions))
        if "final_obs" in infos:
            self._encode_endings(infos)
        inputs, infos = self._report(infos, stepped=True)
        return inputs, rewards, terminated, truncated, infos

    def _encode_endings(self, infos: dict[str, Any]) -> None:
        ended, masks = np.flatnonzero(infos["_final_obs"]), infos["final_info"].get("action_mask")
        last, before = np.stack(infos["final_obs"][ended]), self._encoder.current[ended]
        seen = self._encoder.features.encode(last, before, None if masks is None else masks[ended])
        for world, inputs in zip(ended, seen.inputs, strict=True):
            infos["final_obs"][world] = inputs
        if masks is not None:
            masks[ended] = seen.allowed

    def action_masks(self) -> Array:
        return self._encoder.masks()
