"""One SplitMix64 random stream per world. It is one integer in the state, so copies keep their future."""

from collections.abc import Sequence

import numpy as np

from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import kernel

_INCREMENT = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)
_FIXED_STARTS = np.uint64(0xD1B54A32D192ED03)  # far from any seed that a person would type


def streams(seeds: Sequence[int]) -> Array:
    """The streams that non-negative seeds of any size start."""
    words = [seed if seed < 2**64 else _fold(seed) for seed in seeds]
    started = np.array(words, dtype=np.uint64)
    _scatter(started)
    return started


def _fold(seed: int) -> int:
    return int(np.random.SeedSequence(seed).generate_state(1, np.uint64)[0])


@kernel
def _scatter(seeds: Array) -> None:
    for world in range(len(seeds)):
        seeds[world] = random_bits(seeds, world)


@kernel
def draw_starts(choosers: Array, which: Array, count: int, rng: Array) -> None:
    """Gives each marked world one of `count` fixed streams. A larger count keeps the earlier ones."""
    for world in range(len(which)):
        if which[world]:
            rng[world] = mix(_FIXED_STARTS + random_bits(choosers, world) % np.uint64(count))


@kernel(inline=True)
def mix(bits: np.uint64) -> np.uint64:
    """A one-to-one hash of 64 bits."""
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


@kernel(inline=True)
def random_bits(rng: Array, world: int) -> np.uint64:
    rng[world] += _INCREMENT
    return mix(rng[world])


@kernel(inline=True)
def random_below(rng: Array, world: int, bound: int) -> int:
    """Uniform over 0 to bound - 1, for a bound up to 65,536, with a bias under one part in 2**32."""
    scaled = (random_bits(rng, world) >> np.uint64(16)) * np.uint64(bound)
    return int(np.int64(scaled >> np.uint64(48)))


@kernel(inline=True)
def random_unit(rng: Array, world: int) -> float:
    """Uniform over [0, 1)."""
    return float(random_bits(rng, world) >> np.uint64(11)) * 2.0**-53
