"""Duel's rules, against sums worked out from the frame data's file."""

import re
import tomllib

import gymnasium as gym
import numpy as np
import pytest

import pocket_arcade as pa
from pocket_arcade.envs.command import Recognizer
from pocket_arcade.envs.command.pad import BUTTON_NAMES, NUMPAD
from pocket_arcade.envs.duel.combat import ACTION, COMMAND, FACING, FRAME, HEALTH, SHOT, VISIBLE, X, Y
from pocket_arcade.envs.duel.frame_data import STANDARD_FILE
from pocket_arcade.envs.duel.rules import CLOCK, MIRROR, OWN, SEEN
from pocket_arcade.envs.duel.scripts import pad_number

TEXT = STANDARD_FILE.read_text(encoding="utf-8")
DATA = tomllib.loads(TEXT)
MOVES, BODY, FULL = DATA["moves"], DATA["fighter"], DATA["round"]["health"]
GROUND_INPUTS = {
    "jab": "5P",
    "roundhouse": "5K",
    "crouching jab": "2P",
    "low kick": "2K",
    "throw": "5PK",
    "fireball": "2 3 6P",
    "dragon punch": "6 2 3P",
    "hurricane kick": "2 1 4K",
}


def pads(script, frames):
    """One pad per frame. "5*3" repeats a pad, and the last one is held."""
    entries = [entry.partition("*") for entry in script.split()]
    listed = [pad_number(pad) for pad, _, count in entries for _ in range(int(count or 1))]
    return (listed + listed[-1:] * frames)[:frames]


class Fight:
    """The frames of a fight, which `rows[frame, player]` and `actions[player][frame]` hold."""

    def __init__(self, first, second, distance=560, frames=110, places=None):
        batch = pa.parallel_batch("Duel-v0", 1, frames_per_step=1)
        batch.reset(seed=0)
        fighters, names = batch.seats[0].batch.state.fighters[0], batch.seats[0].game.action_names
        fighters[:, X] = places or -distance // 2
        steps = np.array([pads(first, frames), pads(second, frames)]).T
        self.rows = np.array([batch.step(both[:, None])[0][:, 0, OWN:] for both in steps], np.int64)
        self.actions = [[names[action] for action in column] for column in self.rows[:, :, ACTION].T]
        self.lost = (FULL - self.rows[-1, :, HEALTH]).tolist()
        self.distances = -self.rows[:, :, X].sum(axis=1)

    def free_again(self, player):
        return max(frame for frame, action in enumerate(self.actions[player]) if action != "free") + 1


@pytest.mark.parametrize("name", GROUND_INPUTS)
def test_a_move_hits_after_its_start_up_for_its_damage(name):
    fight, move = Fight(GROUND_INPUTS[name] + " 5", "5"), MOVES[name]
    hit = int(np.argmax(fight.rows[:, 1, HEALTH] < FULL))
    assert hit - fight.actions[0].index(name) == move["startup"]
    assert fight.lost == [0, move["damage"]]
    if move.get("knockdown"):
        assert fight.actions[1].count("down") == BODY["knockdown"]
    else:
        assert fight.actions[1].count("hit stun") == BODY["hit_freeze"] + move["hit_stun"]
        assert fight.distances[-1] - fight.distances[hit] == sum(range(move["push"], 0, -BODY["friction"]))


@pytest.mark.parametrize("name", [name for name in GROUND_INPUTS if name != "dragon punch"])
def test_a_missed_move_lasts_its_frames(name):
    fight, move = Fight(GROUND_INPUTS[name] + " 5", "5", distance=5000, frames=60), MOVES[name]
    assert fight.actions[0].count(name) == move["startup"] + move["active"] + move["recovery"]


@pytest.mark.parametrize("name", ["jab", "roundhouse", "crouching jab", "low kick", "throw"])
def test_a_move_reaches_exactly_as_far_as_its_box(name):
    reach = MOVES[name]["box"][1] + BODY["width"]
    assert Fight(GROUND_INPUTS[name], "5", reach - 2, frames=20).lost[1] > 0
    assert Fight(GROUND_INPUTS[name], "5", reach, frames=20).lost[1] == 0


JUMP_KICK = "8*5 5*29 5K 5"


@pytest.mark.parametrize(
    ("attack", "name", "stopped_by"),
    [
        ("5K", "roundhouse", "14"),
        ("2K", "low kick", "1"),
        (JUMP_KICK, "jumping kick", "4"),
        ("5PK", "throw", ""),
        ("2 3 6P 5", "fireball", "14"),
    ],
)
@pytest.mark.parametrize("guard", "1425")
def test_a_guard_of_the_right_height_blocks(attack, name, stopped_by, guard):
    wall, move = DATA["round"]["wall"], MOVES[name]
    fight = Fight(attack, guard, places=[wall - 600, -wall])  # the wall keeps the defender in range
    assert fight.lost == [0, move.get("chip", 0) if guard in stopped_by else move["damage"]]
    if guard in stopped_by:
        assert fight.actions[1].count("block stun") == BODY["hit_freeze"] + move["block_stun"]


