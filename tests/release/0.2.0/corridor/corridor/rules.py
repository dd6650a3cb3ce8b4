"""The player starts near the far end of a corridor, and must walk out at its left."""

from typing import NamedTuple

from pocket_arcade.plugin import Array, Episodes, begin_episode, finish_step, kernel, random_below

LEFT, RIGHT = 0, 1
EXIT = 0
STARTING_CELLS = 5


class Rules(NamedTuple):
    length: int
    max_steps: int


class Walks(NamedTuple):
    episodes: Episodes
    observation: Array  # [world, 0]: the player's cell
    mask: Array  # [world, action]: 1 where the action is legal


@kernel
def place_player(rules: Rules, state: Walks, world: int, cell: int) -> None:
    state.observation[world, 0] = cell
    state.mask[world, RIGHT] = cell < rules.length


@kernel
def reset(rules: Rules, state: Walks, which: Array) -> None:
    for world in range(len(which)):
        if which[world]:
            begin_episode(state.episodes, world)
            start = rules.length - random_below(state.episodes.rng, world, STARTING_CELLS)
            place_player(rules, state, world, start)


@kernel
def step(rules: Rules, state: Walks, actions: Array, active: Array) -> None:
    for world in range(len(active)):
        if active[world]:
            cell = state.observation[world, 0]
            if state.mask[world, actions[world]]:
                cell += 1 if actions[world] == RIGHT else -1
            place_player(rules, state, world, cell)
            state.episodes.success[world] = cell == EXIT
            finish_step(state.episodes, world, -1.0, cell == EXIT, rules.max_steps)
