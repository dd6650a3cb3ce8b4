"""Copies a `value` run without the hidden units that never fire, which makes its search faster.

Training leaves about half of the later layers' units at zero on every board:
python benchmarks/prune_value.py RUN OUT
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from pocket_arcade.agents.card import BEST_FILE, read_card
from pocket_arcade.agents.puzzle.value_search import CostToGo
from pocket_arcade.agents.weights import NETWORK, read_arrays, write_arrays
from pocket_arcade.envs.core.batch import Batch
from pocket_arcade.envs.core.game import make_game

BOARDS_PER_DEPTH = 2000
DEPTHS = (*range(1, 40, 2), *range(40, 200, 8), *[None] * 10)  # None gives uniform boards


def prune(run: Path, out: Path) -> list[int]:
    card, (weights, notes) = read_card(run), read_arrays(run / BEST_FILE)
    names = [f"{NETWORK}{2 * layer}" for layer in range(len(card.layers) + 1)]
    fires = [np.zeros(units, bool) for units in card.layers]
    batch = Batch(make_game(card.id, card.options), BOARDS_PER_DEPTH)
    batch.reset(batch.everyone, range(BOARDS_PER_DEPTH), None)
    encode = CostToGo(batch.game, network=None).inputs
    for batch.game.scramble in DEPTHS:
        batch.restart(batch.everyone)
        values = encode(batch.state.tiles)
        for name, fired in zip(names, fires, strict=False):
            values = np.maximum(values @ weights[f"{name}.weight"].T + weights[f"{name}.bias"], 0)
            fired |= values.any(axis=0)
    for name, after, fired in zip(names, names[1:], fires, strict=False):
        weights[f"{name}.weight"], weights[f"{name}.bias"] = (
            weights[f"{name}.{part}"][fired] for part in ("weight", "bias")
        )
        weights[f"{after}.weight"] = weights[f"{after}.weight"][:, fired]
    layers = [int(fired.sum()) for fired in fires]
    write_arrays(out / BEST_FILE, weights, notes)
    replace(card, layers=layers, command=f"{card.command}, then benchmarks/prune_value.py").write(out)
    return layers


if __name__ == "__main__":
    print("Layers that are left:", prune(*map(Path, sys.argv[1:])))
