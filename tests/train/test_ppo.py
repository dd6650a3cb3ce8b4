"""The parts of PPO, each against a plain version of itself."""

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.train.ppo import Rollout, advantages
from pocket_arcade.train.runs.actor_critic import draw
from pocket_arcade.train.runs.muon import orthogonalised
from pocket_arcade.train.runs.novelty import Novelty
from pocket_arcade.train.runs.request import Request, learner_class, make_plan
from pocket_arcade.train.runs.reward_scale import RewardScale
from pocket_arcade.train.runs.self_imitation import LEAD_UP_STEPS, lead_ups

IDS = [env_id for spec in OUR_GAMES for env_id in spec.ids]


def started(env_id, options, **tuned):
    tuned = {"worlds": 8, "batch_size": 16, "rollout_steps": 7} | tuned
    plan = make_plan(Request(env_id, options=options, tuned=tuned, features="raw"))
    learner = learner_class("ppo")(plan, torch.device("cpu"), 0)
    learner.env.start()
    return learner


@given(st.integers(0, 999), st.floats(0, 1), st.floats(0, 1))
def test_an_advantage_is_the_discounted_sum_of_td_errors_within_its_episode(seed, gamma, decay):
    rng = np.random.default_rng(seed)
    rewards, values, cut_values = (rng.normal(size=(steps, 3)).astype(np.float32) for steps in (6, 7, 6))
    ended = rng.random((6, 3)) < 0.3
    cut_values *= ended & (rng.random((6, 3)) < 0.5)
    errors = rewards + gamma * np.where(ended, cut_values, values[1:]) - values[:-1]
    found = advantages(Rollout(None, None, None, None, rewards, ended, values, cut_values), gamma, decay)
    for step, world in np.ndindex(6, 3):
        last = next((later for later in range(step, 6) if ended[later, world]), 5)
        expected = sum((gamma * decay) ** (at - step) * errors[at, world] for at in range(step, last + 1))
        assert found[step, world] == pytest.approx(expected, abs=1e-4)


def test_a_truncated_episode_is_valued_at_its_last_state_and_a_finished_one_at_zero():
    learner = started(
        "Puzzle8-v0", {"rows": 2, "columns": 2, "max_steps": 3}, worlds=64, **{"aids.first_scramble": 0}
    )
    outcomes, step = [], learner.env.step
    learner.env.step = lambda actions: outcomes.append(step(actions)) or outcomes[-1]
    rollout = learner._play()
    for outcome, cut_values in zip(outcomes, rollout.cut_values, strict=True):
        expected = np.zeros(64)
        if len(outcome.cut):
            expected[outcome.cut] = learner.policy.values(outcome.last_inputs)
        assert cut_values == pytest.approx(expected)
    assert 0 < np.count_nonzero(rollout.cut_values) < np.count_nonzero(rollout.ended)


def test_draws_follow_the_softmax_of_the_legal_scores():
    scores = np.tile(np.float32([500, 1, 0, 2, 900, 7]), (20_000, 1))
    allowed = np.tile([False, True, True, True, False], (20_000, 1))
    actions, log_chances = draw(scores, allowed, np.random.default_rng(0))
    chances = np.array([0, np.e, 1, np.e**2, 0]) / (1 + np.e + np.e**2)
    assert np.bincount(actions, minlength=5) / 20_000 == pytest.approx(chances, abs=0.01)
    assert np.exp(log_chances) == pytest.approx(chances[actions], abs=1e-6)


@pytest.mark.parametrize(
    ("env_id", "options"), [*((env_id, {}) for env_id in IDS), ("BallDodge-v0", {"continuous": True})]
)
def test_the_update_starts_from_the_probabilities_and_values_of_the_rollout(env_id, options):
    learner = started(env_id, options | {"max_steps": 5})
    learner.learn_round()
    rollout = learner._play()
    log_chances, _, values = learner.policy(
        *(torch.as_tensor(column).flatten(0, 1) for column in rollout[:3])
    )
    assert log_chances.detach().numpy() == pytest.approx(rollout.log_chances.ravel(), abs=1e-4)
    assert values.detach().numpy() == pytest.approx(rollout.values[:-1].ravel(), abs=1e-4)


