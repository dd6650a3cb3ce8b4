import math

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.agents import make_agent
from pocket_arcade.agents.aids.features import features_for
from pocket_arcade.envs.balls import World, rules
from pocket_arcade.envs.balls.dodge_engine import scratch_for

ID = "BallDodge-v0"
STAY, UP, UP_RIGHT, RIGHT, DOWN_RIGHT, DOWN, DOWN_LEFT, LEFT, UP_LEFT = range(9)


def staged(positions, velocities, ship=(160, 284), **options):
    """An environment with all its balls out, at the given places."""
    env = gym.make(ID, balls=len(positions), **options).unwrapped
    env.reset(seed=0)
    state = env.batch.state
    state.positions[0], state.velocities[0], state.ship[0], state.launched[0] = (
        positions,
        velocities,
        ship,
        len(positions),
    )
    return env, state


def play(env, agent, seed):
    (observation, info), total, ended = env.reset(seed=seed), 0, False
    while not ended:
        observation, reward, terminated, truncated, info = env.step(agent.act(observation, info))
        total, ended = total + reward, terminated or truncated
    return total


def test_balls_leave_the_centre_one_a_frame_in_uniform_directions():
    env = gym.make_vec(ID, 2000, balls=1, ball_speed=1.5)
    env.reset(seed=0)
    env.step(np.zeros(2000, int))
    state = env.batch.state
    assert state.positions[:, 0] == pytest.approx((160, 284) + 4 * state.velocities[:, 0])
    assert np.hypot(*state.velocities[:, 0].T) == pytest.approx(1.5)
    turns = np.arctan2(*state.velocities[:, 0].T) / (2 * np.pi)
    for folds in (1, 8):  # folded, a bias towards the diagonals shows too
        assert abs(np.sort(turns * folds % 1) - np.linspace(0, 1, 2000)).max() < 1.63 / math.sqrt(2000)

    env = gym.make(ID, balls=10).unwrapped
    env.reset(seed=0)
    counts = [(env.step(STAY), env.batch.state.launched[0])[1] for _ in range(4)]
    assert counts == [4, 8, 10, 10]


@pytest.mark.parametrize("action", range(9))
def test_the_ship_flies_8_pixels_a_step_clockwise_from_up(action):
    env = gym.make(ID).unwrapped
    env.reset(seed=0)
    assert env.step(action)[1:4] == (1.0, False, False)
    angle, length = (action - 1) * math.pi / 4, 8 * (action != STAY)
    assert env.batch.state.ship[0] == pytest.approx(
        [160 + length * math.sin(angle), 500 - length * math.cos(angle)]
    )


@pytest.mark.parametrize(("action", "moved"), [((0.5, -0.25), (6, -3)), ((1, 0.75), (9.6, 7.2))])
def test_a_continuous_action_is_a_velocity_up_to_the_ships_speed(action, moved):
    env = gym.make(ID, continuous=True, ship_speed=3).unwrapped
    env.reset(seed=0)
    env.step(np.float32(action))
    assert env.batch.state.ship[0] - (160, 500) == pytest.approx(moved)


def test_the_ship_slides_along_a_wall():
    env, state = staged([(20, 20)], [(0, 0)], ship=(313, 300))
    env.step(DOWN_RIGHT)
    assert state.ship[0] == pytest.approx([315, 300 + 8 / math.sqrt(2)])


@pytest.mark.parametrize(
    ("action", "start", "corner"), [(UP_LEFT, (7, 7), [5, 5]), (DOWN_RIGHT, (313, 561), [315, 563])]
)
def test_the_ship_stops_in_a_corner(action, start, corner):
    env, state = staged([(160, 284)], [(0, 0)], ship=start)
    env.step(action)
    assert state.ship[0].tolist() == corner


def test_entities_as_near_as_each_other_come_in_the_order_of_their_launch():
    offsets = np.array([(50, 0), (0, -50), (20, 0), (-30, 40)])
    env, _ = staged(offsets + np.array([160, 284]), np.zeros((4, 2)), observation="entities")
    assert env.step(STAY)[0][:4, 1:3] == pytest.approx(offsets[[2, 0, 1, 3]] / 100)


