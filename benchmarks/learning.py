"""Processor seconds until a learner reaches a fixed return on the puzzles: our PPO, beside three others.

The marks were fixed before any peer ran. `TUNING` comes from short trials on one other seed, in which the
layers, batch, learning rate, entropy, discount, `gae_lambda` and the curriculum's pass rate were varied.
On the 8-puzzle and the 15-puzzle, ours had 10 and 2 trials, rejax 7 and 3, the release 5 and 3, and
MaskablePPO 4 and none: it takes rejax's settings. Our recipe was tuned for far longer, over all ids.
"""

import json
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import gymnasium as gym
from page import Figures, lead, seconds, table
from peers import HERE, REQUIREMENTS, installed, pip_install, run_script
from race import Task
from timing import one_core

import pocket_arcade  # noqa: F401 (registers the ids)

MARKS = {"Puzzle8-v0": -35, "Puzzle15-v0": -130}
SEEDS = {"Puzzle8-v0": [0, 1, 2], "Puzzle15-v0": [0]}  # tuning used another
BOARDS, BOARD_SEED = 500, 1_000_000
RELEASE_COMMIT = "097b841"
REJAX = ["rejax==0.1.3", *REQUIREMENTS["jumanji"]]

OURS, RECIPE, SB3, RELEASE, JAX = "Ours, tuned", "Ours, the recipe", "MaskablePPO", "Release 0.2.0", "rejax"
SHORT_RUN = {"worlds": 512, "layers": [128, 64], "entropy": 0.05}
PEER = {"num_envs": 512, "layers": [128, 64], "ent_coef": 0.04, "pass_rate": 0.4, "batch_size": 512}
PEER_8 = PEER | {
    "num_steps": 8,
    "learning_rate": 0.01,
    "gamma": 0.99,
    "gae_lambda": 0.85,
    "reward_scale": 0.1,
}
PEER_15 = PEER | {"num_steps": 16, "learning_rate": 0.004, "gamma": 0.995, "gae_lambda": 0.9}
PEER_15 |= {"reward_scale": 0.05}
OLD = {"worlds": 512, "layers": [128, 64], "aids.patience": 4, "aids.last_scramble": 150}
OLD_8 = OLD | {"learning_rate": 0.008, "gamma": 0.99, "entropy": 0.08, "aids.pass_rate": 0.3}
OLD_15 = OLD | {"learning_rate": 0.004, "gamma": 0.995, "gae_lambda": 0.9, "aids.pass_rate": 0.4}
OLD_15 |= {"rollout_steps": 16, "batch_size": 512, "critic_layers": [128, 64], "value_weight": 0.5}
# A run's length, over which the learning rate and the entropy bonus fall to zero, and its settings.
TUNING: dict[str, dict[str, tuple[int, dict[str, Any]]]] = {
    "Puzzle8-v0": {
        OURS: (600_000, SHORT_RUN | {"batch_size": 1024, "rollout_steps": 8, "learning_rate": 0.016}),
        RECIPE: (650_000, {}),
        SB3: (1_100_000, PEER_8 | {"batch_size": 1024}),
        RELEASE: (1_300_000, OLD_8),
        JAX: (900_000, PEER_8),
    },
    "Puzzle15-v0": {
        OURS: (3_000_000, SHORT_RUN | {"batch_size": 2048}),
        RECIPE: (3_000_000, {}),
        SB3: (4_500_000, PEER_15),
        RELEASE: (3_500_000, OLD_15),
        JAX: (4_000_000, PEER_15),
    },
}


def install_release(python: Path, commit: str) -> None:
    """The release shares this environment's libraries, so only our own code differs."""
    folder = python.parents[1]
    archive = folder / "release.tar"
    subprocess.run(
        ["git", "archive", "--prefix=release/", "-o", archive, commit], cwd=HERE.parent, check=True
    )
    pip_install(python, "--no-deps", archive)
    packages = Path(sysconfig.get_path("purelib", "venv", {"base": folder}))
    (packages / "libraries.pth").write_text(str(Path(gym.__file__).parents[1]))


def make_task(env_id: str, name: str) -> Task:
    env = gym.make_vec(env_id, BOARDS)
    boards, limit = env.reset(seed=BOARD_SEED)[0].tolist(), env.unwrapped.game.max_steps
    return Task(env_id, MARKS[env_id], limit, boards, BOARD_SEED, SEEDS[env_id], *TUNING[env_id][name])


@one_core()
def run(data: Path | None = None) -> Figures:
    here = Path(sys.executable)
    scripts = {
        OURS: (here, "learn_arcade"),
        RECIPE: (here, "learn_arcade"),
        SB3: (here, "learn_sb3"),
        RELEASE: (installed("release", [RELEASE_COMMIT], install_release), "learn_arcade"),
        JAX: (installed("rejax", REJAX), "learn_rejax"),
    }
    figures: Figures = {env_id: {} for env_id in MARKS}
    for env_id, results in figures.items():
        for name, (python, script) in scripts.items():
            results[name] = run_script(python, script, make_task(env_id, name))
            print(env_id, name, json.dumps(results[name]), file=sys.stderr)
    return figures


def median_run(result: Figures) -> Figures:
    runs = sorted(result["runs"], key=lambda run: (not run["reached"], run["seconds"]))
    return runs[len(runs) // 2]


def cells(result: Figures, ours: Figures) -> tuple[str, str]:
    """The time and the ratio. Where a run ended short of the mark, each is a bound."""
    theirs, own = median_run(result), median_run(ours)
    taken, ratio = seconds(theirs["seconds"]), lead(theirs["seconds"] / own["seconds"])
    if not theirs["reached"]:
        taken, ratio = f"over {taken} (return {theirs['return']:.0f})", f"over {ratio}"
    return taken, ratio if own["reached"] and result is not ours else ""


def tabulate(figures: Figures) -> str:
    rows = []
    for name in next(iter(figures.values())):
        races = [cell for results in figures.values() for cell in cells(results[name], results[OURS])]
        rows.append([name, *races, seconds(min(results[name]["startup"] for results in figures.values()))])
    marks = [cell for env_id in figures for cell in (f"`{env_id}` to {MARKS[env_id]}", "Ratio")]
    return table(["Learner", *marks, "Start-up"], rows)
