"""Takes a sweep to its end, and tells how each trial did."""

import sys
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from pocket_arcade.train.jobs.cluster import RayCluster
from pocket_arcade.train.jobs.pool import ProcessPool, worker_devices
from pocket_arcade.train.jobs.running import run_jobs
from pocket_arcade.train.jobs.worker import Job, Workers
from pocket_arcade.train.runs.folder import claimed, keep_files, write_plan
from pocket_arcade.train.sweep.design import Sweep, Trial, trials_of
from pocket_arcade.train.sweep.folder import final_evaluation, require_unused, write_sweep
from pocket_arcade.train.sweep.trial import run_trial

RESULT_KEYS = ("steps", "seconds", "mean_return", "mean_length", "ci95", "score", "success_rate")


class Placement(NamedTuple):
    """Where trials run. With no address, that is this machine."""

    address: str | None
    jobs: int | None
    device: str


def run_sweep(sweep: Sweep, folder: Path, placement: Placement, fresh: bool) -> list[dict[str, Any]]:
    """Returns a record for each trial, in the sweep's order. Finished trials are left as they are."""
    trials, failures = trials_of(sweep, folder), {}
    if _unfinished(folder, trials):
        threads = max(trial.plan.settings["threads"] for trial in trials)
        # The workers come first, so that a sweep which cannot start leaves no folder.
        with closing(_workers(folder, placement, threads)) as workers, claimed(folder):
            if fresh:
                require_unused(folder)
            keep_files(sweep.plan, folder, folder)
            write_sweep(folder, sweep)
            waiting = _unfinished(folder, trials)
            print(f"{len(waiting):,} of {len(trials):,} trials to run, into {folder}", file=sys.stderr)
            failures = _run_trials(folder, waiting, workers, placement.device)
    return [_record(folder, trial, failures.get(trial.name)) for trial in trials]


def _unfinished(folder: Path, trials: list[Trial]) -> dict[str, Trial]:
    return {trial.name: trial for trial in trials if final_evaluation(folder, trial) is None}


def _workers(folder: Path, placement: Placement, threads: int) -> Workers:
    address, jobs, device = placement
    if address is None:
        return ProcessPool(folder, worker_devices(device, jobs, threads))
    return RayCluster(folder, address, device, jobs, threads)


def _run_trials(folder: Path, trials: dict[str, Trial], workers: Workers, device: str) -> dict[str, str]:
    """Returns why each trial that failed did so, by its name."""

    def prepare(name: str) -> Job:
        with claimed(folder / name):
            keep_files(trials[name].plan, folder / name, folder)
            write_plan(folder / name, trials[name].plan, device)
        return run_trial

    def conclude(name: str, failure: str | None, notes: str) -> str:
        record = _record(folder, trials[name], failure)
        if record["mean_return"] is None:
            return f"{name}: failed: {record['error']}"
        return f"{name}: return {record['mean_return']:.2f}\n{notes}".rstrip()

    return run_jobs(trials, workers, prepare, conclude)


def _record(folder: Path, trial: Trial, failure: str | None) -> dict[str, Any]:
    evaluation = final_evaluation(folder, trial)
    record = {"folder": str(folder / trial.name), "seed": trial.plan.seed, "variant": trial.variant}
    record |= {key: None if evaluation is None else evaluation.get(key) for key in RESULT_KEYS}
    if evaluation and "earlier_score" in evaluation:
        record["earlier_score"] = evaluation.get("earlier_score")
    return record | {"error": None if evaluation else failure}
