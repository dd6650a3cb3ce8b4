"""Corridor, a game for Pocket Arcade. This file names its id and its parts, and imports none of them."""

from pocket_arcade.plugin import GameSpec, IdSpec, register_game

CORRIDOR = GameSpec(
    name="corridor",
    ids={"Corridor-v0": IdSpec("walk out of a corridor")},
    env="corridor.env:CorridorEnv",
    vector_env="corridor.env:CorridorVectorEnv",
    view="corridor.view:CorridorView",
    controls="corridor.controls:CorridorControls",
    expert="corridor.expert:CorridorExpert",
)
register_game(CORRIDOR)  # for programs that import this package before pocket_arcade
