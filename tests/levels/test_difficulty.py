import json
from dataclasses import replace

import gymnasium as gym
import numpy as np
import pytest
from levels.levels_boards import ID
from PIL import Image
from scipy.stats import binomtest

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.levels.level_files import read_level
from pocket_arcade.evaluation.difficulty.chart import save_chart
from pocket_arcade.evaluation.difficulty.rating import rate
from pocket_arcade.evaluation.scoring import episode_set

GAMES = 40
POLICIES = """
def first(obs, info):
    return int(info["action_mask"].argmax())

def hurried(obs, info):
    legal = info["action_mask"].nonzero()[0]
    return int(legal[0 if info["moves_left"] > 12 else -1])

class Clumsy:
    slips = False

    def reset(self):
        self.slips = False

    def act(self, obs, info):
        self.slips = not self.slips
        return int(info["action_mask"].argmin() if self.slips else info["action_mask"].argmax())
"""


@pytest.fixture
def rated(cli, tmp_path):
    (tmp_path / "mine.py").write_text(POLICIES)

    def run(*arguments):
        result = cli("difficulty", "--episodes", GAMES, "--json", *arguments)
        assert result.status == 0, result.err
        return [json.loads(line) for line in result.out.splitlines()]

    return run


def moves_to_win(agent, limit):
    """Of each game of level 1, played one by one. A lost game counts as endless."""
    env, moves = gym.make(ID, level=1, moves=limit), []
    player = make_agent(agent, env)
    for seed in episode_set(ID, GAMES, 0, {}).seeds:
        (observation, info), ended = env.reset(seed=seed), False
        while not ended:
            observation, _, ended, _, info = env.step(player.act(observation, info))
        moves.append(limit - info["moves_left"] if info["is_success"] else np.inf)
    return np.array(moves)


@pytest.mark.parametrize("agent", ["heuristic", "mine.py:hurried"])
def test_every_figure_agrees_with_games_played_one_by_one(rated, agent):
    (row,) = rated(1, "--agent", agent, "--pass-rate", 0.6)
    wins, unhurried = int((moves_to_win(agent, 16) <= 16).sum()), moves_to_win(agent, 48)
    low, high = binomtest(wins, GAMES).proportion_ci()
    assert (row["level"], row["agent"], row["moves"], row["pass_rate"]) == (1, agent, 16, wins / GAMES)
    assert (row["pass_rate_low"], row["pass_rate_high"]) == pytest.approx((low, high))
    assert row["ci95"] == pytest.approx(max(wins / GAMES - low, high - wins / GAMES))
    assert row["curve"] == [(unhurried <= limit).mean() for limit in range(49)]
    assert row["best_5_percent_moves"] == np.sort(unhurried)[1]
    fewer, enough = (
        np.isfinite(moves_to_win(agent, row["suggested_moves"] - less)).mean() for less in (1, 0)
    )
    assert fewer < 0.6 <= enough


def test_an_illegal_swap_is_no_move(rated):
    careful, clumsy = rated(1, "--agent", "mine.py:first", "--agent", "mine.py:Clumsy")
    assert careful["curve"] == clumsy["curve"] and careful["pass_rate"] == clumsy["pass_rate"] > 0


def test_a_level_that_cannot_be_won(rated, tmp_path):
    (tmp_path / "far.toml").write_text(
        f"moves = 5\ncolors = 6\nboard = {['....##', '....##', '#####1']}\n[goals]\ncrates = true"
    )
    (row,) = rated("far.toml", "--pass-rate", 0.9)
    assert (row["level"], row["pass_rate"], row["pass_rate_low"]) == ("far.toml", 0, 0) and row["ci95"] > 0.05
    assert row["best_5_percent_moves"] is row["suggested_moves"] is None


def test_the_report_and_the_chart(cli, tmp_path):
    (tmp_path / "$a_{$.toml").write_text('moves = 5\ncolors = 4\nboard = "....."\n[goals]\nred = 3')
    result = cli("difficulty", 1, "$a_{$.toml", "--episodes", 10, "--set", "moves=100", "--out", "chart.PNG")
    assert result.status == 0 and "not people's" in result.out
    assert "Over all 2 levels: heuristic 100.0%" in result.out and "1 First runs" in result.out
    assert Image.open(tmp_path / "chart.PNG").format == "PNG"
    assert "100% " + "#" * 20 in cli("difficulty", 1, "--episodes", 10).out


def test_a_chart_takes_a_file_name_that_is_no_text(tmp_path):
    rating = rate(1, read_level(1), Policy("heuristic"), 2, 0, None, {})
    save_chart([[replace(rating, level="zo\udceb.toml")]], tmp_path / "chart.svg")
    assert "zo\N{REPLACEMENT CHARACTER}.toml" in (tmp_path / "chart.svg").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((1, "missing.toml"), "cannot read the level 'missing.toml'"),
        ((99,), "from 1 to 36"),
        (("--pass-rate", 60), "from 0.001 to 1"),
        (("--pass-rate", "nan"), "from 0.001 to 1"),
        (("--episodes", 0), "episodes must be"),
        (("--out", "chart.gif"), "must end in"),
        (("--set", "level=3"), "name the levels"),
        (("--set", "max_steps=3"), "takes no max_steps"),
        (("--set", "num_starts=3"), "takes no num_starts"),
        (("--set", "moves=0"), "moves must be"),
        (("--agent", "heuristic", "--agent", "nobody"), "no agent 'nobody'"),
    ],
)
def test_bad_input_is_refused_before_any_result(cli, arguments, message):
    result = cli("difficulty", "--json", *arguments)
    assert (result.status, result.out) == (2, "") and message in result.err
