"""Nothing that a policy can reach holds the real future, and nothing that it does moves the real game."""

import copy
import pickle

import gymnasium as gym
import minari
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import Agent, make_agent
from pocket_arcade.envs.duel.combat import VISIBLE, X
from pocket_arcade.envs.duel.rules import SEEN
from pocket_arcade.envs.registry import listings

SWAP, SHORT = "Match3Swap-v0", {"turns": 4}


def first(obs, info):
    return info["action_mask"].argmax(axis=-1)


def by_snapshot(env, action):
    saved = env.unwrapped.get_state()
    after = env.step(action)[0]
    env.unwrapped.set_state(saved)
    return after


def by_simulator(env, action):
    simulator = pa.Simulator(SWAP, **SHORT)
    return simulator.step(simulator.from_env(env, exact=True), np.atleast_1d(action))[0].observation


def by_copy(env, action):
    return copy.deepcopy(env).step(action)[0]


def by_pickle(env, action):
    return pickle.loads(pickle.dumps(env.unwrapped)).step(action)[0]


def by_seed(env, action):
    again = gym.make(env.unwrapped.spec)
    again.reset(seed=env.np_random_seed)
    return again.step(action)[0]


def prophet(peek, hits):
    class Prophet(Agent):
        """Plays the first legal move, and notes whether it foresaw the board that follows."""

        def reset(self):
            self.guess = None

        def act(self, obs, info):
            if self.guess is not None:
                hits.append(np.array_equal(np.ravel(self.guess), np.ravel(obs)))
            self.guess = peek(self.env, first(obs, info))
            return first(obs, info)

    return Prophet


def assert_blind(hits):
    assert len(hits) >= 3
    assert np.mean(hits) < 0.2  # three new gems are right by luck about once in 200


@pytest.mark.parametrize("peek", [by_snapshot, by_simulator, by_copy, by_pickle, by_seed])
def test_a_peek_that_works_outside_an_evaluation_fails_inside(peek):
    env = gym.make(SWAP, **SHORT)
    action = first(*env.reset(seed=1))
    assert (np.ravel(peek(env, action)) == env.step(action)[0]).all()
    kind = prophet(peek, hits := [])
    for policy, how in [(kind, {}), (kind(env), {}), (kind, {"wrappers": [gym.Wrapper]})]:
        result = pa.evaluate(policy, SWAP, 4, **SHORT, **how)
        assert result.returns.tolist() == pa.evaluate(first, SWAP, 4, **SHORT).returns.tolist()
    assert_blind(hits)


@pytest.mark.parametrize("wrappers", [[], [gym.Wrapper]])
def test_a_batched_policy_is_blind_too(wrappers):
    pa.evaluate(prophet(by_simulator, hits := []), SWAP, 1, batched=True, wrappers=wrappers, **SHORT)
    assert_blind(hits)


def test_films_and_data_sets_hide_it_too(tmp_path, minari_root):
    pa.record(prophet(by_snapshot, hits := []), SWAP, tmp_path / "a.gif", seed=0, seconds=0.1, **SHORT)
    written = pa.dataset(prophet(by_snapshot, hits), SWAP, 2, **SHORT)
    assert minari.load_dataset(written.dataset_id).total_steps == 8
    assert_blind(hits)


@pytest.mark.parametrize("peek", [by_copy, lambda env, action: by_snapshot(env.unwrapped, action)])
def test_a_wrapper_gets_neither_the_future_nor_the_seed(peek):
    hits, seeds = [], []

    class Peeking(gym.Wrapper):
        def reset(self, *, seed=None, options=None):
            answer = self.env.reset(seed=seed, options=options)
            seeds.extend([seed, self.np_random_seed])
            return answer

        def step(self, action):
            guess, answer = peek(self.env, action), self.env.step(action)
            hits.append(np.array_equal(guess, answer[0]))
            return answer

    result = pa.evaluate(first, SWAP, 4, wrappers=[Peeking], **SHORT)
    assert not set(seeds) & set(result.seeds)
    assert_blind(hits)


def test_a_wrapper_cannot_take_a_real_step_back():
    class Undoing(gym.Wrapper):
        def step(self, action):
            by_snapshot(self.env, action)
            return self.env.step(action)

    with pytest.raises(ValueError, match="a wrapper changes the game's state"):
        pa.evaluate(first, SWAP, 1, wrappers=[Undoing], **SHORT)


@pytest.mark.parametrize("how", [{}, {"batched": True}, {"wrappers": [gym.Wrapper]}])
def test_a_policy_cannot_disturb_the_real_game(how):
    class Vandal(Agent):
        def act(self, obs, info):
            core, action = self.env.unwrapped, first(obs, info)
            assert (np.ravel(core.batch.observe()) == np.ravel(obs)).all()
            core.scramble = 1
            self.env.step(action)
            self.env.reset(seed=0)
            obs[...] = 0
            return action

    vandal, plain = (pa.evaluate(policy, "Puzzle8-v0", 2, max_steps=5, **how) for policy in (Vandal, first))
    assert vandal.returns.tolist() == plain.returns.tolist() == [-5, -5]


def test_a_planner_repeats_itself_and_gains_nothing_from_real_refills():
    class Greedy:
        def __init__(self, env):
            self.env, self.simulator = env, pa.Simulator(SWAP)

        def act(self, obs, info):
            _, _, actions, rewards = self.simulator.expand(self.simulator.from_env(self.env, exact=True))
            return int(actions[rewards.argmax()])

    once, twice = (pa.evaluate(Greedy, SWAP, 20).returns for _ in range(2))
    assert once.tolist() == twice.tolist()
    assert once.mean() < 250  # with the real refills it is over 280


def test_a_reply_that_cannot_be_played_costs_its_step():
    result = pa.evaluate(lambda obs, info: "?", "Puzzle8-v0", 2, wrappers=[pa.TextWrapper], max_steps=7)
    assert result.returns.tolist() == [-7, -7]


@pytest.mark.parametrize("env_id", listings())
def test_hiding_keeps_every_observation(env_id):
    for kind in [None, *listings()[env_id].spec.observations]:
        small = {"rows": 3, "columns": 3} if kind == "index" else {}
        envs = gym.make_vec(env_id, 3, observation=kind, **small)
        agent, (obs, info) = make_agent("random", envs, 0), envs.reset(seed=0)
        for _ in range(9):
            obs, *_, info = envs.step(agent.act(obs, info))
        envs.game.hide(envs.batch.state)
        assert (envs.batch.observe() == obs).all()


def test_neither_duellist_can_read_the_frames_that_it_has_not_seen():
    places, plans = set(), []

    class Spy(Agent):
        def act(self, obs, info):
            state = self.env.unwrapped.batch.state
            assert state.fighters[0, 1, X] == -obs[SEEN + X]
            assert (state.past[0, :, 1, X] == -obs[SEEN + X]).all()
            plans.append(state.fighters[0, 1, VISIBLE:].any() or state.script[0, 1:].any())
            places.add(int(obs[SEEN + X]))
            self.env.step(0)
            return 3

    for opponent in ("rusher", Spy):
        pa.evaluate(Spy, "Duel-v0", 1, opponent=opponent, max_steps=12)
    assert len(places) > 5
    assert not any(plans)


def test_a_trial_step_never_reaches_the_opponent():
    calls = []

    class Trying(Agent):
        def act(self, obs, info):
            by_snapshot(self.env, 0)
            return 0

    agents = {"trying": Trying, "counting": lambda obs, info: calls.append(0) or 0}
    pa.tournament(agents, rounds=2, max_steps=5)
    assert len(calls) == 10
