"""Command input's spaces and options."""

from typing import Annotated, Any, Literal

import numpy as np
from gymnasium import spaces

from pocket_arcade.envs.command import rules as fight
from pocket_arcade.envs.command.buttons import USUAL_BUTTONS
from pocket_arcade.envs.command.movelist import MoveList, MoveSet, read_moves
from pocket_arcade.envs.command.notation import Move, Rank
from pocket_arcade.envs.command.pad import BUTTON_NAMES, KICK, NUMPAD, pad_keys, pad_meaning
from pocket_arcade.envs.command.rules import (
    ATTACKS,
    COUNTER_WINDOW,
    LATEST_IMPACT,
    LONGEST_CUE,
    Fights,
    Rules,
)
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.options import MaxSteps, Option
from pocket_arcade.envs.core.registration import environment_classes
from pocket_arcade.envs.core.state import Array
from pocket_arcade.envs.jit.kernel import pinned

PRESS_MOVES = {"shoryuken": "623P", "hadouken": "236P", "hurricane kick": "214K", "throw": "63214P"}
ARCADE_MOVES = PRESS_MOVES | {"sonic boom": "[4]6P", "super hadouken": "236236P"}
LONGEST_FIGHT = ATTACKS * (LATEST_IMPACT + 1)
HIDDEN = "hidden"  # the name of an attack whose cue has ended

_reset, _step = pinned(fight.reset), pinned(fight.step)


def attack_name(counter: Move) -> str:
    """What the attack that a move counters is called and drawn as, going by the move's motion."""
    if counter.charge:
        return "rush"
    if counter.rank is Rank.HALF_CIRCLE or len(counter.routes) > 1:
        return "guard"
    plain = "sweep" if counter.buttons == KICK else "fireball"
    return {Rank.DOUBLE_OR_CIRCLE: "super", Rank.DRAGON: "jump-in"}.get(counter.rank, plain)


def _playable(source: MoveList, arcade: bool) -> MoveSet:
    """The part of a list that the game's pad can enter. It must hold an input for every move."""
    listed = read_moves(source, arcade, locks=True)
    if listed.buttons.names != USUAL_BUTTONS or listed.chord_window > 1:
        raise ValueError(
            "this game's pad has the buttons P and K, and a chord_window of at most 1; "
            "a Recognizer takes other buttons and windows"
        )
    grounded = listed._replace(moves=tuple(move for move in listed.moves if not move.airborne))
    if lost := [name for name in listed.names if name not in grounded.names]:
        raise ValueError(f"move {lost[0]!r} could never fire, since the fighter of this game does not jump")
    return grounded


class Command(Game[Fights]):
    """Ten attacks, each countered by entering one special move on time."""

    name = "command"
    steps_a_second = 60
    adjustable = ("window",)
    has_masks = False
    info_fields = ("move",)
    rules: Rules
    observation_space: "spaces.MultiDiscrete[np.int16]"

    def __init__(
        self,
        rules: Annotated[
            Literal["press", "arcade"], Option("One input per step, or the whole pad, held.")
        ] = "press",
        moves: Annotated[
            MoveList | None, Option("A dict or a move list's path. Each move counters one kind of attack.")
        ] = None,
        window: Annotated[
            int, Option("The frames before impact in which a counter scores.", 1, LATEST_IMPACT)
        ] = COUNTER_WINDOW,
        drop_chance: Annotated[float, Option("The chance that a step's input is lost.", 0, 1)] = 0.0,
        history: Annotated[bool, Option("Whether the observation shows the inputs entered so far.")] = True,
        max_steps: MaxSteps = None,
        cue: Annotated[
            int | None,
            Option(
                "An attack shows its kind only for so many frames, in which no input counts.", 1, LONGEST_CUE
            ),
        ] = None,
    ) -> None:
        self.arcade = rules == "arcade"
        standard = ARCADE_MOVES if self.arcade else PRESS_MOVES
        listed = _playable(standard if moves is None else moves, self.arcade)
        self.inputs = listed.moves  # in the order of their timers
        # Pictures and advice go by each move's first input.
        self.moves = tuple(next(move for move in self.inputs if move.name == name) for name in listed.names)
        self.window = window
        self.max_steps = max_steps or LONGEST_FIGHT
        self.rules = fight.make_rules(listed, history, cue or 0, float(drop_chance), self.max_steps)
        sizes, small = fight.observation_sizes(self.rules), fight.observation_type(self.rules)
        self.observation_space = spaces.MultiDiscrete(sizes, dtype=small)
        self.action_space = spaces.Discrete(len(self.rules.pads))

    def new_state(self, worlds: int) -> Fights:
        return fight.new_state(self.rules, worlds)

    def reset(self, state: Fights, which: Array, start: None = None) -> None:
        _reset(self.rules, state, which)

    def step(self, state: Fights, actions: Array, active: Array) -> None:
        _step(self.rules, state, actions, active, self.window)

    def attacks(self, state: Fights) -> Array:
        """The kind of each world's attack, also where its cue has ended."""
        shown = state.observation[:, fight.ATTACK]
        return np.where(shown == self.rules.kinds, state.story[:, fight.HIDDEN_ATTACK], shown)

    def hide(self, state: Fights) -> None:
        state.story[:, fight.HIDDEN_ATTACK] = state.episodes.rng % np.uint64(self.rules.kinds)

    def position(self, state: Fights) -> tuple[Array, ...]:
        if not self.rules.cue:
            return state.observation, state.hidden
        shown_for = np.minimum(state.episodes.steps - state.story[:, fight.SHOWN_AT], self.rules.cue)
        return state.observation, state.hidden, self.attacks(state), shown_for

    def action_meanings(self) -> list[str]:
        return [pad_meaning(*pad) for pad in self.rules.pads.tolist()]

    def keys_to_action(self) -> dict[tuple[str | int, ...], Any]:
        return {pad_keys(*pad): action for action, pad in enumerate(self.rules.pads.tolist())}

    def first_timer(self, move: Move) -> int:
        """Where an input's timers begin in the matcher's memory. Its routes follow one another."""
        return sum(
            len(route) or 1 for earlier in self.inputs[: self.inputs.index(move)] for route in earlier.routes
        )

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
        attack, advice = HIDDEN, "remember its counter"
        if scene[fight.ATTACK] < self.rules.kinds:
            counter = self.moves[scene[fight.ATTACK]]
            attack, advice = attack_name(counter), f"counter with {counter.name} ({counter.notation})"
        side = "left" if scene[fight.FACING_LEFT] else "right"
        outlook = "countered" if scene[fight.COUNTERED] else advice
        inputs = [
            f"{NUMPAD[stick] if stick or self.arcade else ''}{BUTTON_NAMES[buttons]}@{frame}"
            for frame, stick, buttons in self.recent_inputs(state)
        ]
        return (
            f"frame {state.episodes.steps[0]}, score {scene[fight.SCORE]}, lock {scene[fight.LOCK]}\n"
            f"attack {min(scene[fight.LANDED] + 1, ATTACKS)} of {ATTACKS}: {attack} from the "
            f"{side}, impact in {scene[fight.IMPACT]}; {outlook}\n"
            f"inputs: {' '.join(inputs) or 'none'}\n"
        )


CommandEnv, CommandVectorEnv = environment_classes(Command)
