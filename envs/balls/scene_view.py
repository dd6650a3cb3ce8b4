"""Pictures of the collision scene."""

from collections.abc import Iterator

import pygame

from pocket_arcade.envs.balls.pictures import BOX, SIZE, draw_balls, empty_box
from pocket_arcade.envs.balls.scene import Scene
from pocket_arcade.envs.display.drawing import draw_header, new_surface


def scene_frames(scene: Scene) -> Iterator[pygame.Surface]:
    """Frames without end. The rate shown is that at which they are being taken."""
    surface, clock = new_surface(SIZE), pygame.Clock()
    while True:
        clock.tick()
        surface.blit(empty_box(), (0, 0))
        rate, energy = clock.get_fps(), scene.world.energy
        readings = {"balls": f"{scene.launched:,}", "frames a second": f"{rate:.0f}" if rate else "-"}
        draw_header(surface, readings | {"energy": f"{energy:,.{1 if energy < 1e5 else 0}f}"})
        draw_balls(surface, scene.world.positions, BOX.width / scene.size[0])
        yield surface
        scene.advance()
