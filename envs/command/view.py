"""Pictures of command input: the stage, the counter to enter, the closing window and the input history."""

import pygame

from pocket_arcade.envs.command import rules
from pocket_arcade.envs.command.choreography import Choreography
from pocket_arcade.envs.command.env import Command, attack_name
from pocket_arcade.envs.command.icons import ICON, button_icon, entered_icon, shout, stick_icon
from pocket_arcade.envs.command.pad import BUTTON_NAMES, MIRRORED, NUMPAD
from pocket_arcade.envs.command.rules import ATTACKS, LATEST_IMPACT, Fights
from pocket_arcade.envs.command.scenery import HEIGHT, ICE, STAGE_SIZE, WIDTH
from pocket_arcade.envs.display.drawing import (
    ACCENT,
    BACKGROUND,
    BAD,
    GOOD,
    HEADER_HEIGHT,
    INK,
    MARGIN,
    MUTED,
    PANEL,
    Color,
    draw_header,
    label,
    write,
)
from pocket_arcade.envs.display.view import View

PROMPT_Y = HEADER_HEIGHT + 24
MESSAGE_Y = HEADER_HEIGHT + HEIGHT - 14
STATUS_Y = MESSAGE_Y - 26
BAR = pygame.Rect(MARGIN, HEADER_HEIGHT + HEIGHT + 10, WIDTH - 2 * MARGIN, 16)
HISTORY_Y = BAR.bottom + 26
SIZE = WIDTH, HISTORY_Y + 24
NAME_FRAMES = 45
LONGEST_NAME = 22


