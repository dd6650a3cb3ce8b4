"""Each shaped reward against a count of its own, and each curriculum."""

from itertools import groupby

import gymnasium as gym
import numpy as np
import pytest
from scipy import ndimage

from pocket_arcade.agents.policies.base import expert_for
from pocket_arcade.envs.balls.physics import RADIUS
from pocket_arcade.envs.command.rules import FACING_LEFT
from pocket_arcade.train.runs.request import Request, make_plan
from pocket_arcade.train.runs.training_env import TrainingEnv
from pocket_arcade.wrappers import ShapedReward


def random_steps(env, count):
    """Yields each observation, the one after it, and that step's info."""
    before, info = env.reset(seed=0)
    env.action_space.seed(0)
    for _ in range(count):
        after, _, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        yield before, after, info
        before, info = env.reset() if terminated or truncated else (after, info)


@pytest.mark.parametrize("env_id", ["Puzzle15-v0", "Puzzle15Tap-v0"])
def test_the_puzzle_pays_for_the_fall_in_manhattan_distance(env_id):
    def manhattan(tiles):
        homes = [(divmod(cell, 4), divmod(tile - 1, 4)) for cell, tile in enumerate(tiles.tolist()) if tile]
        return sum(abs(a - c) + abs(b - d) for (a, b), (c, d) in homes)

    for before, after, info in random_steps(
        ShapedReward(gym.make(env_id, max_steps=9), manhattan_bonus=0.5), 50
    ):
        assert info["bonus"] == 0.5 * (manhattan(before) - manhattan(after))


@pytest.mark.parametrize("reward", ["tiles", "combos"])
def test_a_drag_is_paid_for_what_it_lines_up_and_pays_it_back_on_release(reward):
    def lined_up(board):
        marked = np.zeros(board.shape, bool)
        for lines, marks in ((board, marked), (board.T, marked.T)):
            for line, mark in zip(lines, marks, strict=True):
                runs = [len(list(run)) for _, run in groupby(line)]
                mark |= np.repeat(runs, runs) >= 3
        if reward == "combos":
            return sum(ndimage.label(marked & (board == color))[1] for color in np.unique(board))
        return marked.sum()

    game = gym.make("Match3-v0", rows=5, columns=6, colors=3, moves=6, reward=reward)
    env = ShapedReward(game, lined_up_bonus=2)
    paid, most, releases = 0, 0, 0
    for _, after, info in random_steps(env, 200):
        paid += info["bonus"]
        most, releases = max(most, paid), releases + info["ends_return"]
        assert paid == (0 if info["ends_return"] else 2 * lined_up(after[:30].reshape(5, 6)))
    assert most >= {"tiles": 12, "combos": 4}[reward] and releases >= 200 // 8


@pytest.mark.parametrize(
    ("env_id", "settings"), [("Match3Swap-v0", {}), ("Match3-v0", {"drags_apart": False})]
)
def test_swaps_get_no_bonus_and_drags_can_be_kept_together(env_id, settings):
    infos = [info for *_, info in random_steps(ShapedReward(gym.make(env_id), **settings), 60)]
    assert not any(info["ends_return"] for info in infos)
    assert any(info["bonus"] for info in infos) == (env_id == "Match3-v0")


def test_a_level_pays_its_bonus_on_the_winning_move_alone():
    outcomes = set()
    for moves in (1, 40):
        env = ShapedReward(gym.make("Match3Levels-v0", level=1, moves=moves), win_bonus=2)
        for *_, info in random_steps(env, 80):
            assert info["bonus"] == 2 * info.get("is_success", False)
            outcomes.add((info["bonus"], info["moves_left"] == 0))
    assert outcomes >= {(2, False), (0, True), (0, False)}  # a win, a loss, and play that goes on


def test_release_weight_scales_the_release_and_nothing_else():
    totals = {}
    for weight in (1, 0.25):
        env = ShapedReward(gym.make("Match3-v0", moves=3), release_weight=weight)
        _, info = env.reset(seed=0)
        env.action_space.seed(0)
        steps = []
        for _ in range(10):
            _, reward, *_, info = env.step(env.action_space.sample(info["action_mask"]))
            steps.append((reward, info["ends_return"]))
        totals[weight], released = np.array(steps).T
    assert totals[1][released == 1].any() and totals[1][released == 0].any()
    assert totals[0.25] == pytest.approx(totals[1] * np.where(released, 0.25, 1))


def command_bonuses(env, inputs):
    """Enters numpad directions and P from the start of an episode, mirrored if the fighter faces left."""
    observation, _ = env.reset(seed=0)
    keys = "532164987P" if observation[FACING_LEFT] else "512346789P"
    return [round(env.step(keys.index(key))[4]["bonus"], 5) for key in inputs]


def test_a_counter_is_paid_once_for_each_direction_and_a_miss_costs():
    env = ShapedReward(gym.make("CommandInput-v0", moves={"fireball": "236P"}), step_bonus=1, miss_penalty=5)
    assert command_bonuses(env, "823236P") == [0, 1, 1, 0, 0, 1, -5]


def test_a_full_charge_is_paid_its_bonus():
    game = gym.make("CommandInputArcade-v0", moves={"boom": {"input": "[4]6P", "charge": 40}})
    bonuses = command_bonuses(ShapedReward(game, step_bonus=0, charge_bonus=2), "4" * 50)
    assert sum(bonuses[:20]) == pytest.approx(1) and sum(bonuses) == pytest.approx(2)


