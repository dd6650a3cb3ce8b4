"""The game around the recogniser."""

import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents import make_agent
from pocket_arcade.envs.command.rules import ATTACK, COUNTERED, FACING_LEFT, IMPACT, LANDED, LOCK, SCENE

PRESS, ARCADE = IDS = "CommandInput-v0", "CommandInputArcade-v0"
MIRROR = str.maketrans("134679", "316497")
COUNTERS = ["6 2 3 P", "2 3 6 P", "2 1 4 K", "6 3 2 1 4 P", "4 " * 45 + "6 P", "2 3 6 2 3 6 P"]


class Fight:
    def __init__(self, env_id, attack=0, facing_left=0, **options):
        self.env, self.arcade, self.score = gym.make(env_id, **options), env_id == ARCADE, 0
        seed = 0
        while self.env.reset(seed=seed)[0][:2].tolist() != [attack, facing_left]:
            seed += 1
        self.scene = self.env.reset(seed=seed)[0]

    def enter(self, pads, ending_at=None):
        """Enters one pad a frame, the last with `ending_at` frames left. Returns the moves that fired."""
        pads, fired = pads.split(), []
        for pad in ["5"] * (
            0 if ending_at is None else self.scene[IMPACT] - ending_at - len(pads) + 1
        ) + pads:
            digit = (pad.strip("PK") or "5").translate(MIRROR if self.scene[FACING_LEFT] else {})
            action = "512346789".index(digit) + 9 * ("P" in pad) + (18 if self.arcade else 10) * ("K" in pad)
            self.scene, reward, _, _, info = self.env.step(action)
            self.score += reward
            fired += [info["move"]] * (info["move"] >= 0)
        return fired


@pytest.mark.parametrize("facing_left", [0, 1])
@pytest.mark.parametrize(
    ("env_id", "attack"), [(PRESS, kind) for kind in range(4)] + [(ARCADE, k) for k in range(6)]
)
def test_a_counter_scores_in_the_last_eight_frames_alone(env_id, attack, facing_left):
    for frames_left, score in [(9, 0), (8, 1), (1, 1), (0, 0)]:
        fight = Fight(env_id, attack, facing_left)
        fight.enter(COUNTERS[attack], frames_left)
        assert fight.score == score


@pytest.mark.parametrize("env_id", IDS)
def test_another_move_earns_nothing(env_id):
    fight = Fight(env_id)
    assert (fight.enter("2 3 6 P", 4), fight.score) == ([1], 0)


@pytest.mark.parametrize("env_id", IDS)
@pytest.mark.parametrize(("wait", "fired"), [(19, []), (20, [1])])
def test_a_move_locks_out_the_next_twenty_frames(env_id, wait, fired):
    fight = Fight(env_id)
    fight.enter("2 3 6 P")
    assert fight.scene[LOCK] == 20
    assert fight.enter("5 " * wait + "2 3 6 P") == fired


def test_a_button_held_through_the_lock_is_no_press():
    fight = Fight(ARCADE, moves={"jab": "P"})
    assert fight.enter("P " + "5 " * 10 + "P " * 30) == [0]


@pytest.mark.parametrize(("attack", "second"), [(0, "6P"), (1, "6PK")])
def test_a_waiting_move_counts_from_its_first_button(attack, second):
    for frames_left, score in [(9, 0), (8, 1), (1, 1), (0, 0)]:
        fight = Fight(ARCADE, attack, moves={"plain": "236P", "chord": "236PK"})
        fight.enter(f"2 3 6P {second}", frames_left - 1)
        assert fight.score == score


def test_a_waiting_moves_lock_counts_from_its_first_button():
    fight = Fight(ARCADE, moves={"plain": "236P", "chord": "236PK"})
    assert (fight.enter("2 3 6P 6P"), fight.scene[LOCK]) == ([0], 19)


def test_a_dropped_frame_keeps_a_charge():
    assert Fight(ARCADE, drop_chance=0.1).enter("4 " * 60 + "6 6 6P 6P 6P") == [4]