def test_a_hit_cancels_into_a_special_and_a_miss_does_not():
    combo = "2K 2*9 3 6P 5"
    fight = Fight(combo, "5*10 1")
    assert fight.lost[1] == MOVES["low kick"]["damage"] + MOVES["fireball"]["damage"]
    assert "fireball" not in Fight(combo, "5", distance=3000).actions[0]
    assert "fireball" not in Fight("5K 5*10 2 3 6P 5", "5").actions[0]


def test_the_dragon_punch_goes_through_an_attack_and_is_punished_when_blocked():
    assert Fight("6 2 3P 5", "5P").lost == [0, MOVES["dragon punch"]["damage"]]
    blocked = Fight("6 2 3P 5", "1")
    assert blocked.free_again(0) - blocked.free_again(1) > 2 * MOVES["roundhouse"]["startup"]
    punished = Fight("6 2 3P 5", f"1*{blocked.free_again(0) - 20} 5K 5")
    assert punished.lost == [MOVES["roundhouse"]["damage"], MOVES["dragon punch"]["chip"]]


def test_throws_break_each_other_and_lose_to_hits_and_jumps():
    assert Fight("5PK", "5PK").lost == [0, 0]
    assert Fight("5PK", "5 5P").lost == [MOVES["jab"]["damage"], 0]
    assert Fight("5PK", "8 5").lost == [0, 0]


@pytest.mark.parametrize("late", [0, 1])
def test_no_throw_catches_just_after_a_stun(late):
    throw, free = MOVES["throw"], Fight("5P 5", "5", 540).free_again(1)
    pressed = free + BODY["throw_protection"] - throw["startup"] - throw["active"] + late
    fight = Fight(f"5P 5*{pressed - 1} 5PK 5", "5", 540)
    assert "throw" in fight.actions[0]
    assert fight.lost[1] == MOVES["jab"]["damage"] + late * throw["damage"]


@pytest.mark.parametrize("late", [0, 1])
def test_a_cancel_is_allowed_for_a_third_of_the_recovery(late):
    kick = MOVES["low kick"]
    pressed = kick["startup"] + BODY["hit_freeze"] + kick["active"] + kick["recovery"] // 3 - 1 + late
    assert ("fireball" in Fight(f"2K 5*{pressed - 3} 2 3 6P 5", "5").actions[0]) != late


@pytest.mark.parametrize("late", [0, 1])
def test_a_missed_kicks_leg_can_be_hit_for_half_of_its_recovery(late):
    kick = MOVES["roundhouse"]
    pressed = kick["active"] + kick["recovery"] // 2 - 1 + late
    assert Fight("5K 5", f"5*{pressed} 5K 5", 1500).lost == [kick["damage"] * (not late), 0]


@pytest.mark.parametrize("early", [0, 1])
def test_a_press_waits_for_the_frames_of_the_input_buffer(early):
    pressed = Fight("5P 5", "5", 5000).free_again(0) - BODY["input_buffer"] + 1 - early
    assert ("roundhouse" in Fight(f"5P 5*{pressed - 1} 5K 5", "5", 5000).actions[0]) != early


@pytest.mark.parametrize("late", [0, 1])
def test_the_dragon_punch_is_invulnerable_for_its_first_frames_alone(late):
    kick, starts = MOVES["roundhouse"], 4
    pressed = starts + MOVES["dragon punch"]["invulnerable"] - 1 - kick["startup"] + late
    assert Fight("5 5 6 2 3P 5", f"5*{pressed} 5K 5", 1200).lost[0] == late * kick["damage"]


def test_against_a_wall_the_attacker_is_pushed_back():
    wall = DATA["round"]["wall"]
    fight = Fight("5P 5", "5", places=[wall - 600, -wall])
    assert fight.distances[-1] - 600 == sum(range(MOVES["jab"]["push"], 0, -BODY["friction"]))


def test_the_last_step_plays_only_the_frames_that_are_left():
    env = gym.make("Duel-v0").unwrapped
    start = env.reset(seed=0)[0][OWN + X]
    env.batch.state.observation[0, CLOCK] = 3
    observation, _, terminated, *_ = env.step(pad_number("6"))
    assert (observation[OWN + X] - start, terminated) == (3 * BODY["forward_speed"], True)


