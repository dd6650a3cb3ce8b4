"""Command input's spaces and options."""

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.command import rules as fight
from pocket_arcade.envs.command.movelist import MoveList, read_moves
from pocket_arcade.envs.command.notation import RULE_SETS, Move, Rank
from pocket_arcade.envs.command.pad import BUTTON_NAMES, KICK, NUMPAD
from pocket_arcade.envs.command.rules import ATTACKS, COUNTER_WINDOW, LATEST_IMPACT, Fights, Rules
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import Adjustable, Game
from pocket_arcade.envs.core.kernel import pinned
from pocket_arcade.envs.core.options import choice, flag, real_number, step_limit, whole_number
from pocket_arcade.envs.core.renderer import render_metadata
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.core.vector import ArcadeVectorEnv

PRESS_MOVES = {"shoryuken": "623P", "hadouken": "236P", "hurricane kick": "214K", "throw": "63214P"}
ARCADE_MOVES = PRESS_MOVES | {"sonic boom": "[4]6P", "super hadouken": "236236P"}
LONGEST_FIGHT = ATTACKS * (LATEST_IMPACT + 1)

_reset, _step = pinned(fight.reset), pinned(fight.step)


def attack_name(counter: Move) -> str:
    """What the attack that a move counters is called and drawn as, going by the move's motion."""
    if counter.charge:
        return "rush"
    if counter.rank is Rank.HALF_CIRCLE or len(counter.routes) > 1:
        return "guard"
    plain = "sweep" if counter.buttons == KICK else "fireball"
    return {Rank.DOUBLE_OR_CIRCLE: "super", Rank.DRAGON: "jump-in"}.get(counter.rank, plain)


def _refuse_twins(moves: tuple[Move, ...]) -> None:
    names: dict[Move, str] = {}
    for move in moves:
        first = names.setdefault(move._replace(name="", notation=""), move.name)
        if first != move.name:
            raise ValueError(f"move {move.name!r} has the same input as {first!r}, so it could never fire")


class Command(Game[Fights]):
    name = "command"
    has_masks = False
    info_fields = ("move",)
    rules: Rules
    observation_space: "spaces.MultiDiscrete[np.int16]"

    def __init__(
        self,
        rules: str = "press",
        moves: MoveList | None = None,
        window: int = COUNTER_WINDOW,
        drop_chance: float = 0.0,
        history: bool = True,
        max_steps: int | None = None,
    ) -> None:
        self.arcade = choice("rules", rules, RULE_SETS) == "arcade"
        standard = ARCADE_MOVES if self.arcade else PRESS_MOVES
        self.moves = read_moves(standard if moves is None else moves, self.arcade)
        _refuse_twins(self.moves)
        self.window = window
        self.max_steps = step_limit(max_steps, LONGEST_FIGHT)
        chance = real_number("drop_chance", drop_chance, 0, 1)
        self.rules = fight.make_rules(
            self.moves, self.arcade, flag("history", history), chance, self.max_steps
        )
        self.observation_space = spaces.MultiDiscrete(fight.observation_sizes(self.rules), dtype=np.int16)
        self.action_space = spaces.Discrete(len(self.rules.pads))

    @property
    def window(self) -> int:
        return self._window

    @window.setter
    def window(self, frames: int) -> None:
        self._window = whole_number("window", frames, 1, LATEST_IMPACT)

    def new_state(self, worlds: int) -> Fights:
        return fight.new_state(self.rules, worlds)

    def reset(self, state: Fights, which: Array, start: None = None) -> None:
        _reset(self.rules, state, which)

    def step(self, state: Fights, actions: Array, active: Array) -> None:
        _step(self.rules, state, actions, active, self._window)

    def recent_inputs(self, state: Fights) -> list[tuple[int, int, int]]:
        """The latest inputs of a state's first world, oldest first, as (frame, stick position, buttons)."""
        logged = int(state.logged[0])
        places = np.arange(max(logged - fight.LOG_LENGTH + 1, 0), logged) % fight.LOG_LENGTH
        frames, actions = np.divmod(state.log[0, places], fight.LOG_ACTIONS)
        pads = self.rules.pads[actions].tolist()
        return [
            (frame, stick, buttons) for frame, (stick, buttons) in zip(frames.tolist(), pads, strict=True)
        ]

    def describe(self, state: Fights) -> str:
        scene = state.observation[0]
        counter = self.moves[scene[fight.ATTACK]]
        side = "left" if scene[fight.FACING_LEFT] else "right"
        outlook = (
            "countered" if scene[fight.COUNTERED] else f"counter with {counter.name} ({counter.notation})"
        )
        inputs = [
            f"{NUMPAD[stick] if stick or self.arcade else ''}{BUTTON_NAMES[buttons]}@{frame}"
            for frame, stick, buttons in self.recent_inputs(state)
        ]
        return (
            f"frame {state.episodes.steps[0]}, score {scene[fight.SCORE]}, lock {scene[fight.LOCK]}\n"
            f"attack {min(scene[fight.LANDED] + 1, ATTACKS)} of {ATTACKS}: {attack_name(counter)} from the "
            f"{side}, impact in {scene[fight.IMPACT]}; {outlook}\n"
            f"inputs: {' '.join(inputs) or 'none'}\n"
        )


class CommandEnv(ArcadeEnv[Command]):
    game_class = Command
    metadata = render_metadata(60)
    window = Adjustable()


class CommandVectorEnv(ArcadeVectorEnv[Command]):
    game_class = Command
    metadata = CommandEnv.metadata
    window = Adjustable()
