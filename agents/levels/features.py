"""What a network sees of a level: for each swap, what it is sure to do.

The rules play each swap to its end with blank tiles for refills. So the inputs hold the cascades among the
tiles in sight, and nothing of the tiles to come. What each outcome is worth is left to learning.
"""

import numpy as np

from pocket_arcade.agents.aids.features import Features
from pocket_arcade.agents.levels.heuristic import first_wave_score
from pocket_arcade.agents.levels.observed import split
from pocket_arcade.agents.levels.raw_network import PlanesNetwork
from pocket_arcade.agents.networks.layers import Linear, Network, Values, join, largest, mlp, relu
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.bitboards import Bitboards, as_int, count
from pocket_arcade.envs.jit.kernel import kernel
from pocket_arcade.envs.levels.board import (
    ACTIONS,
    BOMB,
    CELLS,
    COLOR,
    COLOR_BOMB,
    COLORS,
    CRATE_GOAL,
    GOAL_TOTAL,
    HOLE,
    ICE,
    ICE_GOAL,
    MAX_COLORS,
    MOVES_LEFT,
    PIECE,
    PLAIN,
    SIDE,
    ZERO,
    beside,
    copy_position,
    crates_in,
    every_cell,
    goals_left,
    holding,
    planes_of,
    specials_in,
)
from pocket_arcade.envs.levels.clearing import legal_swaps
from pocket_arcade.envs.levels.env import Levels
from pocket_arcade.envs.levels.rules import LevelState, cascade, mark_swaps

SLOTS = 32  # a generated level has about 20 legal swaps. Past this many, the heuristic's least go unseen.
# The measures of a position.
TILE_GOALS, LARGEST_TILE_GOAL, ICE_LEFT, CRATES_LEFT, LINE_CLEARERS, BOMBS, COLOR_BOMBS = range(7)
PAIRED, COLOR_PAIRED, NEARLY_PAIRED, SPECIALS_IN_PLAY, SWAPS, SWAPS_AT_WORK, CRATES, MEASURES = range(7, 15)
# A swap's inputs are its change in each measure, and then these.
FILLED, WINS, SHARE_DONE, BLANKS, WAVES, DEPTH, IS_DOWNWARD, PER_SWAP = range(MEASURES, MEASURES + 8)
# The position's inputs come first in a row: its measures, and then these.
MOVES, LAST_MOVE, PACE, SHARE_LEFT, COLOR_COUNT, SIZE, OVERALL = range(MEASURES, MEASURES + 7)
SCALES = np.array([4, 4, 4, 3, 1, 1, 1, 2, 2, 2, 1, 5, 3, 3], np.float32)  # a large change in each measure


@kernel(inline=True)
def _number(cells: Bitboards) -> int:
    return as_int(count(cells))


@kernel
def _measure(board: Array, counters: Array, out: Array) -> None:
    pieces, (right, down) = planes_of(board[PIECE]), legal_swaps(board)
    specials, color_bombs, crates = specials_in(pieces), holding(pieces, COLOR_BOMB), crates_in(pieces)
    swappable, near_special = right | right << 1 | down | down << SIDE, beside(specials)
    work = every_cell() & ~holding(planes_of(board[ICE]), ZERO) | beside(crates)
    out[TILE_GOALS] = out[LARGEST_TILE_GOAL] = 0
    for color in range(MAX_COLORS):
        out[TILE_GOALS] += counters[color]
        out[LARGEST_TILE_GOAL] = max(out[LARGEST_TILE_GOAL], counters[color])
    out[ICE_LEFT], out[CRATES_LEFT], out[CRATES] = counters[ICE_GOAL], counters[CRATE_GOAL], _number(crates)
    out[BOMBS], out[COLOR_BOMBS] = _number(holding(pieces, BOMB)), _number(color_bombs)
    out[LINE_CLEARERS] = _number(specials) - out[BOMBS] - out[COLOR_BOMBS]
    out[PAIRED], out[COLOR_PAIRED] = _number(specials & near_special), 2 * _number(color_bombs & near_special)
    out[NEARLY_PAIRED] = _number(specials & beside(near_special & swappable))
    out[SPECIALS_IN_PLAY], out[SWAPS] = _number(specials & swappable), _number(right) + _number(down)
    out[SWAPS_AT_WORK] = _number(swappable & work)


