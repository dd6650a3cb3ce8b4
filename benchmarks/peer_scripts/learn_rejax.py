"""rejax's PPO on Jumanji's SlidingTilePuzzle, with a whole round compiled as one program.

rejax's own adapter has no masks or curriculum, gives tiles as plain numbers, and computes a reset for every
world at every step. So this file supplies those parts, and leaves the rollout and the update to rejax.
"""

import math
from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import distrax
import jax
import jax.numpy as jnp
import optax
from flax import linen as nn
from gymnax.environments import spaces
from jumanji.environments.logic.sliding_tile_puzzle import SlidingTilePuzzle
from jumanji.environments.logic.sliding_tile_puzzle.constants import MOVES
from jumanji.environments.logic.sliding_tile_puzzle.generator import RandomWalkGenerator
from jumanji.environments.logic.sliding_tile_puzzle.types import State
from race import Task, race, read_task
from rejax import PPO
from rejax.networks import DiscretePolicy, VNetwork

# As in our `PuzzleCurriculum`, which cannot be imported here.
FIRST_SCRAMBLE, LAST_SCRAMBLE, DEEPENING, EPISODES_PER_CHECK, PATIENCE, SPARE_STEPS = 2, 150, 1.15, 200, 4, 10
STARTS_PER_ROUND = 256
ACTIONS = len(MOVES)


def one_hot(observations):
    tiles = observations[:, :-ACTIONS]
    return jax.nn.one_hot(tiles, tiles.shape[1]).reshape(len(tiles), -1)


class MaskedActor(DiscretePolicy):
    def _action_dist(self, observations):
        scores = self.action_logits(self.features(one_hot(observations)))
        return distrax.Categorical(logits=jnp.where(observations[:, -ACTIONS:], scores, -1e8))


class Critic(nn.Module):
    layers: tuple[int, ...]

    @nn.compact
    def __call__(self, observations):
        return VNetwork(self.layers, nn.relu)(one_hot(observations))


class World(NamedTuple):
    state: State
    wins: jax.Array  # in this round


class Puzzle:
    """One world, with Gymnax's names. Its `params` are the boards from which an episode may start."""

    def __init__(self, side: int, reward_scale: float) -> None:
        self.side, self._reward = side, -reward_scale
        self.game = SlidingTilePuzzle(RandomWalkGenerator(side))
        self.goal = self.game.solved_puzzle.ravel()

    def action_space(self, _):
        return spaces.Discrete(ACTIONS)

    def observation_space(self, _):
        return spaces.Box(0, len(self.goal), (len(self.goal) + ACTIONS,), jnp.int8)

    def state_of(self, tiles) -> State:
        blank = jnp.stack(jnp.divmod(tiles.argmin(), self.side))
        board, unused = tiles.reshape(self.side, self.side), jnp.zeros(2, jnp.uint32)
        return State(puzzle=board, empty_tile_position=blank, key=unused, step_count=jnp.int32(0))

    def observe(self, state: State):
        mask = self.game._get_valid_actions(state.empty_tile_position)
        return jnp.concatenate([state.puzzle.ravel(), mask]).astype(jnp.int8)

    def move(self, state: State, action):
        state, _ = self.game.step(state, action)
        return state, (state.puzzle == self.game.solved_puzzle).all()

    def reset(self, key, starts):
        state = self.state_of(starts[key[0] % len(starts)])
        return self.observe(state), World(state, jnp.int32(0))

    def restart(self, key, state: State, ended, starts):
        state = jax.tree.map(partial(jnp.where, ended), self.reset(key, starts)[1].state, state)
        return self.observe(state), state

    def step(self, key, world: World, action, starts):
        state, solved = self.move(world.state, action)
        observation, state = self.restart(key, state, solved, starts)
        return observation, World(state, world.wins + solved), jnp.float32(self._reward), solved, {}

    def scrambled(self, key, moves):
        """A walk from the goal, in which no move undoes the last."""
        lots = jax.random.uniform(key, (LAST_SCRAMBLE, ACTIONS), minval=1, maxval=2)

        def walk(index, place):
            tiles, blank, back = place
            legal = self.game._get_valid_actions(blank) & (jnp.arange(ACTIONS) != back)
            action = (lots[index] * legal).argmax()
            blank += MOVES[action]
            moved = tiles[blank[0] * self.side + blank[1]]
            return jnp.where(tiles == 0, moved, jnp.where(tiles == moved, 0, tiles)), blank, (action + 2) % 4

        return jax.lax.fori_loop(0, moves, walk, (self.goal, jnp.full(2, self.side - 1), -1))[0]

    def uniform(self, key):
        """Swapping tiles 1 and 2 makes an unsolvable board solvable."""
        tiles = jax.random.permutation(key, self.goal)
        ranks = (tiles - 1) % len(tiles)
        parity = jnp.triu(ranks[:, None] > ranks).sum() + sum(jnp.divmod(tiles.argmin(), self.side))
        return jnp.where((parity % 2 == 1) & (ranks < 2), 3 - tiles, tiles)

    def starts(self, key, scramble):
        keys = jax.random.split(key, STARTS_PER_ROUND)
        return jax.lax.cond(
            scramble > LAST_SCRAMBLE,
            lambda: jax.vmap(self.uniform)(keys),
            lambda: jax.vmap(self.scrambled, (0, None))(keys, scramble.astype(int)),
        )


