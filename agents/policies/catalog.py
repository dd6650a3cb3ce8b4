"""Finds an agent by name."""

import os
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from pocket_arcade.agents.policies.base import Agent, AnyEnv, RandomAgent
from pocket_arcade.agents.policies.card import BEST_FILE, CARD_FILE, Card, read_card
from pocket_arcade.agents.policies.expert_agent import ExpertAgent
from pocket_arcade.agents.policies.users_code import names_code
from pocket_arcade.envs.core.batch import batches_of
from pocket_arcade.envs.registry import listings

UNTRAINED = ("expert", "heuristic", "random")


def shipped_agents(env_id: str) -> dict[str, Path]:
    """The folder of each trained agent of an id. Where designed features gain nothing, ppo is ppo-raw."""
    folder = listings()[env_id].spec.data_path("shipped", env_id) if env_id in listings() else None
    found = {card.parent.name: card.parent for card in folder.glob(f"*/{CARD_FILE}")} if folder else {}
    return dict(sorted((({"ppo": found["ppo-raw"]} if "ppo-raw" in found else {}) | found).items()))


def _game_agents(env_id: str) -> Mapping[str, Any]:
    return listings()[env_id].spec.agents if env_id in listings() else {}


def agent_names(env_id: str) -> list[str]:
    spec = listings()[env_id].spec if env_id in listings() else None
    untrained = [name for name in UNTRAINED if name == "random" or spec is None or getattr(spec, name)]
    return [*untrained, *_game_agents(env_id), *shipped_agents(env_id)]


def is_sb3_file(name: object) -> bool:
    """SB3 adds no ".zip" to a name that has a dot, such as "ppo_lr0.001", so the content counts too."""
    if not isinstance(name, str | os.PathLike):
        return False
    if isinstance(name, str) and "." not in name and "/" not in name.replace(os.sep, "/"):
        return False  # a file never takes the place of an agent's name
    return str(name).lower().endswith(".zip") or zipfile.is_zipfile(os.path.expanduser(name))  # noqa: PTH111


def code_options(options: Mapping[str, Any]) -> dict[str, Any]:
    """Those that would run code, such as an opponent that is FILE.py:NAME or an SB3 model."""

    def runs_code(value: Any) -> bool:
        return (
            any(map(runs_code, value)) if isinstance(value, list) else names_code(value) or is_sb3_file(value)
        )

    return {name: value for name, value in options.items() if runs_code(value)}


def refuse_stored_code(stored: Mapping[str, Any], given: Mapping[str, Any], holder: object) -> None:
    """People pass runs and games on, so code runs only if the user has named it."""
    for name, value in code_options(stored).items():
        if name not in given:
            raise ValueError(
                f"{holder} has the option {name}={value}, which would run code; "
                f"if you trust it, give {name} yourself, as in --set {name}={value}"
            )


def find_weights(name: str | os.PathLike[str], env_id: str) -> tuple[Card, Path]:
    """The card and weights of a shipped agent, of a run's best checkpoint, or of one named by its file."""
    shipped = shipped_agents(env_id).get(name.lower()) if isinstance(name, str) else None
    path = shipped or Path(name).expanduser()
    if not path.exists():
        kinds = f"{', '.join(agent_names(env_id))}, a run's folder, an SB3 .zip or FILE.py:NAME"
        raise ValueError(f"no agent {str(name)!r} for {env_id or 'this environment'}; choose from: {kinds}")
    folder = path if path.is_dir() else path.parent
    weights = path if path.suffix == ".safetensors" else folder / BEST_FILE
    if not (folder / CARD_FILE).exists() or (path.is_file() and path not in (weights, folder / CARD_FILE)):
        raise ValueError(f"{path} is not an agent: expected a folder with {CARD_FILE} and {BEST_FILE}")
    return read_card(folder), weights


def trained_options(name: str | os.PathLike[str], env_id: str) -> dict[str, Any]:
    """The game options that an agent was trained with, if it was trained on this id."""
    if isinstance(name, str) and name.lower() in (*UNTRAINED, *_game_agents(env_id)):
        return {}
    card = find_weights(name, env_id)[0]
    return card.options if card.id == env_id else {}


def id_of(env: AnyEnv) -> str:
    core: Any = env.unwrapped
    spec = core.spec or (core.get_attr("spec")[0] if hasattr(core, "get_attr") else None)
    return str(spec.id) if spec else ""


def named_agent(name: str | os.PathLike[str], env: AnyEnv, seed: int | None) -> Agent:
    """An agent of the game, or a run."""
    word = name.lower() if isinstance(name, str) else ""
    if word in ("expert", "heuristic"):
        return ExpertAgent(env, word)
    if word == "random":
        return RandomAgent(env, seed)
    if word in (own := _game_agents(id_of(env))):
        agent: Agent = batches_of(env)[0].game.spec.resolve(own[word])(env, seed)
        return agent
    card, weights = find_weights(name, id_of(env))
    from pocket_arcade.agents.policies.learned import load_agent

    code = code_options(card.options)
    harmless = {option: value for option, value in card.options.items() if option not in code}
    return load_agent(replace(card, options=harmless), weights, env, seed)
