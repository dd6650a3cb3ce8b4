"""Time per frame against the number of balls: both engines, all pairs in NumPy, and pymunk.

Every rival starts from the same settled gas at the scene's density, and is called once per frame from Python.
pymunk takes one step per frame, while our engines take the substeps that they need: two from 1,000 balls up.
"""

import time
import tracemalloc
from collections.abc import Callable
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pymunk
from timing import Workload, rates

from pocket_arcade.envs.balls import World
from pocket_arcade.envs.balls.physics import BALLS, RADIUS
from pocket_arcade.envs.balls.scene import box_for, scattered

COUNTS = (100, 1_000, 10_000, 100_000)
BATCH_WORLDS = 256
MAX_REPEATED_ALL_PAIRS = 10_000  # beyond it, one frame takes seconds and is timed once
PAIRS_PER_BLOCK = 50_000  # so that all pairs work in the cache
BALL_FRAMES_PER_ROUND = 200_000
SETTLING_FRAMES = 300
# The best of a sweep over cells of 4 to 24 radii and 2 to 10 slots a ball. None is pymunk's default tree.
PYMUNK_CELLS = {"tree": None, "hash": 4 * RADIUS, "coarse hash": 10 * RADIUS}
PYMUNK_SLOTS_PER_BALL = 3

Frame = Callable[[], object]


def settled_gas(count: int, seed: int = 0) -> World:
    size = box_for(count, roomy_count=BALLS)
    world = World(*scattered(count, size, np.random.default_rng(seed)), RADIUS, size)
    world.step(SETTLING_FRAMES)
    return world


def engine_frame(gases: list[World], engine: str) -> Frame:
    positions, velocities = [gas.positions for gas in gases], [gas.velocities for gas in gases]
    return World(positions, velocities, RADIUS, gases[0].size, engine=engine).step


def all_pairs_frame(gas: World) -> Frame:
    """The usual first attempt, kept cheap: one substep, and every impulse at once."""
    positions, velocities, far_corner = gas.positions, gas.velocities, np.subtract(gas.size, RADIUS)
    count, rows = len(positions), max(1, PAIRS_PER_BLOCK // len(positions))

    def frame() -> None:
        positions[:] += velocities
        velocities[
            ((positions < RADIUS) & (velocities < 0)) | ((positions > far_corner) & (velocities > 0))
        ] *= -1
        (x, y), found = positions.T.copy(), []
        for start in range(0, count, rows):
            block = slice(start, start + rows)
            squared = (x[block, None] - x[start:]) ** 2 + (y[block, None] - y[start:]) ** 2
            found.append(np.add(divmod(np.flatnonzero(squared < (2 * RADIUS) ** 2), count - start), start))
        pairs = np.hstack(found)
        first, second = pairs[:, pairs[0] < pairs[1]]
        apart = positions[second] - positions[first]
        closing = ((velocities[first] - velocities[second]) * apart).sum(axis=1).clip(0)
        impulse = (closing / (apart**2).sum(axis=1))[:, None] * apart
        np.subtract.at(velocities, first, impulse)
        np.add.at(velocities, second, impulse)

    return frame


def pymunk_space(gas: World, hash_cell: float | None) -> Any:
    space = pymunk.Space()
    space.iterations = 1  # its fastest, and enough for lone pairs
    positions, (width, height) = gas.positions.tolist(), gas.size
    if hash_cell:
        space.use_spatial_hash(hash_cell, PYMUNK_SLOTS_PER_BALL * len(positions))
    corners = [(-RADIUS, -RADIUS), (width + RADIUS, -RADIUS), (width + RADIUS, height + RADIUS)]
    for ends in pairwise([*corners, (-RADIUS, height + RADIUS), corners[0]]):
        wall = pymunk.Segment(space.static_body, *ends, RADIUS)
        wall.elasticity = 1
        space.add(wall)
    for position, velocity in zip(positions, gas.velocities.tolist(), strict=True):
        body = pymunk.Body(RADIUS**2, float("inf"))
        body.position, body.velocity = position, velocity
        disc = pymunk.Circle(body, RADIUS)
        disc.elasticity = 1
        space.add(body, disc)
    return space


def pymunk_frame(gases: list[World], hash_cell: float | None) -> Frame:
    steps = [partial(pymunk_space(gas, hash_cell).step, 1.0) for gas in gases]
    return steps[0] if len(steps) == 1 else lambda: [step() for step in steps]


def repeated(frame: Frame, frames: int) -> Workload:
    def work() -> int:
        for _ in range(frames):
            frame()
        return frames

    return work


def microseconds_per_frame(gases: list[World]) -> dict[str, float]:
    balls = sum(len(gas.radii) for gas in gases)
    frames = BALL_FRAMES_PER_ROUND // balls
    workloads = {
        "compiled": repeated(engine_frame(gases, "compiled"), 10 * frames),
        "numpy": repeated(engine_frame(gases, "numpy"), min(frames, 300)),
    }
    if len(gases) == 1 and balls <= MAX_REPEATED_ALL_PAIRS:
        workloads["all pairs"] = repeated(all_pairs_frame(gases[0]), max(1, frames * 10 // balls))
    for setting, cell in PYMUNK_CELLS.items():
        workloads[f"pymunk {setting}"] = repeated(pymunk_frame(gases, cell), frames)
    times = {name: round(1e6 / rate, 2) for name, rate in rates(workloads, rounds=3).items()}
    if len(gases) == 1 and "all pairs" not in times:
        started = time.process_time()
        all_pairs_frame(gases[0])()
        times["all pairs"] = round(1e6 * (time.process_time() - started), 2)
    return times | {"pymunk": min(times[f"pymunk {setting}"] for setting in PYMUNK_CELLS)}


def peak_kilobytes(gas: World, engine: str) -> int:
    """tracemalloc sees NumPy's arrays and Numba's."""
    tracemalloc.start()
    frame = engine_frame([gas], engine)
    for _ in range(3):
        frame()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return round(peak / 1000)


def run(data: Path | None = None) -> dict[str, Any]:
    times, memory = {}, {}
    for count in COUNTS:
        gas = settled_gas(count)
        times[count] = microseconds_per_frame([gas])
        memory[count] = {engine: peak_kilobytes(gas, engine) for engine in ("compiled", "numpy")}
    batch = microseconds_per_frame([settled_gas(BALLS, seed) for seed in range(BATCH_WORLDS)])
    cases = {**times, f"{BATCH_WORLDS} worlds of {BALLS}": batch}
    figures: dict[str, Any] = {"microseconds_per_frame": cases, "peak_kilobytes": memory}
    for engine in ("compiled", "numpy"):
        figures[engine] = {
            f"{cost}_for_ten_times_the_balls": [
                round(table[more][engine] / table[fewer][engine], 1) for fewer, more in pairwise(COUNTS)
            ]
            for cost, table in (("time", times), ("memory", memory))
        }
    return figures
