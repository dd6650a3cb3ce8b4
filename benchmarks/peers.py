"""Our environments and puzzle solver beside the packages on PyPI that do the same.

Their versions of NumPy, Numba and pygame clash with ours and with each other's, so each peer is installed in
a virtual environment of its own, and timed there by its script in peer_scripts/.
"""

import json
import os
import subprocess
import sys
import venv
from collections.abc import Callable
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
from measure import batch_steps, single_steps
from search import expansions
from timing import Workload, one_core, rates, with_bytecode

from pocket_arcade.agents.puzzle import solve

HERE = Path(__file__).resolve().parent
VENVS = HERE.parent / "build" / "peers"
REQUIREMENTS = {
    "jumanji": ["jumanji==1.1.2", "jax==0.10.2", "dm-tree==0.1.10"],  # it imports dm-tree without listing it
    "sliding-puzzles": ["sliding-puzzles==0.9.3"],
    "tile-match-gym": ["tile-match-gym==1.0.6"],
    "slidingpuzzle": ["slidingpuzzle==0.1.5"],
}
WORLDS = 4096
BOARDS = 20
SCRAMBLE = 25  # uniform 15-puzzles would keep an A* in Python for too long


def pip_install(python: Path, *arguments: str | Path) -> None:
    pip = [sys.executable, "-m", "pip", "--python", python, "install", "--quiet", "--no-compile"]
    subprocess.run([*pip, *arguments], check=True)


def installed(peer: str, requirements: list[str], install: Callable[..., None] = pip_install) -> Path:
    """The Python of the peer's virtual environment."""
    folder, wanted = VENVS / peer, "\n".join(requirements)
    python = folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
    receipt = folder / "installed.txt"
    if not (python.exists() and receipt.exists() and receipt.read_text() == wanted):
        print(f"Installing {peer} in {folder}", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=os.name != "nt")
        install(python, *requirements)
        receipt.write_text(wanted)
    return python


def run_script(python: Path, script: str, question: object) -> Any:
    """Runs one of peer_scripts/, which read and print JSON."""
    command = [python, HERE / "peer_scripts" / f"{script}.py"]
    variables = with_bytecode() | {"PYTHONPATH": str(HERE), "JAX_PLATFORMS": "cpu"}
    printed = subprocess.check_output(command, input=json.dumps(question), env=variables, text=True)
    return json.loads(printed.splitlines()[-1])  # pygame greets first


def ask(peer: str, question: object = None) -> Any:
    return run_script(installed(peer, REQUIREMENTS[peer]), f"time_{peer.replace('-', '_')}", question)


def solving(boards: list[Any]) -> Workload:
    return lambda: len([solve(board) for board in boards])


def solvers() -> dict[str, Any]:
    boards = {}
    for env_id, side, scramble in (("Puzzle8-v0", 3, None), ("Puzzle15-v0", 4, SCRAMBLE)):
        tiles, _ = gym.make_vec(env_id, BOARDS, scramble=scramble).reset(seed=0)
        boards[env_id] = np.reshape(tiles, (BOARDS, side, side)).tolist()
    theirs = ask("slidingpuzzle", boards)
    speeds = rates({env_id: solving(chosen) for env_id, chosen in boards.items()})
    ours = {
        env_id: {"boards_per_second": speeds[env_id], "moves": sum(solve(board).length for board in chosen)}
        for env_id, chosen in boards.items()
    }
    return {"theirs": theirs, "ours": ours, "boards": BOARDS, "scramble": SCRAMBLE}


@one_core()
def run(data: Path | None = None) -> dict[str, Any]:
    single = {
        "steps": single_steps("Puzzle15-v0"),
        "frames": single_steps("Puzzle15-v0", 300, render=True),
        "images": single_steps("Puzzle15-v0", 5000, observation="pixels"),
        "batched images": batch_steps("Puzzle15-v0", 64, 500, observation="pixels"),
    }
    batches = {"steps": batch_steps("Puzzle15-v0", WORLDS), "expand": expansions("Puzzle15-v0", WORLDS)}
    return {
        "jumanji": {
            "theirs": ask("jumanji", WORLDS),
            "ours": rates(batches, rounds=10),
        },
        "sliding-puzzles": {"theirs": ask("sliding-puzzles"), "ours": rates(single)},
        "tile-match-gym": {
            "theirs": ask("tile-match-gym"),
            "ours": rates({"steps": single_steps("Match3Swap-v0")}),
        },
        "slidingpuzzle": solvers(),
        "requirements": REQUIREMENTS,
    }
