"""How long a new process takes to `--help` and to a first step, beyond what its libraries take anyway."""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path
from typing import Any

from timing import process_seconds

from pocket_arcade.envs.registry import OUR_GAMES, listings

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
FIRST_RUN = """
import sys, time, gymnasium
import pocket_arcade.agents

env = gymnasium.make(sys.argv[1])
obs, info = env.reset(seed=0)
obs, *_, info = env.step(0)
stepped = time.process_time()
pocket_arcade.agents.make_agent("expert", env).act(obs, info)
print([stepped, time.process_time() - stepped])
"""


def first_run(env_id: str) -> list[float]:
    """With an empty cache: the seconds to the first step, and from there to the expert's first action."""
    with tempfile.TemporaryDirectory() as cache:
        variables = os.environ | {"POCKET_ARCADE_CACHE": cache}
        return json.loads(subprocess.check_output([sys.executable, "-c", FIRST_RUN, env_id], env=variables))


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
    one_per_game = [next(iter(spec.ids)) for spec in OUR_GAMES]
    return {
        "first_run": {env_id: first_run(env_id) for env_id in one_per_game},
        "seconds": helping | stepping,
        "help_extra_seconds": helping["--help"] - helping["import gymnasium"],
        "first_step_extra_seconds": {
            env_id: stepping[env_id] - stepping["one cached kernel"] for env_id in ours
        },
    }
