"""Each observation, against the same thing worked out with NumPy from the id's own observation."""

import gymnasium as gym
import numpy as np
import pytest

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
