"""Every kind of policy gets the episodes and figures that a plain Gymnasium loop gives it."""

import json
import sys
from functools import partial
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from gymnasium import wrappers
from support import run_python

import pocket_arcade as pa
from pocket_arcade.agents import Agent, make_agent

SWAPS = {"env_id": "Match3Swap-v0", "episodes": 6, "turns": 3, "refill": False}
SOURCE = """
def first(obs, info):
    return info["action_mask"].argmax(axis=-1)

class Player:
    def act(self, obs, info):
        return first(obs, info)

def broken(obs, info):
    return int("seven")
"""


def first(obs, info):
    return info["action_mask"].argmax(axis=-1)


def by_hand(seeds, act=first, env_id="Match3Swap-v0", **options):
    env, returns = gym.make(env_id, **(options or {"turns": 3, "refill": False})), []
    for seed in seeds:
        (obs, info), over, total = env.reset(seed=seed), False, 0
        while not over:
            obs, reward, terminated, truncated, info = env.step(act(obs, info))
            over, total = terminated or truncated, total + reward
        returns.append(total)
    return returns


class OnlyAct(Agent):
    def act(self, obs, info):
        return first(obs, info)


class Searcher(Agent):
    """Tries a step in its environment, and takes the action from there, not from `info`."""

    def act(self, obs, info):
        core = self.env.unwrapped
        here, action = core.get_state(), core.action_masks().argmax()
        self.env.step(action)
        core.set_state(here)
        return action


class Holder:
    """No `Agent`, but it holds an environment, and an agent for that."""

    def __init__(self, env):
        self.env, self.inner = env.unwrapped, Searcher(env)

    def act(self, obs, info):
        assert self.env.action_masks().argmax() == first(obs, info)
        return self.inner.act(obs, info)


class Plain:
    def __init__(self, env=None):
        self.resets = 0

    def reset(self):
        self.resets += 1

    def act(self, obs, info):
        return first(obs, info)


@pytest.mark.parametrize(
    ("policy", "how"),
    [
        (first, {}),
        (first, {"batched": True}),
        (OnlyAct, {}),
        (OnlyAct(), {}),
        (Plain, {"batched": True}),
        (Searcher, {}),
        (Searcher(gym.make("Match3Swap-v0", turns=3, refill=False)), {}),
        (Holder(gym.make("Match3Swap-v0", turns=3, refill=False)), {}),
        (Searcher, {"wrappers": [wrappers.FlattenObservation]}),
        (first, {"wrappers": [lambda env: wrappers.TransformReward(env, lambda reward: 0.0)]}),
        (
            first,
            {"wrappers": [wrappers.FlattenObservation, wrappers.vector.NormalizeReward], "batched": True},
        ),
        (first, {"observation": "flat"}),
    ],
)
def test_each_kind_of_policy_gets_the_same_returns(policy, how):
    result = pa.evaluate(policy, **SWAPS, **how)
    assert result.returns.tolist() == by_hand(result.seeds)
    assert result.mean_return == pytest.approx(np.mean(result.returns))
    assert len(set(result.returns)) > 1


def test_an_object_is_reset_before_each_episode_and_keeps_its_environment():
    player, env = Plain(), gym.make("Match3Swap-v0", turns=3, refill=False)
    pa.evaluate(player, **SWAPS)
    assert player.resets == 6
    searcher = Searcher(env)
    before = dict(vars(searcher))
    searcher.reset = lambda: np.testing.assert_equal({key: vars(searcher)[key] for key in before}, before)
    pa.evaluate(searcher, **SWAPS)
    assert not env.unwrapped.batch.started
    with pytest.raises(ValueError, match="other observations"):
        pa.evaluate(searcher, "Puzzle8-v0")


def test_an_agent_from_make_agent_plays_the_evaluations_worlds():
    expert = make_agent("expert", gym.make("CommandInput-v0", history=False))
    assert pa.evaluate(expert, "CommandInput-v0", 2, history=False).returns.tolist() == [10, 10]