def test_nine_counters_are_no_success():
    env, score, ended = gym.make(PRESS), 0, False
    expert, (scene, info) = make_agent("expert", env), env.reset(seed=0)
    while not ended:
        scene, reward, ended, _, info = env.step(expert.act(scene, info) if scene[LANDED] else 0)
        score += reward
    assert (score, info["is_success"]) == (9, False)


def test_a_wider_window_pays_once_an_attack():
    fight = Fight(PRESS)
    fight.env.set_wrapper_attr("window", 129)
    assert fight.enter(("6 2 3 P " + "5 " * 20) * 2) == [0, 0]
    assert fight.score == fight.scene[COUNTERED] == 1


@pytest.mark.parametrize(("env_id", "kinds"), [(PRESS, 4), (ARCADE, 6)])
def test_attacks_are_uniform(env_id, kinds):
    observations = gym.make_vec(env_id, 30_000).reset(seed=0)[0]
    for column, values in [(ATTACK, range(kinds)), (FACING_LEFT, range(2)), (IMPACT, range(70, 130))]:
        seen, counts = np.unique(observations[:, column], return_counts=True)
        assert seen.tolist() == list(values)
        assert abs(counts - counts.mean()).max() < 4 * counts.mean() ** 0.5


@pytest.mark.parametrize("drop_chance", [0, 0.1])
def test_every_agent_meets_the_same_ten_attacks(drop_chance):
    def attacks(name):
        env = gym.make(ARCADE, drop_chance=drop_chance)
        agent, (scene, info), seen, ended = make_agent(name, env, 0), env.reset(seed=3), {}, False
        while not ended:
            seen.setdefault(scene[LANDED], scene[:3].tolist())
            scene, _, ended, truncated, info = env.step(agent.act(scene, info))
            assert not truncated
        assert env.unwrapped.batch.state.episodes.steps[0] == sum(impact for *_, impact in seen.values())
        return seen, info["is_success"]

    (expert_met, expert_won), (random_met, random_won) = attacks("expert"), attacks("random")
    assert (len(expert_met), expert_won, random_won) == (10, True, False)
    assert expert_met == random_met


@pytest.mark.parametrize("env_id", IDS)
def test_inputs_are_dropped_at_the_chance_given(env_id):
    envs = gym.make_vec(env_id, 4000, moves={"jab": "P"}, drop_chance=0.25)
    envs.reset(seed=0)
    assert (envs.step(np.full(4000, 9))[4]["move"] < 0).mean() == pytest.approx(0.25, abs=0.03)


@pytest.mark.parametrize("env_id", IDS)
def test_hiding_the_history_changes_only_the_observation(env_id):
    full, hidden = (gym.make_vec(env_id, 64, history=history) for history in (True, False))
    full.reset(seed=0), hidden.reset(seed=0)
    for actions in np.random.default_rng(0).integers(full.single_action_space.n, size=(300, 64)):
        assert np.array_equal(full.step(actions)[0][:, :SCENE], hidden.step(actions)[0])


@pytest.mark.parametrize("drop_chance", [0, 0.7])
@pytest.mark.parametrize("env_id", IDS)
def test_the_observation_holds_all_that_the_rules_depend_on(env_id, drop_chance):
    """Worlds with another past, given the same observations and random streams, play on the same."""
    played, fresh = (gym.make_vec(env_id, 1024, drop_chance=drop_chance) for _ in range(2))
    played.reset(seed=0), fresh.reset(seed=5000)
    script = np.random.default_rng(0).integers(played.single_action_space.n, size=(300, 1024))
    for actions in script[:200]:
        observations = played.step(actions)[0]
    fresh.batch.state.observation[:] = observations
    fresh.batch.state.episodes.rng[:] = played.batch.state.episodes.rng
    for actions in script[200:]:
        assert all(map(np.array_equal, played.step(actions)[:3], fresh.step(actions)[:3]))


def test_the_text_says_what_to_enter():
    fight = Fight(PRESS, attack=2, render_mode="ansi")
    fight.enter("2 5 1 P")
    text = fight.env.render()
    assert "sweep from the right" in text
    assert "hurricane kick (214K)" in text
    assert "inputs: 2@1 1@3 P@4" in text
