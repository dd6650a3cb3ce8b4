"""Pictures of command input: the stage, the counter to enter, the closing window and the input history."""

from functools import cache

import pygame
from pygame import Vector2

from pocket_arcade.envs.command import rules
from pocket_arcade.envs.command.choreography import Choreography
from pocket_arcade.envs.command.env import Command, attack_name
from pocket_arcade.envs.command.fighters import OUTLINE
from pocket_arcade.envs.command.matcher import FIRST, LAST, MOVE
from pocket_arcade.envs.command.pad import AXES, BUTTON_NAMES, KICK, MIRRORED, NEUTRAL, NUMPAD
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
    OVERSAMPLE,
    PANEL,
    Color,
    draw_arrow,
    draw_header,
    label,
    smooth_sprite,
    write,
)
from pocket_arcade.envs.display.view import View

ICON = 26
PROMPT_Y = HEADER_HEIGHT + 24
MESSAGE_Y = HEADER_HEIGHT + HEIGHT - 14
STATUS_Y = MESSAGE_Y - 26
BAR = pygame.Rect(MARGIN, HEADER_HEIGHT + HEIGHT + 10, WIDTH - 2 * MARGIN, 16)
HISTORY_Y = BAR.bottom + 26
SIZE = WIDTH, HISTORY_Y + 24
NAME_FRAMES = 45
LONGEST_NAME = 22


@cache
def _stick_icon(position: int, color: Color) -> pygame.Surface:
    def paint(canvas: pygame.Surface) -> None:
        centre, (across, up) = Vector2(canvas.get_rect().center), AXES[position]
        if position == NEUTRAL:
            pygame.draw.circle(canvas, color, centre, 3.5 * OVERSAMPLE)
            return
        half = Vector2(across, -up).normalize() * 11.5 * OVERSAMPLE
        draw_arrow(canvas, (*(centre - half),), (*(centre + half),), color, 5.6 * OVERSAMPLE)

    return smooth_sprite((ICON, ICON), paint)


@cache
def _entered_icon(position: int) -> pygame.Surface:
    """Dark on a disc, so that it stands out by more than its colour."""

    def paint(canvas: pygame.Surface) -> None:
        pygame.draw.ellipse(canvas, GOOD, canvas.get_rect().inflate(-6, -6))

    icon, arrow = smooth_sprite((ICON, ICON), paint), _stick_icon(position, BACKGROUND)
    icon.blit(pygame.transform.smoothscale(arrow, (ICON - 6, ICON - 6)), (3, 3))
    return icon


@cache
def _button_icon(letter: str) -> pygame.Surface:
    def paint(canvas: pygame.Surface) -> None:
        color, rounding = (ICE, 5) if letter == BUTTON_NAMES[KICK] else (ACCENT, ICON)
        pygame.draw.rect(
            canvas, color, canvas.get_rect().inflate(-6, -6), border_radius=rounding * OVERSAMPLE
        )

    icon = smooth_sprite((ICON, ICON), paint)
    write(icon, letter, 24, BACKGROUND, center=(ICON / 2, ICON / 2 + 1))
    return icon


def _shout(surface: pygame.Surface, text: str, size: int, color: Color, across: float, down: float) -> None:
    for nudge_x, nudge_y in ((-2, 0), (2, 0), (0, -2), (0, 2), (2, 3)):
        write(surface, text, size, OUTLINE, center=(across + nudge_x, down + nudge_y))
    write(surface, text, size, color, center=(across, down))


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
            _shout(self.surface, verdict, 72, ACCENT, WIDTH / 2, PROMPT_Y + 46)
        else:
            self._draw_prompt(scene)
            if story[rules.LAST_MOVE] >= 0 and state.episodes.steps[0] - story[rules.FIRED_AT] < NAME_FRAMES:
                name = self.game.moves[story[rules.LAST_MOVE]].name[:LONGEST_NAME]
                _shout(self.surface, f"{name.upper()}!", 34, ACCENT, WIDTH / 2, PROMPT_Y + 38)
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
        routes, timers = self.game.rules.matcher.routes, scene[rules.SCENE :]
        spans = (
            timers[route[FIRST] : route[LAST] + 1] for route in routes[routes[:, MOVE] == scene[rules.ATTACK]]
        )
        entered = [max((step + 1 for step, left in enumerate(span) if left), default=0) for span in spans]
        return max(
            zip(self.game.moves[scene[rules.ATTACK]].routes, entered, strict=True), key=lambda pair: pair[1]
        )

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
            parts.append(_entered_icon(position) if lit else _stick_icon(position, INK))
        parts += [_button_icon(letter) for letter in BUTTON_NAMES[counter.buttons]]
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
            icons = [_button_icon(letter) for letter in BUTTON_NAMES[buttons]]
            if stick or not buttons:
                icons.insert(0, _stick_icon(stick, INK if stick else MUTED))
            gap = label("" if later is None else f" {later - frame}f ", 18, MUTED)
            if right - gap.get_width() - len(icons) * ICON < MARGIN + 52:
                break
            for part in (gap, *reversed(icons)):
                right = self.surface.blit(part, part.get_rect(midright=(right, HISTORY_Y))).left
            later = frame


def _bar_span(frames: int) -> pygame.Rect:
    return BAR.inflate(2 * round(BAR.width / 2 * (frames / LATEST_IMPACT - 1)), 0)
