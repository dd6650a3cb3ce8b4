"""The match-3 expert: it shortlists drags by beam search, or takes the legal swaps, and samples refills."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pocket_arcade.agents.base import Expert
from pocket_arcade.agents.match3.beam import Problem, beam_for, best_routes
from pocket_arcade.agents.match3.lookahead import sample_drag, sample_swap
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.env import Match3
from pocket_arcade.envs.match3.rules import HELD, MOVES_LEFT, TURNS_LEFT, Boards

NODES_PER_MOVE = 60_000
SHORTLIST = 512
DRAG_SAMPLES, SWAP_SAMPLES = 2048, 256  # in each round of `_best_on_average`
SWAPS_AHEAD = 3
CROWDED = 64  # with more legal swaps than this it looks no further, since the cost grows as their square


def _best_on_average(choices: Sequence[Callable[[int, int], int]], samples_per_round: int) -> int:
    """Successive halving: each round shares its samples among the choices left, and drops the worse half."""
    left, totals, drawn = np.arange(len(choices)), np.zeros(len(choices), np.int64), 0
    while len(left) > 1 or not drawn:  # even a lone choice is sampled, so the first call loads every kernel
        more = max(1, samples_per_round // len(left))
        totals[left] += [choices[choice](drawn, drawn + more) for choice in left.tolist()]
        drawn += more
        left = np.sort(left[np.argsort(-totals[left], kind="stable")[: (len(left) + 1) // 2]])
    return int(left[0])


class Match3Expert(Expert[Match3, Boards]):
    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        # For each world, the action in each observation that its planned turn passes through.
        self._plans: dict[int, dict[bytes, int]] = {}

    def actions(self, state: Boards) -> Array:
        actions = np.zeros(len(state.observation), np.int64)
        for world in np.flatnonzero(~(state.episodes.terminated | state.episodes.truncated)).tolist():
            observation = state.observation[world]
            key = observation.tobytes()
            if key not in self._plans.get(world, ()):
                self._plans[world] = self._plan(state, world)
            actions[world] = self._plans[world][key]
        return actions

    def _samples(self, usual: int) -> int:
        """Without refills one sample tells all. Large boards get fewer, since each takes longer."""
        return usual * 64 // max(64, self.game.cells) if self.game.refill else 1

    def _best_swap(self, observation: Array, mask: Array) -> int:
        legal = np.flatnonzero(mask).tolist()
        turns = 1 if len(legal) > CROWDED else min(SWAPS_AHEAD, int(observation[TURNS_LEFT]))
        sample = partial(sample_swap, self.game.rules, self.game.packed(observation))
        choices = [partial(sample, swap, turns, mask.copy()) for swap in legal]
        return int(legal[_best_on_average(choices, self._samples(SWAP_SAMPLES))])

    def _best_route(self, observation: Array, held: int | None) -> list[int]:
        game = self.game
        tiles = observation[: game.cells].reshape(game.rows, game.columns)
        moves = int(observation[MOVES_LEFT])
        problem = Problem(tiles, game.colors, game.reward == "combos", game.diagonals, moves, held)
        routes = best_routes(problem, beam_for(problem, NODES_PER_MOVE), SHORTLIST if game.refill else 1)
        sample = partial(sample_drag, game.rules, game.packed(observation))
        choices = [partial(sample, np.array(route, np.uint8)) for route in routes]
        return routes[_best_on_average(choices, self._samples(DRAG_SAMPLES))]

    def _plan(self, state: Boards, world: int) -> dict[bytes, int]:
        observation = state.observation[world]
        if self.game.swap:
            return {observation.tobytes(): self._best_swap(observation, state.mask[world])}
        first, *rest = self._best_route(observation, self.game.held(state, world))
        plan = {observation.tobytes(): first}  # if the tile is already held, the next entry replaces this
        ahead = observation.copy()
        ahead[HELD] = first
        for cell in rest:
            here = int(ahead[HELD])
            plan[ahead.tobytes()] = self.game.move_action(here, cell)
            ahead[here], ahead[cell], ahead[HELD] = ahead[cell], ahead[here], cell
            ahead[MOVES_LEFT] -= 1
        plan[ahead.tobytes()] = self.game.release
        return plan
