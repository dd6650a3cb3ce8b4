"""The one recipe of `--algo ppo --features raw`. It goes by the observation's form, and never by the id."""

import math
from typing import Any

from gymnasium import spaces

from pocket_arcade.agents.aids.features import GeneralFeatures
from pocket_arcade.envs.core.two_player import TwoPlayerGame
from pocket_arcade.train.runs.ppo_settings import MAX_NOVELTY_INPUTS

SHARED: dict[str, Any] = {
    "network": "general",
    "optimizer": "muon",
    "schedule": "cosine",
    "normalize_rewards": True,
    "worlds": 512,
    "rollout_steps": 16,
    "batch_size": 2048,
    "epochs": 1,
    "layers": [64, 32],
    "value_weight": 5.0,
    "validations": 10,
    "play": "samples",  # with its best action alone, a policy can go round in a loop or drift
}
COLUMNS = "steps", "learning_rate", "entropy", "gamma", "gae_lambda", "critic_lambda"
# A low gae_lambda suits a game in which an action's result shows at once, and later rewards are mostly luck.
BY_FORM = {
    "vector": (12_000_000, 0.006, 0.05, 0.97, 0.8, None),
    "vector and opponent": (12_000_000, 0.006, 0.02, 0.998, 0.95, None),  # the reward comes after the round
    "picture": (2_000_000, 0.004, 0.05, 0.97, 0.8, None),
    "entities": (22_000_000, 0.016, 0.9, 0.94, 0.3, 0.5),
    "board": (100_000_000, 0.008, 0.4, 0.995, 0.85, None),
    "colors": (18_000_000, 0.012, 0.4, 0.85, 0.2, 0.5),
    "colors and cursor": (8_000_000, 0.008, 0.08, 0.995, 0.8, 0.9),
}
EXCEPTIONS: dict[str, dict[str, Any]] = {
    "vector": {"layers": [128, 64], "novelty": 0.1, "final_entropy": 0.02, "play": "greedy"},
    "vector and opponent": {"layers": [128, 64], "novelty": 0.03, "worlds": 256, "rollout_steps": 64},
    "picture": {"layers": [128, 64], "batch_size": 1024, "bfloat16": True},
    "entities": {
        "layers": [64, 64],
        "worlds": 1024,
        "rollout_steps": 8,
        "value_weight": 10.0,
        "final_entropy": 0.1,
    },
    "board": {"layers": [256, 64], "worlds": 1024, "batch_size": 4096},
    "colors": {
        "worlds": 1024,
        "batch_size": 4096,
        "final_entropy": 0.05,
        "validation_episodes": 1000,
        "play": "greedy",
    },
    "colors and cursor": {"rollout_steps": 32},
}
FEWEST_STEPS, STEPS_PER_SQUARED_INPUT = 1_000_000, 1550  # a small board is learned much sooner
CELL_STEPS = {"board": 1_600_000_000, "colors": 1_152_000_000}  # at most, since a step costs more per cell
# Among many actions, luck finds little, so novelty must lead for longer. Among few, it would only distract.
FEW_ACTIONS, MANY_ACTIONS = 16, {"steps": 27_000_000, "novelty": 1.5, "reward_scale": 3.5}
USUAL_INPUTS = 256  # on a larger board one move matters less, and the entropy bonus would drown it
# A short run has no time to use a large network or to explore, and needs small batches for enough updates.
SHORT_SHARE, SHORT_STEPS = 1 / 8, 2_000_000
SHORT_BOARD = {"layers": [128, 64], "worlds": 512, "batch_size": 2048}
SHORT_ENTROPY = 12.5  # over the board's inputs
STEPS_PER_MINUTE = 10_000_000  # roughly, to tell whether a run with a time limit is short
FEWEST_UPDATES, SMALLEST_BATCH = 500, 256


def general_recipe(features: GeneralFeatures[Any], steps: float | None) -> dict[str, Any]:
    """`steps` is the length that the user asked for, if any."""
    recipe = _whole_recipe(features)
    steps = steps or recipe["steps"]
    if steps > max(SHORT_SHARE * recipe["steps"], SHORT_STEPS):
        return recipe
    if features.form == "board":
        recipe |= SHORT_BOARD | {"entropy": min(SHORT_ENTROPY / math.prod(features.shape), 0.15)}
    while steps < FEWEST_UPDATES * recipe["batch_size"] and recipe["batch_size"] > SMALLEST_BATCH:
        recipe["batch_size"] //= 2
        recipe["rollout_steps" if recipe["rollout_steps"] > 8 else "worlds"] //= 2
    return recipe


def _whole_recipe(features: GeneralFeatures[Any]) -> dict[str, Any]:
    form, inputs = features.form, math.prod(features.shape)
    form += " and opponent" * (form == "vector" and isinstance(features.game, TwoPlayerGame))
    recipe: dict[str, Any] = SHARED | dict(zip(COLUMNS, BY_FORM[form], strict=True)) | EXCEPTIONS[form]
    if form in CELL_STEPS:
        recipe["steps"] = min(recipe["steps"], CELL_STEPS[form] // math.prod(features.shape[1:]))
    if form == "board":
        recipe["steps"] = min(recipe["steps"], max(STEPS_PER_SQUARED_INPUT * inputs**2, FEWEST_STEPS))
        share = min(USUAL_INPUTS / inputs, 1)
        recipe |= {
            "entropy": recipe["entropy"] * share,
            "learning_rate": recipe["learning_rate"] * share**0.5,
        }
    if form == "vector" and features.choices > FEW_ACTIONS:
        recipe |= MANY_ACTIONS
    if features.size > MAX_NOVELTY_INPUTS:
        recipe["novelty"] = 0.0
    if isinstance(features.game.action_space, spaces.Box):
        recipe |= {"entropy": 0.0, "final_entropy": 0.0}  # a Gaussian's entropy has no bound
    return recipe