def test_the_steps_after_a_charge_earn_nothing():
    game = gym.make("CommandInputArcade-v0", moves={"boom": {"input": "[4]6P", "charge": 40}})
    bonuses = command_bonuses(ShapedReward(game, step_bonus=1, charge_bonus=2), "4" * 45 + "6")
    assert (sum(bonuses[:-1]), bonuses[-1]) == (pytest.approx(3), 0)


def test_the_dodge_game_penalises_walls_and_near_misses():
    env = ShapedReward(gym.make("BallDodge-v0"), shave_penalty=3, wall_penalty=2)
    state, box, totals = env.unwrapped.batch.state, env.unwrapped.game.rules.box, np.zeros(2)
    env.reset(seed=0)
    for step in range(300):
        *_, terminated, _, info = env.step(7 if step % 100 < 50 else 2)  # left, then up and right
        (x, y), offsets = state.ship[0], state.positions[0, : state.launched[0]] - state.ship[0]
        sectors = np.round(np.arctan2(offsets[:, 0], -offsets[:, 1]) * 8 / np.pi) % 16
        nearest = np.array([np.hypot(*offsets[sectors == sector].T).min() for sector in set(sectors)])
        shaves = np.clip(1 - (nearest - 2 * RADIUS) / 20, 0, 1) ** 2
        walls = np.clip(1 - (np.array([x, y, box.width - x, box.height - y]) - RADIUS) / 40, 0, 1) ** 2
        assert info["bonus"] == pytest.approx(-3 * shaves.sum() - 2 * walls.sum(), abs=1e-4)
        totals += shaves.sum(), walls.sum()
        if terminated:
            env.reset()
    assert totals.min() > 1


def training_env(env_id, **tuned):
    env = TrainingEnv(make_plan(Request(env_id, tuned=tuned, features="designed")), 64, 0)
    env.curriculum.update(0.0)
    env.start()
    return env


@pytest.mark.parametrize("env_id", ["Puzzle8-v0", "Match3-v0", "CommandInput-v0", "BallDodge-v0"])
def test_shaping_and_curriculum_leave_the_games_state_alone(env_id):
    env, rng = training_env(env_id), np.random.default_rng(0)
    for _ in range(30):
        env.batch.load_actions((rng.random(env.state.mask.shape) + env.state.mask).argmax(axis=1))
        env.game.step(env.state, env.batch.actions, ~env.batch.ended())
        before = env.batch.snapshot()
        for method in (env.shaping.bonus, env.shaping.ends_return, env.curriculum.truncates):
            method(env.state)
        for method in (env.shaping.begin, env.curriculum.record):
            method(env.state, env.batch.ended())
        assert env.batch.snapshot() == before


def play(env, policy, steps):
    """The policy gives the game's actions, which are turned into the learner's choices."""
    for _ in range(steps):
        env.curriculum.update(0.0)
        yield env.step((env.policy_input.order == policy(env.state)[:, None]).argmax(axis=1))


@pytest.mark.parametrize(
    ("env_id", "option", "first", "own", "tuned", "steps"),
    [
        ("Puzzle8-v0", "scramble", 4, None, {"aids.last_scramble": 5}, 60),
        ("CommandInput-v0", "window", 10, 8, {"aids.first_window": 10}, 1300),
    ],
)
def test_a_curriculum_moves_on_with_success_alone(env_id, option, first, own, tuned, steps):
    failing, succeeding = training_env(env_id, **tuned), training_env(env_id, **tuned)
    outcomes = list(play(failing, lambda state: state.mask.argmax(axis=1), steps))
    list(play(succeeding, expert_for(succeeding.game).actions, steps))
    assert (getattr(failing.game, option), getattr(succeeding.game, option)) == (first, own)
    if option == "scramble":  # hopeless episodes are cut after 3 steps per move of the scramble, and 10 more
        assert next(step for step, outcome in enumerate(outcomes, 1) if len(outcome.cut)) == 22


def test_a_scramble_steps_back_when_nothing_is_solved_any_more():
    env = training_env("Puzzle8-v0")
    env.curriculum.levels["scramble"] = 31.0  # past its end
    list(play(env, lambda state: state.mask.argmax(axis=1), 1500))
    assert env.game.scramble in range(4, 30)


def test_a_window_narrows_by_its_deadline_whatever_the_success():
    env, windows = training_env("CommandInput-v0"), []
    for progress in (0.0, 0.4, 0.8):
        env.update(progress)
        windows.append(env.game.window)
    assert windows == [129, 32, 8]


def test_raw_features_come_with_the_curriculum_and_without_shaping():
    plan = make_plan(Request("Puzzle8-v0", features="raw"))
    assert "manhattan_bonus" not in plan.aids and "first_scramble" in plan.aids
    env = TrainingEnv(plan, 8, 0)
    env.start()
    np.testing.assert_array_equal(env.policy_input.inputs[:, :9], env.state.tiles + 1)
    assert set(env.step(env.state.mask.argmax(axis=1)).rewards) == {-1}
    with pytest.raises(ValueError, match="designed features"):
        make_plan(Request("Puzzle8-v0", options={"observation": "flat"}, features="designed"))


def test_a_timed_scramble_follows_the_run_and_not_the_success():
    aids = {"aids.timed": True, "aids.first_scramble": 10, "aids.last_scramble": 30}
    env, depths = TrainingEnv(make_plan(Request("Puzzle15-v0", tuned=aids)), 4, 0), []
    for progress in (0.0, 0.25, 0.25, 1.0, 1.1):
        env.update(progress)
        depths.append(env.game.scramble)
    assert depths == [10, 15, 15, 30, 30]
