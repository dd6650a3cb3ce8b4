"""A search over settings, and the variants that it gives: one value for each searched name."""

import json
import math
import random
from itertools import product
from typing import Any, NamedTuple

from pocket_arcade.train.runs.results import MAX_RUNS

MAX_TRIALS = MAX_RUNS  # so that one report can read any sweep
DRAWS_PER_SAMPLE = 100  # enough to meet every point of a space that is just large enough
DIGITS = 3  # of a drawn number, across its range: a label stays short, and is still the exact value


class Range(NamedTuple):
    low: float
    high: float
    log: bool
    whole: bool = False

    def draw(self, chance: random.Random) -> float:
        top = self.high + self.whole  # rounding down then gives the last whole number its share
        if self.log:
            value = math.exp(chance.uniform(math.log(self.low), math.log(top)))
        else:
            value = chance.uniform(self.low, top)
        if self.whole:
            return min(max(math.floor(value), math.ceil(self.low)), math.floor(self.high))
        shared_digits = int(math.log10(max(-self.low, self.high) / (self.high - self.low)))
        return min(max(float(f"{value:.{DIGITS + max(0, shared_digits)}g}"), self.low), self.high)


Search = dict[str, list[Any] | Range]
Variant = dict[str, Any]


def spelled(variant: Variant) -> list[str]:
    """As `--tune` takes them."""
    return [
        f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for name, value in variant.items()
    ]


def require_few(variants: int, seeds: int) -> None:
    if variants * seeds > MAX_TRIALS:
        asked = f"{variants:,} variants with {seeds:,} seeds each make {variants * seeds:,}"
        raise ValueError(f"a sweep holds at most {MAX_TRIALS:,} trials, and {asked}")


def count_variants(search: Search, samples: int | None) -> int:
    if samples is not None:
        if not search:
            raise ValueError("--samples needs a --search to draw from")
        return samples
    for name, values in search.items():
        if isinstance(values, Range):
            raise ValueError(f"{name} has a range, so say how many variants to draw, with --samples")
    return math.prod(map(len, search.values()))


def choose_variants(search: Search, samples: int | None, seed: int) -> list[Variant]:
    """The whole grid, or that many different draws."""
    if samples is None:
        return [dict(zip(search, values, strict=True)) for values in product(*search.values())]
    chance, found = random.Random(seed), {}
    for _ in range(DRAWS_PER_SAMPLE * samples):
        variant = {
            name: values.draw(chance) if isinstance(values, Range) else chance.choice(values)
            for name, values in search.items()
        }
        found[repr(variant)] = variant
        if len(found) == samples:
            return list(found.values())
    raise ValueError(f"--samples is {samples:,}, but the search gives only {len(found):,} different variants")
