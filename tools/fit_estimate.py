"""Trains the solver's learned estimate on the solutions of its own beam search, by TD(lambda).

    python tools/fit_estimate.py 6 --rounds 900

No other solver's answers are used. The inputs are designed by hand: see `estimate.py` and `_shared_inputs`.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save_file
from scipy import signal
from torch import Tensor, nn
from torch.nn.functional import embedding_bag, huber_loss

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

BOARDS_PER_ROUND, ROUNDS_KEPT = 4096, 20
BATCH, BATCHES_PER_ROUND = 512, 12
FIRST_WIDTH, LAST_WIDTH = 32, 80
PATIENCE = 16  # steps without a better estimate, after which a search is stuck
GROWTH = 0.25  # the share of training in which the shuffled corner grows from 3x3 to the whole board
SMALLER_SHARE = 0.3  # of the games may shuffle a smaller rectangle, so that those shapes are learned too
LAMBDA = 0.9
LEARNING_RATE, WEIGHT_DECAY, HUBER_MOVES = 4e-3, 0.02, 4.0
EPSILON = 1.0  # Adam's, against a batch's summed loss: a weight that few boards use moves little
SHARED_SCALE, OWN_PAIR_SCALE, OWN_OUTPUT_SCALE = 0.4, 0.4, 0.3


class Model(nn.Module):
    """The estimate in floating point, and in moves.

    Each weight has a part of its own, and parts that similar weights share, which are learned sooner.
    """

    def __init__(self, side: int, tap: bool) -> None:
        super().__init__()
        self.size = side * side
        self.first, self.second, self.offset = torch.tensor(pair_list(side).T)
        self.codes = torch.tensor(displacement_codes(side)).long()
        self.inputs, self.strengths = _shared_inputs(side)
        manhattan = sum(map(abs, displacements(side))) * (np.arange(self.size) > 0)[:, None]
        self.first_guess = torch.tensor(np.ravel(manhattan) * (0.8 if tap else 1.3)).float()
        inputs = int(self.inputs.max()) + 1
        self.hidden = nn.Parameter(0.05 * torch.randn(inputs, HIDDEN))
        self.singles = nn.Parameter(torch.zeros(inputs, 1))
        self.bias, self.constant = nn.Parameter(torch.zeros(HIDDEN)), nn.Parameter(torch.zeros(()))
        self.output = nn.Parameter(torch.tensor([0.3, -0.3]).repeat(HIDDEN // 2))
        self.own_outputs = nn.Parameter(torch.zeros(self.size, HIDDEN))
        self.pairs = nn.Parameter(torch.zeros(len(OFFSETS), CODES, CODES))
        self.own_pairs = nn.Parameter(torch.zeros(len(self.offset), CODES, CODES))

    def tables(self) -> tuple[Tensor, ...]:
        """In the order of `Weights`. Those of tiles in cells are indexed by tile * cells + cell."""
        hidden, singles = (
            embedding_bag(self.inputs, part, mode="sum", per_sample_weights=self.strengths)
            for part in (self.hidden, self.singles)
        )
        output = self.output + OWN_OUTPUT_SCALE * self.own_outputs
        pairs = self.pairs.index_select(0, self.offset) + OWN_PAIR_SCALE * self.own_pairs
        return hidden, self.bias, output, singles[:, 0] + self.first_guess, pairs

    def forward(self, boards: Array) -> Tensor:
        hidden, bias, output, singles, pairs = self.tables()
        tiles, cells = torch.tensor(boards).long(), torch.arange(self.size)
        rows = tiles * self.size + cells
        units = (embedding_bag(rows, hidden, mode="sum") + bias).relu()
        codes = torch.empty_like(tiles).scatter_(1, tiles, self.codes.take(rows))  # by tile
        entries = (torch.arange(len(pairs)) * CODES + codes[:, self.first]) * CODES + codes[:, self.second]
        linear = singles.take(rows).sum(1) + pairs.take(entries).sum(1) + self.constant
        return linear + (units * output.index_select(0, tiles.argmin(1))).sum(1)

    @torch.no_grad()
    def weights(self) -> Weights:
        """A search only compares boards, so it needs no constant."""
        hidden, bias, output, singles, pairs = self.tables()
        hidden, singles = hidden.view(self.size, self.size, -1), singles.view(self.size, -1)
        scaled = hidden * HIDDEN_ONE, bias * HIDDEN_ONE, output * HIDDEN_ONE, singles * MOVE, pairs * MOVE
        return Weights(*(part.round().short().numpy() for part in scaled))


def _shared_inputs(side: int) -> tuple[Tensor, Tensor]:
    """[tile * cells + cell]: the numbers of its six inputs, and their strengths.

    They are itself, its displacement, its tile and its cell; the last two also times its distance from home.
    """
    size = side * side
    down, right = (part.ravel() for part in displacements(side))
    tile, cell = np.divmod(np.arange(size * size), size)
    distance = (abs(down) + abs(right)) * (tile > 0)
    astray, far = SHARED_SCALE * (distance > 0), SHARED_SCALE * distance / 3
    inputs = np.stack(
        [tile * size + cell, (down + side) * 2 * side + right + side, tile, tile, cell, cell], 1
    )
    strengths = np.stack([(distance > 0) | (tile == 0), astray, astray, far, astray, far], 1)
    counts = inputs.max(axis=0) + 1
    return torch.tensor(inputs + counts.cumsum() - counts), torch.tensor(strengths).float()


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
    torch.manual_seed(seed)
    model = Model(side, tap)
    optimizer = torch.optim.AdamW(model.parameters(), rate, (0.9, 0.99), EPSILON, WEIGHT_DECAY)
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
        with torch.no_grad():
            values = np.split(model(seen).numpy(), np.cumsum([len(way) for way, _ in games]))
        returns = [_returns(value, arrived) for value, (_, arrived) in zip(values, games, strict=False)]
        boards[turn % ROUNDS_KEPT] = seen[-BOARDS_PER_ROUND:]
        targets[turn % ROUNDS_KEPT] = np.concatenate(returns)[-BOARDS_PER_ROUND:]
        optimizer.param_groups[0]["lr"] = rate * min(1, 1.5 * (1 - turn / rounds))
        for _ in range(BATCHES_PER_ROUND):
            chosen = rng.integers(min(turn + 1, ROUNDS_KEPT) * BOARDS_PER_ROUND, size=BATCH)
            batch = boards.reshape(-1, size)[chosen]
            batch[::2] = renamed[batch[::2][:, reflected]]
            wanted = torch.tensor(targets.ravel()[chosen])
            loss = huber_loss(model(batch), wanted, reduction="sum", delta=HUBER_MOVES)
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
        lengths += [len(way) - 1 for way, _ in games]
        solved += [arrived for _, arrived in games]
        if (turn + 1) % max(rounds // 10, 1) == 0:
            print(
                f"round {turn + 1}, width {width}: {np.mean(solved):.0%} solved, "
                f"{np.mean(lengths):.1f} steps, loss {loss.item() / BATCH:.2f}, "
                f"{time.process_time() - started:.0f} s",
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
    torch.set_flush_denormal(True)  # the moments of unused weights shrink into those slow numbers
    weights = fit(given.side, given.tap, given.rounds, given.seed)
    record = {"format_version": "1", "rounds": str(given.rounds), "seed": str(given.seed)}
    with replacing(given.out or weights_path(given.side, given.tap)) as draft:
        save_file(weights._asdict(), draft, record)


if __name__ == "__main__":
    main()