@pytest.mark.parametrize("batched", [False, True])
def test_the_policy_sees_the_chosen_observation_through_its_wrappers(batched):
    shapes = set()

    def policy(obs, info):
        shapes.add(obs.shape[batched:])
        return first(obs, info)

    stack = partial(wrappers.FrameStackObservation, stack_size=2)
    pa.evaluate(policy, "Puzzle8-v0", 2, wrappers=[stack], batched=batched, observation="flat", max_steps=3)
    assert shapes == {(2, 81)}


def test_wrappers_that_repeat_actions_or_cut_episodes_count_the_games_own_steps():
    skip, cut = (
        partial(wrappers.MaxAndSkipObservation, skip=3),
        partial(wrappers.TimeLimit, max_episode_steps=4),
    )
    result = pa.evaluate(first, "Puzzle8-v0", 3, wrappers=[skip, cut])
    assert (result.lengths.tolist(), result.mean_return) == ([12] * 3, -12)


def test_a_wrapper_cannot_choose_the_starts():
    class Easy(gym.Wrapper):
        def reset(self, seed=None, options=None):
            return self.env.reset(seed=seed, options={"board": "1 2 3 4 5 6 7 0 8"})

    with pytest.raises(ValueError, match="how an episode starts"):
        pa.evaluate(first, "Puzzle8-v0", 1, wrappers=[Easy])


@pytest.mark.parametrize("batched", [False, True])
@pytest.mark.parametrize("wrong", [4, -1, 0.5, None])
def test_a_bad_action_names_its_seed_and_step(batched, wrong):
    seeds = pa.evaluate("random", "Puzzle8-v0", 3).seeds
    env = gym.make("Puzzle8-v0")
    env.reset(seed=seeds[1])
    cursed = env.step(first(None, env.step(first(None, env.reset(seed=seeds[1])[1]))[-1]))[0]
    steps = []

    def one(obs, mask):
        return wrong if (obs == cursed).all() else int(mask.argmax())

    def policy(obs, info):
        steps.append(None)
        return list(map(one, obs, info["action_mask"])) if batched else one(obs, info["action_mask"])

    with pytest.raises(ValueError, match=r"is outside Discrete\(4\), at step \d+ of the episode") as caught:
        pa.evaluate(policy, "Puzzle8-v0", 3, batched=batched)
    if not (batched and wrong == 0.5):  # one float turns the whole array into floats
        step = len(steps) - 1 - 200 * (not batched)
        assert f"step {step} of the episode with the seed {seeds[1]}" in str(caught.value)


def test_what_a_batched_policy_says_for_an_ended_world_does_not_count():
    class Careless:
        def __init__(self, env):
            self.expert = make_agent("expert", env)

        def act(self, obs, info):
            return np.where(info["is_success"], -1, self.expert.act(obs, info))

    assert pa.evaluate(Careless, "Puzzle8-v0", 5, batched=True).score == 1


