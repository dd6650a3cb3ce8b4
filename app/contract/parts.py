"""Checks that a game's parts fit together, and that its kernels are safe to run."""

import dataclasses
from typing import Any

import numpy as np

from pocket_arcade.agents import make_agent
from pocket_arcade.contract.checks import Check, Setup, require, require_same
from pocket_arcade.contract.trials import rollout
from pocket_arcade.envs.core.observation import make_observation, observation_kinds
from pocket_arcade.envs.core.state import copy_state, leaves, take_worlds
from pocket_arcade.envs.jit.kernel import checking_types
from pocket_arcade.envs.registry import listings

WORLDS = 3


def parts_fit(setup: Setup) -> None:
    """Every part loads, and the state has one row per world."""
    spec, game = listings()[setup.id].spec, setup.make().unwrapped.game
    require(game.name == spec.name, f"the Game is named {game.name!r}, and its GameSpec {spec.name!r}")
    references = [getattr(spec, part.name) for part in dataclasses.fields(spec) if part.name != "name"]
    for reference in [*references, *spec.observations.values()]:
        if isinstance(reference, str):
            spec.resolve(reference)
    state = game.new_state(WORLDS)
    for name, part in state._asdict().items():
        fits = all(isinstance(array, np.ndarray) and array.shape[:1] == (WORLDS,) for array in leaves([part]))
        require(fits, f"state.{name} must be an array with one row per world")
    rows = {"observation": (game.observation_space.shape, game.observation_space.dtype)}
    rows["mask"] = (int(getattr(game.action_space, "n", 0)),), np.dtype(np.int8)
    for name, (shape, dtype) in rows.items():
        array = getattr(state, name)
        found = f"{array.dtype} rows of shape {array.shape[1:]}"
        fits = (array.shape[1:], array.dtype) == (shape, dtype)
        require(fits, f"state.{name} must have {dtype} rows of shape {shape}, and has {found}")


def _varied_in_play(env: Any) -> set[str]:
    """An environment looks at the types in its first reset and step, so only later changes do harm."""
    with checking_types() as at_first:
        env.reset(seed=0)
        rollout(env, 1)
    with checking_types() as later:
        rollout(env, 500)
        env.reset()
    return later - at_first


def _varied_in_advice(envs: list[Any], name: str) -> set[str]:
    varied: set[str] = set()
    for env in envs:
        agent, _ = make_agent(name, env), env.reset(seed=0)
        for seed in range(3):
            with checking_types() as now:
                agent.act(None, {})
            varied |= now
            rollout(env, 1, seed)
    return varied


def kernel_types(setup: Setup) -> None:
    """The kernels compile, and each pinned kernel always gets the same types."""
    envs = [setup.make(), setup.make_vec(WORLDS)]
    varied = set().union(*map(_varied_in_play, envs))
    for name in filter(setup.has, ("expert", "heuristic")):
        varied |= _varied_in_advice(envs, name)
    require(
        not varied,
        f"the pinned kernel {', '.join(sorted(varied))} gets different types in different calls, such as 1 "
        "and 1.0, and would misread them; convert its arguments, or call it without pinned",
    )


def observations(setup: Setup) -> None:
    """Each observation lies in its space, and depends on its world's state alone."""
    envs = setup.make_vec(WORLDS, max_steps=20)
    envs.reset(seed=0)
    state = envs.batch.state
    for kind in observation_kinds(envs.game):
        observe = make_observation(envs.game, kind)
        for seed in range(10):
            before, seen = copy_state(state), observe(state)
            require(all(row in observe.space for row in seen), f"{kind!r} is outside {observe.space}")
            require_same(state, before, f"{kind!r} changes the state")
            for filler in (0, 1):
                observe.write(state, out := np.full_like(seen, filler))
                require_same(out, seen, f"{kind!r} leaves some entries unwritten")
            alone = observe(take_worlds(state, np.array([WORLDS - 1])))
            require_same(alone[0], seen[-1], f"{kind!r} depends on the other worlds")
            rollout(envs, 3, seed)


# The other checks would only repeat a fault in these. Types come early, since a kernel is pinned no longer
# once it has met several.
FIRST_CHECKS = (Check("Parts", parts_fit), Check("Parts", kernel_types))
CHECKS = (Check("Results", observations),)
