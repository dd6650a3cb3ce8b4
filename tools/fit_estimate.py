"""Trains the solver's learned estimate on the solutions of its own beam search, by TD(lambda).

    python -m pocket_arcade.agents.puzzle.fit_estimate 6 --rounds 900

No other solver's answers are used. The inputs are designed by hand: see `estimate.py` and `_shared_inputs`.
"""

import argparse
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from safetensors.numpy import save_file
from scipy import signal, sparse

from pocket_arcade.agents.puzzle.approximate.estimate import (
    CODES,
    HIDDEN,
    HIDDEN_ONE,
    MOVE,
    OFFSETS,
    SIDES,
    Estimate,
    Weights,
    arranged,
    displacement_codes,
    displacements,
    pair_list,
    weights_path,
)
from pocket_arcade.agents.puzzle.approximate.learned_beam import LearnedBeam
from pocket_arcade.agents.puzzle.goals import BLANK_LAST, read_goal
from pocket_arcade.agents.puzzle.moves import boards_along
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.jit.kernel import kernel

BOARDS_PER_ROUND, ROUNDS_KEPT = 4096, 20
BATCH, BATCHES_PER_ROUND = 512, 12
FIRST_WIDTH, LAST_WIDTH = 32, 80
PATIENCE = 16  # steps without a better estimate, after which a search is stuck
GROWTH = 0.25  # the share of training in which the shuffled corner grows from 3x3 to the whole board
SMALLER_SHARE = 0.3  # of the games may shuffle a smaller rectangle, so that those shapes are learned too
LAMBDA = 0.9
LEARNING_RATE, WEIGHT_DECAY, HUBER_MOVES = 4e-3, 0.02, 4.0
SHARED_SCALE, OWN_PAIR_SCALE, OWN_OUTPUT_SCALE = 0.4, 0.4, 0.3


class Network(NamedTuple):
    """The estimate in floating point, and in moves. Its gradients have the same form."""

    cells: Array  # [tile * cells + cell, unit]: the last unit is the single's weight, and has no ReLU
    bias: Array
    output: Array
    pairs: Array


class Model:
    """Each weight has a part of its own, and parts that similar weights share, which are learned sooner."""

    def __init__(self, side: int, tap: bool, rng: np.random.Generator) -> None:
        self.side, self._pair_list, self._codes = (
            side,
            pair_list(side).astype(np.uint8),
            displacement_codes(side),
        )
        self._inputs = _shared_inputs(side)
        self._offsets = np.eye(len(OFFSETS), dtype=np.float32)[self._pair_list[:, 2]]
        manhattan = sum(map(abs, displacements(side))) * (np.arange(side * side) > 0)[:, None]
        self._first_guess = np.ravel(manhattan) * (0.8 if tap else 1.3)
        self._gather = self._inputs.T.tocsr()
        parameters = [
            rng.normal(0, 0.05, (self._inputs.shape[1], HIDDEN + 1)) * (np.arange(HIDDEN + 1) < HIDDEN),
            np.zeros(HIDDEN + 1),
            np.resize([0.3, -0.3], HIDDEN),
            np.zeros((side * side, HIDDEN)),
            np.zeros((len(self._pair_list), CODES * CODES)),
            np.zeros((len(OFFSETS), CODES * CODES)),
        ]
        self.parameters = [values.astype(np.float32) for values in parameters]
        self._moments = [np.zeros((2, *values.shape), np.float32) for values in parameters]
        self._steps = 0

    def network(self) -> Network:
        inputs, bias, output, own_outputs, own_pairs, shared_pairs = self.parameters
        cells = self._inputs @ inputs
        cells[:, HIDDEN] += self._first_guess
        return Network(
            cells,
            bias,
            output + OWN_OUTPUT_SCALE * own_outputs,
            OWN_PAIR_SCALE * own_pairs + self._offsets @ shared_pairs,
        )

    def weights(self) -> Weights:
        network, size = self.network(), self.side**2
        cells = network.cells.reshape(size, size, -1)
        hidden = (part * HIDDEN_ONE for part in (cells[..., :HIDDEN], network.bias[:HIDDEN], network.output))
        linear = (part * MOVE for part in (cells[..., HIDDEN], network.pairs.reshape(-1, CODES, CODES)))
        return Weights(*(np.ascontiguousarray(part.round(), np.int16) for part in (*hidden, *linear)))

    def values(self, boards: Array) -> Array:
        network = self.network()
        return _propagate(network, self._pair_list, self._codes, boards, np.zeros(0, np.float32), network)

    def learn(self, boards: Array, targets: Array, rate: float) -> float:
        """One step of AdamW. Returns the mean absolute error."""
        network = self.network()
        slopes = Network(*map(np.zeros_like, network))
        values = _propagate(network, self._pair_list, self._codes, boards, targets, slopes)
        shared = self._gather @ slopes.cells, self._offsets.T @ slopes.pairs
        gradients = shared[0], slopes.bias, slopes.output.sum(axis=0), slopes.output, slopes.pairs, shared[1]
        self._steps += 1
        rate *= (1 - 0.99**self._steps) ** 0.5
        for values_, gradient, (mean, square) in zip(self.parameters, gradients, self._moments, strict=True):
            _adam(values_.ravel(), gradient.ravel(), mean.ravel(), square.ravel(), np.float32(rate))
        return float(abs(values - targets).mean())


