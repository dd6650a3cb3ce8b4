"""Both seats of Duel: PettingZoo, the native batch, any policy as the opponent, and people."""

import copy
import pickle

import gymnasium as gym
import numpy as np
import pygame
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.duel.combat import ACTION, FACING, PAD, X
from pocket_arcade.envs.duel.rules import OWN
from pocket_arcade.envs.duel.scripts import pad_number
from pocket_arcade.session import Session

PLAYERS = "player_0", "player_1"


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("options", [{}, {"observation": "flat", "max_steps": 30}])
def test_pettingzoos_own_tests_pass(options):
    tests = pytest.importorskip("pettingzoo.test")
    tests.parallel_api_test(pa.parallel_env("Duel-v0", **options), num_cycles=1000)
    tests.parallel_seed_test(lambda: pa.parallel_env("Duel-v0", **options))


@pytest.mark.parametrize("observation", [None, "pixels"])
def test_the_state_is_what_both_players_see(observation):
    pytest.importorskip("pettingzoo")
    env, flat = (pa.parallel_env("Duel-v0", observation=kind) for kind in (observation, "flat"))
    env.reset(seed=0), flat.reset(seed=0)
    for actions in np.random.default_rng(0).integers(36, size=(20, 2)):
        seen, _ = (each.step(dict(zip(PLAYERS, actions, strict=True)))[0] for each in (flat, env))
        assert env.state() in env.state_space
        assert env.state().tolist() == np.concatenate(list(seen.values())).tolist()


def test_pettingzoo_has_gymnasiums_seeds_limits_and_frames():
    pytest.importorskip("pettingzoo")
    env = pa.parallel_env("Duel-v0", max_episode_steps=2, render_mode="ansi_list")
    twins = [pickle.loads(pickle.dumps(env)) for _ in range(2)]
    assert twins[0].np_random_seed != twins[1].np_random_seed
    env.np_random = np.random.default_rng(twins[0].np_random_seed)
    env.reset(), twins[0].reset()
    assert env.seats["player_0"].get_state() == twins[0].seats["player_0"].get_state()
    assert [env.step(dict.fromkeys(PLAYERS, 0))[3]["player_1"] for _ in range(2)] == [False, True]
    assert len(env.render()) == 3
    with pytest.raises(ValueError, match="delay is fixed"):
        env.delay = 0


def test_the_three_interfaces_play_the_same_round():
    pytest.importorskip("pettingzoo")
    script = np.random.default_rng(0).integers(36, size=(900, 2))
    replies, seen = iter(script[:, 1]), []

    def opponent(obs, info):
        seen.append(obs)
        return next(replies)

    single = gym.make("Duel-v0", opponent=opponent, damage_reward=1)
    zoo, batch = pa.parallel_env("Duel-v0", damage_reward=1), pa.parallel_batch("Duel-v0", 3, damage_reward=1)
    single.reset(seed=7), batch.reset(seed=5)
    observations, _ = zoo.reset(seed=7)
    for actions in script:
        own, reward, *_ = single.step(actions[0])
        assert (seen[-1] == observations["player_1"]).all()
        observations, rewards, _, _, infos = zoo.step(dict(zip(PLAYERS, actions, strict=True)))
        rows, paid, _, _, batch_infos = batch.step(actions[:, None].repeat(3, axis=1))
        assert (own == observations["player_0"]).all()
        assert (rows[:, 2] == list(observations.values())).all()
        assert paid[:, 2].tolist() == list(rewards.values()) == [reward, -reward]
        if not zoo.agents:
            break
    assert not zoo.agents
    assert [info["is_success"] for info in infos.values()] == batch_infos["is_success"][:, 2].tolist()


