"""Pocket Arcade: small games as Gymnasium environments. Importing it registers their ids."""

from typing import TYPE_CHECKING

from pocket_arcade.envs.exports import lazy_exports
from pocket_arcade.interrupts import guard_start_up

if TYPE_CHECKING:
    from pocket_arcade.api import benchmark, dataset, evaluate, record
    from pocket_arcade.envs.core.search_states import States
    from pocket_arcade.envs.core.simulator import Simulator
    from pocket_arcade.envs.text import TextWrapper
    from pocket_arcade.two_players import parallel_batch, parallel_env, tournament

__all__ = [
    "Simulator",
    "States",
    "TextWrapper",
    "benchmark",
    "dataset",
    "evaluate",
    "parallel_batch",
    "parallel_env",
    "record",
    "tournament",
]
__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Simulator": "pocket_arcade.envs.core.simulator",
        "States": "pocket_arcade.envs.core.search_states",
        "TextWrapper": "pocket_arcade.envs.text",
        "benchmark": "pocket_arcade.api",
        "dataset": "pocket_arcade.api",
        "evaluate": "pocket_arcade.api",
        "parallel_batch": "pocket_arcade.two_players",
        "parallel_env": "pocket_arcade.two_players",
        "record": "pocket_arcade.api",
        "tournament": "pocket_arcade.two_players",
    },
)

guard_start_up()
from pocket_arcade.envs.registry import register_all  # noqa: E402 (the slow import, so it comes last)

register_all()