@kernel
def _score_swaps(boards: Array, counters: Array, scratch: LevelState, scores: Array) -> None:
    """The heuristic's score of each legal swap. Those of illegal ones are left as they are."""
    mask, trial, trial_counters = scratch.mask[0], scratch.board[0], scratch.counters[0]
    for world in range(len(boards)):
        mark_swaps(boards[world], mask)
        for action in range(ACTIONS):
            if mask[action]:
                scores[world, action] = first_wave_score(
                    boards[world], counters[world], action, trial, trial_counters
                )


@kernel
def _describe_swap(
    board: Array, counters: Array, action: int, before: Array, scratch: LevelState, out: Array
) -> None:
    after, after_counters = scratch.board[0], scratch.counters[0]
    copy_position(board, counters, after, after_counters)
    out[WAVES] = (cascade(after, after_counters, action, ZERO, scratch.episodes.rng, ZERO) - 1) / 2
    _measure(after, after_counters, out)
    for measure in range(MEASURES):
        out[measure] = (out[measure] - before[measure]) / SCALES[measure]
    left = goals_left(after_counters)
    out[FILLED], out[WINS], out[SHARE_DONE] = 1, left == 0, 3 * (1 - left / max(1, goals_left(counters)))
    out[BLANKS] = (
        _number(holding(planes_of(after[PIECE]), PLAIN) & holding(planes_of(after[COLOR]), ZERO)) / 10
    )
    out[DEPTH], out[IS_DOWNWARD] = action % CELLS // SIDE / 4 - 1, action >= CELLS


@kernel
def _encode(boards: Array, counters: Array, order: Array, scratch: LevelState, inputs: Array) -> None:
    for world in range(len(boards)):
        board, own, row = boards[world], counters[world], inputs[world]
        mark_swaps(board, scratch.mask[0])
        _measure(board, own, row)
        for slot in range(SLOTS):
            if scratch.mask[0, order[world, slot]]:
                _describe_swap(board, own, order[world, slot], row, scratch, row[OVERALL + slot * PER_SWAP :])
        for measure in range(MEASURES):
            row[measure] /= row[measure] + 3 * SCALES[measure]
        moves, left = own[MOVES_LEFT], goals_left(own)
        row[MOVES], row[LAST_MOVE], row[PACE] = (
            2 * moves / (moves + 10),
            moves == 1,
            2 * left / (1 + left + 3 * moves),
        )
        row[SHARE_LEFT], row[COLOR_COUNT] = left / max(1, own[GOAL_TOTAL]), own[COLORS] - 5
        row[SIZE] = 2 - _number(holding(planes_of(board[PIECE]), HOLE)) / 36


class SwapNetwork(Network):
    """One MLP scores every swap. It reads the swap's inputs beside the position's."""

    def __init__(self, layers: list[int]) -> None:
        self.position = mlp(OVERALL, layers[:1], layers[0])
        self.swap = Linear(PER_SWAP, layers[0])
        self.score = mlp(layers[0], layers[1:], 2)
        self.value = mlp(OVERALL + 1, layers, 1)

    def __call__(self, inputs: Values) -> Values:
        overall, swaps = inputs[:, :OVERALL], inputs[:, OVERALL:].reshape(len(inputs), SLOTS, PER_SWAP)
        outputs = self.score(relu(self.swap(swaps) + self.position(overall)[:, None]))
        best = largest(outputs[..., 1:] * swaps[..., FILLED, None], 1)
        return join(outputs[..., 0], self.value(join(overall, best)))


class LevelsFeatures(Features[Levels]):
    """A choice is one of the legal swaps, which are listed in the order of their actions."""

    def __init__(self, game: Levels) -> None:
        super().__init__(game)
        self.choices, self.size = SLOTS, OVERALL + SLOTS * PER_SWAP
        self._scratch = game.new_state(1)

    def inputs(self, observations: Array, previous: Array) -> Array:
        inputs = np.zeros((len(observations), self.size), np.float32)
        _encode(*split(observations), self.action_order(observations), self._scratch, inputs)
        return inputs

    def action_order(self, observations: Array) -> Array:
        scores = np.full((len(observations), ACTIONS), -1.0)
        _score_swaps(*split(observations), self._scratch, scores)
        return np.sort(np.argsort(-scores, axis=1, kind="stable")[:, :SLOTS], axis=1)

    def network(self, layers: list[int]) -> Network:
        return SwapNetwork(layers)

    def raw_network(self, observation: str, layers: list[int]) -> Network | None:
        return PlanesNetwork(layers) if observation == "planes" else None
