"""Starts Ray on this machine, where it talks to nothing else, or joins a cluster."""

import logging
import math
import os
import secrets
import socket
from importlib.util import find_spec
from typing import NamedTuple
from unittest.mock import patch
from urllib.parse import urlsplit

from pocket_arcade.agents.extras import needing_extra

CONNECT_SECONDS = 5
DEVICES = ("cpu", "cuda", "mps", "auto")
# Ray reads these as it is imported, and the processes that it starts inherit them.
LOCAL_VARIABLES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On Linux too, this makes Ray bind to loopback, and not find its address by a route to a public server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",  # under `uv run`, each worker would install the packages anew
    "RAY_CHDIR_TO_TRIAL_DIR": "0",  # a relative path keeps its meaning
    "RAY_worker_niceness": "0",  # at Ray's 15, any other program starves the trials
    "RAY_AUTH_MODE": "token",  # keeps this machine's other users out
}


class Placement(NamedTuple):
    """Where trials run. With no address, that is this machine."""

    address: str | None
    jobs: int | None
    device: str


def require_ray() -> None:
    """Does not import Ray, which must wait for its variables."""
    with needing_extra("cluster"):
        if find_spec("ray") is None:
            raise ModuleNotFoundError(name="ray")


def checked_placement(address: str | None, jobs: int | None, device: str) -> Placement:
    if device not in DEVICES:
        raise ValueError(f"a sweep's device is one of {', '.join(DEVICES)}, as Ray hands out the GPUs")
    if address == "auto":
        address = os.environ.get("RAY_ADDRESS") or address
    if address == "local":  # Ray's word for a new instance, which must get our settings
        address = None
    if address not in (None, "auto"):
        _require_listener(str(address))
    return Placement(address, jobs, device)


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


def start_local(cpus: int | None) -> None:
    """Ray's processes end with this one."""
    os.environ.update(LOCAL_VARIABLES)
    os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex())  # or Ray writes one into the home folder
    import ray

    # Even with the dashboard and the usage reports off, Ray starts the dashboard's process, which then asks
    # three cloud metadata services where it is. No setting stops that, and trials need nothing of it.
    with patch("ray._private.services.start_api_server", return_value=("", None)):
        ray.init(
            "local",
            num_cpus=cpus,
            resources={"TPU": 0},  # Ray would ask a metadata service about any that it found
            include_dashboard=False,
            log_to_driver=False,
            logging_level=logging.CRITICAL,
        )


def join(address: str) -> None:
    import ray

    try:
        ray.init(address, log_to_driver=False, logging_level=logging.CRITICAL)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        cause = str(error.__cause__ or error).strip().splitlines()[-1]
        advice = "run the sweep on one of its nodes, with the same versions of Python and Ray"
        raise ValueError(f"cannot join the Ray cluster at {address} ({advice}): {cause}") from None


def leave() -> None:
    """Left until exit, this would print the repeated notices that Ray holds back among our results."""
    import ray

    ray.shutdown()


def trial_resources(placement: Placement, threads: int, gpus: float) -> dict[str, float]:
    """A trial has a GPU to itself, unless more jobs are asked for than there are GPUs."""
    if placement.device != "cuda" and not (placement.device == "auto" and gpus):
        return {"CPU": threads}
    sharers = math.ceil(placement.jobs / gpus) if placement.jobs and gpus else 1
    return {"CPU": threads, "GPU": math.floor(1000 / sharers) / 1000}  # rounded down, so that all fit
