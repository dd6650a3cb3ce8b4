"""A snapshot or a copy of a Duel keeps what its opponent policy remembers."""

import copy
import pickle
import threading

import gymnasium as gym
import numpy as np
import pytest
import torch
from support import run_python

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.networks.weights import NETWORK, write_arrays
from pocket_arcade.agents.policies.card import BEST_FILE, Card
from pocket_arcade.agents.policies.learned import NetworkAgent
from pocket_arcade.envs.duel.combat import PAD


class Wanderer:
    """Its pads depend on a generator of its own, on all that it has seen, and on the environment it holds."""

    def __init__(self, env=None):
        self.held, self.rng = env, np.random.default_rng(0)

    def reset(self):
        self.total = 0

    def act(self, obs, info):
        assert self.held is None or (self.held.batch.observe()[0] == obs).all()
        self.total += int(obs.sum()) + int(self.rng.integers(36))
        return self.total % 36


def pads(env, steps=12):
    played = []
    for _ in range(steps):
        env.step(np.full(env.action_space.shape, 5)[()])
        played.append(env.unwrapped.batch.state.fighters[:, 1, PAD].tolist())
    return played


MAKERS = {
    "class": lambda: gym.make("Duel-v0", opponent=Wanderer),
    "object": lambda: gym.make("Duel-v0", opponent=Wanderer()),
    "batch": lambda: gym.make_vec("Duel-v0", 3, opponent=Wanderer, max_steps=9),
    "threads": lambda: gym.make_vec("Duel-v0", 4, opponent=Wanderer, threads=2),
    "script": lambda: gym.make("Duel-v0", opponent=make_agent("rusher", gym.make("Duel-v0"))),
}


@pytest.mark.parametrize("earlier", [0, 7])
@pytest.mark.parametrize("kind", MAKERS)
def test_a_snapshot_and_a_copy_have_the_future_of_an_untouched_game(kind, earlier):
    env, untouched = MAKERS[kind](), MAKERS[kind]()
    env.reset(seed=3), untouched.reset(seed=3)
    pads(env, earlier)
    future = pads(untouched, earlier + 12)[earlier:]
    state, copies = env.unwrapped.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for same in (env, *copies):
        assert pads(same) == future
        for snapshot in (state, pickle.loads(pickle.dumps(state))):
            same.unwrapped.set_state(snapshot)
            assert pads(same) == future


def test_threads_do_not_mix_the_memories_of_worlds():
    one, two = (gym.make_vec("Duel-v0", 4, opponent=Wanderer, threads=threads) for threads in (1, 2))
    one.reset(seed=0), two.reset(seed=0)
    assert pads(one) == pads(two)


def test_a_snapshot_moves_to_the_same_opponent_and_never_brings_another():
    env, same, other = (
        gym.make("Duel-v0", opponent=kind) for kind in (Wanderer, Wanderer, lambda obs, info: 7)
    )
    env.reset(seed=0)
    pads(env)
    for target in (same, other):
        target.unwrapped.set_state(env.unwrapped.get_state())
    assert pads(same) == pads(env)
    assert pads(other, 2) == [[7], [7]]
    assert pickle.loads(pickle.dumps(other.unwrapped.get_state())) == other.unwrapped.get_state()


def test_weights_are_shared_and_the_users_object_is_left_alone():
    class Learner:
        def __init__(self):
            self.layer, self.calls = torch.nn.Linear(1, 1), 0

        def act(self, obs, info):
            self.calls += 1
            return int(self.layer.bias.item() > 5)

    env = gym.make("Duel-v0", opponent=(learner := Learner())).unwrapped
    env.reset(seed=0)
    state = env.get_state()
    assert pads(env, 3) == [[0]] * 3
    env.set_state(state)
    learner.layer.bias.data.fill_(9)
    assert (pads(env, 1), learner.calls) == ([[1]], 3)


def test_what_cannot_be_copied_is_named():
    opponent = Wanderer()
    opponent.lock = threading.Lock()
    env = gym.make("Duel-v0", opponent=opponent).unwrapped
    env.reset(seed=0)
    with pytest.warns(UserWarning, match="memory of Wanderer cannot be copied"):
        env.set_state(env.get_state())
    assert len(pads(env)) == 12


def test_an_lstm_is_remembered(tmp_path):
    card = Card("Duel-v0", {}, "recurrent-ppo", "lstm", [16], 1, "greedy", "an LSTM", "")
    shapes, rng = NetworkAgent(gym.make("Duel-v0"), card, 0).network.weight_shapes(), np.random.default_rng(0)
    weights = {NETWORK + name: rng.normal(0, 1, shape).astype(np.float32) for name, shape in shapes.items()}
    write_arrays(tmp_path / BEST_FILE, weights, {})
    card.write(tmp_path)
    env = gym.make("Duel-v0", opponent=str(tmp_path)).unwrapped
    env.reset(seed=0)
    pads(env)
    state, future = env.get_state(), pads(env, 30)
    env.set_state(state._replace(memory=None))
    assert pads(env, 30) != future
    env.set_state(state)
    assert pads(env, 30) == future


@pytest.mark.slow
def test_a_class_in_a_file_is_remembered_in_another_process(tmp_path):
    source = "class Count:\n    steps = 0\n\n    def act(self, obs, info):\n        self.steps += 1\n"
    (tmp_path / "counting.py").write_text(source + "        return self.steps\n")
    env = gym.make("Duel-v0", opponent=f"{tmp_path / 'counting.py'}:Count")
    env.reset(seed=0)
    pads(env, 5)
    (tmp_path / "env.pickle").write_bytes(pickle.dumps(env))
    code = "import pickle, sys; env = pickle.load(open(sys.argv[1], 'rb')); env.step(0)"
    result = run_python(
        "-c", f"{code}; print(env.unwrapped.batch.state.fighters[0, 1, {PAD}])", tmp_path / "env.pickle"
    )
    assert result.stdout.strip() == "6", result.stderr
