"""How long a new process takes to `--help` and to a first step, beyond what its libraries take anyway."""

import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from timing import process_seconds

from pocket_arcade.envs.registry import listings

ONE_KERNEL = """
import gymnasium, numba

@numba.njit(cache=True)
def add_one(number):
    return number + 1

add_one(1)
"""
FIRST_STEP = """
import sys, gymnasium, pocket_arcade

env = gymnasium.make(sys.argv[1])
env.reset(seed=0)
env.step(0)
"""


def run(data: Path | None = None) -> dict[str, Any]:
    helping = process_seconds(
        {
            "import gymnasium": [sys.executable, "-c", "import gymnasium"],
            "--help": [Path(sysconfig.get_path("scripts"), "pocket-arcade"), "--help"],
        }
    )
    with tempfile.TemporaryDirectory() as folder:
        script = Path(folder, "one_kernel.py")  # Numba caches only what has a file
        script.write_text(ONE_KERNEL)
        ours = {env_id: [sys.executable, "-c", FIRST_STEP, env_id] for env_id in listings()}
        stepping = process_seconds({"one cached kernel": [sys.executable, script], **ours}, rounds=3)
    return {
        "seconds": helping | stepping,
        "help_extra_seconds": helping["--help"] - helping["import gymnasium"],
        "first_step_extra_seconds": {
            env_id: stepping[env_id] - stepping["one cached kernel"] for env_id in ours
        },
    }