def test_a_ball_at_the_edge_of_sight_is_unseen():
    env, _ = staged([(260, 284), (160, 383.5)], np.zeros((2, 2)), observation="entities")
    assert env.step(STAY)[0][:, 0].sum() == 1


@pytest.mark.parametrize(("offset", "touched"), [(9.95, True), (10, False)])
def test_a_graze_within_a_step_ends_the_episode_at_that_frame(offset, touched):
    env, state = staged([(168, 284 + offset)], [(-2, 0)], max_steps=1)
    _, reward, terminated, truncated, info = env.step(RIGHT)
    assert (reward, terminated, truncated, info["is_success"]) == (
        1 - touched,
        touched,
        not touched,
        not touched,
    )
    assert state.ship[0, 0] == (164 if touched else 168)


def test_the_games_balls_are_a_world():
    env = gym.make(ID, restitution=0.8).unwrapped
    expert, (observation, info) = make_agent("expert", env), env.reset(seed=1)
    state = env.batch.state
    for step in range(60):
        if step == 25:
            world = World(state.positions[0], state.velocities[0], restitution=0.8)
        observation, *_, info = env.step(expert.act(observation, info))
    world.step(35 * 4)
    assert np.array_equal(world.positions, state.positions[0])


@pytest.mark.parametrize("options", [{"engine": "numpy"}, {"threads": 3}], ids=str)
def test_engines_and_threads_play_alike(options):
    envs = [gym.make_vec(ID, 7, ball_speed=3, **chosen) for chosen in ({}, options)]
    actions, deaths = np.random.default_rng(0).integers(9, size=(45, 7)), 0
    for env in envs:
        env.reset(seed=0)
        deaths += sum(env.step(row)[2].sum() for row in actions)
        env.close()
    assert deaths >= 10  # so the worlds hold different counts of balls
    assert envs[0].get_state() == envs[1].get_state()


