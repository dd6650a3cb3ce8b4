"""What `gym.make(id)` promises."""

import copy
import pickle
import random
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from pocket_arcade.contract.checks import (
    Check,
    NotApplicableError,
    Setup,
    heard_warnings,
    refused,
    require,
    require_same,
)
from pocket_arcade.contract.trials import arrays_in, random_action, rollout
from pocket_arcade.envs.core.options import MAX_STEPS
from pocket_arcade.envs.core.state import copy_state, leaves


def _some_action(env: Any) -> Any:
    return random_action(env, np.random.default_rng(0))


def _needs_discrete(env: Any) -> None:
    if not isinstance(env.action_space, gym.spaces.Discrete):
        raise NotApplicableError("the actions are continuous")


def plain_results(setup: Setup) -> None:
    """Observations lie in their space, rewards are finite floats, and flags are bools."""
    env = setup.started(max_steps=40)
    space = env.observation_space
    for observation, *outcome, info in rollout(env, 300):
        fits = observation in space and observation.dtype == space.dtype
        require(fits, f"the observation {observation!r} is outside {space}" if not fits else "")
        if outcome:
            plain = list(map(type, outcome)) == [float, bool, bool] and np.isfinite(outcome[0])
            require(plain, f"a step gave the reward and flags {outcome}")
            if env.game.can_be_won:
                require(type(info["is_success"]) is bool, "is_success is not a bool")


def require_separate(results: Any, own: Iterable[Any]) -> None:
    returned, kept = list(arrays_in(results)), list(own)
    shared = any(np.may_share_memory(one, other) for one, other in combinations(returned, 2))
    require(not shared, "two results share memory")
    shared = any(np.may_share_memory(one, other) for one in returned for other in kept)
    require(not shared, "a result shares memory with the state or the rules")


def separate_memory(setup: Setup) -> None:
    """No result shares memory with the state or with another result."""
    env = setup.started(max_steps=2, render_mode=setup.render_modes[-1])
    results = [env.reset(), env.render(), *rollout(env, 3), env.render()]
    if env.batch.action_count:
        results += [env.action_masks(), env.action_masks()]
    require_separate(results, [*leaves(env.batch.state), *arrays_in(env.game.rules)])


def seeds(setup: Setup) -> None:
    """A seed fixes play whatever came before, and touches no global generator."""
    generators = random.getstate(), np.random.get_state()
    fresh, used = setup.make(max_steps=25).unwrapped, setup.started(seed=1, steps=40, max_steps=25)
    fault = "two games with one seed differ; reset must overwrite all, and draw from the world's own stream"
    require_same(fresh.reset(seed=7), used.reset(seed=7), fault)
    require_same(rollout(fresh, 60), rollout(used, 60), fault)
    require_same(fresh.batch.state, used.batch.state, fault)
    require_same(generators, (random.getstate(), np.random.get_state()), "a global generator was used")


def step_limits(setup: Setup) -> None:
    """max_steps and max_episode_steps truncate, and env.spec gives the limit."""
    longer = min(setup.make().spec.max_episode_steps + 1, MAX_STEPS)
    lengthened = setup.make(max_steps=None, max_episode_steps=longer).unwrapped
    require(lengthened.game.max_steps == longer, "max_episode_steps does not lengthen an episode")
    for own, callers in ((1, None), (3, None), (2, 5), (5, 2)):
        env = setup.make(max_steps=own, max_episode_steps=callers)
        limit, steps, _ = min(own, callers or own), 0, env.reset(seed=0)
        require(env.spec.max_episode_steps == limit, "env.spec does not give the limit")
        for result in rollout(env, 12):
            steps = steps + 1 if len(result) == 5 else 0  # a reset returns two values
            if steps and not result[2]:
                fault = f"with a limit of {limit}, step {steps} gave truncated={result[3]}"
                require(result[3] == (steps == limit), f"{fault}; call finish_step once per step")


def step_after_end(setup: Setup) -> None:
    """A step after the end warns and changes nothing."""
    env = setup.started(max_steps=1)
    last, _, *flags, _ = env.step(_some_action(env))
    with heard_warnings() as heard:
        result = env.step(_some_action(env))
    require(any("call reset" in str(warning.message) for warning in heard), "there was no warning")
    require_same(result[:4], (last, 0.0, *flags), "the step changed something")


def masks_agree(setup: Setup) -> None:
    """Both masks agree, and some action is always legal."""
    env = setup.make(max_steps=30).unwrapped
    _needs_discrete(env)
    env.action_space.seed(0)
    _, info = env.reset(seed=0)
    for _ in range(100):
        mask = env.action_masks()
        require(mask.dtype == np.bool_, "action_masks() is not bool")
        require_same(info["action_mask"], mask.astype(np.int8), "the mask must hold only 0 and 1, as int8")
        require(mask.any(), "no action is legal, though the episode has not ended")
        require(env.game.has_masks or mask.all(), "an action is masked, though has_masks is False")
        _, _, terminated, truncated, info = env.step(env.action_space.sample(mask=info["action_mask"]))
        if terminated or truncated:
            _, info = env.reset()


