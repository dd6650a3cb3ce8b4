"""Run as a script, this is a Ray node with one CPU, until its standard input closes.

`ray start` will not do: it looks for its own address outside, and a head sends a usage report even when told
not to. With no argument this is the head, which prints its address, and holds its CPU back until it reads a
line. With that address it is a second node.
"""

import logging
import os
import sys
from unittest.mock import patch

from cluster.loopback import require_isolation

# Ray reads these as it is imported, and the processes that it starts inherit them.
VARIABLES = {
    "RAY_USAGE_STATS_ENABLED": "0",
    # On Linux too, this makes Ray bind to loopback, and not find its address by a route to a public server.
    "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
    "RAY_ENABLE_UV_RUN_RUNTIME_ENV": "0",
    "RAY_worker_niceness": "0",  # at Ray's 15, any other program starves the trials
}
NO_TPU = {"TPU": 0}  # Ray would ask a metadata service about any that it found


def run_head():
    import ray
    from ray._private.utils import publish_error_to_driver

    # Even with the dashboard off, Ray starts its process, which asks cloud metadata services where it is.
    with patch("ray._private.services.start_api_server", return_value=("", None)):
        quiet = {"include_dashboard": False, "log_to_driver": False, "logging_level": logging.CRITICAL}
        ray.init("local", num_cpus=1, resources=NO_TPU, **quiet)
    held = ray.util.placement_group([{"CPU": 1}])
    assert held.wait()  # Ray never gives back the CPU of a group that is removed while it is half made
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.readline()
    ray.util.remove_placement_group(held)
    for _ in range(2):  # a caller's Ray holds a repeated notice back, and prints it as it disconnects
        publish_error_to_driver("notice", "A notice to all.", ray._private.worker.global_worker.gcs_client)
    sys.stdin.read()


def run_second(address):
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    # Ray offers a GPU here that torch cannot use.
    Node(RayParams(gcs_address=address, num_cpus=1, num_gpus=1, resources=NO_TPU, include_log_monitor=False))
    sys.stdin.read()


if __name__ == "__main__":
    require_isolation()
    os.environ.update(VARIABLES)
    run_second(sys.argv[1]) if sys.argv[1:] else run_head()
