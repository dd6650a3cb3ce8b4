"""The agent that searches with a learned cost to go, in an environment or behind `solve puzzle`."""

import time
from collections.abc import Callable

import numpy as np

from pocket_arcade.agents.aids.features import features_for
from pocket_arcade.agents.networks.layers import Network
from pocket_arcade.agents.networks.weights import load_weights
from pocket_arcade.agents.policies.base import AnyEnv
from pocket_arcade.agents.policies.card import Card
from pocket_arcade.agents.policies.catalog import find_weights
from pocket_arcade.agents.policies.learned import LearnedAgent
from pocket_arcade.agents.puzzle.approximate.value_search import CostToGo
from pocket_arcade.agents.puzzle.solution import Solution
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import MOVE_LETTERS
from pocket_arcade.envs.registry import listings

DEFAULT_BEAM, MAX_BEAM = 3584, 65_536
MEMORY = f"the plan from a beam search {DEFAULT_BEAM:,} wide"


def cost_network(game: Puzzle, layers: list[int], per_move: bool = False) -> Network:
    if game.tap:
        raise ValueError("a cost to go counts single moves, so it cannot play the tap game")
    return features_for(game).plain_network(layers, len(MOVE_LETTERS) if per_move else 1)


def _cost_to_go(game: Puzzle, card: Card) -> tuple[Network, CostToGo]:
    per_move = card.network == "move-costs"
    network = cost_network(game, card.layers, per_move)
    return network, CostToGo(game, network, per_move)


class ValueAgent(LearnedAgent):
    def __init__(self, env: AnyEnv, card: Card, beam: int = DEFAULT_BEAM) -> None:
        super().__init__(env, card)
        assert isinstance(self._game, Puzzle)
        self.network, self._cost = _cost_to_go(self._game, card)
        self._beam = beam
        self._plans: dict[int, dict[bytes, int]] = {}  # for each world, the action at each board on its way

    def use_budget(self, budget: int) -> None:
        self._beam = whole_number("the budget of a value agent", budget, 1, MAX_BEAM)
        self.memory = f"the plan from a beam search {budget:,} wide"

    def _act_on_batch(self, observations: Array, masks: Array | None) -> Array:
        if batches_of(self._env)[0].game.common.observation is None:
            boards = self._own_observations(observations)
        else:
            boards = np.concatenate([state.tiles for state in self._latest_states(observations)])
        actions = np.zeros(len(boards), np.int64)
        for world in np.flatnonzero(self._cost.manhattan(boards)).tolist():
            key = boards[world].tobytes()
            if key not in self._plans.get(world, ()):
                route = self._cost.search(boards[world], self._beam)
                self._plans[world] = dict(
                    zip(map(np.ndarray.tobytes, route.boards), route.actions, strict=True)
                )
            actions[world] = self._plans[world][key]
        return actions


def value_solver(name_or_folder: str, beam: int | None) -> Callable[[Array], Solution]:
    """Solves (rows, columns) boards that are known to be solvable, with the blank last in the goal."""
    width = DEFAULT_BEAM if beam is None else whole_number("beam", beam, 1, MAX_BEAM)
    card, weights = find_weights(name_or_folder, "Puzzle15-v0")
    if not card.searches:
        raise ValueError(
            f"{name_or_folder} was trained with {card.algo}; solving needs one trained with value"
        )
    game = Puzzle.from_options(listings()[card.id].options | card.options | {"max_steps": None})
    network, cost = _cost_to_go(game, card)
    load_weights(network, weights)
    cost.warm_up()  # outside the timing

    def solve(board: Array) -> Solution:
        if board.shape != (game.rows, game.columns):
            raise ValueError(f"this agent solves boards of {game.rows} rows and {game.columns} columns")
        started, tiles = time.perf_counter(), board.astype(np.int16).ravel()
        route = cost.search(tiles, width)
        if not route.solved:
            raise ValueError(f"a beam of {width} found no solution; try a wider --beam")
        moves = "".join(MOVE_LETTERS[action] for action in route.actions)
        proved = bool(len(moves) == cost.manhattan(tiles[None])[0])
        return Solution(moves, len(moves), proved, route.nodes, time.perf_counter() - started)

    return solve
