"""A learned cost to go, and a beam search that follows it. Neither uses the solver or its tables."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from pocket_arcade.agents.aids.features import features_for
from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.puzzle.env import Puzzle
from pocket_arcade.envs.puzzle.rules import Rules

MOVES_PER_UNIT = 4.0  # of the network's output, which is the cost beyond the Manhattan distance
BOARDS_AT_ONCE = 512  # keeps a pass inside the processor's cache
SCOUT_BEAM = 128
SLOTS_PER_BOARD = 32  # of the beam, in the table of boards that were seen
SORT_STEPS = 64  # per move of cost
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


@kernel
def _expand(
    rules: Rules, keys: Array, boards: Array, moves_left: int, seen: Array, out: Children, distances: Array
) -> int:
    """Lists the new children that are near enough to the goal, and their Manhattan distances.

    `seen` keeps one key per slot, so it may forget a board. That costs a place in the beam and no more.
    """
    count = 0
    for parent, tiles in enumerate(boards):
        blank, distance, key = 0, 0, np.uint64(1)
        for cell, tile in enumerate(tiles):
            blank += cell * (tile == 0)
            distance += rules.from_home[tile, cell]
            key ^= keys[tile, cell]
        seen[key & np.uint64(len(seen) - 1)] = key
        for action, cell in enumerate(rules.destination[blank]):
            tile = tiles[cell]
            distances[count] = distance + rules.from_home[tile, blank] - rules.from_home[tile, cell]
            moved = key ^ keys[tile, cell] ^ keys[tile, blank] ^ keys[0, blank] ^ keys[0, cell]
            slot = moved & np.uint64(len(seen) - 1)
            if cell != blank and distances[count] < moves_left and seen[slot] != moved:
                seen[slot], child = moved, out.boards[count]
                for place in range(len(tiles)):
                    child[place] = tiles[place]
                child[blank], child[cell] = tile, 0
                out.parents[count], out.actions[count] = parent, action
                count += 1
    return count


class CostToGo:
    """The network gives a board's own cost or, if `per_move`, the cost of the board after each move."""

    def __init__(self, game: Puzzle, network: Callable[[Array], Array], per_move: bool = False) -> None:
        self.game, self.network, self._per_move = game, network, per_move
        self._features, kind = features_for(game), game.common.observation
        self._observation = make_observation(game, kind) if kind else None
        self._cells = np.arange(game.rows * game.columns)
        self._keys = np.random.default_rng(0).integers(2**63, size=[len(self._cells)] * 2, dtype=np.uint64)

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
        return np.asarray(self.manhattan(boards) * (self._observation is None))

    def action_order(self, boards: Array) -> Array:
        """[board, output]: the move that it values. A mirror swaps pairs, so this is its own inverse."""
        order = self._features.action_order(boards)
        return np.tile(np.arange(self._features.choices), (len(boards), 1)) if order is None else order

    def _excess(self, boards: Array) -> Array:
        parts = (boards[first : first + BOARDS_AT_ONCE] for first in range(0, len(boards), BOARDS_AT_ONCE))
        outputs: Array = np.concatenate([self.network(self.inputs(part)) for part in parts])
        return np.asarray(MOVES_PER_UNIT * outputs.clip(0))

    def costs(self, boards: Array) -> Array:
        return np.where(self.manhattan(boards) > 0, self.floor(boards) + self._excess(boards)[:, 0], 0)

    def _children_costs(self, boards: Array, children: Children, distances: Array) -> Array:
        if self._per_move:
            outputs = self.action_order(boards)[children.parents, children.actions]
            excess = self._excess(boards)[children.parents, outputs]
        else:
            excess = self._excess(children.boards)[:, 0]
        return np.where(distances > 0, distances * (self._observation is None) + excess, 0)

    def _new_children(self, boards: Array, moves_left: int, seen: Array) -> tuple[Children, Array]:
        most = len(boards) * self._features.choices
        distances, *links = np.empty((3, most), np.int64)
        room = Children(np.empty((most, boards.shape[1]), boards.dtype), *links)
        count = _expand(self.game.rules, self._keys, boards, moves_left, seen, room, distances)
        return Children(*(part[:count] for part in room)), distances[:count]

    def warm_up(self) -> None:
        """Loads the kernels that a search uses."""
        boards = np.tile(self._cells.astype(np.int16), (SCOUT_BEAM, 1))
        self._children_costs(boards, *self._new_children(boards, 2**15, np.zeros(1, np.uint64)))

    def search(self, board: Array, beam: int) -> Route:
        """A narrow beam finds a route. The full one then follows only boards that might shorten it."""
        room = int(self.manhattan(board[None])[0]) + 2  # for a first move, even with the goal out of reach
        known = self._beam_search(board, min(beam, SCOUT_BEAM), max(self.game.max_steps, room), np.inf)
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
        boards, nodes = np.array([board], np.int16), 0
        levels: list[tuple[Array, Array, Array]] = []
        seen = np.zeros(1 << (SLOTS_PER_BOARD * max(beam, SCOUT_BEAM)).bit_length(), np.uint64)
        while len(levels) < limit and self.manhattan(boards[:1]):
            moves_left = limit - len(levels)
            children, distances = self._new_children(boards, moves_left, seen)
            if not len(distances):
                break
            costs, nodes = self._children_costs(boards, children, distances), nodes + len(distances)
            # Sorted as whole numbers, which is several times faster. Ties keep the order of the children.
            kept = (costs * SORT_STEPS).clip(0, 2**16 - 1).astype(np.uint16).argsort(kind="stable")[:beam]
            kept = kept[costs[kept] < moves_left * prune_factor]
            if not len(kept):
                break
            levels.append((boards, children.parents[kept], children.actions[kept]))
            boards = children.boards[kept]
        route, index = Route([], [], not self.manhattan(boards[:1]), nodes), 0
        for earlier, parents, actions in reversed(levels):
            route.actions.insert(0, int(actions[index]))
            index = parents[index]
            route.boards.insert(0, earlier[index])
        return route
