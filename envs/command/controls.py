"""A person's keyboard or gamepad, turned into one action a frame."""

from collections import deque
from collections.abc import Hashable, Iterator
from itertools import islice

import pygame

from pocket_arcade.envs.command import rules
from pocket_arcade.envs.command.coach import Frame, explain_miss, frame_count
from pocket_arcade.envs.command.env import Command
from pocket_arcade.envs.command.matcher import NO_MOVE
from pocket_arcade.envs.command.notation import Move
from pocket_arcade.envs.command.pad import AXES, BUTTON_NAMES, MIRRORED, NEUTRAL, NUMPAD, Stick, parse_pad
from pocket_arcade.envs.command.rules import Fights
from pocket_arcade.envs.command.scenery import ICE
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import ACCENT, INK
from pocket_arcade.envs.display.window import start_sdl

KEYS = {
    **dict.fromkeys((pygame.K_LEFT, pygame.K_a), "4"),
    **dict.fromkeys((pygame.K_RIGHT, pygame.K_d), "6"),
    **dict.fromkeys((pygame.K_UP, pygame.K_w), "8"),
    **dict.fromkeys((pygame.K_DOWN, pygame.K_s), "2"),
    **dict.fromkeys((pygame.K_j, pygame.K_z, pygame.K_p), "P"),
    **dict.fromkeys((pygame.K_k, pygame.K_x), "K"),
    **{getattr(pygame, f"K_KP{digit}"): digit for digit in "12346789"},
}
BUTTONS = {
    "↖": (pygame.K_UP, pygame.K_LEFT),
    "↑": (pygame.K_UP,),
    "↗": (pygame.K_UP, pygame.K_RIGHT),
    "←": (pygame.K_LEFT,),
    "→": (pygame.K_RIGHT,),
    "↙": (pygame.K_DOWN, pygame.K_LEFT),
    "↓": (pygame.K_DOWN,),
    "↘": (pygame.K_DOWN, pygame.K_RIGHT),
    "Punch": (pygame.K_j,),
    "Kick": (pygame.K_k,),
    "Slow": (pygame.K_TAB,),
}
# PlayStation and Switch pads report their d-pad as buttons 11 to 14, where others have a hat.
GAMEPAD_BUTTONS = {0: "K", 1: "K", 2: "P", 3: "P", 11: "8", 12: "2", 13: "4", 14: "6"}
GAMEPAD_AXES = {0: "46", 1: "82"}
DEAD_ZONE = 0.45
SPEEDS = (1.0, 0.5, 0.25)
GRACE_FRAMES = 20  # a motion finished this soon after an impact was meant for that attack
ADVICE_FRAMES = 100
MAX_QUEUED = 8


def open_gamepads() -> list[pygame.joystick.JoystickType]:
    """SDL reports only the gamepads that someone holds open."""
    start_sdl(pygame.joystick)
    return [pygame.Joystick(index) for index in range(pygame.joystick.get_count())]


def gamepad_input(event: pygame.Event) -> tuple[Hashable, str] | None:
    """The button, hat or axis that an event is about, and what that now holds down."""
    if event.type in (pygame.JOYBUTTONDOWN, pygame.JOYBUTTONUP):
        return ("button", event.button), GAMEPAD_BUTTONS.get(event.button, "") * (
            event.type == pygame.JOYBUTTONDOWN
        )
    if event.type == pygame.JOYHATMOTION:
        return "hat", NUMPAD[AXES.index(tuple(event.value))]
    if event.type == pygame.JOYAXISMOTION and event.axis in GAMEPAD_AXES:
        return ("axis", event.axis), GAMEPAD_AXES[event.axis][event.value > 0] * (
            abs(event.value) > DEAD_ZONE
        )
    return None


