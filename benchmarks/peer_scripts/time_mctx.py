"""Simulations per second of mctx's Gumbel search on Jumanji's 4x4 SlidingTilePuzzle, for each setting."""

import json
import sys

import jax
import jax.numpy as jnp
import mctx
from jumanji.environments.logic.sliding_tile_puzzle import SlidingTilePuzzle
from jumanji.environments.logic.sliding_tile_puzzle.generator import RandomWalkGenerator
from jumanji.environments.logic.sliding_tile_puzzle.reward import SparseRewardFn
from timing import Workload, rates

PUZZLE = SlidingTilePuzzle(RandomWalkGenerator(4, num_random_moves=100), SparseRewardFn(), 500)
CELLS = 16


def network(weights, boards, lookup: bool):
    """The first layer multiplies one-hot inputs, or looks their rows up."""
    (table, bias), *others = weights
    tiles = boards.reshape(-1, CELLS)
    if lookup:
        outputs = table[tiles + CELLS * jnp.arange(CELLS)].sum(axis=1) + bias
    else:
        outputs = jax.nn.one_hot(tiles, CELLS).reshape(len(tiles), -1) @ table + bias
    for table, bias in others:
        outputs = jax.nn.relu(outputs) @ table + bias
    return outputs[:, :-1], outputs[:, -1]


def searches(weights, roots: int, simulations: int, lookup: bool) -> Workload:
    states, timesteps = jax.jit(jax.vmap(PUZZLE.reset))(jax.random.split(jax.random.PRNGKey(0), roots))

    def simulate(weights, _, actions, states):
        states, timesteps = jax.vmap(PUZZLE.step)(states, actions)
        logits, values = network(weights, states.puzzle, lookup)
        logits = jnp.where(timesteps.observation.action_mask, logits, -1e9)
        outcome = {"reward": timesteps.reward, "discount": timesteps.discount}
        return mctx.RecurrentFnOutput(**outcome, prior_logits=logits, value=values), states

    @jax.jit
    def search(weights, states, legal):
        logits, values = network(weights, states.puzzle, lookup)
        root = mctx.RootFnOutput(prior_logits=logits, value=values, embedding=states)
        key = jax.random.PRNGKey(0)
        return mctx.gumbel_muzero_policy(
            weights, key, root, simulate, simulations, ~legal, max_num_considered_actions=4
        ).action

    def work() -> int:
        jax.block_until_ready(search(weights, states, timesteps.observation.action_mask))
        return roots * simulations

    return work


if __name__ == "__main__":
    question = json.load(sys.stdin)
    weights = [tuple(jnp.array(part, jnp.float32) for part in layer) for layer in question["weights"]]
    speeds = [
        rates({lookup: searches(weights, *setting, lookup) for lookup in (False, True)}, rounds=3)
        for setting in question["settings"]
    ]
    print(json.dumps([max(pair.values()) for pair in speeds]))
