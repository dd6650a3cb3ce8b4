"""Fits the weights by which the match-3 route solver ranks boards, and writes route_weights.json.

    python tools/fit_match3_weights.py combos|tiles [--rounds N] [--boards N] [--beam N] [--afresh]

Each round solves new boards with the weights so far. At each length, some of the beam's routes led on to a
best answer, and most did not. A conditional logit learns to tell them apart, and its coefficients are the
next weights. Record the experts' returns again afterwards, since they use the same search.
"""

import argparse
import json
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))

import numpy as np
from match3_boards import dominated_board, tight_board

from pocket_arcade.agents.match3.beam import HELD_ROW, TARGETS_ROW, Beam, Children, Problem, expand
from pocket_arcade.agents.match3.weights import WEIGHTS_FILE, Situation, Weights, fitted_factors
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.match3.env import DragGame
from pocket_arcade.envs.match3.waves import waves

SEED = 1000  # the benchmarks' boards come from other seeds
WINNERS, OTHERS = 2, 14  # routes sampled at each length
SCALE = 200  # points of promise per unit of log odds
RIDGE = 10.0
LONGEST = 80
DRAG_GAME = DragGame()
UNIT_WEIGHTS = [Weights(*row) for row in np.eye(len(Weights._fields), dtype=np.int32)]


def still_board(rng: np.random.Generator) -> Array:
    """A board of Match3-v0 once its runs have cleared, as every drag but the first finds it."""
    board = rng.integers(0, 4, 60)
    for wave in waves(DRAG_GAME, board, rng.integers(0, 2**63, 1, np.uint64)):
        board = wave.tiles
    return board.reshape(10, 6)


def problems(by_combos: bool, rng: np.random.Generator) -> Iterator[Problem]:
    while True:
        hard = [tight_board(rng, 9), tight_board(rng, 10), dominated_board(rng), dominated_board(rng)]
        for board in [rng.integers(0, 6, (5, 6)), *(hard * 2 if by_combos else hard[:1])]:
            yield Problem(board, 6, by_combos, False, LONGEST)
        yield Problem(rng.integers(0, 6, (6, 7)), 6, by_combos, bool(rng.integers(2)), LONGEST)
        for _ in range(0 if by_combos else 5):
            yield Problem(still_board(rng), 4, False, True, 20)  # a drag of Match3-v0


def features(beam: Beam, moves: Array) -> Array:
    """[move, feature], for nodes with one target each. The promise is linear, so unit weights give them."""
    count, problem = moves.shape[1], beam.problem
    nodes = np.pad(moves, ((0, 0), (0, beam.lanes), (0, 0)))
    children = Children(
        *(np.empty(nodes.shape[1], kind) for kind in (np.int32, np.uint8, np.int16, np.int32))
    )
    found = np.empty((count, len(UNIT_WEIGHTS)), np.float32)
    for feature, unit in enumerate(UNIT_WEIGHTS):
        expand(beam.layout, unit, problem.colors, problem.by_combos, nodes, count, beam.lanes, children)
        found[:, feature] = children.promises[:count]
    return found


class Lesson(NamedTuple):
    """What one search teaches."""

    features: Array  # [length, route, feature], the winners first
    situations: Array  # [length, part]
    moves: int
    shortfall: int


