"""The wall time of two recipes with `threads=2`, beside `threads=1`. It needs two idle cores.

It shortens each recipe, with its validations and its final evaluation in proportion, and so takes under two
minutes. With --whole it times the whole recipes.
"""

import argparse
import json
import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from page import Figures, seconds, table

from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.request import Request, make_plan

SHARES = {"Puzzle15-v0": 0.04, "BallDodge-v0": 0.1}
SCALED = ("steps", "validations", "evaluation_episodes")
WARM_UP = {"steps": 1, "validations": 1, "validation_episodes": 2, "evaluation_episodes": 2}


def run_seconds(plan: Plan) -> float:
    """From the first checkpoint to the end, so imports and the first validation are left out."""
    from pocket_arcade.train.runs.loop import opened_run  # after `make_plan`, which sets up torch's threads

    with TemporaryDirectory() as folder, opened_run(plan, Path(folder)) as run:
        checkpoints = run.learn()
        next(checkpoints)
        started = time.perf_counter()
        for _ in checkpoints:
            pass
        run.conclude()
        return time.perf_counter() - started


def compare(env_id: str, share: float) -> dict[str, float]:
    recipe = make_plan(Request(env_id)).settings
    part = {name: max(round(recipe[name] * share), 1) for name in SCALED}
    run_seconds(make_plan(Request(env_id, tuned=WARM_UP)))
    one, two = (run_seconds(make_plan(Request(env_id, tuned=part | {"threads": count}))) for count in (1, 2))
    return {"steps": part["steps"], "one": one, "two": two, "ratio": two / one}


def run(data: Path | None = None, whole: bool = False) -> Figures:
    """Measures in a new process, where NumPy has as many threads as it has for a user."""
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ.pop(name, None)
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return {
            env_id: process.submit(compare, env_id, 1.0 if whole else share).result()
            for env_id, share in SHARES.items()
        }


def tabulate(figures: Figures) -> str:
    rows = (
        (f"`{env_id}`", f"{row['steps']:,}", seconds(row["one"]), seconds(row["two"]), f"{row['ratio']:.2f}")
        for env_id, row in figures.items()
    )
    return table(("`ppo` recipe", "Steps", "`threads=1`", "`threads=2`", "Share of the time"), rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--whole", action="store_true", help="time the whole recipes")
    print(json.dumps(run(whole=parser.parse_args().whole), indent=2))
