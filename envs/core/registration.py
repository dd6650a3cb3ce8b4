"""Makes a `Game` class into Gymnasium environments, and gives it ids."""

import sys
from collections.abc import Mapping
from typing import Any

import gymnasium as gym
from gymnasium.vector import VectorEnv

from pocket_arcade.envs.core.env import ArcadeEnv
from pocket_arcade.envs.core.game import Game
from pocket_arcade.envs.core.renderer import render_metadata
from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.envs.registry import register_game
from pocket_arcade.envs.spec import GameSpec, IdSpec

_DEFAULT_PARTS: dict[str, Any] = {
    "view": "pocket_arcade.envs.display.defaults:TextView",
    "controls": "pocket_arcade.envs.display.defaults:KeyControls",
}


def environment_classes(
    game: type[Game[Any]], prefix: str = "", mixins: tuple[type, ...] = ()
) -> tuple[type, type]:
    """A game's single environment and native batch. Its module must hold them, under their own names."""

    def subclass(suffix: str, *bases: type) -> type:
        body = {"game_class": game, "metadata": render_metadata(game.steps_a_second)}
        return type(
            f"{prefix}{game.__name__}{suffix}", bases + mixins, body | {"__module__": game.__module__}
        )

    # skrl tells what an environment is from the direct bases of its class, and looks no further up.
    return subclass("Env", ArcadeEnv, gym.Env), subclass("VectorEnv", ArcadeVectorEnv, VectorEnv)


def register(ids: str | Mapping[str, IdSpec], game: type[Game[Any]], **parts: Any) -> None:
    """Adds a game of your own to Gymnasium and to every command.

    `ids` is one id, or an `IdSpec` for each of several. The keywords are those of `GameSpec`, such as
    `expert=` and `view=`. With no view the game's text is drawn, and with no controls its keys are used.
    """
    if not (isinstance(game, type) and issubclass(game, Game)):
        raise ValueError(f"register takes an id and then a subclass of Game, not {game!r}")
    game.name = vars(game).get("name", game.__name__.lower())
    if isinstance(ids, str):
        ids = {ids: IdSpec((game.__doc__ or game.name).strip().splitlines()[0])}
    single, batch = environment_classes(game, prefix="Arcade")
    register_game(GameSpec(name=game.name, ids=ids, env=single, vector_env=batch, **_DEFAULT_PARTS | parts))
    # Gymnasium, Minari and pickle find a class by its module and name.
    vars(sys.modules[game.__module__]).update({single.__name__: single, batch.__name__: batch})
