import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from pocket_arcade.envs.core.rng import random_below, random_bits, random_unit, streams


def splitmix64(state):
    """The generator in Python's unbounded integers."""
    while True:
        bits = state = (state + 0x9E3779B97F4A7C15) % 2**64
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 % 2**64
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB % 2**64
        yield bits ^ bits >> 31


@given(st.integers(0, 2**64 - 1), st.integers(1, 65_536))
def test_draws_follow_splitmix64_and_move_only_their_own_stream(seed, bound):
    rng, expected = streams([0, seed]), splitmix64(next(splitmix64(seed)))
    assert random_bits(rng, 1) == next(expected)
    assert random_below(rng, 1, bound) == (next(expected) >> 16) * bound >> 48
    assert random_unit(rng, 1) == (next(expected) >> 11) / 2**53
    assert rng[0] == 0xE220A8397B1DCDAF


def test_neighbouring_seeds_give_unrelated_streams():
    rng = streams(range(4000))
    draws = np.array([random_unit(rng, world) for world in range(4000)])
    assert abs(draws.mean() - 0.5) < 0.02
    assert abs(np.corrcoef(draws[:-1], draws[1:])[0, 1]) < 0.06
