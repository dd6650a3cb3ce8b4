"""Runs small enough that a test can have several."""

from support import tuned

SETTINGS = {
    "worlds": 32,
    "rollout_steps": 8,
    "layers": [32],
    "validations": 2,
    "validation_episodes": 4,
    "evaluation_episodes": 4,
}
GAME = ("Puzzle8-v0", "--set", "rows=2", "--set", "max_steps=20")
SWEEP = ("sweep", *GAME, "--out", "out", *tuned(SETTINGS))


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("[!.]*") if path.is_file()}
