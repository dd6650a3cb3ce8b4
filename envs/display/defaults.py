"""The view and the controls of a game that brings none."""

from collections import deque
from collections.abc import Iterator
from typing import Any

import pygame

from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.state import world_range
from pocket_arcade.envs.display.controls import Controls, ExpertLine
from pocket_arcade.envs.display.drawing import BACKGROUND, MARGIN, write
from pocket_arcade.envs.display.view import View

CELL_WIDTH, CELL_HEIGHT, TEXT_SIZE = 18, 28, 28
SMALLEST, LARGEST = (320, 96), (1280, 720)
SAMPLED_STARTS = 8


class TextView(View[Any, Any]):
    """Draws what `describe` says, in a grid. A text that outgrows the picture is drawn smaller."""

    def __init__(self, game: Game[Any]) -> None:
        batch = Batch(game, SAMPLED_STARTS)
        batch.reset(batch.everyone, range(SAMPLED_STARTS), None)
        starts = (world_range(batch.state, world, world + 1) for world in range(SAMPLED_STARTS))
        widths, heights = zip(*(_extent(game.describe(start).splitlines()) for start in starts), strict=True)
        width = min(max(max(widths) + 2 * MARGIN, SMALLEST[0]), LARGEST[0])
        super().__init__(game, (width, min(max(max(heights) + 2 * MARGIN, SMALLEST[1]), LARGEST[1])))

    def still(self, state: Any) -> pygame.Surface:
        lines, room = (
            self.game.describe(state).splitlines(),
            self.surface.get_rect().inflate(-MARGIN, -MARGIN),
        )
        width, height = _extent(lines)
        scale = min(1, room.width / width, room.height / height)
        self.surface.fill(BACKGROUND)
        for row, line in enumerate(lines):
            for column, character in enumerate(line):
                x = room.centerx + ((column + 0.5) * CELL_WIDTH - width / 2) * scale
                y = room.centery + ((row + 0.5) * CELL_HEIGHT - height / 2) * scale
                write(self.surface, character, max(int(TEXT_SIZE * scale), 6), center=(x, y))
        return self.surface

    def animate(self, before: Any, action: Any, after: Any) -> Iterator[pygame.Surface]:
        yield from [self.still(after)] * max(round(self.fps / self.game.steps_a_second), 1)


def _extent(lines: list[str]) -> tuple[int, int]:
    return max([1, *map(len, lines)]) * CELL_WIDTH, max(len(lines), 1) * CELL_HEIGHT


class KeyControls(Controls[Any]):
    """Each press takes one step, by the game's `keys_to_action`. A hint takes the expert's step."""

    def __init__(self, env: ArcadeEnv[Any], expert_line: ExpertLine) -> None:
        super().__init__(env, expert_line)
        self._actions = {
            frozenset(ord(key) if isinstance(key, str) else key for key in keys): action
            for keys, action in self.game.keys_to_action().items()
            if keys
        }
        self._held: set[int] = set()
        self._wanted: deque[Any] = deque(maxlen=2)
        names = self.game.action_meanings() if env.batch.action_count else None
        meanings = {
            tuple(sorted(keys)): names[action].lower() if names else str(action)
            for keys, action in self._actions.items()
        }
        self.buttons = {meaning.capitalize(): keys for keys, meaning in meanings.items()}
        self.legend = tuple(
            f"{'+'.join(map(_key_name, keys))}: {meaning}" for keys, meaning in meanings.items()
        ) or ("The game has no keys_to_action",)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYUP:
            self._held.discard(event.key)
        elif event.type == pygame.KEYDOWN:
            self._held.add(event.key)
            known = [
                keys for keys in (frozenset(self._held), frozenset([event.key])) if keys in self._actions
            ]
            self._wanted.extend(self._actions[keys] for keys in known[:1])

    def hint(self) -> None:
        self._wanted.append(next(self.expert_line()))

    def next_action(self) -> Any | None:
        return self._wanted.popleft() if self._wanted else None


def _key_name(key: int) -> str:
    """`pygame.key.name` needs a display."""
    names = (name for name, value in vars(pygame).items() if name.startswith("K_") and value == key)
    return next(names, str(key)).removeprefix("K_").capitalize()