def _shared_inputs(side: int) -> sparse.csr_array:
    """[tile * cells + cell, input]: itself, its displacement, its tile and its cell; the last two
    also times its distance from home.
    """
    size = side * side
    down, right = (part.ravel() for part in displacements(side))
    tile, cell = np.divmod(np.arange(size * size), size)
    distance = (abs(down) + abs(right)) * (tile > 0)
    astray, far = SHARED_SCALE * (distance > 0), SHARED_SCALE * distance / 3
    parts = [
        (tile * size + cell, (distance > 0) | (tile == 0)),
        ((down + side) * 2 * side + right + side, astray),
        *((index, strength) for index in (tile, cell) for strength in (astray, far)),
    ]
    blocks = [sparse.csr_array((strength, (np.arange(size * size), index))) for index, strength in parts]
    return sparse.hstack(blocks, format="csr", dtype=np.float32)


@kernel(allocates=True)
def _propagate(
    network: Network, pair_tiles: Array, codes: Array, boards: Array, targets: Array, slopes: Network
) -> Array:
    """Gives the boards' values. Where there are targets, it adds the Huber loss's gradient to `slopes`."""
    size, units = boards.shape[1], len(network.bias)
    values, sums = np.empty(len(boards), np.float32), np.empty(units, np.float32)
    tile_codes, entries = np.empty(size, np.uint64), np.empty(len(pair_tiles), np.uint64)
    rows, zero = np.empty(size, np.uint64), np.float32(0)
    for index in range(len(boards)):
        astray, blank = 0, 0
        for cell in range(size):
            tile = boards[index, cell]
            tile_codes[tile], rows[astray] = codes[tile, cell], tile * size + cell
            astray += tile != cell + 1
            blank += cell * (tile == 0)
        for unit in range(units):
            sums[unit] = network.bias[unit]
        for row in rows[:astray]:
            for unit in range(units):
                sums[unit] += network.cells[row, unit]
        value, of_pairs = sums[HIDDEN], zero
        for unit in range(HIDDEN):
            value += max(sums[unit], zero) * network.output[blank, unit]
        for pair in range(len(entries)):
            first, second = tile_codes[pair_tiles[pair, 0]], tile_codes[pair_tiles[pair, 1]]
            entries[pair] = first * np.uint64(CODES) + second
            of_pairs += network.pairs[pair, entries[pair]]
        values[index] = value + of_pairs
        if not len(targets):
            continue
        error = np.float32(min(max(values[index] - targets[index], -HUBER_MOVES), HUBER_MOVES))
        for pair in range(len(entries)):
            slopes.pairs[pair, entries[pair]] += error
        for unit in range(network.output.shape[1]):
            slopes.output[blank, unit] += error * max(sums[unit], zero)
            sums[unit] = error * network.output[blank, unit] * np.float32(sums[unit] > 0)
        sums[HIDDEN] = error
        for unit in range(units):
            slopes.bias[unit] += sums[unit]
        for row in rows[:astray]:
            for unit in range(units):
                slopes.cells[row, unit] += sums[unit]
    return values


@kernel
def _adam(values: Array, gradient: Array, mean: Array, square: Array, rate: np.float32) -> None:
    tiny = np.float32(1e-6)  # keeps unused moments out of the slow, denormal numbers
    for index in range(len(values)):
        slope = gradient[index] + tiny
        mean[index] += np.float32(0.1) * (slope - mean[index])
        square[index] += np.float32(0.01) * (slope * slope - square[index])
        step = mean[index] / (np.sqrt(square[index]) + np.float32(1))
        values[index] -= rate * (step + np.float32(WEIGHT_DECAY) * values[index])


