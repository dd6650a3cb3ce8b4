"""The script that fits the route solver's weights."""

import importlib
import json
import shutil

import numpy as np
import pytest
from support import ROOT

from pocket_arcade.agents.match3.beam import Beam, Problem
from pocket_arcade.agents.match3.weights import WEIGHTS_FILE, Weights


@pytest.fixture
def script(monkeypatch, tmp_path):
    monkeypatch.syspath_prepend(ROOT / "tools")
    module = importlib.import_module("fit_match3_weights")
    monkeypatch.setattr(module, "WEIGHTS_FILE", tmp_path / WEIGHTS_FILE.name)
    shutil.copy(WEIGHTS_FILE, module.WEIGHTS_FILE)
    return module


def mean_moves(factors):
    """To the maximum, on boards that the script never sees. A miss counts as 80 moves."""
    moves = []
    for board in np.random.default_rng(3).integers(0, 6, (30, 5, 6)):
        beam = Beam(Problem(board, 6, True, False, 80), 300, factors)
        while beam.best.gain < beam.most and not beam.is_spent:
            beam.advance(300)
        moves.append(beam.best.moves if beam.best.gain == beam.most else 80)
    return np.mean(moves)


@pytest.mark.slow
def test_fitting_shortens_routes_and_keeps_the_other_objective(script, monkeypatch):
    arguments = ["fit", "combos", "--afresh", "--rounds", "2", "--boards", "200", "--beam", "300"]
    monkeypatch.setattr("sys.argv", arguments)
    script.main()
    before, after = (json.loads(file.read_text()) for file in (WEIGHTS_FILE, script.WEIGHTS_FILE))
    assert after["tiles"] == before["tiles"]
    assert after["combos"] != before["combos"]
    fitted = np.array([after["combos"][name] for name in Weights._fields])
    assert mean_moves(fitted) < 0.9 * mean_moves(script.first_guess(by_combos=True))
