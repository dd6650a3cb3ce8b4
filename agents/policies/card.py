"""An agent's card: all that is needed, beside its weights, to play it and to say what it is."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pocket_arcade.agents.policies.kept_files import located
from pocket_arcade.envs.core.options import choice, whole_number
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.registry import known_id

CARD, RUN_FORMAT = Format("cards"), Format("runs")
CARD_FILE, BEST_FILE, PLAN_FILE = "card.json", "best.safetensors", "run.json"
MAX_LAYERS, MAX_UNITS = 8, 4096
PLAY_STYLES = ("greedy", "samples")
NETWORKS = (
    "game",  # the features' own network
    "general",  # the network that the shape of a plain observation calls for
    "mlp",  # an output for each choice or, clipped to the space, for each continuous action
    "squashed",  # an MLP under tanh
    "lstm",  # the first of the layers is an LSTM
    "sparse",  # the game's features for the compiled MLP
    "cost-to-go",  # searched with, by the game's `value.py`
    "move-costs",  # the same, with an output for the board after each move
)


@dataclass(frozen=True)
class Planning:
    """The keywords of `search` that an agent plays with."""

    budget: int
    gamma: float
    chance_gamma: float


@dataclass(frozen=True)
class Card:
    id: str
    options: dict[str, Any]  # of the game; with "observation" among them, the features are raw
    algo: str
    network: str
    layers: list[int]
    features_version: int
    play: str
    memory: str
    command: str  # that trained it
    search: Planning | None = None  # for an agent that plans with its network

    @property
    def searches(self) -> bool:
        return self.network in ("cost-to-go", "move-costs")

    def write(self, folder: Path) -> None:
        CARD.write(folder / CARD_FILE, self)


def checked_layers(name: str, layers: Any) -> list[int]:
    if not isinstance(layers, list) or len(layers) > MAX_LAYERS:
        raise ValueError(f"{name} must be a list of at most {MAX_LAYERS} sizes, such as [128, 128]")
    return [whole_number(f"each of {name}", units, 1, MAX_UNITS) for units in layers]


def read_card(folder: Path) -> Card:
    path = folder / CARD_FILE
    card = CARD.read(path, Card)
    try:
        if not checked_layers("layers", card.layers):
            raise ValueError("layers is empty")
        network = choice("network", card.network.lower(), NETWORKS)
        play, options = choice("play", card.play.lower(), PLAY_STYLES), located(card.options, folder)
        return replace(card, id=known_id(card.id), options=options, network=network, play=play)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
