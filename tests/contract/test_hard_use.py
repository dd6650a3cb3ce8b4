"""Arbitrary options, actions and states get a clear error or a right answer, with bounds checks on."""

import inspect
import json
import math
import re
import sys
from functools import cache

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from support import run_python
from trials import IDS, ONE_ID_A_GAME, every_game, every_id, rollout, started

from pocket_arcade.envs.core.batch import Snapshot
from pocket_arcade.envs.core.state import leaves

SCALARS = st.none() | st.booleans() | st.integers() | st.integers(-2, 12) | st.floats() | st.text(max_size=8)
ARRAYS = arrays.arrays(
    st.sampled_from([np.int8, np.int64, np.uint64, np.float32, np.bool_]), arrays.array_shapes(min_dims=0)
)
ANYTHING = st.recursive(
    SCALARS | ARRAYS | st.binary(max_size=4),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=6,
)


@cache
def refusals(env_id):
    """What each option says to a value that makes no sense."""
    messages = {}
    for name in inspect.signature(gym.make(env_id).unwrapped.game_class).parameters:
        with pytest.raises(ValueError, match=name) as refusal:
            gym.make(env_id, **{name: object()})
        messages[name] = str(refusal.value)
    return messages


def stated_range(message):
    if found := re.search(r"(whole )?number from (\S+) to (\S+), not", message):
        return [(int if found[1] else float)(end.replace(",", "")) for end in found.groups()[1:]]
    return None


def stated_values(message):
    """Values that a refusal says would do, with a taste for the ends of a range."""
    if ends := stated_range(message):
        return st.sampled_from(ends) | (st.integers if isinstance(ends[0], int) else st.floats)(*ends)
    if found := re.search(r"one of (.*), not", message):
        return st.sampled_from(found[1].split(", "))
    return st.booleans()


def assert_plays_soundly(env, steps):
    for observation, *outcome, _ in rollout(env, steps):
        assert observation in env.observation_space
        assert np.isfinite(outcome).all()
    assert all(np.isfinite(array).all() for array in leaves(env.batch.state))


@every_id
@settings(max_examples=25)
@given(data=st.data())
def test_any_mix_of_stated_values_plays_or_is_refused(env_id, data):
    stated = {name: stated_values(message) for name, message in refusals(env_id).items()}
    names = data.draw(st.lists(st.sampled_from(list(stated)), min_size=1, max_size=4, unique=True))
    try:
        env = gym.make(env_id, render_mode="ansi", **{name: data.draw(stated[name]) for name in names})
    except ValueError:
        return
    assert env.reset(seed=data.draw(st.integers(0)))[0] in env.observation_space
    assert_plays_soundly(env.unwrapped, 10)
    assert env.render()


@every_game
def test_each_end_of_each_range_plays_and_draws_and_beyond_it_is_refused(env_id):
    for name, message in refusals(env_id).items():
        for end, beyond in zip(stated_range(message) or (), (-1, 1), strict=False):
            with pytest.raises(ValueError, match=name):
                gym.make(env_id, **{name: end + beyond})
            try:
                env = gym.make(env_id, render_mode="rgb_array", **{name: end}).unwrapped
            except ValueError:
                continue  # it does not fit the other options
            env.reset(seed=0)
            assert_plays_soundly(env, 3)
            assert env.render().any()


@every_game
@settings(max_examples=100)
@given(data=st.data(), value=ANYTHING)
def test_any_value_of_an_option_plays_or_is_refused(env_id, data, value):
    name = data.draw(
        st.sampled_from([*refusals(env_id), "num_envs", "threads", "autoreset_mode", "nonsense"])
    )
    try:
        envs = gym.make_vec(env_id, **{name: value})
    except (ValueError, FileNotFoundError):
        return
    if envs.num_envs < 100:
        envs.reset(seed=0)
        assert envs.step(envs.action_space.sample())[0] in envs.observation_space
    envs.close()


@every_game
@given(action=ANYTHING)
def test_any_action_is_taken_if_in_the_space_and_otherwise_refused(env_id, action):
    env = started(env_id)
    before = env.get_state()
    try:
        env.step(action)
    except ValueError:
        assert env.get_state() == before
        assert type(action) is not int or not 0 <= action < env.action_space.n
    else:
        assert np.ndim(action) == 0
        assert 0 <= action < env.action_space.n
        assert env.batch.state.episodes.steps == 1


@given(action=ANYTHING | st.lists(st.floats() | st.floats(-1, 1), min_size=2, max_size=2))
def test_any_continuous_action_is_taken_if_finite_and_otherwise_refused(action):
    env = started("BallDodge-v0", continuous=True)
    before = env.get_state()
    try:
        env.step(action)
    except ValueError:
        assert env.get_state() == before
    else:
        assert [-math.inf < value < math.inf for value in action] == [True, True]
        assert_plays_soundly(env, 1)


@every_game
@given(data=st.data(), seed=st.none() | ANYTHING, value=ANYTHING)
def test_any_reset_plays_or_is_refused_and_changes_nothing(env_id, data, seed, value):
    env = started(env_id)
    before = env.get_state()
    options = data.draw(st.sampled_from([None, value, *({name: value} for name in env.game.reset_options)]))
    try:
        env.reset(seed=seed, options=options)
    except ValueError:
        assert env.get_state() == before
    else:
        assert_plays_soundly(env, 3)


@every_game
@given(data=st.data(), junk=ANYTHING)
def test_a_damaged_or_invented_state_never_reaches_a_kernel(env_id, data, junk):
    env = started(env_id)
    state = env.get_state()
    damaged = bytearray(state.data)
    damaged[data.draw(st.integers(0, len(damaged) - 1))] ^= data.draw(st.integers(1, 255))
    for bad in (
        junk,
        Snapshot(junk, state.seal),
        Snapshot(state.data, junk),
        Snapshot(bytes(damaged), state.seal),
    ):
        with pytest.raises(ValueError, match="get_state"):
            env.set_state(bad)
    assert env.get_state() == state


REFUSE_UNDER_A_CAP = """
import json, resource, sys
resource.setrlimit(resource.RLIMIT_AS, (2 * 2**30, 2 * 2**30))
import gymnasium as gym, pocket_arcade
for env_id, options in json.loads(sys.argv[1]):
    try:
        gym.make_vec(env_id, **options)
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_sizes_past_a_limit_are_refused_within_two_gigabytes():
    cases = [(env_id, {"num_envs": worlds}) for env_id in IDS for worlds in (1_000_001, 10**12)]
    for env_id in ONE_ID_A_GAME:
        ranged = [name for name, message in refusals(env_id).items() if stated_range(message)]
        cases += [(env_id, {name: 10**10}) for name in [*ranged, "threads"]]
    result = run_python(
        "-c", REFUSE_UNDER_A_CAP, json.dumps(cases), env={"OPENBLAS_NUM_THREADS": "1"}, timeout=60
    )
    assert result.stderr == ""
    for (_, [name]), line in zip(cases, result.stdout.splitlines(), strict=True):
        assert name in line
