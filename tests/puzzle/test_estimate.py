"""The learned estimate: its updates move by move, and its training."""

import importlib

import numpy as np
import pytest
from puzzle.oracle import shuffled
from support import ROOT

from pocket_arcade.agents.puzzle.approximate import estimate
from pocket_arcade.agents.puzzle.approximate.learned_beam import LearnedBeam
from pocket_arcade.agents.puzzle.moves import boards_along


def whole_estimate(weights, side, tiles):
    """In moves, straight from the stored weights."""
    cells = np.arange(side * side)
    sums = weights.bias + weights.hidden[tiles, cells].sum(axis=0)
    hidden = sums.clip(0) @ weights.output[tiles.argmin()] / estimate.HIDDEN_ONE**2
    codes = estimate.displacement_codes(side)[cells, tiles.argsort()]
    first, second, _ = estimate.pair_list(side).T
    pairs = weights.pairs[np.arange(len(first)), codes[first], codes[second]]
    return hidden + (weights.singles[tiles, cells].sum() + pairs.sum()) / estimate.MOVE


@pytest.mark.parametrize(
    ("side", "tap"), [(side, tap) for tap in (False, True) for side in estimate.shipped_sides(tap)]
)
def test_updates_move_by_move_agree_with_the_whole_sum(side, tap):
    weights, board = estimate.load_weights(side, tap), shuffled(side, side, 0)
    beam, gaps = LearnedBeam(estimate.load_estimate(side, tap), board, tap, 1, 20, 20), []
    while not beam.advance(1, 1):
        gaps.append(beam.best_score - whole_estimate(weights, side, boards_along(board, beam.path())[-1]))
    assert len(gaps) > 10
    assert np.ptp(gaps) < 0.1


@pytest.fixture
def fit_estimate(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "tools")
    return importlib.import_module("fit_estimate")


def test_the_stored_weights_give_the_values_that_were_trained(fit_estimate):
    model = fit_estimate.Model(4, False)
    for parameter in model.parameters():
        parameter.data.normal_(
            0, 0.1, generator=fit_estimate.torch.Generator().manual_seed(parameter.numel())
        )
    boards = np.array([shuffled(4, 4, seed).ravel() for seed in range(20)])
    stored = [whole_estimate(model.weights(), 4, tiles) for tiles in boards]
    assert (model(boards) - model.constant).tolist() == pytest.approx(stored, abs=0.2)


@pytest.mark.slow
def test_training_shortens_the_solutions(fit_estimate):
    def mean_length(rate):
        learned = estimate.arranged(fit_estimate.fit(3, False, 6, rate=rate), 3)
        games = [fit_estimate.play(learned, shuffled(3, 3, seed), False, 4) for seed in range(100)]
        return np.mean([len(boards) - 1 if arrived else 60 for boards, arrived in games])

    assert mean_length(fit_estimate.LEARNING_RATE) < 0.85 * mean_length(0)