class CommandView(View[Command, Fights]):
    fps = 60

    def __init__(self, game: Command) -> None:
        super().__init__(game, SIZE)
        self._stage = self.surface.subsurface((0, HEADER_HEIGHT), STAGE_SIZE)

    def still(self, state: Fights) -> pygame.Surface:
        scene, story = state.observation[0].tolist(), state.story[0].tolist()
        landed, score = scene[rules.LANDED], scene[rules.SCORE]
        self.surface.fill(BACKGROUND)
        readings = {
            "Attack": f"{min(landed + 1, ATTACKS)} of {ATTACKS}",
            "Countered": "",
            "Score": str(score),
        }
        draw_header(self.surface, readings)
        self._draw_record(story[rules.WINS], landed)
        Choreography(self.game, state).draw(self._stage)
        if landed == ATTACKS:
            verdict = "PERFECT" if score == ATTACKS else f"{score} OF {ATTACKS}"
            shout(self.surface, verdict, 72, ACCENT, WIDTH / 2, PROMPT_Y + 46)
        else:
            if scene[rules.ATTACK] < self.game.rules.kinds:  # or else its cue has ended
                self._draw_prompt(scene)
            if story[rules.LAST_MOVE] >= 0 and state.episodes.steps[0] - story[rules.FIRED_AT] < NAME_FRAMES:
                name = self.game.moves[story[rules.LAST_MOVE]].name[:LONGEST_NAME]
                shout(self.surface, f"{name.upper()}!", 34, ACCENT, WIDTH / 2, PROMPT_Y + 38)
        self._draw_window(scene)
        if self.game.rules.history:  # an agent may learn from pixels
            self._draw_history(state)
        return self.surface

    def show_message(self, text: str, color: Color) -> None:
        """Writes a line over the foot of the stage."""
        self._draw_plate([label(text, 22, color)], MESSAGE_Y)

    def show_speed(self, speed: float) -> None:
        write(self.surface, f"SPEED {speed:.0%}", 18, INK, midleft=(MARGIN, STATUS_Y))

    def mark_bar(self, impact: int) -> None:
        """Marks where the bar's ends will be with that many frames left."""
        span = _bar_span(impact)
        for edge in (span.left, span.right):
            self.surface.fill(ICE, (edge - 1, BAR.top - 4, 3, BAR.height + 8))

    def _draw_record(self, wins: int, landed: int) -> None:
        for attack in range(ATTACKS):
            x, y = WIDTH // 2 + (2 * attack + 1 - ATTACKS) * 9, 37
            if wins >> attack & 1:
                pygame.draw.aacircle(self.surface, GOOD, (x, y), 6)
            elif attack < landed:
                for lean in (-5, 5):
                    pygame.draw.line(self.surface, BAD, (x - lean, y - 5), (x + lean, y + 5), 3)
            else:
                pygame.draw.aacircle(self.surface, MUTED, (x, y), 6, 1)

    def _progress(self, scene: list[int]) -> tuple[str, int]:
        """The counter's route that is furthest along, and how many of its directions are in."""
        counter = self.game.moves[scene[rules.ATTACK]]
        timers, progress = scene[rules.SCENE + self.game.first_timer(counter) :], []
        for route in counter.routes:
            span, timers = timers[: len(route)], timers[len(route) :]
            progress.append((route, max((step + 1 for step, left in enumerate(span) if left), default=0)))
        return max(progress, key=lambda pair: pair[1])

    def _draw_prompt(self, scene: list[int]) -> None:
        counter = self.game.moves[scene[rules.ATTACK]]
        route, entered = self._progress(scene)
        parts = [
            label(f"{attack_name(counter).upper()}   ", 24, BAD),
            label(f"{counter.name[:LONGEST_NAME]}  ", 24),
        ]
        if counter.charge:
            parts.append(label("hold ", 24, MUTED))
        for step, digit in enumerate(route):
            position = MIRRORED[NUMPAD.index(digit)] if scene[rules.FACING_LEFT] else NUMPAD.index(digit)
            lit = scene[rules.COUNTERED] or step < entered
            parts.append(entered_icon(position) if lit else stick_icon(position, INK))
        parts += [button_icon(letter) for letter in BUTTON_NAMES[counter.buttons]]
        self._draw_plate(parts, PROMPT_Y)

    def _draw_plate(self, parts: list[pygame.Surface], middle: int) -> None:
        """A centred row of pictures on a dark plate. A user's long move shrinks until it fits."""
        scale = (WIDTH - 2 * MARGIN) / sum(part.get_width() for part in parts)
        if scale < 1:
            parts = [pygame.transform.smoothscale_by(part, scale) for part in parts]
        widths, heights = zip(*(part.get_size() for part in parts), strict=True)
        plate = pygame.Rect(0, 0, sum(widths), max(heights))
        plate.center = WIDTH // 2, middle
        pygame.draw.rect(self.surface, BACKGROUND, plate.inflate(28, 8), border_radius=17)
        left = plate.left
        for part in parts:
            left = self.surface.blit(part, part.get_rect(midleft=(left, middle))).right

    def _draw_window(self, scene: list[int]) -> None:
        """A bar that closes on the middle at impact. The counter must fire once it is inside the frame."""
        impact, window = scene[rules.IMPACT], self.game.window
        pygame.draw.rect(self.surface, PANEL, BAR, border_radius=4)
        color = GOOD if impact <= window or scene[rules.COUNTERED] else ACCENT
        pygame.draw.rect(self.surface, color, _bar_span(impact), border_radius=4)
        pygame.draw.rect(self.surface, INK, _bar_span(window).inflate(4, 8), 2, border_radius=5)
        if scene[rules.LOCK] and scene[rules.LANDED] < ATTACKS:
            write(self.surface, f"LOCKED {scene[rules.LOCK]}", 18, INK, midright=(BAR.right, STATUS_Y))

    def _draw_history(self, state: Fights) -> None:
        """The newest input is on the right, and between each two stands their gap in frames."""
        write(self.surface, "INPUTS", 16, MUTED, midleft=(MARGIN, HISTORY_Y))
        right, later = WIDTH - MARGIN, None
        for frame, stick, buttons in reversed(self.game.recent_inputs(state)):
            icons = [button_icon(letter) for letter in BUTTON_NAMES[buttons]]
            if stick or not buttons:
                icons.insert(0, stick_icon(stick, INK if stick else MUTED))
            gap = label("" if later is None else f" {later - frame}f ", 18, MUTED)
            if right - gap.get_width() - len(icons) * ICON < MARGIN + 52:
                break
            for part in (gap, *reversed(icons)):
                right = self.surface.blit(part, part.get_rect(midright=(right, HISTORY_Y))).left
            later = frame


def _bar_span(frames: int) -> pygame.Rect:
    return BAR.inflate(2 * round(BAR.width / 2 * (frames / LATEST_IMPACT - 1)), 0)