def learn_round(ppo: PPO, step_limit: int, learner, scramble, remaining):
    """rejax takes a truncated episode for a finished one. Cut between rollouts, it keeps its future value."""
    rng, deal, draw = jax.random.split(learner.rng, 3)
    starts = ppo.env.starts(deal, scramble)
    ppo = ppo.replace(env_params=starts, ent_coef=ppo.ent_coef * remaining)
    learner = ppo.train_iteration(learner.replace(rng=rng))
    state, wins = learner.env_state
    cut = state.step_count >= jnp.minimum(PATIENCE * scramble + SPARE_STEPS, step_limit)
    restart = jax.vmap(ppo.env.restart, (0, 0, 0, None))
    observations, state = restart(jax.random.split(draw, ppo.num_envs), state, cut, starts)
    return learner.replace(env_state=World(state, 0 * wins), last_obs=observations), wins.sum(), cut.sum()


def play_step(ppo: PPO, weights, states, playing, key):
    key, draw = jax.random.split(key)
    actions = ppo.actor.apply(weights, jax.vmap(ppo.env.observe)(states), draw, method="act")
    states, solved = jax.vmap(ppo.env.move)(states, actions)
    return states, playing & ~solved, key


def make_ppo(task: Task) -> PPO:
    settings, layers = task.settings, tuple(task.settings["layers"])
    puzzle = Puzzle(math.isqrt(len(task.boards[0])), settings["reward_scale"])
    samples = settings["num_envs"] * settings["num_steps"]
    minibatches = samples // settings["batch_size"]
    updates = math.ceil(task.steps / samples) * minibatches
    return PPO(
        env=puzzle,
        env_params=jax.jit(puzzle.starts)(jax.random.PRNGKey(0), float(FIRST_SCRAMBLE)),
        eval_callback=None,
        actor=MaskedActor(ACTIONS, layers, nn.relu),
        critic=Critic(layers),
        learning_rate=optax.linear_schedule(settings["learning_rate"], 0.0, updates),
        num_epochs=1,
        num_minibatches=minibatches,
        **{name: settings[name] for name in ("num_envs", "num_steps", "gamma", "gae_lambda", "ent_coef")},
    )


class Program:
    """What all seeds share, so that it is compiled once."""

    def __init__(self, task: Task) -> None:
        self.ppo = make_ppo(task)
        self.learn = jax.jit(partial(learn_round, self.ppo, task.step_limit))
        self.play = jax.jit(partial(play_step, self.ppo))
        self._structure = jax.tree.structure(self.ppo.init_state(jax.random.PRNGKey(0)))

    def learner(self, seed: int):
        """Each `init_state` makes a new class, and has weak types. Either would compile a round anew."""
        leaves = jax.tree.leaves(self.ppo.init_state(jax.random.PRNGKey(seed)))
        return self._structure.unflatten([jnp.array(leaf, jnp.result_type(leaf)) for leaf in leaves])


class Rejax:
    def __init__(self, program: Program, task: Task, seed: int) -> None:
        self._program, self._task, self._learner = program, task, program.learner(seed)
        self._scramble, self._ended, self._solved = float(FIRST_SCRAMBLE), 0, 0

    def learn_round(self, progress: float) -> int:
        self._learner, solved, cut = self._program.learn(self._learner, self._scramble, 1 - progress)
        self._solved += int(solved)
        self._ended += int(solved) + int(cut)
        if self._ended >= EPISODES_PER_CHECK:
            passed = self._solved >= self._task.settings["pass_rate"] * self._ended
            if passed and self._scramble <= LAST_SCRAMBLE:
                self._scramble *= DEEPENING
            self._ended = self._solved = 0
        return self._program.ppo.iteration_size

    def unsolved(self) -> Iterator[int]:
        boards, weights = jnp.array(self._task.boards), self._learner.actor_ts.params
        states, playing = jax.vmap(self._program.ppo.env.state_of)(boards), jnp.ones(len(boards), bool)
        key = self._learner.rng
        for _ in range(self._task.step_limit):
            yield int(playing.sum())
            states, playing, key = self._program.play(weights, states, playing, key)


if __name__ == "__main__":
    task = read_task()
    race(partial(Rejax, Program(task)), task)