def masked_actions(setup: Setup) -> None:
    """A masked action costs a step and changes nothing else."""
    env, tried = setup.started(), False
    _needs_discrete(env)
    state = env.batch.state
    for seed in range(60):
        snapshot, before = env.get_state(), copy_state(state)
        for action in np.flatnonzero(~env.action_masks())[:3]:
            tried, fault = True, f"the masked action {action}"
            _, reward, terminated, _, _ = env.step(action)
            require(reward <= 0 and not terminated, f"{fault} paid a reward or ended the game")
            require(state.episodes.steps == before.episodes.steps + 1, f"{fault} did not count as a step")
            require(state.episodes.rng == before.episodes.rng, f"{fault} drew a random number")
            require_same(env.game.position(state), env.game.position(before), f"{fault} changed the position")
            for field in set(state._fields) - {"episodes", "observation"}:  # observations may show the clock
                require_same(getattr(state, field), getattr(before, field), f"{fault} changed {field}")
            env.set_state(snapshot)
        rollout(env, 1, seed)
    if not tried:
        raise NotApplicableError("no action was masked")


def reset_needed(setup: Setup) -> None:
    """Nothing works before the first reset."""
    env, action = setup.make(render_mode="ansi").unwrapped, _some_action(setup.started())
    calls = {"step": (action,), "render": (), "action_masks": (), "get_state": ()}
    for name, arguments in calls.items():
        with refused("the early call of", name, ResetNeeded):
            getattr(env, name)(*arguments)


def mistakes(setup: Setup) -> None:
    """A bad action, seed or reset option is refused and changes nothing."""
    env = setup.started(steps=3)
    before, actions = env.get_state(), list[Any]((np.nan, "1", None, {}))
    if count := env.batch.action_count:
        actions += [-1, count, np.int64(-1), np.uint64(2**63), 2**32, 2**64, 1.0, [0]]
    else:
        actions.append(np.full(env.action_space.shape, np.nan))
    for action in actions:
        with refused("the action", action, naming="outside"):
            env.step(action)
    for seed in (-1, 0.5):
        with refused("the seed", seed, naming="seed"):
            env.reset(seed=seed)
    for options in ({"nonsense": 1}, 3):
        with refused("the reset option", options, naming="option"):
            env.reset(seed=1, options=options)
    require(env.get_state() == before, "a refused call changed the state")


def _through_pickle(env: Any) -> Any:
    return pickle.loads(pickle.dumps(env))


def _through_read_only_memory(env: Any) -> Any:
    """How Ray hands an object to a worker."""
    buffers: list[pickle.PickleBuffer] = []
    data = pickle.dumps(env, protocol=5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer) for buffer in buffers])


def copies(setup: Setup) -> None:
    """A copy or a pickle keeps the state and its future, also after rendering."""
    for duplicate in (copy.deepcopy, _through_pickle, _through_read_only_memory):
        env = setup.started(seed=3, steps=5, max_steps=20, render_mode=setup.render_modes[-1])
        frame = env.render()
        twin = duplicate(env)
        require_same(twin.render(), frame, "the copy looks different")
        require_same(rollout(twin, 50), rollout(env, 50), "the copy plays differently")
        require(twin.get_state() == env.get_state(), "the copy ends in another state")


def saved_states(setup: Setup) -> None:
    """set_state replays the future, and with a seed it keeps the present."""
    env = setup.started(steps=5, max_steps=20, render_mode="ansi")
    state, present, future = env.get_state(), env.render(), rollout(env, 50)
    fault = "play differs after set_state; all that changes must live in the state"
    for player in (env, env, setup.make(max_steps=20).unwrapped):
        player.set_state(pickle.loads(pickle.dumps(state)))
        require_same(rollout(player, 50), future, fault)
    futures = []
    for _ in range(2):
        env.set_state(state, seed=1)
        require_same(env.render(), present, "a seed changed the present")
        futures.append(rollout(env, 50))
    require_same(futures[0], futures[1], fault)


def foreign_states(setup: Setup) -> None:
    """A state of other rules is refused."""
    env, stranger = setup.started(max_steps=3), setup.started(max_steps=2)
    with refused("a state with max_steps", 2, naming="same options"):
        env.set_state(stranger.get_state())


CHECKS = (
    Check("Results", plain_results),
    Check("Results", separate_memory),
    Check("Seeds", seeds),
    Check("End", step_limits),
    Check("End", step_after_end),
    Check("Masks", masks_agree),
    Check("Masks", masked_actions),
    Check("Mistakes", reset_needed),
    Check("Mistakes", mistakes),
    Check("Copies", copies),
    Check("Copies", saved_states),
    Check("Copies", foreign_states),
)
