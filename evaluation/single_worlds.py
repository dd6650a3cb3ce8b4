"""Single environments under a user's wrappers, for a policy that cannot play the native batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

from pocket_arcade.agents.policies.base import Agent
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.state import Array
from pocket_arcade.evaluation.faults import bad_action, note_place, one_per_world

# Changes some of a batch's checked actions, just before they are taken. It also gets the seeds.
Noise: TypeAlias = Callable[[Batch[Any], Array, Sequence[Any]], Array]


class EpisodeLog(gym.Wrapper[Any, Any, Any, Any]):
    """Lies under the user's wrappers, and notes the game's own actions and rewards, whatever those do."""

    def __init__(self, env: gym.Env[Any, Any], noise: Noise | None) -> None:
        super().__init__(env)
        self.batch: Batch[Any] = env.unwrapped.batch  # type: ignore[attr-defined]
        self.is_open = False  # it is not while a policy tries steps of its own, or once the episode is over
        self.before_step: Callable[[], None] | None = None
        self._noise = noise
        self.expect(None)

    def expect(self, seed: int | None) -> None:
        self.seed, self._has_started = seed, False
        self.actions: list[Any] = []
        self.total, self.success = 0.0, False

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if self.is_open:
            if self._has_started or seed != self.seed or options:
                raise ValueError("a wrapper changes how an episode starts, so its return cannot be compared")
            self._has_started = True
        return self.env.reset(seed=seed, options=options)

    def step(self, action: Any) -> Any:
        batch, episodes = self.batch, self.batch.state.episodes
        if not self.is_open or episodes.terminated[0] or episodes.truncated[0]:
            return self.env.step(action)
        if self.before_step is not None:
            self.before_step()
        try:
            if self._noise is not None:
                batch.load_actions([action])
                action = self._noise(batch, batch.actions.copy(), [self.seed])[0]
            result = self.env.step(action)
        except ValueError:
            try:
                batch.load_actions([action])
            except ValueError:
                raise bad_action(action, self.action_space, len(self.actions), self.seed) from None
            raise
        self.actions.append(batch.actions[0].tolist())
        self.total += float(result[1])
        self.success = bool(episodes.success[0])
        return result


class SingleWorlds:
    """One environment or, for a batched policy, several side by side. `env` is what the policy plays."""

    def __init__(
        self, env_id: str, options: dict[str, Any], policy: Policy, count: int, noise: Noise | None = None
    ) -> None:
        self.logs = [EpisodeLog(gym.make(env_id, **options), noise) for _ in range(count)]
        envs: list[Any] = list(self.logs)
        remaining = policy.loaded_wrappers()
        while remaining and not (policy.batched and _takes_a_batch(remaining[0])):
            envs = list(map(remaining.pop(0), envs))
        self._stepped: Any = envs[0]
        if policy.batched:
            self._stepped = SyncVectorEnv([lambda env=env: env for env in envs])
            for wrapper in remaining:
                self._stepped = wrapper(self._stepped)
        if not isinstance(self._stepped, gym.Env | VectorEnv):
            raise ValueError(f"a wrapper must return a Gymnasium environment, not {self._stepped!r}")
        self.env: Any = self._stepped if policy.batched or policy.wrappers else self.logs[0].env

    def play(self, agent: Agent, seeds: Sequence[int | None]) -> Iterator[None]:
        """Plays an episode in each world. It yields after the reset, and after each step."""
        env, logs, batched = self._stepped, self.logs, isinstance(self._stepped, VectorEnv)
        for log, seed in zip(logs, seeds, strict=True):
            log.expect(seed)
        running, step = list(logs), 0
        observation, info = self._logged(running, env.reset, seed=list(seeds) if batched else seeds[0])
        yield
        while running:
            try:
                if step == 0:
                    agent.reset()
                action = agent.act(observation, info)
            except Exception as error:
                note_place(error, step, seeds)
                raise
            if batched:
                action = one_per_world(action, env.action_space.shape, step, seeds).copy()
                idle = [log not in running for log in logs] if len(running) < len(logs) else []
                action[np.flatnonzero(idle)] = action[logs.index(running[0])]
            observation, _, terminated, truncated, info = self._logged(running, env.step, action)
            if batched:
                ended = {id(logs[world]) for world in np.flatnonzero(terminated | truncated)}
                running = [log for log in running if id(log) not in ended]
            elif terminated or truncated:
                running = []
            step += 1
            yield

    @staticmethod
    def _logged(logs: list[EpisodeLog], call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        for log in logs:
            log.is_open = True
        result = call(*arguments, **keywords)
        for log in logs:
            log.is_open = False
        return result

    def close(self) -> None:
        self._stepped.close()


def _takes_a_batch(wrapper: Any) -> bool:
    kind = getattr(wrapper, "func", wrapper)  # a `functools.partial` counts as its class
    return isinstance(kind, type) and issubclass(kind, VectorEnv)
