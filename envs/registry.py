"""Registers the ids that each game's folder lists in its `ids.toml`, without importing the game."""

import tomllib
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym


class Listing(NamedTuple):
    game: str
    summary: str
    options: dict[str, Any]


@cache
def listings() -> dict[str, Listing]:
    """Every id of the package."""
    return {
        env_id: Listing(path.parent.name, entry["summary"], entry.get("options", {}))
        for path in sorted(Path(__file__).parent.glob("*/ids.toml"))
        for env_id, entry in tomllib.loads(path.read_text(encoding="utf-8")).items()
    }


def known_id(name: str) -> str:
    """The id that `name` spells, in any letter case, with or without its version."""
    wanted = name.removeprefix("pocket_arcade:").lower()
    for env_id in reversed(listings()):
        if wanted in (env_id.lower(), env_id.lower().rpartition("-v")[0]):
            return env_id
    raise ValueError(f"unknown id {name!r}; the ids are {', '.join(listings())}")


def register_ids() -> None:
    for env_id, listing in listings().items():
        classes = f"pocket_arcade.envs.{listing.game}.env:{listing.game.title()}"
        # The environments check their own calls, so Gymnasium's two checking wrappers would only cost time.
        gym.register(
            env_id,
            entry_point=f"{classes}Env",
            vector_entry_point=f"{classes}VectorEnv",
            kwargs=listing.options,
            order_enforce=False,
            disable_env_checker=True,
        )
