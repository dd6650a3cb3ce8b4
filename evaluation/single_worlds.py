"""Single environments under a user's wrappers, for a policy that cannot play the native batch."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeAlias

import gymnasium as gym
import numpy as np
from gymnasium.vector import SyncVectorEnv, VectorEnv

from pocket_arcade.agents.policies.base import Agent
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.core.batch import Batch, batches_of
from pocket_arcade.envs.core.state import Array
from pocket_arcade.evaluation.faults import ask, bad_action, one_per_world
from pocket_arcade.evaluation.stand_in import StandIn, stand_in_seed

# Changes some of a batch's checked actions, just before they are taken. It also gets the seeds.
Noise: TypeAlias = Callable[[Batch[Any], Array, Sequence[Any]], Array]


class EpisodeLog:
    """Plays one real game, and notes its own actions and rewards, whatever wrappers make of them."""

    def __init__(self, env_id: str, options: dict[str, Any], is_hidden: bool, noise: Noise | None) -> None:
        self.real: Any = gym.make(env_id, **options).unwrapped
        self.batch: Batch[Any] = batches_of(self.real)[0]
        self.stand_in = StandIn(self.real, env_id, options) if is_hidden else None
        self.env = self.real if self.stand_in is None else self.stand_in.env
        self.is_open = False  # it is not while a policy tries steps of its own, or once the episode is over
        self.before_step: Callable[[], None] | None = None
        self._noise = noise

    def reset(self, seed: int | None) -> None:
        self.seed, self.start = seed, self.real.reset(seed=seed)
        self.actions: list[Any] = []
        self.total = self.idle_total = 0.0
        if self.stand_in is not None:
            self.stand_in.begin(seed)

    def step(self, action: Any) -> Any:
        batch = self.batch
        if self.before_step is not None:
            self.before_step()
        try:
            if self._noise is not None:
                batch.load_actions([action])
                action = self._noise(batch, batch.actions.copy(), [self.seed])[0]
            result = self.real.step(action)
        except ValueError:
            try:
                batch.load_actions([action])
            except ValueError:
                raise bad_action(action, self.real.action_space, len(self.actions), self.seed) from None
            raise
        self.actions.append(batch.actions[0].tolist())
        self.total += result[1]
        if self.stand_in is not None:
            self.stand_in.follow()
        return result

    def settle(self) -> None:
        """Charges for the steps that a wrapper spent with no action, as on a reply that cannot be played."""
        assert self.stand_in is not None
        own, real = self.stand_in.state, self.batch.state
        if not (idle := int(own.episodes.steps[0] - real.episodes.steps[0])):
            return
        if idle < 0 or not np.array_equal(own.observation, real.observation):
            raise ValueError(
                "a wrapper changes the game's state, so its return cannot be compared; it must play with "
                "self.env.step, and may try moves on self.unwrapped between get_state and set_state"
            )
        cost = idle * min(own.episodes.reward.item(), 0.0)
        self.total, self.idle_total = self.total + cost, self.idle_total + cost
        real.episodes.steps[:], real.episodes.truncated[:] = own.episodes.steps, own.episodes.truncated


class _Gate(gym.Wrapper[Any, Any, Any, Any]):
    """Lies under the user's wrappers. Our steps go on to the real game, and all others to the stand-in."""

    def __init__(self, log: EpisodeLog) -> None:
        super().__init__(log.env)
        self._log: EpisodeLog | None = log

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_log": None}  # a copy plays the stand-in alone

    @property
    def spec(self) -> Any:  # type: ignore[override]
        return self.env.spec

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> Any:
        if (log := self._log) is None or not log.is_open:
            return self.env.reset(seed=seed, options=options)
        start, log.start = log.start, None
        if start is None or seed != stand_in_seed(log.seed) or options:
            raise ValueError("a wrapper changes how an episode starts, so its return cannot be compared")
        return start

    def step(self, action: Any) -> Any:
        if (log := self._log) is None or not log.is_open:
            return self.env.step(action)
        log.settle()
        return (self.env if log.batch.ended()[0] else log).step(action)


class SingleWorlds:
    """One environment or, for a batched policy, several side by side. `env` is what the policy holds."""

    def __init__(
        self, env_id: str, options: dict[str, Any], policy: Policy, count: int, noise: Noise | None = None
    ) -> None:
        self._is_wrapped = policy.batched or bool(policy.wrappers)
        is_hidden = self._is_wrapped or policy.adapted.holds_env
        self.logs = [EpisodeLog(env_id, options, is_hidden, noise) for _ in range(count)]
        self.env: Any = (
            _wrapped(list(map(_Gate, self.logs)), policy) if self._is_wrapped else self.logs[0].env
        )

    def play(self, agent: Agent, seeds: Sequence[int | None]) -> Iterator[None]:
        """Plays an episode in each world. It yields after the reset, and after each step."""
        env, logs, batched = self.env, self.logs, isinstance(self.env, VectorEnv)
        for log, seed in zip(logs, seeds, strict=True):
            log.reset(seed)
        running, step = list(logs), 0
        if self._is_wrapped:
            shown = list(map(stand_in_seed, seeds))
            observation, info = _for_real(running, env.reset, seed=shown if batched else shown[0])
        else:
            observation, info = logs[0].start
        yield
        while running:
            action = ask(agent, observation, info, step, seeds)
            if batched:
                action = one_per_world(action, env.action_space.shape, step, seeds).copy()
                idle = [log not in running for log in logs] if len(running) < len(logs) else []
                action[np.flatnonzero(idle)] = action[logs.index(running[0])]
            observation, _, terminated, truncated, info = (
                _for_real(running, env.step, action) if self._is_wrapped else logs[0].step(action)
            )
            if batched:
                ended = {logs[world] for world in np.flatnonzero(terminated | truncated)}
                running = [log for log in running if log not in ended]
            elif terminated or truncated:
                running = []
            step += 1
            yield

    def close(self) -> None:
        for env in (self.env, *(log.real for log in self.logs)):
            env.close()


def _for_real(logs: list[EpisodeLog], call: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
    """Lets one call through the wrappers reach the real games."""
    for log in logs:
        assert log.stand_in is not None
        log.stand_in.follow()  # wrappers may read the state, which the policy may have changed
        log.is_open = True
    result = call(*arguments, **keywords)
    for log in logs:
        log.is_open = False
        log.settle()
    return result


def _wrapped(envs: list[Any], policy: Policy) -> Any:
    remaining = policy.loaded_wrappers()
    while remaining and not (policy.batched and _takes_a_batch(remaining[0])):
        envs = list(map(remaining.pop(0), envs))
    env = SyncVectorEnv([lambda one=one: one for one in envs]) if policy.batched else envs[0]
    for wrapper in remaining:
        env = wrapper(env)
    if not isinstance(env, gym.Env | VectorEnv):
        raise ValueError(f"a wrapper must return a Gymnasium environment, not {env!r}")
    return env


def _takes_a_batch(wrapper: Any) -> bool:
    kind = getattr(wrapper, "func", wrapper)  # a `functools.partial` counts as its class
    return isinstance(kind, type) and issubclass(kind, VectorEnv)
