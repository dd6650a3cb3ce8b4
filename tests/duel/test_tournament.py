"""Round robins and their ratings."""

import json

import numpy as np
import pytest
from scipy.optimize import minimize

import pocket_arcade as pa
from pocket_arcade.evaluation.elo import ratings


def chances(elo):
    return 1 / (1 + 10 ** ((elo[None] - elo[:, None]) / 400))


def test_ten_wins_to_one_are_400_points():
    elo, low, high = ratings(np.array([[0, 90], [0, 0]]), np.array([[0, 19], [19, 0]]), 0)
    assert elo == pytest.approx([1700, 1300])  # 100 points to 10, with half of a win each way
    assert (low < elo).all() and (elo < high).all()


def test_ratings_are_the_most_likely_ones_even_with_perfect_records():
    wins = np.array([[0, 50, 50, 10], [0, 0, 30, 45], [0, 15, 0, 50], [40, 5, 0, 0]])
    draws = 50 - wins - wins.T
    elo, low, high = ratings(wins, draws, 0)
    best = minimize(lambda elo: -((wins + draws / 2 + 0.5) * np.log(chances(400 * elo))).sum(), np.zeros(4)).x
    assert elo == pytest.approx(1500 + 400 * (best - best.mean()), abs=0.1)
    assert (high - low > 10).all()


@pytest.mark.slow
@pytest.mark.parametrize(
    ("agents", "spread", "rounds"), [(2, 100, 10), (3, 150, 60), (5, 300, 1), (5, 800, 10), (7, 500, 3)]
)
def test_intervals_hold_the_true_ratings(agents, spread, rounds, monkeypatch):
    monkeypatch.setattr("pocket_arcade.evaluation.elo.RESAMPLES", 200)
    true, rng, held = 1500 + np.linspace(-spread, spread, agents), np.random.default_rng(0), []
    for seed in range(100):
        upper = np.triu(rng.binomial(rounds, chances(true)), 1)
        _, low, high = ratings(upper + np.triu(rounds - upper, 1).T, np.zeros_like(upper), seed)
        held.append((low < true) & (true < high))
    print(np.mean(held, axis=0))
    assert np.mean(held, axis=0).min() >= 0.9


def test_the_command_gives_win_rates_and_no_script_beats_all_the_others(cli):
    line = "tournament", "random", "rusher", "zoner", "blocker", "--rounds", 200
    rows = {row["agent"]: row for row in map(json.loads, cli(*line, "--json").out.splitlines())}
    assert list(rows)[-1] == "random"
    for winner, loser in [("rusher", "zoner"), ("zoner", "blocker"), ("blocker", "rusher")]:
        won, drawn = rows[winner]["win_rates"][loser], rows[winner]["draw_rates"][loser]
        assert 0.5 < rows[winner]["win_intervals"][loser][0] <= won
        assert won + drawn + rows[loser]["win_rates"][winner] == pytest.approx(1)


def test_any_policy_takes_part_in_either_order():
    class Idle:
        def act(self, obs, info):
            return 0

    agents = {"rusher": "rusher", "object": Idle(), "class": Idle}
    result = pa.tournament(agents, rounds=2, max_steps=300)
    assert result.rows[0]["agent"] == "rusher"
    assert result.rows[0]["win_rates"] == {"object": 1, "class": 1}
    assert result.rows[1]["elo"] == pytest.approx(result.rows[2]["elo"])
    assert "100%" in str(result).splitlines()[1]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("rusher", "needs 2 to 64"),
        ("rusher rusher", "two agents are named rusher"),
        ("expert zoner nobody", "no agent 'nobody'"),
        ("rusher zoner --rounds 0", "rounds"),
        ("rusher zoner --set opponent=random", "no option opponent"),
        ("rusher zoner --set damage_reward=1", "wins alone"),
    ],
)
def test_a_bad_tournament_is_refused(cli, words, message):
    result = cli("tournament", *words.split())
    assert (result.status, result.out) == (2, "")
    assert message in result.err
