"""Regrets and the share of optimal moves, against a breadth-first search that is written here."""

import csv
from functools import cache
from pathlib import Path

import gymnasium as gym
import numpy as np
import pygame
import pytest

import pocket_arcade as pa
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.display.drawing import BAD, GOOD, MARGIN
from pocket_arcade.evaluation import baselines, optimality
from pocket_arcade.film import filming
from pocket_arcade.marks import TICK_WIDTH

ID, SMALL = "Puzzle8-v0", {"rows": 2, "columns": 3, "max_steps": 40}


@cache
def true_distances(tap):
    """Of every 2x3 board. A tap slides up to two tiles of a row."""
    found = {(1, 2, 3, 4, 5, 0): 0}
    for board in (queue := list(found)):
        blank = board.index(0)
        ways = [[(blank + 3) % 6]]
        ways += [
            [blank + side * far for far in range(1, n + 1)] for side in (-1, 1) for n in (1, 2)[: 1 + tap]
        ]
        for way in ways:
            if way == ways[0] or way[-1] // 3 == blank // 3:
                tiles = list(board)
                for here, there in zip([blank, *way], way, strict=False):
                    tiles[here], tiles[there] = tiles[there], 0
                if tuple(tiles) not in found:
                    found[tuple(tiles)] = found[board] + 1
                    queue.append(tuple(tiles))
    return found


def clumsy(env_id, mistakes=0.4):
    """Its action depends on the board and the step, and is sometimes wrong or masked."""
    env = gym.make(env_id, **SMALL).unwrapped
    tap, count = "Tap" in env_id, int(env.action_space.n)

    @cache
    def best(board):
        def left(action):
            env.reset(options={"board": np.reshape(board, (2, 3))})
            return true_distances(tap)[tuple(env.step(action)[0].tolist())]

        return min(range(count), key=left)

    class Clumsy:
        def reset(self):
            self.step = 0

        def act(self, obs, info):
            self.step += 1
            rng = np.random.default_rng([self.step, *obs.tolist()])
            return rng.integers(count) if rng.random() < mistakes else best(tuple(obs.tolist()))

    return Clumsy()


def true_regrets(env_id, policy, seed):
    env, distances = gym.make(env_id, **SMALL), true_distances("Tap" in env_id)
    (obs, info), over = env.reset(seed=seed), False
    left = [distances[tuple(obs.tolist())]]
    policy.reset()
    while not over:
        obs, _, terminated, truncated, info = env.step(policy.act(obs, info))
        over = terminated or truncated
        left.append(distances[tuple(obs.tolist())])
    return 1 + np.diff(left)


@pytest.mark.parametrize("env_id", [ID, "Puzzle15Tap-v0"])
def test_regrets_and_their_share_are_exact(env_id):
    policy = clumsy(env_id, 0.6)
    result = pa.evaluate(policy, env_id, 20, **SMALL)
    regrets = [true_regrets(env_id, policy, seed) for seed in result.seeds]
    every = np.concatenate(regrets)
    assert 0 < result.success_rate < 1
    assert set(every) == {0, 1, 2}
    assert [result.regrets(number).tolist() for number in range(20)] == [one.tolist() for one in regrets]
    assert (result.optimal_share, result.optimal_share_steps) == (
        pytest.approx(np.mean(every == 0)),
        len(every),
    )
    won = [one.sum() for one, success in zip(regrets, result.successes, strict=True) if success]
    assert result.excess_moves == pytest.approx(np.mean(won))


@pytest.mark.parametrize("env_id", [ID, "Puzzle15Tap-v0"])
def test_a_sampled_share_is_close_and_repeatable(env_id, monkeypatch):
    policy = clumsy(env_id, 0.8)
    exact = pa.evaluate(policy, env_id, 40, **SMALL)
    monkeypatch.setattr(optimality, "SAMPLED_FAILURES", 12)
    monkeypatch.setattr(optimality, "SAMPLED_STEPS", 700)
    first, again = (pa.evaluate(policy, env_id, 40, **SMALL) for _ in range(2))
    assert first.optimal_share == again.optimal_share == pytest.approx(exact.optimal_share, abs=0.04)
    assert first.optimal_share_steps < exact.optimal_share_steps
    assert "from a sample" in repr(first)
    assert "from a sample" not in repr(exact)


def test_the_command_writes_every_regret(cli):
    cli("eval", ID, "--agent", "heuristic", "--episodes", 3, "--regrets", "regrets.csv")
    rows = list(csv.DictReader(Path("regrets.csv").read_text().splitlines()))
    result = pa.evaluate("heuristic", ID, 3)
    assert [int(row["regret"]) for row in rows] == np.concatenate([*map(result.regrets, range(3))]).tolist()


@pytest.mark.parametrize(
    "arguments", [("eval", "Puzzle24-v0", "--regrets", "r.csv"), ("watch", "Match3Swap-v0", "--regret")]
)
def test_regrets_are_refused_at_once_where_best_play_is_unknown(cli, arguments):
    result = cli(*arguments)
    assert (result.status, result.out) == (2, "")
    assert "not known" in result.err


def test_watch_marks_each_mistake():
    policy = clumsy(ID)
    regrets = true_regrets(ID, policy, 2)
    with filming(Policy(policy), ID, SMALL, 2, regret=True) as film:
        *_, last = film.frames
    row = last.get_height() - 9
    ticks = [last.get_at((MARGIN + step * TICK_WIDTH, row)) for step in range(len(regrets))]
    assert ticks == [pygame.Color(BAD if regret else GOOD) for regret in regrets]
    assert 0 < np.count_nonzero(regrets) < len(regrets)


@pytest.fixture
def expert_episodes(monkeypatch, tmp_path):
    """An empty cache of baselines, and the number of episodes in each run of the expert."""
    counts, play = [], baselines.play_policy

    def counting(env_id, options, seeds, policy, *others, **how):
        counts.extend([len(seeds)] * (policy.name == "expert"))
        return play(env_id, options, seeds, policy, *others, **how)

    monkeypatch.setattr(baselines, "play_policy", counting)
    monkeypatch.setattr("pocket_arcade.evaluation.cache.cache_folder", lambda: tmp_path)
    return counts


def test_the_expert_plays_an_episode_once_for_each_seed_and_options(expert_episodes):
    for episodes, seed, options in [(3, 1, {}), (3, 1, {"observation": "flat"}), (5, 1, {}), (3, 2, {})]:
        result = pa.evaluate("random", ID, episodes, seed, **SMALL, **options)
        starts = [gym.make(ID, **SMALL).reset(seed=one)[0] for one in result.seeds]
        assert -result.expert_return == np.mean([true_distances(False)[tuple(one)] for one in starts])
    pa.evaluate("random", ID, 4, 1, scramble=3, **SMALL)
    assert expert_episodes == [3, 2, 3, 4]


def test_a_damaged_cache_costs_only_the_work(expert_episodes, tmp_path):
    before = pa.evaluate("heuristic", ID, 3, 1, **SMALL).summary
    for path in (tmp_path / "baselines").iterdir():
        path.write_text(path.read_text()[:-4])
    assert pa.evaluate("heuristic", ID, 3, 1, **SMALL).summary == before
    assert expert_episodes == [3, 3]
