"""The environment that a user's policy or wrapper holds, in place of the one that is scored."""

from typing import Any

import gymnasium as gym
import numpy as np

from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.state import leaves
from pocket_arcade.evaluation.worlds import Stream, derive_seeds, make_worlds


def stand_in_seed(seed: int | None) -> int | None:
    """What stands for an episode's seed, which would give its future away."""
    return None if seed is None else derive_seeds(seed, Stream.STAND_IN, 1)[0]


class StandIn:
    """`env` takes the present from the real game, and has a future of its own. Nothing in it leads back."""

    def __init__(self, real: Any, env_id: str, options: dict[str, Any]) -> None:
        options = dict(options)
        if options.get("render_mode") == "human":  # the window is the real game's
            del options["render_mode"]
        opponent = options.get("opponent")
        if hasattr(real.game, "opponent") and not (isinstance(opponent, str) and real.game.opponent is None):
            options.pop("opponent", None)  # a trial step would show its next move, and enter its memory
        self.env: Any = (
            gym.make(env_id, **options)
            if isinstance(real, gym.Env)
            else make_worlds(env_id, real.num_envs, options)
        )
        self._real = real
        self._core: Any = self.env.unwrapped
        self.state = batches_of(self.env)[0].state
        pairs = zip(leaves(self.state), leaves(real.batch.state), strict=True)
        self._pairs = [pair for pair in pairs if pair[0] is not self.state.episodes.rng]
        self._futures = np.random.PCG64()

    def begin(self, seed: int | None) -> None:
        """After the real game's reset with this seed."""
        self.env.reset(seed=(own := stand_in_seed(seed)))
        if own is not None:
            self._futures = np.random.PCG64(own)
        self.follow()

    def follow(self) -> None:
        """Takes the real game's present, whatever has been done to `env` meanwhile."""
        for own, real in self._pairs:
            own[...] = real
        streams, core = self.state.episodes.rng, self._core
        streams[:] = self._futures.random_raw(len(streams))
        core.game.hide(self.state)
        if isinstance(core, gym.Env):
            vars(core)["_running"] = self._real._running

    def close(self) -> None:
        self.env.close()
