"""Compares the aggregates of `pocket-arcade benchmark` with those of rliable, on made-up scores.

pip install rliable "pandas<3"
python benchmarks/compare_rliable.py

The figures must be equal. Our intervals must hold theirs, which are too narrow with few runs.
"""

import sys

import numpy as np
from rliable import library, metrics

from pocket_arcade.evaluation.benchmark import aggregates

RUNS, IDS, SAMPLES = 5, 7, 2000
THRESHOLDS = np.array([0.25, 0.5, 0.75])


def made_up_scores() -> dict[str, np.ndarray]:
    """[run, id] for two methods, rounded so that some runs tie."""
    rng = np.random.default_rng(0)
    return {"a": rng.beta(3, 2, (RUNS, IDS)).round(2), "b": rng.beta(2, 2, (RUNS, IDS)).round(2)}


def ours(scores: dict[str, np.ndarray]) -> dict[str, np.ndarray]:
    a, b = ([aggregates.Runs(runs, luck=0) for runs in matrix.T] for matrix in scores.values())
    return {
        "iqm": np.array(aggregates.interquartile_mean(a)),
        "improvement": np.array(aggregates.probability_of_improvement(a, b)),
        "profile": aggregates.profile(a, THRESHOLDS),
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
        agree &= np.allclose(our[0], their[0]) and np.all((our[1] <= their[1]) & (their[2] <= our[2]))
    sys.exit(0 if agree else "The figures differ.")
