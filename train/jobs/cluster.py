"""Runs jobs as tasks on a Ray cluster that the user has started.

Nodes share no files. So a task gets its job's folder as bytes, works in a scratch folder, and streams the
changed files back with each report. After a lost node, the next task starts from what had arrived.
"""

import hashlib
import logging
import math
import os
import socket
import sys
from collections.abc import Iterator
from contextlib import ExitStack, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import urlsplit

from pocket_arcade.envs.extras import needing_extra
from pocket_arcade.envs.files.cache import cache_folder
from pocket_arcade.envs.files.writing import replacing
from pocket_arcade.envs.registry import game_files, load_games
from pocket_arcade.train.jobs.transfer import Files, Packer, unpack
from pocket_arcade.train.jobs.worker import LOST, WAIT_SECONDS, Job, Report

CONNECT_SECONDS = 5
SMALLEST_SHARE = 0.001  # of a GPU


def checked_address(address: str | None) -> str | None:
    """None is this machine."""
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address is None:
        return None
    if address != "auto":
        _require_listener(address)
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")  # or each worker installs the packages anew
    with needing_extra("cluster"):
        import ray  # noqa: F401 (so that a missing extra is named before anything else is done)
    return address


def _require_listener(address: str) -> None:
    """Ray itself would go on trying for minutes."""
    try:
        parts = urlsplit(f"//{address}")
        host, port = parts.hostname, parts.port
    except ValueError:
        host = port = None
    if not host or not port or "/" in address:
        raise ValueError(f"--address takes auto, or the head node's HOST:PORT, not {address!r}")
    try:
        socket.create_connection((host, port), CONNECT_SECONDS).close()
    except OSError as error:
        raise ValueError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None


def gpu_share(jobs: int | None, gpus: float) -> float:
    """A job has a GPU to itself, unless more jobs are asked for than there are GPUs."""
    sharers = math.ceil(jobs / gpus) if jobs and gpus else 1
    return math.floor(1 / sharers / SMALLEST_SHARE) * SMALLEST_SHARE  # rounded down, so that all fit


def _torch_has_cuda() -> bool:
    import torch

    return torch.cuda.is_available()


def _load_games(games: Files) -> None:
    """The caller's files of games. They go to the cache, since a worker outlives its scratch folder."""
    for name, source in games.items():
        path = cache_folder() / "games" / hashlib.sha256(source).hexdigest()[:16] / name
        if not path.exists():
            with replacing(path) as draft:
                draft.write_bytes(source)
        load_games(path)


def _run_task(name: str, job: Job, files: Files, device: str, games: Files) -> Iterator[tuple[Report, Files]]:
    if not game_files():
        _load_games(games)
    with TemporaryDirectory() as scratch:
        unpack(files, Path(scratch))
        packer = Packer(Path(scratch))
        packer.changes()
        for report in job(name, Path(scratch), device):
            yield report, packer.changes()


class RayCluster:
    """The `Workers` of a cluster. Ray queues the tasks that no node has room for."""

    def __init__(self, folder: Path, address: str, device: str, jobs: int | None, threads: int) -> None:
        import ray

        self._folder, self.capacity = folder, jobs or sys.maxsize
        self._tasks: dict[Any, str] = {}
        self._games = {file.name: file.read_bytes() for file in game_files()}
        with ExitStack() as connection:
            # Ray prints a cluster's notices while it is connected, and the repeated ones as it disconnects.
            connection.enter_context(redirect_stdout(sys.stderr))
            connection.callback(ray.shutdown)
            _join(address)
            gpus = ray.cluster_resources().get("GPU", 0)
            self._device = device if device != "auto" else "cuda" if gpus and _can_use_gpus() else "cpu"
            share = gpu_share(jobs, gpus) if self._device == "cuda" else 0
            _warn_unless_offered({"CPU": threads, "GPU": share})
            self._task = ray.remote(num_cpus=threads, num_gpus=share, max_retries=0)(_run_task)
            self._connection = connection.pop_all()

    def start(self, name: str, job: Job) -> None:
        files = Packer(self._folder / name).changes()
        self._tasks[self._task.remote(name, job, files, self._device, self._games)] = name

    def reports(self) -> Iterator[Report]:
        import ray

        for task in ray.wait(list(self._tasks), timeout=WAIT_SECONDS)[0]:
            name = self._tasks[task]
            try:
                report, files = ray.get(next(task))
            except ray.exceptions.RayError as error:
                raised = isinstance(error, ray.exceptions.RayTaskError)
                report = Report(
                    name, "crashed", message=str(error).strip().splitlines()[-1] if raised else LOST
                )
                ray.cancel(task, force=True)  # it may still run, if only one of its reports was lost
            else:
                unpack(files, self._folder / name)
            if report.status != "running":
                del self._tasks[task]
            yield report

    def close(self) -> None:
        """Ray stops a caller's tasks when it disconnects."""
        self._connection.close()


def _join(address: str) -> None:
    import ray

    try:
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error.__cause__ or error).strip().splitlines()[-1]
        advice = "run the command on one of its nodes, with the same versions of Python and Ray"
        raise ValueError(f"cannot join the Ray cluster at {address} ({advice}): {cause}") from None


def _can_use_gpus() -> bool:
    """Ray counts GPUs that the nodes' torch may be unable to use, so a node that has one is asked."""
    import ray

    return bool(ray.get(ray.remote(num_cpus=0, num_gpus=SMALLEST_SHARE)(_torch_has_cuda).remote()))


def _warn_unless_offered(needs: dict[str, float]) -> None:
    """A cluster can grow, so this is no reason to stop."""
    import ray

    offers = [node["Resources"] for node in ray.nodes() if node["Alive"]]
    if not any(all(offer.get(kind, 0) >= need for kind, need in needs.items()) for offer in offers):
        wanted = " and ".join(f"{need:g} {kind}" for kind, need in needs.items() if need)
        print(f"Waiting for a node with {wanted}.", file=sys.stderr)
