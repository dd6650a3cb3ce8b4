"""Runs trials on Ray Tune, and keeps the caller's copy of each one's folder."""

import os
import pickle
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray import tune
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy
from tqdm import tqdm

from pocket_arcade.train.runs.loop import BAR_FORMAT
from pocket_arcade.train.sweep.cluster import Placement, trial_resources
from pocket_arcade.train.sweep.design import Trial
from pocket_arcade.train.sweep.folder import final_evaluation
from pocket_arcade.train.sweep.parcel import pack, unpack
from pocket_arcade.train.sweep.worker import DEPOT_NAME, Depot, run_trial

MAX_RESTARTS = 5
TUNE_VARIABLES = {
    "TUNE_DISABLE_SIGINT_HANDLER": "1",  # Tune would wait for the trials, whose checkpoints we already hold
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",  # a run has its own logs
    "RAY_AIR_NEW_OUTPUT": "0",  # the newer output cannot be silenced
}


class Collector(tune.Callback):  # type: ignore[misc]
    """Lives in the caller's process, where Tune tells it of each trial's events."""

    def __init__(self, folder: Path, trials: list[Trial]) -> None:
        self._folder, self._trials = folder, {trial.name: trial for trial in trials}
        here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
        self._depot = (
            ray.remote(Depot).options(name=DEPOT_NAME, num_cpus=0, scheduling_strategy=here).remote()
        )
        self._progress = dict.fromkeys(self._trials, 0.0)
        self._ended = 0
        self.failures: dict[str, str] = {}
        self.write_error: OSError | ValueError | None = None
        self.bar = tqdm(
            desc=trials[0].plan.id, total=len(trials), bar_format=BAR_FORMAT, smoothing=0, disable=None
        )

    def __getstate__(self) -> dict[str, Any]:
        """Tune pickles its callbacks, for a way of resuming that we do not use."""
        return {}

    def _advance(self, name: str, progress: float) -> None:
        self.bar.update(progress - self._progress[name])
        self._progress[name] = progress

    def _announce_end(self, name: str) -> None:
        self._ended += 1
        self._advance(name, 1.0)
        evaluation = final_evaluation(self._folder, self._trials[name])
        outcome = (
            f"return {evaluation['mean_return']:.2f}" if evaluation else f"failed: {self.failures[name]}"
        )
        self.bar.write(f"[{self._ended}/{len(self._trials)}] {name}: {outcome}", sys.stderr)

    def on_trial_start(self, trial: Any, **info: Any) -> None:
        """Tune calls this before the trial's function, also when it starts again."""
        name = trial.config["name"]
        ray.get(self._depot.leave.remote(name, pack(self._folder / name)))

    def on_trial_result(self, trial: Any, result: dict[str, Any], **info: Any) -> None:
        name = trial.config["name"]
        if "refusal" in result:
            self.failures[name] = result["refusal"]
            return
        try:
            unpack(dict(result.pop("files")), self._folder / name)  # Tune would keep what is left in there
        except (OSError, ValueError) as error:
            self.write_error = error
            raise
        self._advance(name, result["progress"])

    def on_trial_recover(self, trial: Any, **info: Any) -> None:
        name = trial.config["name"]
        place = f"its checkpoint at {self._progress[name]:.0%}" if self._progress[name] else "where it began"
        self.bar.write(f"{name} goes on from {place}: {_cause(trial)}", sys.stderr)

    def on_trial_complete(self, trial: Any, **info: Any) -> None:
        self._announce_end(trial.config["name"])

    def on_trial_error(self, trial: Any, **info: Any) -> None:
        self.failures[trial.config["name"]] = f"{_cause(trial)}, after {MAX_RESTARTS} restarts"
        self._announce_end(trial.config["name"])


def _cause(trial: Any) -> str:
    saved = trial.pickled_error_file  # Tune keeps a trial's error nowhere else
    error = pickle.loads(Path(saved).read_bytes()) if saved else None
    if isinstance(error, ray.exceptions.RayTaskError) or getattr(error, "actor_init_failed", False):
        return str(error).strip().splitlines()[-1]
    return "its worker was lost"


def _require_a_node(resources: dict[str, float], placement: Placement) -> None:
    offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if not any(all(offer.get(kind, 0) >= need for kind, need in resources.items()) for offer in offers):
        needs = " and ".join(f"{need:g} {kind}" for kind, need in resources.items())
        if placement.address is None:
            raise ValueError(f"a trial needs {needs}, which is more than this machine has")
        print(f"Waiting for a node with {needs}.", file=sys.stderr)  # a cluster can grow


def resources_for(placement: Placement, threads: int) -> dict[str, float]:
    resources = trial_resources(placement, threads, ray.cluster_resources().get("GPU", 0))
    _require_a_node(resources, placement)
    return resources


def run_trials(
    folder: Path, trials: list[Trial], placement: Placement, resources: dict[str, float]
) -> dict[str, str]:
    """Returns why each trial that failed did so, by its name."""
    os.environ.update(TUNE_VARIABLES)
    plans = {trial.name: trial.plan for trial in trials}
    trainable = tune.with_parameters(run_trial, plans=plans, device=placement.device)
    collector = Collector(folder, trials)
    with collector.bar, TemporaryDirectory() as storage:
        tuner = tune.Tuner(
            tune.with_resources(trainable, resources),
            param_space={"name": tune.grid_search(list(plans))},
            # A reused worker has torch and the kernels loaded already.
            tune_config=tune.TuneConfig(max_concurrent_trials=placement.jobs, reuse_actors=True),
            run_config=tune.RunConfig(
                storage_path=storage,
                failure_config=tune.FailureConfig(max_failures=MAX_RESTARTS),
                callbacks=[collector],
                verbose=0,
            ),
        )
        try:
            tuner.fit()
        except tune.TuneError as error:  # Tune wraps what a callback raises
            raise collector.write_error or error from None
    return collector.failures
