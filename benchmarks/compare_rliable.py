"""Compares the aggregates of `pocket-arcade benchmark` with those of rliable, on made-up scores.

pip install rliable "pandas<3"
python benchmarks/compare_rliable.py

The figures must be equal. The intervals come from different random draws, so they can only be close.
"""

import sys

import numpy as np
from rliable import library, metrics

from pocket_arcade.evaluation.benchmark.protocol import read_protocol
from pocket_arcade.evaluation.benchmark.results import Benchmark, Cell

RUNS, IDS, SAMPLES = 5, 7, 2000
THRESHOLDS = np.array([0.25, 0.5, 0.75])
INTERVAL_TOLERANCE = 0.03  # one run more or less moves a profile by 1 / (RUNS * IDS)


def made_up_scores() -> dict[str, np.ndarray]:
    """[run, id] for two methods, rounded so that some runs tie."""
    rng = np.random.default_rng(0)
    return {"a": rng.beta(3, 2, (RUNS, IDS)).round(2), "b": rng.beta(2, 2, (RUNS, IDS)).round(2)}


def ours(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    cells = [
        Cell(f"id-{column}", agent, runs=RUNS, episode_scores=list(matrix[:, column, None]))
        for agent, matrix in scores.items()
        for column in range(IDS)
    ]
    table = Benchmark(cells, read_protocol(), episodes=1)
    return {
        "iqm": np.array(table.iqm("a")),
        "improvement": np.array(table.probability_of_improvement("a", "b")),
        "profile": table.profile("a", THRESHOLDS),
    }


def theirs(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    np.random.seed(0)  # rliable draws from the global generator
    one, pair = {"a": scores["a"]}, {"a": (scores["a"], scores["b"])}
    found = {
        "iqm": library.get_interval_estimates(one, metrics.aggregate_iqm, reps=SAMPLES),
        "improvement": library.get_interval_estimates(pair, metrics.probability_of_improvement, reps=SAMPLES),
        "profile": library.create_performance_profile(one, THRESHOLDS, reps=SAMPLES),
    }
    return {name: np.vstack([value["a"], ends["a"]]).squeeze() for name, (value, ends) in found.items()}


if __name__ == "__main__":
    scores, agree = made_up_scores(), True
    for (name, our), their in zip(ours(scores).items(), theirs(scores).values(), strict=True):
        print(f"{name}, low, high\n  ours    {our.round(4).tolist()}\n  rliable {their.round(4).tolist()}")
        agree &= np.allclose(our[0], their[0]) and np.allclose(our[1:], their[1:], atol=INTERVAL_TOLERANCE)
    sys.exit(0 if agree else "The figures differ.")
