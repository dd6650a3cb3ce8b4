"""The dodge game's spaces and options."""

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.balls import physics, rules
from pocket_arcade.envs.balls.physics import BALLS, FRAMES_PER_SECOND, HEIGHT, WIDTH
from pocket_arcade.envs.balls.rules import FRAMES_PER_STEP, HEADINGS, Arenas, Rules
from pocket_arcade.envs.balls.sensors import observation_bounds
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.kernel import pinned
from pocket_arcade.envs.core.options import choice, flag, real_number, step_limit, whole_number
from pocket_arcade.envs.core.renderer import render_metadata
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv

# Even a ball with all the energy of the rest, at 5 * sqrt(1,000) pixels a frame, needs only 64 substeps.
MAX_BALLS = 1000
MIN_SPEED, MAX_SPEED = 0.1, 5.0
DEFAULT_STEPS = 900
TEXT_CELL = (8, 16)  # the pixels that one character stands for

_reset, _step = pinned(rules.reset), pinned(rules.step)


class Balls(Game[Arenas]):
    name = "balls"
    has_masks = False
    rules: Rules

    def __init__(
        self,
        balls: int = BALLS,
        ball_speed: float = 1.0,
        ship_speed: float = 2.0,
        restitution: float = 1.0,
        engine: str = "compiled",
        continuous: bool = False,
        max_steps: int | None = None,
    ) -> None:
        self.balls = whole_number("balls", balls, 1, MAX_BALLS)
        self.engine = choice("engine", engine, physics.ENGINES)
        self.continuous = flag("continuous", continuous)
        self.max_steps = step_limit(max_steps, DEFAULT_STEPS)
        self.rules = Rules(
            physics.Box(WIDTH, HEIGHT, real_number("restitution", restitution, 0, 1)),
            real_number("ball_speed", ball_speed, MIN_SPEED, MAX_SPEED),
            real_number("ship_speed", ship_speed, MIN_SPEED, MAX_SPEED),
            self.max_steps,
            FRAMES_PER_STEP,
        )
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

    def headings(self, actions: Array) -> Array:
        """Actions of either kind, as continuous ones."""
        return actions if self.continuous else HEADINGS.take(actions, 0)

    def step(self, state: Arenas, actions: Array, active: Array) -> None:
        if self.engine == "compiled":
            _step(self.rules, state, self.headings(actions), active, rules.scratch_for(self.balls))
        else:
            rules.step_with_numpy(self.rules, state, self.headings(actions), active)

    def play_frame(self, state: Arenas, actions: Array) -> None:
        """For a view: a step of one frame, on its own copy of one world."""
        one_frame, scratch = self.rules._replace(frames=1), rules.scratch_for(self.balls)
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


class BallsEnv(ArcadeEnv[Balls]):
    game_class = Balls
    metadata = render_metadata(FRAMES_PER_SECOND // FRAMES_PER_STEP)


class BallsVectorEnv(ArcadeVectorEnv[Balls]):
    game_class = Balls
    metadata = BallsEnv.metadata
