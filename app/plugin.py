"""All that a game of your own needs. Each name is imported on first use, so a `GameSpec` loads no Numba."""

from typing import TYPE_CHECKING

from pocket_arcade.envs.exports import lazy_exports

if TYPE_CHECKING:
    from pocket_arcade.agents.aids.curriculum import Curriculum
    from pocket_arcade.agents.aids.features import Features
    from pocket_arcade.agents.aids.shaping import Shaping
    from pocket_arcade.agents.policies.base import Expert
    from pocket_arcade.envs.core.env import ArcadeEnv
    from pocket_arcade.envs.core.game import Adjustable, Game
    from pocket_arcade.envs.core.observation import Observation, unit_box
    from pocket_arcade.envs.core.options import (
        MaxSteps,
        Option,
        choice,
        flag,
        real_number,
        step_limit,
        whole_number,
    )
    from pocket_arcade.envs.core.renderer import render_metadata
    from pocket_arcade.envs.core.rng import random_below, random_unit
    from pocket_arcade.envs.core.state import Array, Episodes, begin_episode, finish_step, new_episodes
    from pocket_arcade.envs.core.vector import ArcadeVectorEnv
    from pocket_arcade.envs.display.controls import Controls
    from pocket_arcade.envs.display.sprites import Atlas, PixelObservation, fill, make_atlas, overlay, paste
    from pocket_arcade.envs.display.view import View
    from pocket_arcade.envs.jit.kernel import kernel, pinned
    from pocket_arcade.envs.registry import register_game
    from pocket_arcade.envs.spec import GameSpec, IdSpec
    from pocket_arcade.envs.text import GameText

__all__ = [
    "Adjustable",
    "ArcadeEnv",
    "ArcadeVectorEnv",
    "Array",
    "Atlas",
    "Controls",
    "Curriculum",
    "Episodes",
    "Expert",
    "Features",
    "Game",
    "GameSpec",
    "GameText",
    "IdSpec",
    "MaxSteps",
    "Observation",
    "Option",
    "PixelObservation",
    "Shaping",
    "View",
    "begin_episode",
    "choice",
    "fill",
    "finish_step",
    "flag",
    "kernel",
    "make_atlas",
    "new_episodes",
    "overlay",
    "paste",
    "pinned",
    "random_below",
    "random_unit",
    "real_number",
    "register_game",
    "render_metadata",
    "step_limit",
    "unit_box",
    "whole_number",
]
_HOMES = {
    name: f"pocket_arcade.{module}"
    for module, names in {
        "agents.policies.base": "Expert",
        "agents.aids.curriculum": "Curriculum",
        "agents.aids.features": "Features",
        "agents.aids.shaping": "Shaping",
        "envs.core.env": "ArcadeEnv",
        "envs.core.game": "Adjustable Game",
        "envs.jit.kernel": "kernel pinned",
        "envs.core.observation": "Observation unit_box",
        "envs.core.options": "MaxSteps Option choice flag real_number step_limit whole_number",
        "envs.core.renderer": "render_metadata",
        "envs.core.rng": "random_below random_unit",
        "envs.core.state": "Array Episodes begin_episode finish_step new_episodes",
        "envs.core.vector": "ArcadeVectorEnv",
        "envs.display.controls": "Controls",
        "envs.display.sprites": "Atlas PixelObservation fill make_atlas overlay paste",
        "envs.display.view": "View",
        "envs.registry": "register_game",
        "envs.spec": "GameSpec IdSpec",
        "envs.text": "GameText",
    }.items()
    for name in names.split()
}

__getattr__, __dir__ = lazy_exports(__name__, _HOMES)
