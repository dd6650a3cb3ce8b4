"""What each recipe reached in a short trial, as `tools/recipe_trials.py` recorded it."""

from dataclasses import dataclass

from pocket_arcade.agents.policies.catalog import shipped_agents
from pocket_arcade.envs.files.formats import Format
from pocket_arcade.envs.registry import listings
from pocket_arcade.train.runs.algorithms import agent_name
from pocket_arcade.train.runs.plan import Plan

TRIALS_FILE, TRIALS_FORMAT = "trials.json", Format("recipe trials")


@dataclass(frozen=True)
class Trial:
    cpu_seconds: float
    steps: int
    episodes: int
    mean_return: float
    random_return: float  # on the same episodes
    gain_ci95: float  # of the mean difference between the two

    @property
    def learned(self) -> bool:
        return self.mean_return - self.random_return > self.gain_ci95


@dataclass(frozen=True)
class Trials:
    trials: dict[str, dict[str, Trial]]  # by id, and then by the recipe's table


def recorded_trials(env_id: str) -> dict[str, Trial]:
    """A recipe whose agent ships has shown what it reaches, so its trial is left out."""
    path, shipped = listings()[env_id].spec.data_path(TRIALS_FILE), shipped_agents(env_id)
    trials = TRIALS_FORMAT.read(path, Trials).trials.get(env_id, {}) if path else {}
    return {table: trial for table, trial in trials.items() if table not in shipped}


def poor_prospects(plan: Plan) -> str | None:
    """A warning, if the trial of this id and algorithm ended no better than random play."""
    table = agent_name(plan.algo, bool(plan.options.get("observation")))
    trial = recorded_trials(plan.id).get(table)
    if trial is None or trial.learned:
        return None
    return (
        f"{table} is not known to learn {plan.id}: after a trial of {trial.steps:,} steps its return was "
        f"{trial.mean_return:.4g}, and random play's is {trial.random_return:.4g}. "
        "The manual's page on agents lists what learns."
    )
