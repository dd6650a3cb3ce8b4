"""Simulations per second of `search` on the 15-puzzle, beside mctx on Jumanji's, with the same weights.

A simulation is one new position that the network judges. The children that we drop unjudged take time, and do
not count. mctx gets the faster of two first layers.
"""

from itertools import pairwise
from pathlib import Path

import numpy as np
from page import Figures, lead, number, table
from peers import REQUIREMENTS, installed, run_script
from timing import Workload, one_core, rates

import pocket_arcade as pa
from pocket_arcade.agents.networks.sparse import Bags
from pocket_arcade.agents.networks.sparse_mlp import SparseMlp, aligned

MCTX = ["mctx==0.0.71", *REQUIREMENTS["jumanji"]]
CELLS, SIZES = 16, (256, 256, 64, 5)  # the hidden layers are those of the shipped agent
SETTINGS = (256, 32), (2048, 32), (256, 128), (16, 512)  # roots, and simulations for each
DEPTH = 8


def random_weights() -> list[tuple[np.ndarray, np.ndarray]]:
    rng = np.random.default_rng(0)
    return [
        (rng.normal(0, before**-0.5, (before, after)).astype(np.float32), np.zeros(after, np.float32))
        for before, after in pairwise(SIZES)
    ]


def in_numpy(weights):
    def network(states: pa.States) -> np.ndarray:
        outputs = states.observation
        for layer, (matrix, bias) in enumerate(weights):
            outputs = (np.maximum(outputs, 0) if layer else outputs) @ matrix + bias
        return outputs

    return pa.Simulator("Puzzle15-v0", observation="flat"), network


def on_our_kernels(weights):
    mlp = SparseMlp(SIZES[0], list(SIZES[1:-1]), SIZES[-1], spread=0)
    for layer, (matrix, bias) in zip(mlp.layers, weights, strict=True):
        padding = layer.shapes["bias"][0] - len(bias)
        layer.table, layer.bias = aligned(*layer.shapes["table"]), np.pad(bias, (0, padding))
        layer.table[:] = np.pad(matrix, [(0, 0), (0, padding)])

    def network(states: pa.States) -> np.ndarray:
        inputs = (states.observation + CELLS * np.arange(CELLS, dtype=np.int32)).ravel()
        return mlp(Bags(np.arange(0, len(inputs) + 1, CELLS), inputs, np.ones(len(inputs), np.float32)))

    return pa.Simulator("Puzzle15-v0"), network


def searches(simulator: pa.Simulator, network, roots: int, simulations: int) -> Workload:
    """The beam is as wide as gives about so many simulations in `DEPTH` steps."""
    states = simulator.reset(roots, seed=0)

    def judge(states: pa.States) -> tuple[np.ndarray, np.ndarray]:
        outputs = network(states)
        return outputs[:, :-1], outputs[:, -1]

    return lambda: (
        pa.search(simulator, states, judge, budget=simulations // DEPTH, depth=DEPTH).positions - roots
    )


@one_core()
def run(data: Path | None = None) -> Figures:
    weights = random_weights()
    forms = {"numpy": in_numpy(weights), "kernels": on_our_kernels(weights)}
    first, second = (network(simulator.reset(8, seed=0)) for simulator, network in forms.values())
    np.testing.assert_allclose(first, second, atol=1e-5)
    question = {"weights": [[part.tolist() for part in layer] for layer in weights], "settings": SETTINGS}
    theirs = run_script(installed("mctx", MCTX), "time_mctx", question)
    rows = [
        {"setting": setting, "mctx": speed}
        | rates({name: searches(*form, *setting) for name, form in forms.items()})
        for setting, speed in zip(SETTINGS, theirs, strict=True)
    ]
    return {"rows": rows, "requirements": MCTX}


def tabulate(figures: Figures) -> str:
    rows = [
        [
            *row["setting"],
            number(row["mctx"]),
            *(f"{number(row[form])} ({lead(row[form] / row['mctx'])})" for form in ("numpy", "kernels")),
        ]
        for row in figures["rows"]
    ]
    return table(
        ["Boards", "Simulations each", "mctx", "Ours, in NumPy", "Ours, on our kernels"], rows, labels=0
    )
