"""Takes a sweep to its end, and tells how each trial did."""

import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

from pocket_arcade.agents.extras import needing_extra
from pocket_arcade.train.runs.folder import claimed
from pocket_arcade.train.runs.loop import find_device
from pocket_arcade.train.sweep import cluster
from pocket_arcade.train.sweep.design import Sweep, Trial, trials_of
from pocket_arcade.train.sweep.folder import EVALUATION_KEYS, final_evaluation, require_unused, write_sweep


def run_sweep(sweep: Sweep, folder: Path, placement: cluster.Placement, fresh: bool) -> list[dict[str, Any]]:
    """Returns a record for each trial, in the sweep's order. Finished trials are left as they are."""
    trials = trials_of(sweep)
    if placement.address is None:
        find_device(placement.device)
    with claimed(folder):
        if fresh:
            require_unused(folder)
        waiting = [trial for trial in trials if final_evaluation(folder, trial) is None]
        with redirect_stdout(sys.stderr):  # Ray prints a cluster's notices for as long as it is connected
            failures = _run_on_ray(sweep, folder, waiting, placement) if waiting else {}
        return [_record(folder, trial, failures.get(trial.name)) for trial in trials]


def _run_on_ray(
    sweep: Sweep, folder: Path, trials: list[Trial], placement: cluster.Placement
) -> dict[str, str]:
    threads = max(trial.plan.settings["threads"] for trial in trials)
    with needing_extra("cluster"):
        if placement.address is None:
            cluster.start_local(placement.jobs and min(placement.jobs, len(trials)) * threads)
        else:
            cluster.join(placement.address)
        from pocket_arcade.train.sweep.tuning import resources_for, run_trials
    resources = resources_for(placement, threads)
    write_sweep(folder, sweep)  # only now, so that a sweep which could not start needs no --resume
    total = len(sweep.variants) * sweep.seeds
    print(f"{len(trials):,} of {total:,} trials to run, into {folder}", file=sys.stderr)
    failures = run_trials(folder, trials, placement, resources)
    cluster.leave()
    return failures


def _record(folder: Path, trial: Trial, failure: str | None) -> dict[str, Any]:
    evaluation = final_evaluation(folder, trial)
    record = {"folder": str(folder / trial.name), "seed": trial.plan.seed, "variant": trial.variant}
    return (
        record | (evaluation or dict.fromkeys(EVALUATION_KEYS)) | {"error": None if evaluation else failure}
    )
