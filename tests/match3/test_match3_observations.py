"""Each observation, against the same thing worked out with NumPy from the id's own observation."""

import gymnasium as gym
import numpy as np
import pygame
import pytest

from pocket_arcade.envs.core.observation import make_observation
from pocket_arcade.envs.display.drawing import BACKGROUND
from pocket_arcade.envs.display.gems import GEMS

CASES = [
    ("Match3-v0", {}),
    ("Match3Combo-v0", {"refill": False, "colors": 3, "moves": 4}),
    ("Match3Swap-v0", {}),
    ("Match3Swap-v0", {"rows": 4, "columns": 9, "refill": False, "colors": 4}),
]


def played(env_id, options, kind, steps=30):
    """The game, and pairs of its own observations and the chosen kind, under random legal play."""
    own = gym.make_vec(env_id, 6, **options)
    other = gym.make_vec(env_id, 6, observation=kind, **options)
    (plain, info), (chosen, _) = own.reset(seed=3), other.reset(seed=3)
    rng = np.random.default_rng(0)
    for _ in range(steps):
        assert chosen in other.observation_space
        yield own.game, plain, chosen
        actions = (rng.random(info["action_mask"].shape) + info["action_mask"]).argmax(axis=1)
        plain, *_, info = own.step(actions)
        chosen = other.step(actions)[0]


def flags_and_shares(game, plain):
    flags = [plain[:, : game.cells] == color for color in range(game.colors)]
    if game.swap:
        return flags, [plain[:, -1:] / game.turns]
    held = plain[:, -3:-2] == np.arange(game.cells)
    return [*flags, held], [plain[:, -2:-1] / game.moves, plain[:, -1:] / game.turns]


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_flat_is_one_hot_and_then_the_shares_left(env_id, options):
    for game, plain, flat in played(env_id, options, "flat"):
        flags, shares = flags_and_shares(game, plain)
        np.testing.assert_allclose(flat, np.hstack(flags + shares), rtol=1e-6)


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_planes_have_a_channel_for_each_kind_of_thing(env_id, options):
    for game, plain, planes in played(env_id, options, "planes"):
        flags, shares = flags_and_shares(game, plain)
        expected = np.stack(np.broadcast_arrays(*flags, *shares), axis=1)
        np.testing.assert_allclose(planes, expected.reshape(6, -1, game.rows, game.columns), rtol=1e-6)


@pytest.mark.parametrize(("env_id", "options"), CASES)
def test_the_middle_of_each_tile_has_its_colour(env_id, options):
    """The board is found in the picture, as the one grid that reads right at every step."""
    palette = np.array([body for body, _ in GEMS[: options.get("colors", 6)]] + [BACKGROUND])
    steps = list(played(env_id, options, "pixels"))
    game = steps[0][0]
    tiles = np.concatenate([plain[:, : game.cells] for _, plain, _ in steps[::4]])
    frames = np.concatenate([frames for *_, frames in steps[::4]]).astype(np.int32)
    seen = np.abs(frames[..., None, :] - palette).sum(axis=-1).argmin(axis=-1)
    expected = np.where(tiles == game.colors, len(palette) - 1, tiles).reshape(-1, game.rows, game.columns)
    side = 84 // max(game.rows, game.columns)
    grids = (seen[:, top::side, left::side] for top, left in np.ndindex(30, 30))
    assert any(np.array_equal(grid[:, : game.rows, : game.columns], expected) for grid in grids)


@pytest.mark.parametrize("size", [32, 84])
@pytest.mark.parametrize(
    ("env_id", "options"),
    [*CASES[:3], ("Match3-v0", {"rows": 16, "columns": 16, "colors": 10, "moves": 1000, "refill": False})],
)
def test_pixels_show_every_change_in_the_observation(env_id, options, size):
    env = gym.make(env_id, observation="pixels", observation_size=size, **options).unwrapped
    env.reset(seed=0)
    sizes, start = env.game.observation_space.nvec, env.batch.first_observation.copy()
    rows = {tuple(start)}
    for entry in {0, 7, env.game.cells - 1, *range(env.game.cells, len(sizes))}:
        rows |= {(*start[:entry], value, *start[entry + 1 :]) for value in range(sizes[entry])}
    state = env.game.new_state(len(rows))
    state.observation[:] = list(rows)
    assert len({frame.tobytes() for frame in make_observation(env.game, "pixels")(state)}) == len(rows)


@pytest.mark.parametrize(
    ("env_id", "action", "meaning", "keys"),
    [
        ("Match3-v0", 8, "PICK ROW 1 COLUMN 2", ("2", "c")),
        ("Match3-v0", 66, "DOWN-LEFT", (pygame.K_DOWN, pygame.K_LEFT)),
        ("Match3Combo-v0", 34, "RELEASE", (" ",)),
        ("Match3Swap-v0", 56 + 8 + 2, "SWAP ROW 1 COLUMN 2 DOWN", ("3", "c", pygame.K_UP)),
    ],
)
def test_actions_have_meanings_and_keys(env_id, action, meaning, keys):
    env = gym.make(env_id).unwrapped
    assert env.get_action_meanings()[action] == meaning
    assert env.get_keys_to_action()[keys] == action
    assert set(env.get_keys_to_action().values()) == set(range(env.action_space.n))