@pytest.mark.parametrize("actions", [{"player_0": 0}, {"player_0": 0, "player_1": 36}, [0, 0]])
def test_bad_actions_of_either_player_change_nothing(actions):
    pytest.importorskip("pettingzoo")
    env = pa.parallel_env("Duel-v0", render_mode="ansi")
    env.reset(seed=0)
    before = env.render()
    with pytest.raises(ValueError, match="action"):
        env.step(actions)
    assert env.render() == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pa.parallel_batch("Puzzle8-v0", 2), "one player"),
        (lambda: pa.parallel_batch("Duel-v0", 2, opponent="zoner"), "no option opponent"),
        (lambda: gym.make("Duel-v0", opponent="zonr"), "rusher, zoner, blocker"),
        (lambda: gym.make("Duel-v0", opponent=3), "a policy is"),
        (lambda: pa.evaluate("random", "Duel-v0", 1, opponent="person"), "only in `play`"),
        (lambda: pa.evaluate("random", "Duel-v0", 1, opponent=lambda obs, info: 99), "the opponent"),
    ],
)
def test_what_cannot_be_seated_is_refused(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def opposing_pads(env, steps=25):
    state, pads = env.unwrapped.batch.state, []
    for _ in range(steps):
        env.step(np.zeros(env.action_space.shape, int)[()])
        pads.append(state.fighters[:, 1, PAD].copy())
    return np.array(pads)


def test_an_opponent_that_samples_plays_the_same_in_a_batch_a_copy_and_a_replay():
    env, envs = gym.make("Duel-v0", opponent="self-play"), gym.make_vec("Duel-v0", 4, opponent="self-play")
    env.reset(seed=12), envs.reset(seed=10)
    together = opposing_pads(envs, 50)
    assert len({tuple(pads) for pads in together.T}) == 4
    assert (opposing_pads(env) == together[:25, 2:3]).all()
    state, copies = env.unwrapped.get_state(), [copy.deepcopy(env), pickle.loads(pickle.dumps(env))]
    for same in (env, *copies):
        assert (opposing_pads(same) == together[25:, 2:3]).all()
    env.unwrapped.set_state(state)
    assert (opposing_pads(env) == together[25:, 2:3]).all()


def test_a_class_gets_an_instance_for_each_world_and_a_reset_for_each_round():
    class Counter:
        def reset(self):
            self.steps = 0

        def act(self, obs, info):
            self.steps += 1
            return self.steps

    envs = gym.make_vec("Duel-v0", 3, opponent=Counter, max_steps=4, autoreset_mode="SameStep")
    envs.reset(seed=0)
    assert opposing_pads(envs, 7).T.tolist() == [[1, 2, 3, 0, 1, 2, 3]] * 3


def test_an_agent_plays_either_seat_alike():
    games = [pa.parallel_batch("Duel-v0", 4) for _ in range(2)]
    lineups, endings = [("heuristic", "rusher"), ("rusher", "heuristic")], []
    for game, names in zip(games, lineups, strict=True):
        agents = [make_agent(name, seat, 0) for name, seat in zip(names, game.seats, strict=True)]
        observations, _ = game.reset(seed=0)
        for _ in range(120):
            observations, *_ = game.step(
                [agent.act(rows, {}) for agent, rows in zip(agents, observations, strict=True)]
            )
        endings.append(observations)
    assert (endings[0] == endings[1][::-1]).all()


def test_watch_takes_two_agents(cli):
    line = "watch", "Duel-v0", "--agent", "zoner", "--agent", "heuristic", "--seconds", 0.2
    assert cli(*line, "--out", "duel.gif").status == 0
    assert "leave out" in cli(*line, "--set", "opponent=rusher").err
    assert "one player" in cli("watch", "Puzzle8-v0", "--agent", "expert", "--agent", "random").err


class People:
    def __init__(self, opponent, crossed=False):
        self.env = gym.make("Duel-v0", opponent=opponent).unwrapped
        self.session, self.fighters = Session(self.env, 0), self.env.batch.state.fighters[0]
        self.session.controls.step_frames = lambda *_: iter([pygame.Surface((1, 1))])
        if crossed:
            self.fighters[:, X], self.fighters[:, FACING] = 1500, -1

    def moves_after(self, events):
        """All the events come within one step, which is faster than the game reads the pad."""
        for event in events:
            self.session.handle(event)
        for _ in range(4):
            self.session.frame()
        return [self.env.game.action_names[action] for action in self.fighters[:, ACTION]]


def keys(text):
    """A key goes down, or with a minus before it, up."""
    return [
        pygame.Event(
            pygame.KEYUP if word[0] == "-" else pygame.KEYDOWN, key=getattr(pygame, "K_" + word.lstrip("-"))
        )
        for word in text.split()
    ]


@pytest.mark.parametrize(
    ("typed", "crossed", "move"),
    [
        ("DOWN RIGHT -DOWN j", False, "fireball"),
        ("DOWN LEFT -DOWN j", True, "fireball"),
        ("RIGHT -RIGHT DOWN RIGHT j", False, "dragon punch"),
        ("s a -s k", False, "hurricane kick"),
        ("j k", False, "throw"),
        ("DOWN k -k", False, "low kick"),
    ],
)
def test_a_person_enters_moves_in_the_screens_directions(typed, crossed, move):
    assert People("blocker", crossed).moves_after(keys(typed))[0] == move


def test_two_people_share_a_keyboard():
    typed = keys("s DOWN d RIGHT -s -DOWN e k")
    assert People("person").moves_after(typed) == ["fireball", "hurricane kick"]


def test_two_people_have_a_gamepad_each(monkeypatch):
    class Gamepad(int):
        get_instance_id = int.__int__

    monkeypatch.setattr("pocket_arcade.envs.duel.controls.open_gamepads", lambda: [Gamepad(4), Gamepad(9)])
    events = [
        pygame.Event(pygame.JOYHATMOTION, instance_id=9, value=value)
        for value in [(0, -1), (-1, -1), (-1, 0)]
    ]
    events += [
        pygame.Event(pygame.JOYBUTTONDOWN, instance_id=pad, button=button) for pad, button in [(9, 2), (4, 0)]
    ]
    assert People("person").moves_after(events) == ["roundhouse", "fireball"]


def test_a_held_key_stays_held_and_the_round_waits_for_the_first():
    people = People("rusher")
    people.moves_after([])
    assert people.env.batch.state.episodes.steps[0] == 0
    people.moves_after(keys("DOWN LEFT"))
    assert people.env.batch.state.observation[0, OWN + PAD] == pad_number("1")
