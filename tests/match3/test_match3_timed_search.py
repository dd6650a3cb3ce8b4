"""`seconds=`, on a clock that counts routes, so that no result depends on the computer's speed."""

from types import SimpleNamespace

import numpy as np
import pytest
from match3.test_match3_solver import best_by_brute_force, replayed

from pocket_arcade.agents.match3 import solve, solver
from pocket_arcade.agents.match3.beam import Beam
from pocket_arcade.envs.match3.boards import read_board

HARD = read_board("LDLLGDDHHHRLHBHHGHRLHHBHLGBRDR")  # 9 combos at most


@pytest.fixture
def clock(monkeypatch):
    clock, advance = SimpleNamespace(now=0.0, widest=0, seconds_per_route=lambda width: 1e-6), Beam.advance

    def timed_advance(beam, width):
        gains = advance(beam, width)
        clock.now += 1e-4 + beam.size * clock.seconds_per_route(width)
        clock.widest = max(clock.widest, width)
        return gains

    monkeypatch.setattr(Beam, "advance", timed_advance)
    monkeypatch.setattr(solver, "perf_counter", lambda: clock.now)
    return clock


def test_more_time_finds_a_shorter_route(clock):
    quick, patient = (solve(HARD, seconds=seconds) for seconds in (0, 2))
    assert replayed(HARD, quick) == (quick.combos, quick.tiles)
    assert replayed(HARD, patient) == (9, patient.tiles)
    assert (patient.combos, -patient.moves) > (quick.combos, -quick.moves)


def test_enough_time_is_never_worse_than_the_default(clock):
    for board in np.random.default_rng(0).integers(0, 5, (2, 4, 5)):
        usual, timed = solve(board), solve(board, seconds=3)
        assert (timed.combos, -timed.moves) >= (usual.combos, -usual.moves)


@pytest.mark.parametrize("slowdown", [1, 3])
def test_the_time_is_used_and_kept_even_if_wide_beams_are_slower(clock, slowdown):
    clock.seconds_per_route = lambda width: 1e-6 * (slowdown if width > 10_000 else 1)
    solve(HARD, seconds=1)
    assert 0.95 < clock.now < 1.05


def test_a_route_with_a_new_ending_is_one_drag_and_clears_what_was_counted(clock, monkeypatch):
    openings, after = [], solver._after
    monkeypatch.setattr(solver, "_after", lambda *given: openings.append(given[1]) or after(*given))
    first, solution = (solve(HARD, seconds=seconds, beam=300) for seconds in (0, 1))
    cells = [6 * row + column for row, column in solution.path]
    assert any(len(opening) > 1 and cells[: len(opening)] == opening for opening in openings)
    assert (abs(np.diff(solution.path, axis=0)).sum(axis=1) == 1).all()
    assert replayed(HARD, solution) == (9, solution.tiles)
    assert (solution.combos, -solution.moves) > (first.combos, -first.moves)


def test_beam_caps_the_width(clock):
    solve(HARD, seconds=0.3, beam=1000)
    assert clock.widest == 1000


@pytest.mark.parametrize("objective", ["combos", "tiles"])
def test_a_proof_ends_the_search_early(clock, objective):
    for board in np.random.default_rng(1).integers(0, 4, (4, 3, 4)):
        solution = solve(board, objective=objective, max_moves=4, seconds=60)
        best = best_by_brute_force(board.tolist(), 4, False, objective)
        assert (getattr(solution, objective), -len(solution.path)) == best
    assert clock.now < 1


@pytest.mark.parametrize("seconds", [-1, float("nan"), float("inf"), 86_401, "1", True])
def test_unfit_times_are_refused(seconds):
    with pytest.raises(ValueError, match="seconds"):
        solve(HARD, seconds=seconds)
