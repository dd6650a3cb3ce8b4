"""The match-3 expert: it shortlists drags by beam search, or takes the legal swaps, and samples refills."""

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from pocket_arcade.agents.match3.beam import Beam, Problem, search_layout
from pocket_arcade.agents.match3.lookahead import draw_refills, sample_drags, sample_swaps
from pocket_arcade.agents.match3.observed import Match3Player
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import PLANES, lanes_for
from pocket_arcade.envs.match3.cascade import to_code_planes
from pocket_arcade.envs.match3.env import DragGame, Match3
from pocket_arcade.envs.match3.rules import HELD, MOVES_LEFT, Boards, DragState

NODES_FOR_TILES, NODES_FOR_COMBOS = 20_000, 14_000  # judged per move
SHORTLIST = 1024
GAIN_IN_SAMPLES = 40  # what a route clears without refills counts as much as so many samples
DRAG_SAMPLES, SWAP_SAMPLES = 8192, 512  # in each round of `_Sampler.best`
SWAPS_AHEAD = 3
CROWDED = 64  # with more legal swaps than this it looks no further, since the cost grows as their square

# The action in each observation that a turn passes through.
Plan: TypeAlias = dict[bytes, int]


class _Sampler:
    """Chooses among boards by what they earn over sampled refills."""

    def __init__(self, game: Match3, samples_per_round: int) -> None:
        self._game, self._layout = game, search_layout(game.rows, game.columns)
        self.word_bits, words = 8 * self._layout.sets.itemsize, len(self._layout.width)
        self._lanes = lanes_for(words, self.word_bits)
        self._refills = draw_refills(game.cells, game.colors, self.word_bits)
        # Without refills one sample tells all. Large boards get fewer, since each takes longer.
        self._samples = samples_per_round // (1 if words == 1 else 4 * words) if game.refill else 0

    def best(self, sample: Callable[..., None], boards: Array, head_starts: Array | int = 0) -> int:
        """Successive halving: a round shares its samples among the boards left, and drops the worse half."""
        count, lanes, drawn = boards.shape[1], self._lanes, 0
        left, totals = np.arange(count), np.zeros(count, np.int64) + head_starts
        while len(left) > 1 or not drawn:  # a lone choice too, so that the first call loads every kernel
            more = lanes * max(1, min(self._samples // len(left), 512) // lanes)
            sums = np.empty((len(left), lanes), np.int32)
            game = self._layout, self._game.rules.rewards_combos, self._refills
            sample(*game, boards.take(left, axis=1), drawn, drawn + more, sums)
            totals[left] += sums.sum(axis=1)
            drawn += more
            kept = (len(left) + 1) // 2 if self._samples else 1
            left = np.sort(left[np.argsort(-totals[left], kind="stable")[:kept]])
        return int(left[0])


def _plan_swap(game: Match3, sampler: _Sampler, state: Boards, world: int) -> Plan:
    legal = np.flatnonzero(state.mask[world])
    boards, pairs = np.tile(state.board[world], (len(legal), 1)), game.rules.swaps[legal]
    np.put_along_axis(boards, pairs, state.board[world][pairs[:, ::-1]], axis=1)
    turns = 1 if len(legal) > CROWDED else min(SWAPS_AHEAD, int(state.turns_left[world]))
    sample = partial(sample_swaps, game.colors, len(game.rules.swap_actions), turns, game.refill)
    best = sampler.best(sample, to_code_planes(boards, game.colors, sampler.word_bits))
    return {state.observation[world].tobytes(): int(legal[best])}


def _distinct(boards: Array) -> Array:
    """The first place of each board, in order. Many routes lead to one board."""
    mixers = np.random.PCG64(0).random_raw((PLANES, 1, boards.shape[2])) | np.uint64(1)
    keys = ((boards ^ boards >> 29) * mixers).sum(axis=(0, 2))
    return np.sort(np.unique(keys, return_index=True)[1])


def _best_route(problem: Problem, sampler: _Sampler, wanted: int) -> list[int]:
    """Shortlists the routes that clear most without refills, the shorter first, and samples those."""
    width = problem.width_for(NODES_FOR_COMBOS if problem.by_combos else NODES_FOR_TILES)
    beam, gains, boards, perfect = Beam(problem, width, spread=False), [], [], 0
    while perfect < wanted and not beam.is_spent:
        gains.append(beam.advance(width).copy())
        boards.append(beam.nodes[:PLANES].copy())
        perfect += int(np.count_nonzero(gains[-1] == beam.most))
    all_gains, all_boards = np.concatenate(gains), np.concatenate(boards, axis=1)
    listed = np.argsort(-all_gains, kind="stable")[: 2 * wanted]
    listed = listed[_distinct(all_boards.take(listed, axis=1))[:wanted]]
    if wanted > 1:
        head_starts = GAIN_IN_SAMPLES * all_gains[listed].astype(np.int64)
        listed = listed[[sampler.best(sample_drags, all_boards.take(listed, axis=1), head_starts)]]
    starts = np.cumsum([0, *map(len, gains)])
    moves = int(np.searchsorted(starts, listed[0], side="right")) - 1
    return beam.route(moves, listed[0] - starts[moves])


def _plan_drag(game: DragGame, sampler: _Sampler, state: DragState, world: int) -> Plan:
    tiles, moves_left = state.board[world].reshape(game.rows, game.columns), int(state.moves_left[world])
    settings = game.colors, game.rules.rewards_combos, game.diagonals, moves_left, game.held(state, world)
    first, *rest = _best_route(Problem(tiles, *settings), sampler, SHORTLIST if game.refill else 1)
    ahead = state.observation[world].copy()
    plan = {ahead.tobytes(): first}  # if the tile is already held, the next entry replaces this
    ahead[HELD] = first
    for cell in rest:
        here = int(ahead[HELD])
        plan[ahead.tobytes()] = game.move_action(here, cell)
        ahead[here], ahead[cell], ahead[HELD] = ahead[cell], ahead[here], cell
        ahead[MOVES_LEFT] -= 1
    plan[ahead.tobytes()] = game.release
    return plan


class Match3Expert(Match3Player):
    """Plans one turn at a time, and follows the plan for as long as the observations fit it."""

    def __init__(self, game: Match3) -> None:
        super().__init__(game)
        plan: Any
        plan, samples = (
            (_plan_drag, DRAG_SAMPLES) if isinstance(game, DragGame) else (_plan_swap, SWAP_SAMPLES)
        )
        self._plan: Callable[[Boards, int], Plan] = partial(plan, game, _Sampler(game, samples))
        self._plans: dict[int, Plan] = {}

    def actions(self, state: Boards) -> Array:
        actions = np.zeros(len(state.observation), np.int64)
        for world in np.flatnonzero(~(state.episodes.terminated | state.episodes.truncated)).tolist():
            key = state.observation[world].tobytes()
            if key not in self._plans.get(world, ()):
                self._plans[world] = self._plan(state, world)
            actions[world] = self._plans[world][key]
        return actions
