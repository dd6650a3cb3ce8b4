"""Steps per second of Jumanji's 4x4 SlidingTilePuzzle, from its very best down to its stock auto-reset."""

import json
import sys
from functools import partial

import jax
import jax.numpy as jnp
from jumanji.environments.logic.sliding_tile_puzzle import SlidingTilePuzzle
from jumanji.environments.logic.sliding_tile_puzzle.generator import RandomWalkGenerator
from jumanji.environments.logic.sliding_tile_puzzle.reward import SparseRewardFn
from jumanji.wrappers import AutoResetWrapper
from timing import Workload, rates

EPISODE_STEPS = 500
EXPANSIONS = 50
STOCK_STEPS = 5  # the wrapper computes a reset for every world at every step, so all steps cost the same

# The shuffle and reward of its registered 5x5 puzzle, and cheaper ones.
USUAL = SlidingTilePuzzle(RandomWalkGenerator(4, num_random_moves=200), time_limit=EPISODE_STEPS)
LEAN = SlidingTilePuzzle(RandomWalkGenerator(4, num_random_moves=100), SparseRewardFn(), EPISODE_STEPS)


def step_resetting_on_demand(puzzle, states, actions):
    """Outside `vmap`, `cond` skips the branch that it does not take."""
    states, timesteps = jax.vmap(puzzle.step)(states, actions)

    def restart_ended():
        fresh, _ = jax.vmap(puzzle.reset)(states.key)
        return jax.tree.map(lambda new, old: jax.vmap(jnp.where)(timesteps.last(), new, old), fresh, states)

    return jax.lax.cond(timesteps.last().any(), restart_ended, lambda: states), timesteps


def rewards(timesteps):
    """With no more than this kept, the compiler drops the masks and every copy of a board."""
    return timesteps.reward


def transitions(timesteps):
    """What a step of our batch returns."""
    seen = timesteps.observation
    return seen.puzzle, seen.action_mask, timesteps.reward, timesteps.step_type


def rollout(start, step, keep, steps: int) -> Workload:
    """One compiled scan over random actions."""
    worlds = len(start.key)
    actions = jax.random.randint(jax.random.PRNGKey(1), (steps, worlds), 0, LEAN.action_spec.num_values)

    def step_and_keep(states, batch):
        states, timesteps = step(states, batch)
        return states, keep(timesteps)

    scan = jax.jit(partial(jax.lax.scan, step_and_keep))

    def replay() -> int:
        jax.block_until_ready(scan(start, actions))
        return steps * worlds

    return replay


def expansions(start) -> Workload:
    """A step mapped over every action of every state. Only the legal children count, as with ours."""
    actions = jnp.arange(LEAN.action_spec.num_values)
    every_action = jax.vmap(LEAN.step, in_axes=(None, 0))

    @jax.jit
    def expand(states):
        children, timesteps = jax.vmap(every_action, in_axes=(0, None))(states, actions)
        return children, timesteps.observation.action_mask, timesteps.reward, timesteps.step_type

    legal = int(jax.vmap(LEAN._get_valid_actions)(start.empty_tile_position).sum())

    def replay() -> int:
        for _ in range(EXPANSIONS):
            jax.block_until_ready(expand(start))
        return EXPANSIONS * legal

    return replay


if __name__ == "__main__":
    start, _ = jax.jit(jax.vmap(LEAN.reset))(jax.random.split(jax.random.PRNGKey(0), json.load(sys.stdin)))
    rollouts = {
        "best": rollout(start, partial(step_resetting_on_demand, LEAN), rewards, EPISODE_STEPS),
        "usual": rollout(start, partial(step_resetting_on_demand, USUAL), transitions, EPISODE_STEPS),
        "stock": rollout(start, jax.vmap(AutoResetWrapper(USUAL).step), transitions, STOCK_STEPS),
        "expand": expansions(start),
    }
    print(json.dumps(rates(rollouts)))
