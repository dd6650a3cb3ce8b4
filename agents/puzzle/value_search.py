"""A learned cost to go, and a beam search that follows it. Neither uses the solver or its tables."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.features import features_for
from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle

MOVES_PER_UNIT = 4.0  # of the network's output, which is the cost beyond the Manhattan distance
BOARDS_AT_ONCE = 1024  # keeps a pass inside the processor's cache
SCOUT_BEAM = 128
# Learned costs run high: on shortest routes, 99% are under this many times the moves left.
PRUNE_FACTOR = 1.65


class Children(NamedTuple):
    boards: Array
    parents: Array
    actions: Array


class Route(NamedTuple):
    boards: list[Array]  # each before its action
    actions: list[int]
    solved: bool
    nodes: int


class CostToGo:
    def __init__(self, game: Puzzle, network: Callable[[Array], Array]) -> None:
        self.game, self.network = game, network
        self._features, kind = features_for(game), game.common.observation
        self._observation = make_observation(game, kind) if kind else None
        self._cells = np.arange(game.rows * game.columns)
        self._hash_weights = np.random.default_rng(0).integers(2**63, size=len(self._cells))

    def children(self, boards: Array) -> Children:
        blanks, rules = boards.argmin(axis=1), self.game.rules
        parents, actions = np.nonzero(rules.legal[blanks])
        children, each = boards[parents], np.arange(len(parents))
        cells = rules.destination[blanks[parents], actions]
        children[each, blanks[parents]] = children[each, cells]
        children[each, cells] = 0
        return Children(children, parents, actions)

    def manhattan(self, boards: Array) -> Array:
        return np.asarray(self.game.rules.from_home[boards, self._cells].sum(axis=1))

    def inputs(self, boards: Array) -> Array:
        if self._observation is not None:
            state = self.game.new_state(len(boards))
            state.tiles[:], state.blank[:] = boards, boards.argmin(axis=1)
            boards = self._observation(state)
        return self._features.inputs(boards, boards).astype(np.float32, copy=False)

    def floor(self, boards: Array) -> Array:
        """What the network's output adds to: the Manhattan distance, or with raw features nothing."""
        return self.manhattan(boards) * (self._observation is None)

    def costs(self, boards: Array) -> Array:
        excess = np.zeros(len(boards), np.float32)
        for first in range(0, len(boards), BOARDS_AT_ONCE):
            some = slice(first, first + BOARDS_AT_ONCE)
            excess[some] = self.network(self.inputs(boards[some]))[:, 0]
        return np.where(self.manhattan(boards) > 0, self.floor(boards) + MOVES_PER_UNIT * excess.clip(0), 0)

    def search(self, board: Array, beam: int) -> Route:
        """A narrow beam finds a route. The full one then follows only boards that might shorten it."""
        known = self._beam_search(board, min(beam, SCOUT_BEAM), self.game.max_steps, np.inf)
        if beam <= SCOUT_BEAM:
            return known
        # All solutions of a board have the same parity, so a shorter one saves at least two moves.
        limit, prune_factor = (
            (len(known.actions) - 2, PRUNE_FACTOR) if known.solved else (self.game.max_steps, np.inf)
        )
        found = self._beam_search(board, beam, limit, prune_factor)
        return (found if found.solved else known)._replace(nodes=known.nodes + found.nodes)

    def _beam_search(self, board: Array, beam: int, limit: int, prune_factor: float) -> Route:
        """Keeps the `beam` cheapest new boards at each depth, of those that may end within `limit` moves."""
        boards, nodes = board[None], 0
        levels: list[tuple[Array, Array, Array]] = []
        seen = set((boards @ self._hash_weights).tolist())
        while len(levels) < limit and self.manhattan(boards[:1]):
            children, moves_left = self.children(boards), limit - len(levels)
            hashes, distinct = np.unique(children.boards @ self._hash_weights, return_index=True)
            wanted = np.array([key not in seen for key in hashes.tolist()])
            wanted &= self.manhattan(children.boards[distinct]) < moves_left
            hashes, distinct = hashes[wanted], distinct[wanted]
            costs, nodes = self.costs(children.boards[distinct]), nodes + len(distinct)
            best = costs.argsort(kind="stable")[:beam]
            best = best[costs[best] < moves_left * prune_factor]
            if not len(best):
                break
            seen.update(hashes[best].tolist())
            kept = distinct[best]
            levels.append((boards, children.parents[kept], children.actions[kept]))
            boards = children.boards[kept]
        route, index = Route([], [], not self.manhattan(boards[:1]), nodes), 0
        for earlier, parents, actions in reversed(levels):
            route.actions.insert(0, int(actions[index]))
            index = parents[index]
            route.boards.insert(0, earlier[index])
        return route
