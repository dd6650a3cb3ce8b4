"""Trains each pair of id and algorithm for a short while, and records what it reaches.

A trial is the id's own recipe with seed 0, on one thread. Its schedules run over the given processor time:
python tools/recipe_trials.py [ID...] [--algo A]... [--seconds 15]. Run agent_tables.py afterwards.
A pair whose agent ships needs no trial.
"""

import argparse
import time
from dataclasses import replace

import torch

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.envs.registry import known_id, listings
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.episodes import play_episodes
from pocket_arcade.evaluation.intervals import half_width
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.recipe import RAW
from pocket_arcade.train.runs.request import Request, learner_class, make_plan
from pocket_arcade.train.runs.trials import TRIALS_FILE, TRIALS_FORMAT, Trial, Trials

EPISODES, SEARCH_EPISODES = 100, 20  # a value agent searches, with its validation's beam


def plan_for(env_id: str, table: str):
    """None where `train` refuses the pair."""
    try:
        features = "raw" if table.endswith(RAW) else None
        return make_plan(Request(env_id, table.removesuffix(RAW), features=features), cores=1)
    except ValueError as error:
        if "cannot train" in str(error):
            return None
        raise


def run_trial(plan, seconds: float) -> Trial:
    learner = learner_class(plan.algo)(plan, torch.device("cpu"), 0)
    learner.env.update(0.0)
    learner.env.start()
    learner.learn_round()  # kernels and tables load outside the timing
    started = time.process_time()
    while (spent := time.process_time() - started) < seconds:
        learner.progress = spent / seconds
        learner.env.update(learner.progress)
        learner.learn_round()
    card = learner.card()
    chosen = EpisodeSet(
        plan.id, plan.options, SEARCH_EPISODES if card.searches or card.search else EPISODES, 0
    )
    returns = play_episodes(plan.id, plan.options, chosen.seeds, lambda env: learner.agent(card, env)).returns
    figures = returns.mean(), chosen.random_returns.mean(), half_width(returns - chosen.random_returns) or 0
    return Trial(
        round(spent, 1), learner.steps, chosen.count, *(round(float(figure), 3) for figure in figures)
    )


def record(env_id: str, table: str, trial: Trial) -> None:
    path = listings()[env_id].spec.data_path() / TRIALS_FILE
    stored = TRIALS_FORMAT.read(path, Trials) if path.exists() else Trials({})
    own = stored.trials.get(env_id, {}) | {table: trial}
    TRIALS_FORMAT.write(path, replace(stored, trials=dict(sorted((stored.trials | {env_id: own}).items()))))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ids", nargs="*", metavar="ID", help="by default all")
    parser.add_argument("--algo", action="append", help="such as dqn or dqn-raw; by default all, not raw")
    parser.add_argument("--seconds", type=float, default=15)
    arguments = parser.parse_args()
    for env_id in map(known_id, arguments.ids or listings()):
        for table in arguments.algo or ALGORITHMS:
            if table not in shipped_agents(env_id) and (plan := plan_for(env_id, table)):
                trial = run_trial(plan, arguments.seconds)
                record(env_id, table, trial)
                print(env_id, table, trial, flush=True)


if __name__ == "__main__":
    main()
