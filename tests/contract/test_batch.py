"""What `gym.make_vec(id, n)` promises, beyond the checks that any game must pass."""

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.wrappers import vector as wrappers
from trials import (
    assert_same,
    difference,
    every_game,
    rollout,
)

from pocket_arcade.contract.batches import SOME, WORLDS, native_and_reference
from pocket_arcade.contract.checks import Setup


@every_game
@pytest.mark.parametrize(
    "wrap",
    [
        wrappers.RecordEpisodeStatistics,
        wrappers.DictInfoToList,
        wrappers.FlattenObservation,
        wrappers.NormalizeObservation,
        wrappers.NormalizeReward,
        lambda envs: wrappers.ClipReward(envs, -0.5, 0.5),
        lambda envs: wrappers.DtypeObservation(envs, np.int32),
        lambda envs: wrappers.TransformAction(envs, lambda actions: actions[::-1]),
    ],
)
def test_gymnasiums_vector_wrappers_work(env_id, wrap):
    def play(envs):
        envs = wrap(envs)
        results = [envs.reset(seed=0), *rollout(envs, 12)]
        for *_, info in results:
            if "episode" in info:
                del info["episode"]["t"]  # the time of day
        return results

    assert_same(*map(play, native_and_reference(Setup(env_id), max_steps=4)))


def test_wrappers_of_single_worlds_need_the_sync_mode():
    singly = [gym.wrappers.FlattenObservation]
    with pytest.raises(gym.error.Error, match="wrappers"):
        gym.make_vec("Puzzle8-v0", 2, wrappers=singly)
    assert gym.make_vec("Puzzle8-v0", 2, "sync", wrappers=singly).reset()[0].shape == (2, 81)


@every_game
def test_the_reset_mask_stays_in_the_callers_dict(env_id):
    envs, options = gym.make_vec(env_id, WORLDS), {"reset_mask": SOME}
    envs.reset()
    envs.reset(options=options)
    assert options["reset_mask"] is SOME


@every_game
def test_a_world_that_is_not_in_an_episode_is_never_stepped(env_id):
    envs = gym.make_vec(env_id, WORLDS, autoreset_mode="Disabled", max_steps=1)
    with pytest.raises(ResetNeeded):
        envs.step([0] * WORLDS)
    with pytest.raises(ResetNeeded):
        envs.reset(options={"reset_mask": SOME})
    envs.reset()
    envs.step([0] * WORLDS)
    with pytest.raises(ResetNeeded, match="world 0 has ended"):
        envs.step([0] * WORLDS)


@every_game
def test_actions_may_have_any_integer_type_and_layout(env_id):
    def state_after(actions):
        envs = gym.make_vec(env_id, 3)
        envs.reset(seed=0)
        envs.step(actions)
        return envs.get_state()

    forms = [(1, 0, 2), np.array([1, 0, 2], np.uint8), np.array([2, 9, 0, 9, 1], ">i4")[::-2]]
    assert {state_after(form) for form in forms} == {state_after([1, 0, 2])}


@every_game
def test_set_state_with_a_seed_draws_a_new_future(env_id):
    envs = gym.make_vec(env_id, WORLDS, max_steps=80)
    envs.reset(seed=0)
    state, future = envs.get_state(), rollout(envs, 160)
    envs.set_state(state, seed=99)
    assert difference(rollout(envs, 160), future)
