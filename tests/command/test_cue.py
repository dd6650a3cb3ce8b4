"""With `cue`, only a player who remembers can do better than guess."""

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.command import rules
from pocket_arcade.envs.core.observation import observation_kinds
from pocket_arcade.evaluation.benchmark.task_spec import read_task

MEMORY = read_task("memory")
KINDS, CUE = 4, MEMORY.options["cue"]
DOWN, UP, PUNCH, KICK = 2, 7, 9, 10
COUNTERS = [(DOWN, PUNCH), (DOWN, KICK), (UP, PUNCH), (UP, KICK)]


def twins(seed, **options):
    """Worlds that differ in nothing but the kind of their first attack."""
    envs = gym.make_vec(MEMORY.id, KINDS, **MEMORY.options | options)
    envs.reset(seed=[seed] * KINDS)
    envs.batch.state.observation[:, rules.ATTACK] = range(KINDS)
    return envs


def assert_the_cue_leaves_no_trace(seed, **options):
    """Whatever each twin does while it sees its cue, all then look alike until a move comes in the window.

    So a policy with no memory enters the same move in all of them. Its lock outlasts the window, so one twin
    in four scores at most.
    """
    envs, chance = twins(seed, **options), np.random.default_rng(seed)
    scene, actions, scores = envs.batch.state.observation, envs.single_action_space.n, np.zeros(KINDS)
    for step in range(1, scene[0, rules.IMPACT] + 1):
        drawn = chance.integers(actions, size=KINDS)
        obs, rewards, *ends, info = envs.step(drawn if step <= CUE else drawn[:1].repeat(KINDS))
        scores += rewards
        if step >= CUE and not scores.any():
            shown = [obs, *ends, *info.values(), envs.action_masks()]
            shown += [envs.render()] if envs.render_mode and step % 4 == 0 else []
            assert all(np.array_equal(rows[0], row) for rows in shown for row in rows[1:])
    assert scores.sum() <= 1
    return scores.sum()


def test_no_policy_without_memory_can_counter_more_than_one_attack_in_four():
    assert MEMORY.options.get("window", rules.COUNTER_WINDOW) <= rules.LOCK_FRAMES
    assert observation_kinds(twins(0).game) == ["flat", "pixels"]
    assert sum(assert_the_cue_leaves_no_trace(seed) for seed in range(20)) > 0
    assert_the_cue_leaves_no_trace(0, observation="flat", render_mode="ansi")
    assert_the_cue_leaves_no_trace(1, rules="arcade", drop_chance=0.2)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(3))
def test_no_picture_shows_a_hidden_attack(seed):
    assert_the_cue_leaves_no_trace(seed, observation="pixels", render_mode="rgb_array")


def test_the_cue_lasts_its_frames_and_attacks_stay_the_same():
    cued, plain = (gym.make(MEMORY.id, **options) for options in ({"cue": 7}, {}))
    observations = [[env.reset(seed=3)[0], *(env.step(0)[0] for _ in range(300))] for env in (cued, plain)]
    shown = 0
    for ours, theirs, before in zip(*observations, [None, *observations[1]], strict=False):
        shown = 1 if before is None or before[rules.LANDED] < theirs[rules.LANDED] else shown + 1
        assert ours in cued.observation_space and (ours[1:] == theirs[1:]).all()
        assert ours[rules.ATTACK] == (theirs[rules.ATTACK] if shown <= 7 else KINDS)


def counter(kinds, obs):
    steps = np.array(COUNTERS)[kinds]
    return np.select([obs[:, rules.IMPACT] == 5, obs[:, rules.IMPACT] == 4], steps.T, 0)


class Remembers:
    kinds = 0

    def act(self, obs, info):
        self.kinds = np.where(obs[:, rules.ATTACK] < KINDS, obs[:, rules.ATTACK], self.kinds)
        return counter(self.kinds, obs)


class Peeks:
    def __init__(self, env):
        self.env = env

    def act(self, obs, info):
        return counter(self.env.game.attacks(self.env.batch.state), obs)


class AsksTheExpert:
    def __init__(self, env):
        self.expert = make_agent("expert", env)

    def act(self, obs, info):
        return self.expert.act(obs, info)


def mean_return(policy):
    return pa.benchmark({"it": policy}, "memory", 30, references=False, batched=True).rows[0]["mean_return"]


def test_memory_counters_every_attack_and_the_stand_in_does_not_help():
    assert mean_return(Remembers) == 10
    assert mean_return(Peeks) < 3.3 and mean_return(AsksTheExpert) < 3.3


def test_hidden_attacks_are_different_positions():
    envs, simulator = twins(0), pa.Simulator(MEMORY.id, **MEMORY.options)
    keys = set()
    for _ in range(CUE + 1):
        envs.step(np.zeros(KINDS, int))
        keys |= set(simulator.from_env(envs).key.tolist())
    assert len(keys) == KINDS * (CUE + 1)
