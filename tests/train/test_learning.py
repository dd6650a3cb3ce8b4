"""Each trainer learns: it passes a mark that the same run misses with a learning rate of 0."""

import pytest

from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.loop import Run
from pocket_arcade.train.runs.request import Request, make_plan

BRIEF = {"validations": 1, "validation_episodes": 50, "layers": [64], "worlds": 64}
# The 2x3 puzzle takes 13 moves on average, and is cut after 60. These runs end before a curriculum would.
PUZZLE = "Puzzle8-v0", {"rows": 2, "max_steps": 60}, -25
NO_CURRICULUM = {"aids.first_scramble": 0}
TRIALS = {
    "ppo": (*PUZZLE, 96_000, NO_CURRICULUM | {"batch_size": 128, "learning_rate": 0.005}),
    "dqn": (
        *PUZZLE,
        45_000,
        NO_CURRICULUM | {"warm_up_steps": 500, "target_interval": 500, "batch_size": 64},
    ),
    "recurrent-ppo": (
        *PUZZLE,
        25_000,
        NO_CURRICULUM | {"batch_size": 128, "lstm_units": 32, "learning_rate": 0.01, "entropy": 0.05},
    ),
    "imitation": (*PUZZLE, 2000, NO_CURRICULUM | {"worlds": 32, "learning_rate": 0.01, "batch_size": 64}),
    # A wide beam would solve so small a puzzle by search alone.
    "value": (*PUZZLE[:2], -15, 160_000, {"worlds": 256, "validation_beam": 1, "learning_rate": 0.01}),
    "search": (*PUZZLE, 200_000, NO_CURRICULUM | {"validation_budget": 1, "batch_size": 64}),
    "sac": (
        "BallDodge-v0",
        {"max_steps": 150},
        90,
        25_000,
        {"warm_up_steps": 500, "batch_size": 128, "learning_rate": 0.003},
    ),
}


def test_every_trainer_has_a_trial():
    assert TRIALS.keys() >= set(ALGORITHMS) - {"self-play"}  # which the duel's tests cover


@pytest.mark.slow
@pytest.mark.parametrize("algo", TRIALS)
def test_a_trainer_passes_its_mark_only_by_learning(tmp_path, algo):
    env_id, options, mark, steps, settings = TRIALS[algo]

    def last_return(name, **changes):
        request = Request(env_id, algo, steps=steps, options=options, tuned=BRIEF | settings | changes)
        run = Run(make_plan(request), tmp_path / name, "cpu")
        list(run.learn())
        return run.state.log[-1]["mean_return"]

    assert last_return("still", learning_rate=0) < mark < last_return("learning")


# One id for each network of the general recipe: its options, the mark and the steps.
FORMS = {
    "Puzzle8-v0": (PUZZLE[1], -25, 150_000),
    "Match3Combo-v0": ({"turns": 1, "moves": 12}, 1.6, 100_000),
    "Match3Swap-v0": ({"rows": 5, "columns": 5, "colors": 4, "turns": 10}, 76, 100_000),
    "BallDodge-v0": ({"max_steps": 150}, 92, 300_000),
    "Duel-v0": ({"opponent": "random", "max_steps": 150, "damage_reward": 1}, 0.03, 200_000),
}


@pytest.mark.slow
@pytest.mark.parametrize("env_id", FORMS)
def test_the_general_recipe_passes_its_mark_only_by_learning(tmp_path, env_id):
    options, mark, steps = FORMS[env_id]
    brief = {"validations": 1, "validation_episodes": 200, "worlds": 128, "batch_size": 512}

    def last_return(name, steps, **changes):
        request = Request(env_id, steps=steps, options=options, tuned=brief | changes, features="raw")
        run = Run(make_plan(request), tmp_path / name, "cpu")
        list(run.learn())
        return run.state.log[-1]["mean_return"]

    still, learned = last_return("still", steps // 10, learning_rate=0), last_return("learning", steps)
    assert still < mark < learned
