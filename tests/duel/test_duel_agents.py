"""Duel's expert, its balance, its shaping, its champion and its levels."""

from itertools import pairwise
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.agents.duel import expert, guesses
from pocket_arcade.agents.duel.shaping import DuelShaping
from pocket_arcade.envs.core.state import copy_state
from pocket_arcade.envs.duel.combat import COLUMNS, HEALTH, VISIBLE, X
from pocket_arcade.envs.duel.frame_data import STANDARD_FILE
from pocket_arcade.envs.duel.rules import CLOCK
from pocket_arcade.envs.duel.scripts import pad_number
from pocket_arcade.evaluation.datasets.recordings import read_games
from pocket_arcade.evaluation.scoring import play_evaluation
from pocket_arcade.train.runs.request import Request, make_plan


@pytest.mark.parametrize("options", [{}, {"frames_per_step": 3, "delay": 7}])
def test_the_expert_reads_nothing_that_is_hidden_from_a_player(options):
    """All that the opponent has done since its last shown frame is replaced, and so is its script."""
    envs, twins = (gym.make_vec("Duel-v0", 3, **options) for _ in range(2))
    observations, infos = envs.reset(seed=0)
    agent, blinded, hidden = make_agent("expert", envs), make_agent("expert", twins), twins.batch.state
    chosen = set()
    for step in range(1, 60):
        observations, *_, infos = envs.step(agent.act(observations, infos))
        twins.set_state(envs.get_state(), seed=step)
        shown = step % hidden.past.shape[1]
        hidden.past[:, np.arange(hidden.past.shape[1]) != shown, 1] = 0
        hidden.past[:, shown, 1, VISIBLE:] = hidden.fighters[:, 1] = hidden.script[:] = hidden.inputs[:] = 0
        actions = agent.act(observations, infos)
        assert (blinded.act(observations, infos) == actions).all()
        chosen |= set(actions.tolist())
    assert len(chosen) > 5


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


def test_a_lead_is_paid_early_and_the_sum_is_still_the_result():
    batch = pa.parallel_batch("Duel-v0", 8)
    batch.reset(seed=0)
    game, state, rng = batch.seats[0].game, batch.seats[0].batch.state, np.random.default_rng(0)
    state.fighters[:, :, X], state.observation[:, CLOCK] = -280, 200
    shaping, paid = DuelShaping(game, 8, damage_bonus=0, safe_lead=0.3), []
    shaping.begin(state, np.ones(8, bool))
    for _ in range(50):
        paid.append(batch.step(rng.integers(36, size=(2, 8)))[1][0] + shaping.bonus(state))
    results = np.sign(state.fighters[:, 0, HEALTH] - state.fighters[:, 1, HEALTH])
    assert np.sum(paid, axis=0) == pytest.approx(results)
    assert (np.sum(paid[:-1], axis=0) * results).mean() > 0.5


@pytest.mark.parametrize(("health", "paid"), [(999, -0.8), (1000, -0.8), (1001, 0)])
def test_only_a_fighter_who_is_ahead_keeps_away_for_free(health, paid):
    envs = gym.make_vec("Duel-v0", 1)
    envs.reset(seed=0)
    state, shaping = envs.batch.state, DuelShaping(envs.game, 1, distance_cost=1)
    state.fighters[0, :, X], state.fighters[0, 0, HEALTH] = -1000, health
    shaping.begin(state, np.ones(1, bool))
    assert shaping.bonus(state)[0] == pytest.approx(paid)


def wins(agent, opponent, rounds, **options):
    return play_evaluation("Duel-v0", agent, rounds, 0, {"opponent": opponent, **options})[0].successes.mean()


@pytest.mark.parametrize(("opponent", "least"), [("mix", 0.85), ("self-play-0.2.0", 0.6)])
def test_the_champion_beats_the_scripts_and_its_forerunner(opponent, least):
    assert wins("self-play", opponent, 40) >= least


@pytest.mark.slow
@pytest.mark.parametrize(
    ("weaker", "stronger"), list(pairwise(["random", "easy", "medium", "hard", "self-play"]))
)
def test_each_level_beats_the_one_below(weaker, stronger):
    assert wins(stronger, weaker, 60) > 0.6


@pytest.mark.slow
@pytest.mark.parametrize(("opponent", "least"), [("mix", 0.9), ("self-play", 0.55)])
def test_the_expert_beats_the_scripts_and_the_champion(opponent, least):
    assert wins("expert", opponent, 16) >= least


@pytest.mark.slow
def test_the_expert_plays_other_moves_at_another_pace(tmp_path):
    text = STANDARD_FILE.read_text()
    (tmp_path / "fewer.toml").write_text(
        text[: text.index("[moves.jab]")]
        + text[text.index("[moves.roundhouse]") : text.index('[moves."hurricane')]
    )
    assert wins("expert", "mix", 6, frame_data=tmp_path / "fewer.toml", frames_per_step=2, delay=5) > 0.8


def test_the_expert_counts_rewards_as_the_champion_learned_them():
    plan = make_plan(Request("Duel-v0", "self-play"))
    learned = plan.settings["gamma"], plan.aids["damage_bonus"], plan.aids["safe_lead"]
    assert learned == (expert.GAMMA, expert.DAMAGE_BONUS, expert.SAFE_LEAD)


@pytest.mark.parametrize(("frames_per_step", "delay"), [(4, 12), (3, 7), (4, 0)])
def test_the_hidden_frames_come_out_right_with_the_opponents_real_pads(frames_per_step, delay):
    """Both fighters press buttons alone, so that no motion is hidden in a recogniser."""
    batch = pa.parallel_batch("Duel-v0", 16, frames_per_step=frames_per_step, delay=delay)
    batch.reset(seed=0)
    game, state = batch.seats[0].game, batch.seats[0].batch.state
    pads, slots = np.random.default_rng(0).choice([5, 5, 14, 23], size=(40, 2, 16)), state.past.shape[1]
    for step, both in enumerate(pads, 1):
        batch.step(both)
        guess = copy_state(state)
        game.hide(guess)
        guesses.rewind(guess)
        guess.fighters[:, 1, VISIBLE:COLUMNS] = state.past[:, step % slots, 1, VISIBLE:]
        for later in range(slots):
            guesses.replay_step(game.rules, guess, pads[step - slots + later, 1].copy(), later)
        assert (guess.fighters[..., :VISIBLE] == state.fighters[..., :VISIBLE]).all()
        assert (guess.past[..., :VISIBLE] == state.past[..., :VISIBLE]).all()


@pytest.mark.parametrize("opponent", ["self-play", pytest.param("expert", marks=pytest.mark.slow)])
def test_a_game_that_release_0_2_0_recorded_meets_the_same_opponent(opponent):
    """Reading checks the return, which here counts all the damage."""
    (game,) = read_games(Path(__file__).with_name(f"against-{opponent}-0.2.0.json")).games
    assert game.finished
