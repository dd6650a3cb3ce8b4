"""Turns a `value` run into a network that values all of a board's moves in one pass, for a faster search.

The run's network is the teacher. The student starts as its copy, less the hidden units that never fire, and
with some new ones: python tools/distil_value.py RUN OUT. It takes about three minutes, and OUT is
then ready for ship_agent.py.
"""

import json
import sys
import time
from collections import deque
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from pocket_arcade.agents.networks.trainable import trainable
from pocket_arcade.agents.networks.weights import NETWORK, load_weights, read_arrays, under, write_tensors
from pocket_arcade.agents.policies.card import BEST_FILE, read_card
from pocket_arcade.agents.puzzle.approximate.value import cost_network
from pocket_arcade.agents.puzzle.approximate.value_search import MOVES_PER_UNIT, CostToGo
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.evaluation.result import EVALUATION_FORMAT
from pocket_arcade.evaluation.scoring import evaluate
from pocket_arcade.train.runs.folder import EVALUATION_FILE
from pocket_arcade.train.runs.learner import descend

WORLDS, ROUNDS, ROUNDS_KEPT = 2048, 800, 100
BATCH_SIZE, STEPS_PER_ROUND, LEARNING_RATE = 512, 10, 1.5e-3
NEW_UNITS = 24  # at least, in each layer after the first
FIRST_SEED = 10**6  # far from the boards of evaluations


def walks(teacher: CostToGo):
    """Boards on noisy ways to the goal, with the teacher's cost after each move; NaN after an illegal one."""
    rng, batch = np.random.default_rng(0), Batch(teacher.game, WORLDS)
    batch.reset(batch.everyone, range(FIRST_SEED, FIRST_SEED + WORLDS), None)
    while True:
        boards = batch.state.tiles.copy()
        children, costs = teacher.children(boards), np.full((2, *batch.state.mask.shape), np.nan, np.float32)
        after = teacher.costs(children.boards)
        costs[:, children.parents, children.actions] = after, after - teacher.floor(children.boards)
        yield boards, np.take_along_axis(costs[1], teacher.action_order(boards), axis=1)
        actions = np.nanargmin(costs[0] - rng.gumbel(scale=0.7, size=costs[0].shape), axis=1)
        teacher.game.step(batch.state, actions, batch.everyone)
        batch.restart((batch.state.manhattan == 0) | (rng.random(WORLDS) < 1 / 50))


def firing_units(weights: dict, inputs: np.ndarray) -> list[np.ndarray]:
    """The numbers of the units that fire for any of the inputs, in each hidden layer."""
    units = []
    for layer in range(0, len(weights) - 2, 2):
        inputs = np.maximum(inputs @ weights[f"{layer}.weight"].T + weights[f"{layer}.bias"], 0)
        units.append(np.flatnonzero(inputs.any(axis=0)))
    return units


@torch.no_grad()
def copy_units(weights: dict, units: list[np.ndarray], student: torch.nn.Module) -> None:
    """Afterwards each of the student's outputs is the teacher's one output."""
    own, read = student.state_dict(), np.arange(weights["0.weight"].shape[1])
    outputs = np.zeros(len(own[f"{2 * len(units)}.bias"]), int)
    for layer, kept in enumerate([*units, outputs]):
        weight, bias = own[f"{2 * layer}.weight"], own[f"{2 * layer}.bias"]
        weight[: len(kept)] = 0
        weight[: len(kept), : len(read)] = torch.tensor(weights[f"{2 * layer}.weight"][np.ix_(kept, read)])
        bias[: len(kept)], read = torch.tensor(weights[f"{2 * layer}.bias"][kept]), kept


def distil(run: Path, out: Path, rounds: int = ROUNDS) -> float:
    """Returns the student's last mean squared error, in moves."""
    torch.manual_seed(0)
    card, weights = read_card(run), under(NETWORK, read_arrays(run / BEST_FILE)[0])
    game = make_game(card.id, card.options)
    teacher = CostToGo(game, cost_network(game, card.layers))
    load_weights(teacher.network, run / BEST_FILE)
    labelled, rng = walks(teacher), np.random.default_rng(1)
    kept = deque((next(labelled) for _ in range(min(rounds, ROUNDS_KEPT // 2))), ROUNDS_KEPT)
    first, *later = units = firing_units(weights, teacher.inputs(np.concatenate([b[:256] for b, _ in kept])))
    layers = [len(first), *(-(-(len(own) + NEW_UNITS) // 16) * 16 for own in later)]
    student = trainable(cost_network(game, layers, per_move=True))
    copy_units(weights, units, student)
    optimizer = torch.optim.Adam(student.parameters(), fused=True)
    for done in range(rounds):
        kept.append(next(labelled))
        boards, excess = map(np.concatenate, zip(*kept, strict=True))
        for drawn in rng.integers(len(boards), size=(STEPS_PER_ROUND, BATCH_SIZE)):
            estimates = MOVES_PER_UNIT * student(torch.from_numpy(teacher.inputs(boards[drawn])))
            targets = torch.from_numpy(excess[drawn])
            loss = (estimates - targets)[targets.isfinite()].square().mean()
            error = descend(optimizer, loss, LEARNING_RATE * min((done + 1) / 20, 1 - done / rounds))
    out.mkdir(parents=True, exist_ok=True)
    write_tensors(out / BEST_FILE, {NETWORK + name: part for name, part in student.state_dict().items()}, {})
    command = f"{card.command}, then tools/distil_value.py"
    replace(card, network="move-costs", layers=layers, command=command).write(out)
    return error


def write_evaluation(run: Path, out: Path, seconds: float, cpu_seconds: float) -> None:
    """The student plays the teacher's episodes. Its time of training includes the teacher's."""
    card, before = read_card(out), json.loads((run / EVALUATION_FILE).read_text())
    summary = evaluate(card.id, out, before["episodes"], 0, card.options).summary
    spent = {"seconds": before["seconds"] + seconds, "cpu_seconds": before["cpu_seconds"] + cpu_seconds}
    EVALUATION_FORMAT.write(
        out / EVALUATION_FILE, summary | {"agent": card.algo, "steps": before["steps"]} | spent
    )


if __name__ == "__main__":
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    run, out = map(Path, sys.argv[1:3])
    started = time.monotonic()
    print(f"Mean squared error: {distil(run, out):.3f}")
    write_evaluation(run, out, time.monotonic() - started, time.process_time())