class CommandControls(Controls[Command]):
    legend = ("Arrows, WASD or gamepad: move", "J or Z: punch", "K or X: kick", "Tab: slow motion")
    buttons = BUTTONS

    def __init__(self, env: ArcadeEnv[Command], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        self._gamepads = open_gamepads()
        self._actions = {(stick, buttons): action for action, (stick, buttons) in enumerate(self._pads())}
        self._down: dict[Hashable, str] = {}
        self._stick = Stick("last")
        self._pad = NEUTRAL, 0
        # Changes wait their turn, so that two inside one frame both count.
        self._queue: deque[tuple[int, int]] = deque(maxlen=MAX_QUEUED)
        self._started = False
        self._frames: list[Frame] = []
        self._missed: tuple[Move, bool, list[Frame]] | None = None  # its counter, facing and frames
        self.advice, self._advice_until = "", 0
        self._hint_impact: int | None = None

    def _pads(self) -> list[list[int]]:
        pads: list[list[int]] = self.game.rules.pads.tolist()
        return pads

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN and event.key == pygame.K_TAB:
            self.speed = SPEEDS[(SPEEDS.index(self.speed) + 1) % len(SPEEDS)]
        elif event.type in (pygame.KEYDOWN, pygame.KEYUP):
            self._hold(event.key, KEYS.get(event.key, "") * (event.type == pygame.KEYDOWN))
            self._started |= event.type == pygame.KEYDOWN
        elif held := gamepad_input(event):
            self._hold(*held)
        elif event.type == pygame.JOYDEVICEADDED:
            self._gamepads.append(pygame.Joystick(event.device_index))
        elif event.type in (pygame.JOYDEVICEREMOVED, pygame.WINDOWFOCUSLOST):
            self._down.clear()
            self._hold(None, "")

    def _hold(self, source: Hashable, meaning: str) -> None:
        """Notes what a key, button or axis now holds down."""
        self._down[source] = meaning
        keys, buttons = parse_pad("".join(sorted(set(self._down.values()))))
        stick = self._stick.position(keys, facing_left=False)
        (earlier_stick, earlier_buttons), self._pad = self._pad, (stick, buttons)
        if self.game.arcade:
            changes = [self._pad] * (self._pad != (earlier_stick, earlier_buttons))
        else:
            presses = (stick * (stick != earlier_stick), 0), (NEUTRAL, buttons & ~earlier_buttons)
            changes = [press for press in presses if any(press)]
        self._queue += changes
        self._started |= bool(changes)

    def next_action(self) -> int | None:
        if not self._started:
            return None
        if self._queue:
            return self._actions[self._queue.popleft()]
        return self._actions[self._pad] if self.game.arcade else NEUTRAL

    def hint(self) -> None:
        scene = self.env.batch.state.observation[0]
        impact, pads = int(scene[rules.IMPACT]), self._pads()
        steps, earlier = [], None
        for waited, action in enumerate(islice(self.expert_line(), impact)):
            stick, buttons = pads[action]
            if action != NEUTRAL and (action != earlier or not self.game.arcade):
                # In the screen's directions, as the arrows above it and the numpad's keys are.
                steps.append((NUMPAD[stick] * (stick != NEUTRAL) + BUTTON_NAMES[buttons], impact - waited))
            earlier = action
        if not steps:
            self._advise("Hint: wait for the next attack")
            return
        (_, self._hint_impact), motion = steps[0], ", ".join(step for step, _ in steps)
        self._advise(f"Hint: {motion} from the blue marks ({frame_count(steps[0][1])} before impact)", impact)

    def _advise(self, text: str, frames: int = ADVICE_FRAMES) -> None:
        self.advice, self._advice_until = text, int(self.env.batch.state.episodes.steps[0]) + frames

    def step_frames(self, before: Fights, action: int, after: Fights) -> Iterator[pygame.Surface]:
        self._review(before, action, after)
        yield self.idle_frame()

    def _review(self, before: Fights, action: int, after: Fights) -> None:
        """Keeps a record of each attack, and explains a miss from it."""
        scene = before.observation[0].tolist()
        stick, buttons = self._pads()[after.held[0]]
        fired = None if after.move[0] == NO_MOVE else self.game.moves[after.move[0]].name
        waited = rules.LOCK_FRAMES - int(after.observation[0, rules.LOCK]) if fired else 0
        is_cued = self.game.rules.cue and scene[rules.ATTACK] < self.game.rules.kinds  # so no input counts
        dropped = action != int(after.held[0]) and not is_cued

        def frame(impact: int, facing_left: bool) -> Frame:
            direction = MIRRORED[stick] if facing_left else stick
            return Frame(impact, direction, buttons, scene[rules.LOCK] > 0, fired, waited, dropped)

        self._frames.append(frame(scene[rules.IMPACT], scene[rules.FACING_LEFT]))
        if after.observation[0, rules.LANDED] > scene[rules.LANDED]:
            won = after.story[0, rules.WINS] >> scene[rules.LANDED] & 1
            counter = self.game.moves[self.game.attacks(before)[0]]
            self._missed = None if won else (counter, scene[rules.FACING_LEFT], self._frames)
            self._frames, self._hint_impact = [], None
        elif self._missed:
            _, facing_left, frames = self._missed
            frames.append(frame(frames[-1].impact - 1, facing_left))
        if self._missed:
            counter, _, frames = self._missed
            self._advise(f"Missed: {explain_miss(frames, counter, self.game.window, self.game.arcade)}")
            if frames[-1].impact <= -GRACE_FRAMES:
                self._missed = None

    def idle_frame(self) -> pygame.Surface:
        frame = super().idle_frame()
        if self.speed < 1:
            self.view.show_speed(self.speed)
        if self._hint_impact is not None:
            self.view.mark_bar(self._hint_impact)
        if self.env.batch.state.episodes.steps[0] < self._advice_until:
            self.view.show_message(self.advice, ICE if self.advice.startswith("Hint") else ACCENT)
        elif not self._started:
            self.view.show_message("Press a key to start. Finish each move as the bar enters the frame.", INK)
        return frame