def test_fireballs_meet_and_are_jumped_or_spun_through():
    fireball = "2 3 6P 5"
    met = Fight(fireball, fireball, distance=2400)
    assert met.rows[:, :, SHOT].any(axis=0).all()
    assert met.lost == [0, 0]
    assert Fight(fireball, "5", distance=2400).lost[1] > 0
    assert Fight(fireball, "5*18 9*5 5", distance=2400).lost[1] == 0
    assert Fight(fireball, "5*24 2 1 4K 5", distance=2400).lost[1] == 0


def test_a_fireball_ends_at_its_range():
    move = MOVES["fireball"]
    reach = move["range"] // move["speed"] * move["speed"] + move["box"][1] + BODY["width"]
    assert Fight("2 3 6P 5", "5", reach - 2).lost[1] == move["damage"]
    assert Fight("2 3 6P 5", "5", reach).lost[1] == 0


def test_a_jump_is_a_parabola_and_the_fighters_turn_round_after_it():
    fight = Fight("9*5 5", "2")
    heights = np.cumsum(range(BODY["jump_speed"], -BODY["jump_speed"], -BODY["gravity"]))
    assert fight.rows[:, 0, Y][fight.rows[:, 0, Y] > 0].tolist() == heights.tolist()
    assert fight.distances[-1] < 0
    assert fight.rows[-1, :, FACING].tolist() == [-1, -1]


def test_walls_and_bodies_stop_a_walk():
    fight = Fight("6", "4", frames=200)
    assert fight.rows[-1, 1, X] == -DATA["round"]["wall"]
    assert abs(fight.distances[-1] - 2 * BODY["width"]) <= 1


def mashing(rng, steps, worlds):
    """Random pads that lean forward, with whole motions among them."""
    phrases = [*GROUND_INPUTS.values(), "6 6 6", "9 9", "1 1", "2K 3 6P"]
    phrases = [[*map(pad_number, phrase.split())] for phrase in phrases] * 4 + [[pad] for pad in range(36)]
    drawn = rng.integers(len(phrases), size=(2 * worlds, steps))
    rows = [[pad for index in row for pad in phrases[index]][:steps] for row in drawn.tolist()]
    return np.array(rows).T.reshape(steps, 2, worlds)


@pytest.mark.parametrize("options", [{}, {"frames_per_step": 5, "delay": 7, "damage_reward": 2.0}])
def test_players_who_exchange_their_inputs_exchange_their_results(options):
    straight, crossed = (pa.parallel_batch("Duel-v0", 48, **options) for _ in range(2))
    assert (straight.reset(seed=3)[0] == crossed.reset(seed=3)[0][::-1]).all()
    ended = 0
    for actions in mashing(np.random.default_rng(0), 600, 48):
        *results, infos = straight.step(actions)
        *exchanged, other_infos = crossed.step(actions[::-1])
        for one, other in zip(
            [*results, infos["is_success"]], [*exchanged, other_infos["is_success"]], strict=True
        ):
            assert (one == other[::-1]).all()
        ended += results[2][0].sum()
    assert ended > 30


