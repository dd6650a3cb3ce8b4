"""Run as a script, this is a Ray node with one CPU, until its standard input closes.

`ray start` will not do: it looks for its own address outside, and a head sends a usage report even when told
not to. With no argument this is the head, which prints its address, and holds its CPU back until it reads a
line. With that address it is a second node.
"""

import os
import sys

from cluster.loopback import require_isolation

from pocket_arcade.train.sweep.cluster import LOCAL_VARIABLES, start_local


def run_head():
    start_local(cpus=1)
    import ray
    from ray._private.utils import publish_error_to_driver

    held = ray.util.placement_group([{"CPU": 1}])
    print(ray.get_runtime_context().gcs_address, flush=True)
    sys.stdin.readline()
    ray.util.remove_placement_group(held)
    for _ in range(2):  # a caller's Ray holds a repeated notice back, and prints it as it disconnects
        publish_error_to_driver("notice", "A notice to all.", ray._private.worker.global_worker.gcs_client)
    sys.stdin.read()


def run_second(address):
    from ray._private.node import Node
    from ray._private.parameter import RayParams

    Node(RayParams(gcs_address=address, num_cpus=1, resources={"TPU": 0}, include_log_monitor=False))
    sys.stdin.read()


if __name__ == "__main__":
    require_isolation()
    os.environ.update(LOCAL_VARIABLES)
    run_second(sys.argv[1]) if sys.argv[1:] else run_head()
