"""The dodge game's spaces and options."""

from typing import Annotated, Any

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.balls import physics, rules
from pocket_arcade.envs.balls.dodge_engine import scratch_for
from pocket_arcade.envs.balls.physics import BALLS, FRAMES_PER_SECOND, HEIGHT, WIDTH, Engine
from pocket_arcade.envs.balls.rules import FRAMES_PER_STEP, HEADINGS, Arenas, Rules
from pocket_arcade.envs.balls.sensors import observation_bounds
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import MaxSteps, Option
from pocket_arcade.envs.core.registration import environment_classes
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import pinned

# Even a ball with all the energy of the rest, at 5 * sqrt(1,000) pixels per frame, needs only 64 substeps.
MAX_BALLS = 1000
SPEEDS = (0.1, 5.0)
DEFAULT_STEPS = 900
TEXT_CELL = (8, 16)  # the pixels that one character stands for
HEADING_NAMES = ("STAY", "UP", "UP RIGHT", "RIGHT", "DOWN RIGHT", "DOWN", "DOWN LEFT", "LEFT", "UP LEFT")
KEYS = {"UP": "w", "LEFT": "a", "DOWN": "s", "RIGHT": "d"}

_reset, _step = pinned(rules.reset), pinned(rules.step)


class Balls(Game[Arenas]):
    """Balls leave the centre of a box and collide, and a ship must touch none of them."""

    name = "balls"
    steps_a_second = FRAMES_PER_SECOND // FRAMES_PER_STEP
    has_masks = False
    rules: Rules

    def __init__(
        self,
        balls: Annotated[int, Option("The number of balls.", 1, MAX_BALLS)] = BALLS,
        ball_speed: Annotated[float, Option("A ball's speed at launch, in pixels per frame.", *SPEEDS)] = 1.0,
        ship_speed: Annotated[float, Option("The ship's top speed, in pixels per frame.", *SPEEDS)] = 2.0,
        restitution: Annotated[float, Option("How well balls bounce off each other.", 0, 1)] = 1.0,
        engine: Annotated[Engine, Option("The physics engine. Both give the same results.")] = "compiled",
        continuous: Annotated[bool, Option("Whether an action is a velocity, not a heading.")] = False,
        max_steps: MaxSteps = None,
    ) -> None:
        self.balls, self.engine, self.continuous = balls, engine, continuous
        self.max_steps = max_steps or DEFAULT_STEPS
        box = physics.Box(WIDTH, HEIGHT, restitution)
        self.rules = Rules(box, ball_speed, ship_speed, self.max_steps, FRAMES_PER_STEP)
        self.observation_space = spaces.Box(*observation_bounds(), dtype=np.float32)
        self.action_space = spaces.Box(-1, 1, (2,)) if self.continuous else spaces.Discrete(len(HEADINGS))

    def new_state(self, worlds: int) -> Arenas:
        if self.engine == "numpy" and worlds * self.balls > physics.MAX_BALLS:
            raise ValueError(
                f"the numpy engine takes at most {physics.MAX_BALLS:,} balls in all worlds together"
            )
        return rules.new_state(worlds, self.balls, 0 if self.continuous else len(HEADINGS))

    def reset(self, state: Arenas, which: Array, start: None = None) -> None:
        _reset(self.rules, state, which)

    def fit_actions(self, actions: Array) -> None:
        """Keeps the direction of a vector outside the space. The rules then cut its length to 1."""
        actions /= np.maximum(abs(actions).max(axis=1, keepdims=True), 1.0)

    def position(self, state: Arenas) -> tuple[Array, ...]:
        return state.ship, state.launched, state.positions, state.velocities

    def action_meanings(self) -> list[str]:
        return ["VELOCITY RIGHT", "VELOCITY DOWN"] if self.continuous else list(HEADING_NAMES)

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        actions = HEADINGS.astype(np.float32) if self.continuous else range(len(HEADINGS))
        held = [tuple(KEYS[word] for word in name.split() if word in KEYS) for name in HEADING_NAMES]
        return dict(zip(held, actions, strict=True))

    def headings(self, actions: Array) -> Array:
        """Actions of either kind, as continuous ones."""
        return actions if self.continuous else HEADINGS.take(actions, 0)

    def step(self, state: Arenas, actions: Array, active: Array) -> None:
        if self.engine == "compiled":
            _step(self.rules, state, self.headings(actions), active, scratch_for(self.balls))
        else:
            rules.step_with_numpy(self.rules, state, self.headings(actions), active)

    def play_frame(self, state: Arenas, actions: Array) -> None:
        """For a view: a step of one frame, on its own copy of one world."""
        one_frame, scratch = self.rules._replace(frames=1), scratch_for(self.balls)
        _step(one_frame, state, self.headings(actions), np.ones(1, np.bool_), scratch)

    def describe(self, state: Arenas) -> str:
        columns, rows = np.ceil(np.divide((WIDTH, HEIGHT), TEXT_CELL)).astype(int)
        grid = np.full((rows, columns), " ")
        ship = "X" if state.episodes.terminated[0] else "A"
        for places, mark in ((state.positions[0, : state.launched[0]], "o"), (state.ship[:1], ship)):
            column, row = (places // TEXT_CELL).astype(int).T
            grid[row, column] = mark
        edge = f"+{'-' * columns}+\n"
        picture = "".join(f"|{''.join(row)}|\n" for row in grid)
        return f"step {state.episodes.steps[0]} of {self.max_steps}\n{edge}{picture}{edge}"


BallsEnv, BallsVectorEnv = environment_classes(Balls)
