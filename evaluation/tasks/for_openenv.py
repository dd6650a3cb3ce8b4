"""A game in text as an OpenEnv environment, for play over many turns."""

from functools import partial
from typing import Any
from uuid import uuid4

import gymnasium as gym
from openenv.core.env_server import Action, Environment, Observation, State, create_app

from pocket_arcade.envs.core.options import path_options
from pocket_arcade.envs.text import TextWrapper


class Reply(Action):
    reply: str


class Turn(Observation):
    prompt: str
    reply_error: str = ""
    is_success: bool = False
    truncated: bool = False


class TextEnvironment(Environment):
    SUPPORTS_CONCURRENT_SESSIONS = True  # each has a game of its own

    def __init__(self, env_id: str, repeat_rules: bool, options: dict[str, Any]) -> None:
        super().__init__()
        self._env, self._state = TextWrapper(gym.make(env_id, **options), repeat_rules), State()
        self._paths = path_options(type(self._env.get_wrapper_attr("game")))

    def reset(self, seed: int | None = None, episode_id: str | None = None, **options: Any) -> Turn:
        for name in options.keys() & self._paths:
            if not isinstance(options[name], int):
                raise ValueError(f"{name} must be a number, since a client may not name the server's files")
        prompt, _ = self._env.reset(seed=seed, options=options or None)
        self._state = State(episode_id=episode_id or str(uuid4()))
        return Turn(prompt=prompt)

    def step(self, action: Reply, timeout_s: float | None = None, **others: Any) -> Turn:
        prompt, reward, terminated, truncated, info = self._env.step(action.reply)
        self._state.step_count += 1
        return Turn(
            prompt=prompt,
            reward=reward,
            done=terminated or truncated,
            reply_error=info["reply_error"],
            is_success=bool(info.get("is_success")),
            truncated=truncated,
        )

    @property
    def state(self) -> State:
        return self._state

    def close(self) -> None:
        self._env.close()


def make_app(env_id: str, sessions: int, repeat_rules: bool, options: dict[str, Any]) -> Any:
    make = partial(TextEnvironment, env_id, repeat_rules, options)
    make().reset()  # bad options fail here, and no client waits for the kernels
    return create_app(make, Reply, Turn, env_name=env_id, max_concurrent_envs=sessions)