@pytest.mark.parametrize(("balls", "ball_speed", "restitution"), [(65, 5, 1), (200, 0.1, 0), (300, 2, 0.5)])
def test_the_games_own_engine_agrees_with_a_worlds_in_a_pile_and_at_the_walls(balls, ball_speed, restitution):
    game, rng = gym.make(ID, balls=balls, restitution=restitution).unwrapped.game, np.random.default_rng(0)
    positions = rng.uniform(5, (315, 563), (balls, 2))
    positions[: balls // 3] = rng.uniform(5, 45, (balls // 3, 2))
    velocities = rng.normal(0, ball_speed, (balls, 2))
    world = World(positions, velocities, restitution=restitution)
    for _ in range(100):
        rules.move_balls(game.rules, positions, velocities, balls, scratch_for(balls))
    world.step(100)
    assert (positions == world.positions).all() and (velocities == world.velocities).all()


@pytest.mark.parametrize("restitution", [0, 1])
def test_the_fullest_and_fastest_game_never_stalls(restitution):
    env = gym.make(ID, balls=1000, ball_speed=5, restitution=restitution).unwrapped
    env.reset(seed=0)
    state = env.batch.state
    for _ in range(260):
        before = state.positions.copy()
        state.ship[0] = -99  # the kernel clamps it into the corner; a touch only shortens the step
        env.game.step(state, np.zeros(1, np.int64), env.batch.everyone)
        assert not np.array_equal(before, state.positions)
    assert (state.velocities**2).sum() <= 25 * state.launched[0] * (1 + 1e-9)
    assert env.observation_space.contains(state.observation[0])


@given(seed=st.integers(0, 999), balls=st.integers(1, 150), x=st.floats(5, 315), y=st.floats(5, 563))
def test_the_observation_is_the_nearest_ball_of_each_sector_and_the_walls(seed, balls, x, y):
    rng = np.random.default_rng(seed)
    env, state = staged(rng.uniform(5, (315, 563), (balls, 2)), rng.normal(0, 2, (balls, 2)), (x, y))
    observation = env.step(STAY)[0]
    expected = np.zeros((16, 4))
    for (dx, dy), velocity in zip(state.positions[0] - (x, y), state.velocities[0], strict=True):
        bearing, nearness = math.atan2(dx, -dy), 1 - math.hypot(dx, dy) / 100
        sector = round(bearing / (math.pi / 8))
        if nearness > expected[sector, 0]:
            side = math.sin(bearing - sector * math.pi / 8) / math.sin(math.pi / 16)
            expected[sector] = nearness, side, *(velocity / 4).clip(-1, 1)
    walls = (1 - np.array([y, 320 - x, 568 - y, x]) / 100).clip(0)
    assert observation == pytest.approx(np.append(expected, walls), abs=1e-6)
    assert env.observation_space.contains(observation)


@pytest.mark.parametrize(
    "options",
    [
        {"balls": 0},
        {"balls": 1001},
        {"ball_speed": 6},
        {"ship_speed": 0},
        {"restitution": 2},
        {"engine": "c"},
    ],
    ids=str,
)
def test_bad_options_are_named(options):
    with pytest.raises(ValueError, match=next(iter(options))):
        gym.make(ID, **options)


def test_the_numpy_engine_refuses_over_a_million_balls():
    with pytest.raises(ValueError, match="1,000,000 balls"):
        gym.make_vec(ID, 10_001, engine="numpy")


@pytest.mark.parametrize(("seed", "options"), [(0, {}), (1, {}), (2, {"continuous": True})])
def test_the_expert_lasts_the_whole_episode(seed, options):
    env = gym.make(ID, **options)
    assert play(env, make_agent("expert", env), seed) == 900


def test_the_expert_cannot_see_the_launches_to_come():
    env = gym.make(ID).unwrapped
    expert, (observation, info) = make_agent("expert", env), env.reset(seed=0)
    env.step(STAY)
    env.batch.state.ship[0] = (160, 320)  # so near the centre that they matter
    start, actions = env.get_state(), set()
    for seed in range(20):
        env.set_state(start, seed=seed)
        before = env.get_state()
        actions.add(expert.act(observation, info))
        assert env.get_state() == before
    assert len(actions) == 1


def test_the_expert_runs_for_the_only_gap_in_a_falling_row():
    row = [(x, 503) for x in range(6, 320, 12) if not 225 < x < 250]
    env, _ = staged(row, [(0, 1)] * len(row), ship=(160, 563), max_steps=30)
    expert, results = make_agent("expert", env), []
    for _ in range(30):
        results.append(env.step(expert.act(None, {}))[1])
    assert sum(results) == 30


def test_features_give_the_closest_gap_for_each_heading():
    # After the step the ball is 60 pixels to the right and 13 above, flying left; it bounces off no wall.
    env, _ = staged([(224, 271)], [(-1, 0)])
    observation = env.step(STAY)[0][None]
    inputs = features_for(env.game).inputs(observation, observation).reshape(9, -1)
    coarse_gaps = 30 * (1 - inputs[:, 1:10:2])
    assert coarse_gaps[RIGHT] == pytest.approx(
        [30, math.hypot(36, 13) - 10, math.hypot(12, 13) - 10, 3, math.hypot(24, 13) - 10], abs=1e-3
    )
    assert coarse_gaps[LEFT].tolist() == [30] * 5
    assert inputs[:, -1].tolist() == [1] + [0] * 8


def test_features_turn_with_the_scene():
    rng = np.random.default_rng(0)
    positions, velocities = rng.uniform(5, (315, 563), (100, 2)), rng.normal(0, 0.7, (100, 2))
    inputs = []
    for scene in [(positions, velocities, (40, 60)), ((320, 568) - positions, -velocities, (280, 508))]:
        env, _ = staged(*scene)
        observation = env.step(STAY)[0][None]
        inputs.append(features_for(env.game).inputs(observation, observation).reshape(9, -1))
    assert inputs[0].std() > 0.2
    assert inputs[1] == pytest.approx(inputs[0][[0, 5, 6, 7, 8, 1, 2, 3, 4]], abs=1e-4)
