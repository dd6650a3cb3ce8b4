"""A learned cost to go, and a beam search that follows it. Neither uses the solver or its tables."""

from typing import NamedTuple

import numpy as np
import torch
from torch import nn

from pocket_arcade.agents.networks import fast_precision
from pocket_arcade.agents.puzzle.features import PuzzleFeatures
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.puzzle.env import Puzzle

MOVES_PER_UNIT = 4.0  # of the network's output, which is the cost beyond the Manhattan distance
BOARDS_AT_ONCE = 1024  # keeps a pass inside the processor's cache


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
    def __init__(self, game: Puzzle, network: nn.Module) -> None:
        self.game, self.network = game, network
        self._features = PuzzleFeatures(game)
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

    def excess(self, boards: Array) -> torch.Tensor:
        """The network's estimate of the moves needed beyond the Manhattan distance."""
        device = next(self.network.parameters()).device
        with fast_precision(device):
            outputs: torch.Tensor = self.network(
                torch.as_tensor(self._features.encode(boards, boards), device=device)
            )
        return outputs[:, 0] * MOVES_PER_UNIT

    @torch.no_grad()
    def costs(self, boards: Array) -> Array:
        parts = [
            self.excess(boards[at : at + BOARDS_AT_ONCE]) for at in range(0, len(boards), BOARDS_AT_ONCE)
        ]
        manhattan = self.manhattan(boards)
        return np.where(manhattan > 0, manhattan + torch.cat(parts).clamp_min(0).cpu().numpy(), 0)

    def search(self, board: Array, beam: int) -> Route:
        """Keeps the `beam` cheapest new boards at each depth, up to the game's step limit."""
        boards, nodes = board[None], 0
        levels: list[tuple[Array, Array, Array]] = []
        seen = set((boards @ self._hash_weights).tolist())
        while len(levels) < self.game.max_steps and self.manhattan(boards[:1]):
            children = self.children(boards)
            hashes, distinct = np.unique(children.boards @ self._hash_weights, return_index=True)
            unseen = np.array([key not in seen for key in hashes.tolist()])
            if not unseen.any():
                break
            hashes, distinct = hashes[unseen], distinct[unseen]
            best = self.costs(children.boards[distinct]).argsort(kind="stable")[:beam]
            seen.update(hashes[best].tolist())
            kept = distinct[best]
            levels.append((boards, children.parents[kept], children.actions[kept]))
            boards, nodes = children.boards[kept], nodes + len(distinct)
        route, index = Route([], [], not self.manhattan(boards[:1]), nodes), 0
        for earlier, parents, actions in reversed(levels):
            route.actions.insert(0, int(actions[index]))
            index = parents[index]
            route.boards.insert(0, earlier[index])
        return route