def test_weight_decay_shrinks_a_weight_that_gets_no_gradient():
    learner = started("Puzzle8-v0", {}, weight_decay=0.5, learning_rate=0.1, epochs=3, batch_size=1000)
    unused = learner.network.get_parameter("layers.2.table").detach()[:, -1]  # an output that is padding
    before = unused.clone()
    learner.learn_round()
    assert before.all()
    torch.testing.assert_close(unused, before * 0.95**3, atol=0, rtol=1e-5)


def test_ids_whose_observations_have_one_form_have_one_recipe():
    def recipe(env_id, **options):
        plan = make_plan(Request(env_id, options=options, features="raw"))
        return plan.settings, plan.aids

    assert recipe("Puzzle8-v0", rows=4, columns=4) == recipe("Puzzle15-v0") == recipe("Puzzle15Tap-v0")
    assert recipe("Match3-v0") == recipe("Match3Combo-v0") != recipe("Match3Swap-v0")
    assert recipe("Match3Swap-v0", rows=12, columns=12) == recipe("Match3Levels-v0")
    assert recipe("CommandInput-v0")[0] == recipe("Puzzle8-v0", observation="flat")[0]


@pytest.mark.parametrize("shape", [(48, 16), (16, 48), (64, 600)])
def test_muons_update_is_near_the_orthogonal_factor(shape):
    matrix = torch.randn(shape, generator=torch.Generator().manual_seed(0)) * 1e-4
    left, _, right = torch.linalg.svd(matrix, full_matrices=False)
    assert torch.linalg.matrix_norm(orthogonalised(matrix) - left @ right, 2) < 0.4


def test_rewards_of_any_size_come_to_one_scale():
    rewards, ended = np.ones((4, 2)), np.array([[False] * 2, [True] * 2] * 2)
    assert RewardScale(2, 0.5).update(10 * rewards, ended) == pytest.approx(np.sqrt((10**2 + 15**2) / 2))
    assert RewardScale(2, 0.5).update(0 * rewards, ended) == 1


def test_a_rare_reward_keeps_its_own_size():
    ended = np.arange(500)[:, None] == 499
    assert RewardScale(1, 0.99).update(-7.0 * ended, ended) == pytest.approx(7)


def test_an_input_is_new_again_beside_another_flag():
    flags = [[1, 0]] * 6 + [[0, 1]] * 3
    inputs = np.float32([[[*flag, step % 2]] for step, flag in enumerate(flags)])
    bonus = Novelty(3).bonus(inputs, np.zeros((9, 1), np.bool_))[:, 0]
    assert bonus == pytest.approx([1, 0, 2**-0.5, 0, 3**-0.5, 0, 1, 0, 0])


def test_lead_ups_end_at_an_unexpected_reward_and_stay_in_its_episode():
    rewards, values, ended = np.zeros((3, 20, 3))
    rewards[15], values[15, 1], ended[12, 2] = 1, 0.9, 1
    marked = [np.flatnonzero(steps).tolist() for steps in lead_ups(rewards, values, ended).T]
    assert marked == [list(range(16 - LEAD_UP_STEPS, 16)), [], [13, 14, 15]]


@pytest.mark.parametrize("env_id", ["Puzzle15-v0", "Match3Swap-v0", "BallDodge-v0"])
def test_a_short_run_still_makes_hundreds_of_updates(env_id):
    short, whole = (
        make_plan(Request(env_id, steps=steps, features="raw")).settings for steps in (200_000, None)
    )
    assert 200_000 / short["batch_size"] >= 500 > 200_000 / whole["batch_size"]
    assert short["worlds"] * short["rollout_steps"] == 4 * short["batch_size"]
    for length in ({"tuned": {"steps": 200_000}}, {"minutes": 0.02}):
        assert (
            make_plan(Request(env_id, features="raw", **length)).settings["batch_size"] == short["batch_size"]
        )
