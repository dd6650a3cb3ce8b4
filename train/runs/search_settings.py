"""The settings of `--algo search`, and its one recipe, which goes by the observation's form."""

import math
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from pocket_arcade.agents.aids.features import GeneralFeatures
from pocket_arcade.agents.planning.search import MAX_BUDGET
from pocket_arcade.envs.core.options import Option
from pocket_arcade.train.runs.settings import (
    CommonSettings,
    EvaluationEpisodes,
    ValidationEpisodes,
    Validations,
)


@dataclass(frozen=True)
class SearchSettings(CommonSettings):
    play: Annotated[
        Literal["greedy", "samples"],
        Option("With a budget of 0, whether it takes its best action or draws one."),
    ] = "greedy"
    budget: Annotated[
        int, Option("The positions that the agent judges for each step that it looks ahead.", 0, MAX_BUDGET)
    ] = 128
    validation_budget: Annotated[int, Option("The budget in validation, and in a study.", 0, MAX_BUDGET)] = 16
    children: Annotated[int, Option("The most actions that are tried in a training position.", 2, 10_000)] = 4
    gamma: Annotated[float, Option("The discount factor.", 0, 1)] = 0.99
    chance_gamma: Annotated[float, Option("The discount factor after a step of chance.", 0, 1)] = 0.99
    rollout_steps: Annotated[int, Option("The steps of each world between two updates.", 2, 100_000)] = 8
    trace: Annotated[
        float, Option("A value learns from real returns at 1, and from the children alone at 0.", 0, 1)
    ] = 0.8
    temperature: Annotated[
        float, Option("The noise on the choice of actions, in typical rewards.", 1e-6, 1000)
    ] = 0.1
    value_scale: Annotated[float, Option("What a value of 1 stands for, in typical rewards.", 1e-3, 1e6)] = (
        1.0
    )
    policy_weight: Annotated[float, Option("The weight of the policy's loss.", 0, 1000)] = 1.0
    validations: Validations = 5
    validation_episodes: ValidationEpisodes = 50
    evaluation_episodes: EvaluationEpisodes = 100


COLUMNS = "steps", "layers", "budget", "gamma", "chance_gamma", "trace", "temperature", "value_scale"
# What follows a refill is mostly luck. A cursor makes many moves for one reward, so it plans no further.
BY_FORM = {
    "vector": (10_000_000, [128, 64], 32, 0.97, 0.97, 0.8, 0.03, 1.0),
    "picture": (1_000_000, [128, 64], 16, 0.97, 0.97, 0.8, 0.1, 2.0),
    "entities": (10_000_000, [64, 64], 16, 0.94, 0.94, 0.8, 0.1, 8.0),
    "board": (32_000_000, [256, 64], 512, 0.995, 0.995, 0.8, 0.3, 8.0),
    "colors": (11_000_000, [32, 16], 2048, 0.99, 0.9, 0.0, 0.1, 3.0),
    "colors and cursor": (14_000_000, [64, 32], 512, 1.0, 0.0, 0.3, 0.015, 0.5),
}
STEPS_PER_INPUT, USUAL_INPUTS = 51_200, 625  # a small board is learned sooner, and a large one costs more
BATCH, SMALLEST_BATCH, STEPS_PER_BATCH_SAMPLE = 1024, 16, 10_000  # a short run needs enough updates
LEARNING_RATE = 0.006


def search_recipe(features: GeneralFeatures[Any], steps: float | None) -> dict[str, Any]:
    """`steps` is the length that the user asked for, if any."""
    recipe: dict[str, Any] = dict(zip(COLUMNS, BY_FORM[features.form], strict=True))
    if features.form == "board":
        inputs = math.prod(features.shape)
        recipe["steps"] = min(STEPS_PER_INPUT * inputs, recipe["steps"] * USUAL_INPUTS // inputs)
        recipe["play"] = "samples"  # with its best action alone, a policy can go round in a loop
        recipe["policy_weight"] = 20.0  # the value's errors are many moves, and would drown it
    steps, batch = steps or recipe["steps"], BATCH
    while steps < STEPS_PER_BATCH_SAMPLE * batch and batch > SMALLEST_BATCH:
        batch //= 2
    # A weak network plays long episodes, in which a large budget is slow and gains little.
    share = min(4 * steps / recipe["steps"], 1)
    budget = max(int(share * recipe["budget"]), SearchSettings.validation_budget)
    return recipe | {"worlds": batch, "batch_size": batch, "learning_rate": LEARNING_RATE, "budget": budget}
