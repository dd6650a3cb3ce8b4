"""Opponents from the champion's past: three moments of its training, and the champion of release 0.2.0."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from pocket_arcade.agents.policies.base import Agent, AnyEnv
from pocket_arcade.agents.policies.card import read_card
from pocket_arcade.agents.policies.learned import load_agent
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.duel.rules import CLOCK
from pocket_arcade.envs.duel.spec import DUEL_ID

FOLDER = Path(__file__).parent
CHAMPION = FOLDER / "shipped" / DUEL_ID / "self-play"
PAUSE_FRAMES = 40
GOLDEN_RATIO = (1 + 5**0.5) / 2  # its multiples spread the pauses evenly, and never in a fixed beat


def _earlier(name: str, env: AnyEnv, seed: int | None, **differences: Any) -> Agent:
    return load_agent(replace(read_card(CHAMPION), **differences), FOLDER / f"{name}.safetensors", env, seed)


def first_champion(env: AnyEnv, seed: int | None) -> Agent:
    return _earlier("self-play-0.2.0", env, seed, network="game", layers=[128, 128])


class _Level(Agent):
    """Even a young network is too quick for a beginner, so it lets go of the pad for a share of the time."""

    play = "samples"
    steps: int  # after which tools/duel_levels.py keeps its weights
    paused: float

    def __init__(self, env: AnyEnv, seed: int | None) -> None:
        super().__init__(env)
        self._network = _earlier(type(self).__name__.lower(), env, seed)

    def act(self, obs: Any, info: dict[str, Any]) -> Any:
        clocks = np.concatenate([batch.state.observation[:, CLOCK] for batch in batches_of(self._env)])
        actions = self._network.act(obs, info) * (clocks // PAUSE_FRAMES * GOLDEN_RATIO % 1 >= self.paused)
        return int(actions[0]) if self._single else actions


class Easy(_Level):
    steps, paused = 2**19, 0.6


class Medium(_Level):
    steps, paused = 2**21, 0.35


class Hard(_Level):
    steps, paused = 2**23, 0.1
