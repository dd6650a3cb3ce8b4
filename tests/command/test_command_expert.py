"""The expert, and the baselines that show the game cannot be won by mashing."""

import runpy

import gymnasium as gym
import numpy as np
import pytest
from support import ROOT

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.command.rules import IMPACT, LANDED, LOCK, SCORE

PRESS, ARCADE = IDS = "CommandInput-v0", "CommandInputArcade-v0"


def expert_returns(env_id, episodes, **options):
    envs = gym.make_vec(env_id, episodes, **options)
    expert, (observations, infos) = make_agent("expert", envs), envs.reset(seed=0)
    returns, playing = np.zeros(episodes), np.ones(episodes, bool)
    while playing.any():
        observations, rewards, ended, _, infos = envs.step(expert.act(observations, infos))
        returns += rewards * playing
        playing &= ~ended
    return returns


@pytest.mark.parametrize("env_id", IDS)
def test_it_scores_ten_in_each_of_a_thousand_episodes(env_id):
    assert (expert_returns(env_id, 1000) == 10).all()


@pytest.mark.parametrize(
    ("env_id", "options"),
    [
        (ARCADE, {"window": 1, "history": False}),
        (PRESS, {"window": 129}),
        (ARCADE, {"window": 129}),
        (PRESS, {"moves": ["360P", "66", "P", "6236P", "236P", "22K", "41236K"]}),
        (ARCADE, {"moves": ["360P", "66", "236P", "236PK", "PK", "[2]8K", "22K", "[4]646P", "5K"]}),
        (ARCADE, {"moves": ["236P", "236K", "236PK"], "window": 1}),
        (
            ARCADE,
            {"moves": ["6P", "236P", "5K", "2K", "63214K", "632146K", "720P", "214P or 41236K (air ok)"]},
        ),
    ],
)
def test_it_is_perfect_under_other_options(env_id, options):
    if "moves" in options:
        options = options | {"moves": {move: move for move in options["moves"]}}
    assert (expert_returns(env_id, 20, **options) == 10).all()


@pytest.mark.parametrize("env_id", IDS)
def test_it_repeats_dropped_inputs(env_id):
    assert expert_returns(env_id, 50, drop_chance=0.2).mean() > 9.8


def can_score(game, observation):
    """Tries every sequence of actions up to the impact."""
    frontier, actions = observation[None], game.action_space.n
    for _ in range(observation[IMPACT]):
        state = game.new_state(len(frontier) * actions)
        state.observation[:] = frontier.repeat(actions, axis=0)
        game.step(state, np.tile(np.arange(actions), len(frontier)), np.ones(len(state.move), bool))
        if state.episodes.reward.any():
            return True
        rows = state.observation[state.observation[:, LOCK] == 0]
        frontier = rows[np.unique(rows.view(f"V{rows.strides[0]}"), return_index=True)[1]]
    return False


@pytest.mark.parametrize(
    ("env_id", "frames_left"), [(PRESS, 2), (PRESS, 5), (ARCADE, 1), (ARCADE, 2), (ARCADE, 3)]
)
def test_after_anyone_it_scores_whenever_that_is_still_possible(env_id, frames_left, worlds=120):
    envs, rng = gym.make_vec(env_id, worlds), np.random.default_rng(frames_left)
    expert, (observations, infos) = make_agent("expert", envs), envs.reset(seed=0)
    possible, first_scores = {}, {}
    while len(first_scores) < worlds:
        taken_over = observations[:, IMPACT] <= frames_left
        for world in np.flatnonzero(
            (observations[:, IMPACT] == frames_left) & (observations[:, LANDED] == 0)
        ):
            possible[world] = can_score(envs.game, observations[world])
        stirring = rng.choice([0, 1, 2, 2, 3, 3, 4, 5, 5], worlds)
        observations, *_, infos = envs.step(np.where(taken_over, expert.act(observations, infos), stirring))
        for world in np.flatnonzero(observations[:, LANDED] == 1):
            first_scores.setdefault(world, observations[world, SCORE] == 1)
    assert first_scores == possible
    assert 0 < sum(possible.values()) < worlds


def test_blind_play_stays_low():
    figures = runpy.run_path(ROOT / "benchmarks" / "command_baselines.py")["returns"]
    for env_id in IDS:
        returns = figures(env_id, episodes=60)
        assert max(returns["random"], *returns["one move"].values()) < 1.5
        assert 2 < returns["untimed counter"] < 5
