"""The learned cost to go: its one-pass form, and the distillation that makes that form."""

import importlib

import numpy as np
import pytest
import torch
from support import ROOT

from pocket_arcade.agents.networks.weights import load_weights, write_tensors
from pocket_arcade.agents.policies.card import BEST_FILE, read_card
from pocket_arcade.agents.puzzle import boards_at_distance, distances
from pocket_arcade.agents.puzzle.approximate.value import cost_network, value_solver
from pocket_arcade.agents.puzzle.approximate.value_search import MOVES_PER_UNIT, CostToGo
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.train.runs.request import Request, learner_class, make_plan


class ExactMoveCosts(CostToGo):
    """A perfect network of the one-pass kind, which asks the solver for the distance after each move."""

    def __init__(self, game):
        super().__init__(game, self._outputs, per_move=True)

    def inputs(self, boards):
        return boards

    def _outputs(self, boards):
        children, excess = self.children(boards), np.full((len(boards), 4), np.nan)
        excess[children.parents, children.actions] = distances(children.boards) - self.floor(children.boards)
        return np.take_along_axis(excess, self.action_order(boards), axis=1) / MOVES_PER_UNIT


@pytest.mark.parametrize("beam", [1, 200])
def test_exact_costs_of_moves_give_shortest_routes(beam):
    cost = ExactMoveCosts(make_game("Puzzle8-v0", {}))
    for distance in (1, 12, 31):
        for board in boards_at_distance(distance, 4, shape=(3, 3), seed=0):
            route = cost.search(board.ravel().astype(np.int16), beam)
            assert route.solved
            assert distances(np.array(route.boards)).tolist() == list(range(distance, 0, -1))


@pytest.mark.slow
def test_a_distilled_network_values_moves_as_its_teacher_values_boards(tmp_path, monkeypatch):
    plan = make_plan(Request("Puzzle8-v0", "value", tuned={"layers": [48, 16], "worlds": 1024}))
    learner = learner_class("value")(plan, torch.device("cpu"), 0)
    learner.env.start()
    for _ in range(150):
        learner.learn_round()
    learner.card().write(tmp_path)
    write_tensors(tmp_path / BEST_FILE, learner.playing_weights(), {})
    monkeypatch.syspath_prepend(ROOT / "tools")
    script, game = importlib.import_module("distil_value"), learner.env.game
    monkeypatch.setattr(script, "WORLDS", 256)

    def error(rounds):
        out = tmp_path / str(rounds)
        script.distil(tmp_path, out, rounds)
        teacher = CostToGo(game, cost_network(game, read_card(tmp_path).layers))
        student = cost_network(game, read_card(out).layers, per_move=True)
        load_weights(teacher.network, tmp_path / BEST_FILE)
        load_weights(student, out / BEST_FILE)
        boards = boards_at_distance(20, 300, shape=(3, 3), seed=1).reshape(300, 9).astype(np.int16)
        after = teacher.children(boards)
        outputs = student(teacher.inputs(boards))[
            after.parents, teacher.action_order(boards)[after.parents, after.actions]
        ]
        costs = teacher.floor(after.boards) + MOVES_PER_UNIT * outputs
        return np.square(costs - teacher.costs(after.boards)).mean()

    assert error(100) < error(1) / 2
    board = boards_at_distance(20, shape=(3, 3), seed=2)[0]
    assert value_solver(str(tmp_path / "100"), 512)(board).length == 20
