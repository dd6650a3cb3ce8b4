"""Duel's expert, its balance, its shaping and self-play."""

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.agents.duel.shaping import DuelShaping
from pocket_arcade.envs.duel.combat import ACTION, HEALTH, VISIBLE, X
from pocket_arcade.envs.duel.rules import OWN
from pocket_arcade.envs.duel.scripts import SCRIPTS, pad_number


@pytest.mark.parametrize("options", [{}, {"frames_per_step": 3, "delay": 7}])
def test_the_expert_reads_nothing_that_is_hidden_from_a_player(options):
    """All that the opponent has done since its last shown frame is replaced, and so is its script."""
    envs, twins = (gym.make_vec("Duel-v0", 3, **options) for _ in range(2))
    observations, infos = envs.reset(seed=0)
    expert, blinded, hidden = make_agent("expert", envs), make_agent("expert", twins), twins.batch.state
    chosen = set()
    for step in range(1, 60):
        observations, *_, infos = envs.step(expert.act(observations, infos))
        twins.set_state(envs.get_state(), seed=step)
        shown = step % hidden.past.shape[1]
        hidden.past[:, np.arange(hidden.past.shape[1]) != shown, 1] = 0
        hidden.past[:, shown, 1, VISIBLE:] = hidden.fighters[:, 1] = hidden.script[:] = hidden.inputs[:] = 0
        actions = expert.act(observations, infos)
        assert (blinded.act(observations, infos) == actions).all()
        chosen |= set(actions.tolist())
    assert len(chosen) > 5


@pytest.mark.slow
@pytest.mark.parametrize("script", SCRIPTS)
def test_the_expert_beats_each_script(script):
    envs = gym.make_vec("Duel-v0", 12, opponent=script)
    expert, (observations, infos) = make_agent("expert", envs), envs.reset(seed=0)
    results = np.zeros(envs.num_envs)
    while not results.all():
        observations, rewards, *_, infos = envs.step(expert.act(observations, infos))
        results = np.where(results, results, rewards)
    assert (results > 0).sum() >= 9


def test_no_held_pad_wins_a_quarter_of_its_rounds():
    pads = np.arange(36).repeat(40)
    envs = gym.make_vec("Duel-v0", len(pads))
    envs.reset(seed=0)
    won, playing = np.zeros(len(pads)), np.ones(len(pads), bool)
    while playing.any():
        _, rewards, ended, *_ = envs.step(pads)
        won += playing & (rewards > 0)
        playing &= ~ended
    assert won.reshape(36, -1).mean(axis=1).max() <= 0.25


def bonuses(pads, progress=0.0, **settings):
    """What the shaping pays a fighter who begins within reach of an idle one, and the damage dealt."""
    batch = pa.parallel_batch("Duel-v0", 1)
    batch.reset(seed=0)
    game, state = batch.seats[0].game, batch.seats[0].batch.state
    state.fighters[0, :, X] = -280
    shaping, paid = DuelShaping(game, 1, **settings), 0.0
    shaping.update(progress)
    shaping.begin(state, np.ones(1, bool))
    for pad in pads.split():
        batch.step([[pad_number(pad)], [0]])
        paid += shaping.bonus(state)[0]
    return paid, game.data.round.health - state.fighters[0, 1, HEALTH]


def test_the_shaping_pays_for_damage():
    paid, damage = bonuses("5K 5 5 5 5", damage_bonus=2)
    assert damage > 0
    assert paid == pytest.approx(2 * damage / 1000)


@pytest.mark.parametrize(("progress", "share"), [(0, 1), (0.25, 0.5), (0.5, 0), (0.9, 0)])
def test_a_repeated_move_earns_less_and_the_bonus_fades(progress, share):
    pads = " ".join(pad + " 5" * 10 for pad in ("5P", "5P", "2K", "5P"))
    paid, _ = bonuses(pads, progress, damage_bonus=0, variety_bonus=1, variety_share=0.5)
    assert paid == pytest.approx(share * (1 + 2**-0.5 + 1 + 3**-0.5))


def test_a_hit_earns_less_each_time_and_a_miss_nothing():
    pads = " ".join(pad + " 5" * 14 for pad in ("5P", "2 3 6P", "5P", "2 3 6P"))
    paid, damage = bonuses(pads, damage_bonus=0, hit_bonus=1)
    assert damage == 40 + 2 * 70  # the fireball has pushed the opponent out of the second jab's reach
    assert paid == pytest.approx(1 + 1 + 1 / 2)


def test_the_shipped_agent_beats_the_mix_and_uses_every_special_move():
    envs = gym.make_vec("Duel-v0", 60)
    agent, (observations, infos) = make_agent("self-play", envs, seed=0), envs.reset(seed=0)
    results, used = np.zeros(envs.num_envs), set()
    for _ in range(900):
        observations, rewards, *_, infos = envs.step(agent.act(observations, infos))
        results = np.where(results, results, rewards)
        used |= set(observations[:, OWN + ACTION].tolist())
    assert (results > 0).mean() >= 0.75
    assert {"fireball", "dragon punch", "hurricane kick"} <= {envs.game.action_names[n] for n in used}