@pytest.mark.parametrize(("frames_per_step", "delay"), [(4, 12), (4, 0), (3, 7), (8, 5), (1, 60)])
def test_a_step_is_its_frames_and_the_opponent_is_seen_late(frames_per_step, delay):
    """The oracle plays one frame at a time, with no delay."""
    coarse = pa.parallel_batch("Duel-v0", 8, frames_per_step=frames_per_step, delay=delay)
    fine = pa.parallel_batch("Duel-v0", 8, frames_per_step=1, delay=0)
    coarse.reset(seed=1)
    frames = [fine.reset(seed=1)[0][:, :, OWN:]]
    for actions in mashing(np.random.default_rng(1), 320 // frames_per_step, 8):
        observed = coarse.step(actions)[0]
        frames += [fine.step(actions)[0][:, :, OWN:] for _ in range(frames_per_step)]
        assert (observed[:, :, OWN : OWN + VISIBLE] == frames[-1][:, :, :VISIBLE]).all()
        then = frames[max(len(frames) - 1 - delay, 0)]
        assert (observed[:, :, SEEN:OWN] == then[::-1, :, :VISIBLE] * MIRROR).all()
        assert (observed[:, :, CLOCK] == 3601 - len(frames)).all()


def test_special_moves_are_those_that_the_recogniser_finds():
    specials = {
        name: {key: move[key] for key in ("input", "windows")}
        for name, move in MOVES.items()
        if "windows" in move
    }
    recognizer, env, found = Recognizer(specials, "arcade", chord_window=0), gym.make("Duel-v0"), []
    own = env.reset(seed=0)[0][OWN:]
    for step, pad in enumerate(mashing(np.random.default_rng(2), 900, 1)[:, 0, 0]):
        expected = recognizer.feed(4 * step, NUMPAD[pad % 9] + BUTTON_NAMES[pad // 9], airborne=bool(own[Y]))
        observation, _, ended, *_ = env.step(pad)
        own = observation[OWN:]
        asked = [None, *MOVES][own[COMMAND]]
        assert expected == (asked if asked in specials else None)
        found.append(expected)
        if ended:
            break
    assert set(found) == {None, *specials}


@pytest.mark.parametrize(("first", "second", "result"), [("5P", "5", 1), ("5", "5P", -1), ("5", "5", 0)])
def test_after_sixty_seconds_more_health_wins(first, second, result):
    env = pa.parallel_batch("Duel-v0", 1)
    env.reset(seed=0)
    env.seats[0].batch.state.fighters[0, :, X] = -300
    steps = [env.step([[pad_number(first)], [pad_number(second)]]) for _ in range(900)]
    assert not any(step[1].any() or step[2].any() for step in steps[:-1])
    _, rewards, terminated, truncated, infos = steps[-1]
    assert rewards[:, 0].tolist() == [result, -result]
    assert terminated.all() and not truncated.any()
    assert infos["is_success"][:, 0].tolist() == [result > 0, result < 0]


def test_a_double_knock_out_is_a_draw_and_damage_is_paid_as_it_comes():
    env = pa.parallel_batch("Duel-v0", 2, damage_reward=5)
    env.reset(seed=0)
    fighters = env.seats[0].batch.state.fighters
    fighters[:, :, X], fighters[:, :, HEALTH] = -300, 30
    jab = pad_number("5P")
    _, rewards, terminated, *_ = [env.step([[jab, jab], [jab, 0]]) for _ in range(2)][-1]
    assert terminated.all()
    assert rewards[0].tolist() == pytest.approx([0, 1 + 5 * 30 / FULL])


@pytest.mark.parametrize("seed", range(6))
def test_any_frame_data_keeps_the_observations_in_their_space(tmp_path, seed):
    rng = np.random.default_rng(seed)
    speeds = r"(?:\w*speed|gravity|friction|lift|push)"
    text = re.sub(rf"(?m)^({speeds}) = \d+", lambda found: f"{found[1]} = {rng.choice([1, 40, 200])}", TEXT)
    times = "startup|active|recovery|hit_stun|block_stun|hit_freeze|takeoff|landing|input_buffer"
    text = re.sub(rf"(?m)^({times}) = \d+", lambda found: f"{found[1]} = {rng.choice([1, 1, 9, 120])}", text)
    (path := tmp_path / "frames.toml").write_text(text, encoding="utf-8")
    env = pa.parallel_batch("Duel-v0", 16, frame_data=path, observation="flat")
    space, state = env.seats[0].game.observation_space, env.seats[0].batch.state
    env.reset(seed=seed)
    for actions in mashing(rng, 300, 16):
        assert abs(env.step(actions)[0]).max() <= 1
        assert ((space.low <= state.observation) & (state.observation <= space.high)).all()
    assert state.fighters[:, :, FRAME].any()


def test_edited_frame_data_changes_the_game(tmp_path):
    text = TEXT.replace("damage = 40", "Damage = 1000").replace('guard = "low"', 'guard = "Low"')
    (path := tmp_path / "frames.toml").write_text(text, "utf-16")
    env = pa.parallel_batch("Duel-v0", 1, frame_data=path)
    env.reset(seed=0)
    env.seats[0].batch.state.fighters[0, :, X] = -300
    assert [env.step([[pad_number("5P")], [0]])[1][0, 0] for _ in range(2)] == [0, 1]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("startup = 4", "start_up = 4", "move 'jab'.*start_up"),
        ("damage = 40", "damage = 4.5", "move 'jab'.*damage"),
        ("[200, 700, 820, 1020]", "[700, 200, 820, 1020]", "move 'jab': its box is empty"),
        ('input = "K"', 'input = "P"', "roundhouse"),
        ('"236P"', '"236X"', "fireball"),
        ("format_version = 2", "version = 2", "unknown field `version`"),
        ("format_version = 2", "format_version = 3", "up to version 2"),
        ('pose = "jab"', 'pose = "poke"', "move 'jab': pose must be one of jab, kick"),
        ("damage = 40", "damage = 40\nDamage = 50", "move 'jab': damage is given twice"),
        ("wall = 2800", "wall = 1000", "start must be"),
        ("[fighter]", "[fighter", "not valid TOML"),
    ],
)
def test_bad_frame_data_is_refused_with_its_cause(tmp_path, old, new, message):
    (path := tmp_path / "frames.toml").write_text(TEXT.replace(old, new, 1), encoding="utf-8")
    with pytest.raises(ValueError, match=f"frames.toml.*{message}"):
        gym.make("Duel-v0", frame_data=path)