def random_board(side: int, shuffled: tuple[int, int], rng: np.random.Generator) -> Array:
    """Solved, but for a bottom right corner of this shape."""
    goal = read_goal(BLANK_LAST, (side, side))
    board = goal.tiles.astype(np.uint8)
    corner = board[-shuffled[0] :, -shuffled[1] :]
    while True:
        corner[:] = rng.permutation(corner.ravel()).reshape(shuffled)
        if goal.reaches(board.reshape(1, -1))[0]:
            return board


def play(estimate: Estimate, board: Array, tap: bool, width: int) -> tuple[Array, bool]:
    """The boards on a beam search's way, and whether it ends at the goal. It gives up once it is stuck."""
    longest = 2 * len(board) ** 3
    beam, best = LearnedBeam(estimate, board, tap, width, longest, width * longest), np.inf
    while not beam.advance(width, PATIENCE) and beam.best_score < best:
        best = beam.best_score
    return boards_along(board, beam.path()), beam.arrived


def fit(side: int, tap: bool, rounds: int, seed: int = 0, rate: float = LEARNING_RATE) -> Weights:
    """Each round plays some games with the estimate as it stands, and then learns from the recent ones."""
    rng = np.random.default_rng(seed)
    model = Model(side, tap, rng)
    size = side * side
    reflected = np.arange(size).reshape(side, side).T.ravel()
    renamed = np.append(0, reflected[:-1] + 1).astype(np.uint8)
    boards = np.zeros((ROUNDS_KEPT, BOARDS_PER_ROUND, size), np.uint8)
    targets = np.zeros((ROUNDS_KEPT, BOARDS_PER_ROUND), np.float32)
    lengths, solved, started = [], [], time.process_time()
    for turn, width in enumerate(np.geomspace(FIRST_WIDTH, LAST_WIDTH, rounds).round().astype(int).tolist()):
        estimate = arranged(model.weights(), side)
        games: list[tuple[Array, bool]] = []
        while sum(len(way) for way, _ in games) < BOARDS_PER_ROUND:
            largest = min(3 + (side - 2) * turn / (GROWTH * rounds), side)
            shuffled = (
                (largest - rng.exponential(0.7, 2) * (rng.random() < SMALLER_SHARE)).clip(3).astype(int)
            )
            games.append(play(estimate, random_board(side, tuple(shuffled), rng), tap, width))
        seen = np.concatenate([way for way, _ in games])
        values = np.split(model.values(seen), np.cumsum([len(way) for way, _ in games]))
        returns = [_returns(value, arrived) for value, (_, arrived) in zip(values, games, strict=False)]
        boards[turn % ROUNDS_KEPT] = seen[-BOARDS_PER_ROUND:]
        targets[turn % ROUNDS_KEPT] = np.concatenate(returns)[-BOARDS_PER_ROUND:]
        for _ in range(BATCHES_PER_ROUND):
            chosen = rng.integers(min(turn + 1, ROUNDS_KEPT) * BOARDS_PER_ROUND, size=BATCH)
            batch = boards.reshape(-1, size)[chosen]
            batch[::2] = renamed[batch[::2][:, reflected]]
            error = model.learn(batch, targets.ravel()[chosen], rate * min(1, 1.5 * (1 - turn / rounds)))
        lengths += [len(way) - 1 for way, _ in games]
        solved += [arrived for _, arrived in games]
        if (turn + 1) % max(rounds // 10, 1) == 0:
            print(
                f"round {turn + 1}, width {width}: {np.mean(solved):.0%} solved, "
                f"{np.mean(lengths):.1f} steps, error {error:.2f}, {time.process_time() - started:.0f} s",
                flush=True,
            )
            lengths, solved = [], []
    return model.weights()


def _returns(values: Array, arrived: bool) -> Array:
    """The lambda-return of each board on a way."""
    values = np.append(values[:-1], 0 if arrived else values[-1])
    surprises = np.append(1 + np.diff(values), 0)
    returns: Array = values + signal.lfilter([1], [1, -LAMBDA], surprises[::-1])[::-1]
    return returns


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("side", type=int, choices=SIDES)
    parser.add_argument("--tap", action="store_true", help="estimate taps")
    parser.add_argument("--rounds", type=int, default=900)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", type=Path, help="by default, the file that the solver reads")
    given = parser.parse_args()
    weights = fit(given.side, given.tap, given.rounds, given.seed)
    record = {"format_version": "1", "rounds": str(given.rounds), "seed": str(given.seed)}
    with replacing(given.out or weights_path(given.side, given.tap)) as draft:
        save_file(weights._asdict(), draft, record)


if __name__ == "__main__":
    main()