def test_a_policys_own_error_keeps_its_type_and_gains_the_place():
    with pytest.raises(ZeroDivisionError) as caught:
        pa.evaluate(lambda obs, info: 1 // 0, "Puzzle8-v0")
    assert "at step 0 of the episode with the seed" in caught.value.__notes__[0]
    assert caught.traceback[-1].name == "<lambda>"


@pytest.mark.parametrize(
    ("policy", "how", "cause"),
    [
        (lambda obs: 0, {}, "must take two arguments"),
        (7, {}, "a policy is"),
        (dict, {}, "needs a method act"),
        (lambda obs, info: 0, {"batched": True}, r"actions of shape \(100,\), not 0"),
        (first, {"wrappers": wrappers.FlattenObservation}, "must be a list"),
        (first, {"vec_normalize": "stats.pkl"}, "belong to an SB3 model"),
        (first, {"training_starts": True}, "num_starts is not set"),
        (first, {"row": 3}, "unknown option 'row'"),
    ],
)
def test_what_is_no_policy_is_refused(policy, how, cause):
    with pytest.raises(ValueError, match=cause):
        pa.evaluate(policy, "Puzzle8-v0", **how)


def test_results_display_themselves_and_names_stay_text():
    def policy(obs, info):
        return first(obs, info)

    policy.__name__ = "<b>mine"
    result = pa.evaluate(policy, **SWAPS)
    assert f"{result.mean_return:.2f}" in repr(result)
    assert "&lt;b&gt;mine" in result._repr_html_()
    assert all(getattr(result, key) == value for key, value in result.summary.items())


@pytest.fixture
def mine(cli, monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.delitem(sys.modules, "my_policies", raising=False)
    Path("my_policies.py").write_text(SOURCE)


@pytest.mark.usefixtures("mine")
@pytest.mark.parametrize("flags", [("my_policies.py:first",), ("my_policies:Player", "--batched")])
def test_the_command_gives_the_figures_of_the_function(cli, flags):
    options = ("--episodes", 6, "--set", "turns=3", "--set", "refill=false", "--json")
    printed = json.loads(cli("eval", "Match3Swap-v0", "--agent", *flags, *options).out)
    assert printed == pa.evaluate(first, **SWAPS).summary | {"agent": flags[0]}


@pytest.mark.usefixtures("mine")
def test_make_agent_takes_a_function_for_a_vector_environment():
    envs = gym.make_vec("Puzzle8-v0", 5)
    obs, info = envs.reset(seed=0)
    assert (make_agent("my_policies.py:first", envs).act(obs, info) == first(obs, info)).all()


@pytest.mark.usefixtures("mine")
@pytest.mark.parametrize("command", ["eval", "watch"])
def test_the_command_shows_a_policys_traceback(cli, command):
    result = cli(command, "Puzzle8-v0", "--agent", "my_policies.py:broken", "--seed", 0)
    assert result.status == 1
    assert 'return int("seven")' in result.err
    assert "at step 0 of the episode with the seed" in result.err


@pytest.mark.usefixtures("mine")
@pytest.mark.parametrize(
    ("agent", "cause"),
    [
        ("my_policies.py", "as in my_policies.py:NAME; it defines: first, Player, broken"),
        ("my_policies.py:second", "it defines: first, Player, broken"),
        ("my_policies.py:frist", "my_policies.py has no frist; did you mean first?"),
        ("absent.py", "there is no file"),
        ("absent.py:first", "there is no file"),
        ("absent:first", "there is no module absent"),
    ],
)
def test_a_wrong_reference_gets_one_line(cli, agent, cause):
    result = cli("eval", "Puzzle8-v0", "--agent", agent)
    assert (result.status, result.err.count("\n")) == (2, 1)
    assert cause in result.err


def test_a_second_agent_is_never_dropped(cli):
    both = ("Puzzle8-v0", "--agent", "random", "--agent", "expert")
    lines = cli("eval", *both, "--episodes", 2, "--json").out.splitlines()
    assert [json.loads(line)["agent"] for line in lines] == ["random", "expert"]
    assert cli("eval", *both, "--rows", "rows.csv").status == cli("watch", *both).status == 2


@pytest.mark.usefixtures("mine")
def test_record_writes_the_animation_of_watch(cli):
    cli(
        "watch",
        "Puzzle8-v0",
        "--agent",
        "my_policies.py:first",
        "--seed",
        3,
        "--seconds",
        0.7,
        "--out",
        "a.gif",
    )
    recording = pa.record(first, "Puzzle8-v0", "b.gif", seed=3, seconds=0.7, batched=True)
    assert Path(recording).read_bytes() == Path("a.gif").read_bytes()
    assert recording._repr_html_().startswith('<img src="data:image/gif;base64,R0lGOD')


@pytest.mark.slow
def test_none_of_it_imports_torch():
    code = (
        "import sys, pocket_arcade as pa; pa.evaluate(lambda o, i: 0, 'Puzzle8-v0', 2); print(*sys.modules)"
    )
    modules = run_python("-c", code, check=True).stdout.split()
    assert "numba" in modules
    assert not {"torch", "pygame", "matplotlib"} & set(modules)
