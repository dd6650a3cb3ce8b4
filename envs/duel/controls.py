"""One or two people's keys and gamepads, turned into one pad per step."""

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import groupby, islice
from typing import Any

import pygame

from pocket_arcade.envs.command.controls import BUTTONS, KEYS, SPEEDS, gamepad_input, open_gamepads
from pocket_arcade.envs.command.pad import (
    BUTTON_NAMES,
    MIRRORED,
    NEUTRAL,
    NUMPAD,
    POSITIONS,
    Stick,
    parse_pad,
)
from pocket_arcade.envs.command.scenery import ICE
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.two_player import GivenActions
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import INK
from pocket_arcade.envs.duel.combat import FACING
from pocket_arcade.envs.duel.env import Duel
from pocket_arcade.envs.duel.rules import Rounds

ONE_PERSON = (KEYS | dict.fromkeys((pygame.K_l, pygame.K_c), "PK"),)
MEANINGS = "8", "4", "2", "6", "P", "K", "PK"
TWO_PEOPLE = tuple(
    dict(zip((getattr(pygame, f"K_{key}") for key in keys.split()), MEANINGS, strict=True))
    for keys in ("w a s d e r t", "UP LEFT DOWN RIGHT j k l")
)
SHARED_LEGEND = (
    "Hold away: block",
    "Fireball: down, forward + punch, in one roll",
    "Dragon punch: forward, down, down-forward + punch",
    "Hurricane: down, back + kick, in one roll",
    "B: boxes",
    "Tab: slow motion",
)
MAX_QUEUED = 4
HINT_STEPS, HINT_FRAMES = 4, 90


class Hands:
    """A person changes the pad faster than the game reads it, so each direction and press waits its turn."""

    def __init__(self) -> None:
        self._down: dict[Hashable, str] = {}
        self._keys = Stick("last")
        self._stick, self._buttons, self._sent = NEUTRAL, 0, 0
        self._queue: deque[tuple[int, int]] = deque(maxlen=MAX_QUEUED)

    def hold(self, source: Hashable, meaning: str) -> None:
        """Notes what a key, button or axis now holds down."""
        self._down[source] = meaning
        keys, buttons = parse_pad("".join(sorted(set("".join(self._down.values())))))
        stick, pressed = self._keys.position(keys, facing_left=False), buttons & ~self._buttons
        turned, self._stick, self._buttons = stick != self._stick, stick, buttons
        if pressed and self._queue and self._queue[-1][0] == stick:
            self._queue[-1] = stick, self._queue[-1][1] | pressed
        elif pressed or (turned and stick != NEUTRAL):
            self._queue.append((stick, pressed))

    def let_go(self) -> None:
        self._down.clear()
        self.hold(None, "")

    def next_pad(self, facing_left: bool) -> int:
        stick, buttons = self._queue[0] if self._queue else (self._stick, 0)
        if buttons & self._sent:  # a second press needs a release before it
            buttons = 0
        elif self._queue:
            self._queue.popleft()
        self._sent = buttons
        return (MIRRORED[stick] if facing_left else stick) + POSITIONS * buttons


class DuelControls(Controls[Duel]):
    buttons = BUTTONS | {"Throw": (pygame.K_l,)}

    def __init__(self, env: ArcadeEnv[Duel], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        opponent = self.game.opponent
        self._second = opponent if isinstance(opponent, GivenActions) else None
        own: tuple[str, ...]
        if self._second is None:
            own = "Arrows, WASD or gamepad: move", "J or Z: punch", "K or X: kick", "L or C: throw"
        else:
            own = "Player 1: WASD; E punch, R kick, T throw", "Player 2: arrows; J punch, K kick, L throw"
            self._second.actions = NEUTRAL
        self.legend = own + SHARED_LEGEND
        self._keys = ONE_PERSON if self._second is None else TWO_PEOPLE
        self._hands = [Hands() for _ in self._keys]
        self._gamepads = open_gamepads()
        self._started = False
        self._advice, self._advice_frames = "", 0

    def handle(self, event: pygame.Event) -> None:
        key = event.key if event.type == pygame.KEYDOWN else None
        if key == pygame.K_TAB:
            self.speed = SPEEDS[(SPEEDS.index(self.speed) + 1) % len(SPEEDS)]
        elif key == pygame.K_b:
            self.view.shows_boxes = not self.view.shows_boxes
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._started |= key is not None
            for hands, keys in zip(self._hands, self._keys, strict=True):
                hands.hold(event.key, keys.get(key or 0, ""))
        elif held := gamepad_input(event):
            self._started |= held[1] not in ("", "5")
            self._hands_at(event.instance_id).hold(*held)
        elif event.type in (pygame.JOYDEVICEADDED, pygame.JOYDEVICEREMOVED, pygame.WINDOWFOCUSLOST):
            self._gamepads = open_gamepads()
            for hands in self._hands:
                hands.let_go()

    def _hands_at(self, gamepad: int) -> Hands:
        """Of several gamepads, the first is player 1's. A single one goes to the last person."""
        is_first = len(self._gamepads) > 1 and gamepad == self._gamepads[0].get_instance_id()
        return self._hands[0 if is_first else -1]

    def next_action(self) -> int | None:
        if not self._started:
            return None
        facings = self.env.batch.state.fighters[0, :, FACING]
        if self._second is not None:
            self._second.actions = self._hands[1].next_pad(facing_left=facings[1] > 0)
        return self._hands[0].next_pad(facing_left=facings[0] < 0)

    def hint(self) -> None:
        """In the screen's directions, as the numpad's keys are."""
        leftward, pads = self.env.batch.state.fighters[0, 0, FACING] < 0, []
        for action, _ in groupby(islice(self.expert_line(), HINT_STEPS)):
            buttons, stick = divmod(int(action), POSITIONS)
            pads.append(NUMPAD[MIRRORED[stick] if leftward else stick] + BUTTON_NAMES[buttons])
        self._advice, self._advice_frames = f"Hint: {', '.join(pads)}", HINT_FRAMES

    def _with_message(self, frame: pygame.Surface) -> pygame.Surface:
        if self._advice_frames:
            self._advice_frames -= 1
            self.view.show_message(self._advice, ICE)
        elif not self._started:
            self.view.show_message("Press a key to start.", INK)
        return frame

    def idle_frame(self) -> pygame.Surface:
        return self._with_message(super().idle_frame())

    def step_frames(self, before: Rounds, action: Any, after: Rounds) -> Iterator[pygame.Surface]:
        yield from map(self._with_message, super().step_frames(before, action, after))
