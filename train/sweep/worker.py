"""A trial as a Ray worker runs it.

Tune's own checkpoints need storage that all nodes share. So a trial trains in a scratch folder, and reports
its changed files as results. What it had reported before a restart, it fetches from the depot.
"""

from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import ray
from ray import tune

from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.sweep.parcel import Parcel, changes, pack, unpack

DEPOT_NAME = "depot"  # Ray keeps each job's names apart


class Depot:
    """Where the caller leaves what it holds of a trial that is about to start."""

    def __init__(self) -> None:
        self._parcels: dict[str, Parcel] = {}

    def leave(self, name: str, parcel: Parcel) -> None:
        self._parcels[name] = parcel

    def take(self, name: str) -> Parcel:
        return self._parcels.pop(name)


def run_trial(config: dict[str, Any], plans: dict[str, Plan], device: str) -> None:
    from pocket_arcade.train.runs.loop import TrainState, train

    name = config["name"]
    plan = plans[name]
    delivered: Parcel = ray.get(ray.get_actor(DEPOT_NAME).take.remote(name))
    under_ray = Path(tune.get_context().get_trial_dir())  # what a kill leaves goes with Ray's other files
    under_ray.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=under_ray) as scratch:
        folder = Path(scratch)

        def deliver(progress: float) -> None:
            files = changes(delivered, pack(folder))
            tune.report({"progress": progress, "files": list(files.items())})
            delivered.update(files)

        def on_checkpoint(standing: TrainState) -> None:
            deliver(plan.progress(standing.steps, standing.seconds))

        unpack(delivered, folder)
        try:
            train(plan, folder, device, resume=True, on_checkpoint=on_checkpoint)
        except ValueError as error:  # such as weights that diverged: another try would end the same way
            tune.report({"refusal": str(error).replace(scratch, name)})
        else:
            deliver(1.0)
