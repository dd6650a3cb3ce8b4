"""What `gym.make_vec(id, n)` promises. The reference is `SyncVectorEnv` over single environments."""

import copy
import pickle
from itertools import combinations

import gymnasium as gym
import numpy as np
import pytest
from gymnasium.error import ResetNeeded
from gymnasium.vector import AutoresetMode
from gymnasium.wrappers import vector as wrappers
from trials import (
    arrays_in,
    assert_same,
    difference,
    every_game,
    every_id,
    every_setup,
    random_action,
    rollout,
)

from pocket_arcade.envs.core.state import leaves
from pocket_arcade.envs.core.vector import ArcadeVectorEnv

WORLDS = 5
SOME = np.array([True, False, False, True, False])


def native_and_reference(env_id, mode=AutoresetMode.NEXT_STEP, **options):
    native = gym.make_vec(env_id, WORLDS, autoreset_mode=mode, **options)
    assert isinstance(native, ArcadeVectorEnv)
    return native, gym.make_vec(env_id, WORLDS, "sync", {"autoreset_mode": mode}, **options)


def tour(envs, steps=40):
    """Plays across episodes, with partial resets that put the worlds out of step."""
    chance, results = np.random.default_rng(0), [envs.reset(seed=11)]
    for step in range(steps):
        results.append(envs.step(random_action(envs, chance)))
        ended = results[-1][2] | results[-1][3]
        if envs.metadata["autoreset_mode"] is AutoresetMode.DISABLED and ended.any():
            results.append(envs.reset(options={"reset_mask": ended}))
        if step in (2, 9):
            results.append(envs.reset(seed=step if step == 9 else None, options={"reset_mask": SOME}))
        if step == 20:
            results.append(envs.reset(seed=[4, None, 2**70, None, 4]))
    return [*results, envs.reset()]


@every_setup
@pytest.mark.parametrize("mode", AutoresetMode)
@pytest.mark.parametrize("cut", [None, 4])
def test_the_batch_plays_exactly_as_the_reference(env_id, options, mode, cut):
    native, reference = native_and_reference(env_id, mode, max_steps=7, max_episode_steps=cut, **options)
    assert_same(tour(native), tour(reference))


@every_setup
def test_whole_episodes_match_the_reference(env_id, options):
    native, reference = native_and_reference(env_id, **options)
    for name in ("observation_space", "action_space", "single_observation_space", "single_action_space"):
        assert getattr(native, name) == getattr(reference, name)
    assert native.metadata == reference.metadata
    assert_same(tour(native, 210), tour(reference, 210))


@every_id
@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_frames_and_masks_match_the_reference(env_id, mode):
    native, reference = native_and_reference(env_id, render_mode=mode)
    tour(native, 5), tour(reference, 5)
    assert_same(native.render(), reference.render())
    assert_same(native.action_masks(), np.stack(reference.call("action_masks")))
    assert_same(native.call("action_masks"), reference.call("action_masks"))
    assert native.get_attr("render_mode") == reference.get_attr("render_mode")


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

    assert_same(*map(play, native_and_reference(env_id, max_steps=4)))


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


@every_id
@pytest.mark.parametrize("mode", AutoresetMode)
def test_no_result_shares_memory_with_the_state_or_another_result(env_id, mode):
    envs = gym.make_vec(env_id, WORLDS, autoreset_mode=mode, max_steps=2)
    returned = list(arrays_in([tour(envs, 3), envs.action_masks()]))
    own = [*leaves(envs.batch.state), envs.batch.everyone, SOME]
    assert not any(np.may_share_memory(one, other) for one, other in combinations(returned, 2))
    assert not any(np.may_share_memory(one, other) for one in returned for other in own)


@every_id
def test_one_bad_action_or_seed_changes_no_world(env_id):
    envs = gym.make_vec(env_id, 3, max_steps=1)
    envs.reset(seed=0)
    for _ in range(2):  # the second time, every world is waiting for its autoreset
        before, count = envs.get_state(), envs.single_action_space.n
        for actions in ([0, 0, count], [0, -1, 0], [0, 0, 2**32], [0.0] * 3, [0, 0], [[0] * 3], 0, None):
            with pytest.raises(ValueError, match="expected 3 actions"):
                envs.step(actions)
        for seed in ([1, 2, -3], [1, 2], -1, 0.5, "abc", np.array(0.5)):
            with pytest.raises(ValueError, match="seed"):
                envs.reset(seed=seed)
        for mask in ([True] * 3, np.ones(3), np.ones(2, bool), np.zeros(3, bool)):
            with pytest.raises((TypeError, ValueError), match="reset_mask"):
                envs.reset(seed=1, options={"reset_mask": mask})
        assert envs.get_state() == before
        envs.step([0, 0, 0])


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


@every_setup
@pytest.mark.parametrize("threads", [2, 8])
def test_threads_change_no_result(env_id, options, threads):
    alone, shared = (gym.make_vec(env_id, WORLDS, max_steps=9, threads=n, **options) for n in (1, threads))
    assert_same(tour(shared), tour(alone))
    shared.close()


@every_id
def test_copies_and_states_keep_the_future_of_every_world(env_id):
    envs = gym.make_vec(env_id, WORLDS, max_steps=80, threads=2)
    envs.reset(seed=0)
    rollout(envs, 80)  # some worlds now wait for their autoreset
    twins, state = [copy.deepcopy(envs), pickle.loads(pickle.dumps(envs))], envs.get_state()
    future = rollout(envs, 80)
    envs.set_state(state)
    for twin in (*twins, envs):
        assert_same(rollout(twin, 80), future)
    envs.set_state(state, seed=99)
    assert difference(rollout(envs, 80), future)
