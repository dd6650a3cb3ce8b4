import gymnasium as gym
import numpy as np
import pytest

from pocket_arcade.agents.balls.heuristic import BallsHeuristic


def flown(steps, **options):
    """The heuristic has flown the ship for a while."""
    env = gym.make("BallDodge-v0", **options)
    obs, pilot = env.reset(seed=1)[0], BallsHeuristic(env.unwrapped.game)
    for _ in range(steps):
        obs, _, touched, *_ = env.step(pilot.actions(env.unwrapped.batch.state)[0])
        assert not touched
    return obs, env.unwrapped.batch.state


@pytest.mark.parametrize("steps", [0, 45, 150])
def test_entities_are_the_nearest_balls_in_sight(steps):
    rows, state = flown(steps, observation="entities")
    offsets = state.positions[0, : state.launched[0]] - state.ship[0]
    nearest = [ball for ball in np.argsort(np.hypot(*offsets.T)) if np.hypot(*offsets[ball]) < 100][:16]
    expected = np.zeros((16, 7))
    expected[: len(nearest), :5] = np.c_[
        [1] * len(nearest), offsets[nearest] / 100, state.velocities[0, nearest] / 4
    ]
    expected[:, 5:] = state.ship[0] / (160, 284) - 1
    assert rows == pytest.approx(expected, abs=1e-6)


def test_pixels_show_each_ball_in_its_place_and_the_nearest_wall():
    assert (flown(0, observation="pixels")[0][:, 42] == (84, 90, 124)).all(axis=1).sum() == 8
    frame, state = flown(150, observation="pixels", observation_size=168)
    places = (state.positions[0] - state.ship[0] + 84).astype(int)
    columns, rows = places[((places >= 0) & (places < 168)).all(axis=1)].T
    assert len(rows) > 5
    assert (frame[rows, columns] == (255, 150, 40)).all()
    assert frame[84, 84].tolist() == [90, 220, 255]


@pytest.mark.parametrize("action", [[1.2, 0], [-30, -40], [1e308, -1e308], [0.3, -7]])
def test_any_finite_vector_flies_at_top_speed_in_its_direction(action):
    env, given = gym.make("BallDodge-v0", continuous=True), np.array(action, np.float64)
    env.reset(seed=0)
    env.step(given)
    angle = np.arctan2(action[1], action[0])
    assert env.unwrapped.batch.state.ship[0] == pytest.approx(
        [160 + 8 * np.cos(angle), 500 + 8 * np.sin(angle)]
    )
    assert given.tolist() == action