def study(problem: Problem, factors: Array, width: int, rng: np.random.Generator) -> Lesson:
    beam, situations, gains, nodes = Beam(problem, width, factors), [], [], []
    while beam.size and beam.moves < problem.max_moves and (len(gains) < 2 or gains[-2].max() < beam.most):
        situations.append(beam.situation)
        gains.append(beam.advance(width).copy())
        nodes.append(beam.nodes.copy())
    best_by_length = [int(level.max(initial=0)) for level in gains]
    best, shortest = max(best_by_length), int(np.argmax(best_by_length))
    winners, moves, lengths = np.zeros(0, int), [nodes[0][:, :0]], []
    for length in range(min(shortest + 1, beam.moves), 3, -1):
        winners = np.union1d(winners, np.flatnonzero(gains[length] == best))
        if length < shortest:
            sampled = np.r_[rng.choice(winners, WINNERS), rng.integers(0, len(gains[length]), OTHERS)]
            moves.append(nodes[length - 1][:, beam.parents[length][sampled]])
            moves[-1][TARGETS_ROW] = nodes[length][HELD_ROW, sampled]
            lengths.append(length)
        winners = np.unique(beam.parents[length][winners])
    found = features(beam, np.concatenate(moves, axis=1)).reshape(-1, WINNERS + OTHERS, len(UNIT_WEIGHTS))
    return Lesson(found, np.float32(situations)[lengths], shortest, beam.most - best)


def fit(lessons: list[Lesson]) -> Array:
    """The factors under which the winners are most likely to be drawn, by Newton's method."""
    found = np.concatenate([lesson.features for lesson in lessons])
    situations = np.concatenate([lesson.situations for lesson in lessons])
    found -= found[:, :WINNERS].mean(axis=1, keepdims=True)  # the loss is then a log-sum-exp alone
    shape = found.shape[2], situations.shape[1]
    products = (situations[:, :, None] * situations[:, None]).reshape(len(found), -1)
    factors = np.zeros(shape, np.float32)
    for step in (0.5, 0.5, 1, 1, 1, 1):
        scores = found @ (situations @ factors.T)[:, :, None]
        chances = np.exp(scores - scores.max(axis=1, keepdims=True))
        chances /= chances.sum(axis=1, keepdims=True)
        means = (chances * found).sum(axis=1)
        centred = found - means[:, None]
        covariances = ((chances * centred).swapaxes(1, 2) @ centred).reshape(len(found), -1)
        curvature = (covariances.T @ products).reshape(shape[0], *shape, -1).swapaxes(1, 2)
        curvature = curvature.reshape(factors.size, -1) + RIDGE * np.eye(factors.size)
        slope = means.T @ situations + RIDGE * factors
        factors -= step * np.linalg.solve(curvature, slope.ravel()).reshape(shape)
    return np.rint(SCALE * factors).astype(np.int64)


def first_guess(by_combos: bool) -> Array:
    guess = {"combo": 200, "triple": 100} if by_combos else {"tile": 60, "triple": 60}
    factors = np.zeros((len(Weights._fields), len(Situation._fields)), np.int64)
    factors[:, 0] = [(guess | {"span": -30, "loose_near_held": 20}).get(name, 0) for name in Weights._fields]
    return factors


def save(objective: str, factors: Array) -> None:
    tables = json.loads(WEIGHTS_FILE.read_text(encoding="utf-8"))
    tables[objective] = dict(zip(Weights._fields, factors.tolist(), strict=True))
    text = re.sub(r"\[[^]]*]", lambda row: json.dumps(json.loads(row[0])), json.dumps(tables, indent=2))
    WEIGHTS_FILE.write_text(text + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("objective", choices=["combos", "tiles"])
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--boards", type=int, default=500, help="in each round")
    parser.add_argument("--beam", type=int, default=1000)
    parser.add_argument("--afresh", action="store_true", help="start from a rough guess, not from the file")
    given = parser.parse_args()
    by_combos, rng = given.objective == "combos", np.random.default_rng([SEED, given.beam])
    factors = first_guess(by_combos) if given.afresh else fitted_factors(by_combos)
    supply, earlier = problems(by_combos, rng), list[Lesson]()
    for _ in range(given.rounds):
        lessons = [study(next(supply), factors, given.beam, rng) for _ in range(given.boards)]
        moves, shortfall = np.mean([(lesson.moves, lesson.shortfall) for lesson in lessons], axis=0)
        print(f"{moves:.2f} moves, {shortfall:.3f} short of the maximum", flush=True)
        factors, earlier = fit(earlier + lessons), lessons
        save(given.objective, factors)


if __name__ == "__main__":
    main()
