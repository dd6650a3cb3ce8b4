"""Rewrites the tables of agents.md and learner.md from stored results: python tools/agent_tables.py [ID...]

Random play and the heuristic are played again for the ids that are named, and for any whose first episodes no
longer go as they were recorded. All else is read: the shipped agents' evaluations, the experts' recorded
returns, and the trials of recipe_trials.py.
"""

import json
import sys
from pathlib import Path
from statistics import fmean

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))

from marked_blocks import fill
from page import number, table

from pocket_arcade.agents.policies.catalog import agent_names, shipped_agents
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.envs.registry import OUR_GAMES, known_id
from pocket_arcade.evaluation.baselines import EpisodeSet, recorded_returns
from pocket_arcade.train.runs.algorithms import ALGORITHMS
from pocket_arcade.train.runs.trials import recorded_trials

DOCS = Path(__file__).resolve().parents[1] / "docs"
BASELINES = Path(__file__).with_name("baselines.json")
IDS = [env_id for spec in OUR_GAMES for env_id in spec.ids]
EPISODES, FIRST_EPISODES = 1000, 3
UNTRAINED = ("random", "heuristic")
COLUMNS = (*UNTRAINED, "ppo-raw", "ppo")


def first_returns(env_id: str, agent: str) -> list[float]:
    return EpisodeSet(env_id, {}, FIRST_EPISODES, 0).play(Policy(agent)).returns.round(3).tolist()


def measure(env_id: str, agent: str) -> dict:
    returns = EpisodeSet(env_id, {}, EPISODES, 0).play(Policy(agent)).returns
    figures = {"mean_return": round(float(returns.mean()), 4)}
    return figures | {"first_returns": first_returns(env_id, agent)}


def baseline_names(env_id: str) -> list[str]:
    return [agent for agent in UNTRAINED if agent in agent_names(env_id)]


def read_baselines() -> dict:
    return json.loads(BASELINES.read_text()) if BASELINES.exists() else {}


def update_baselines(named: list[str]) -> None:
    stored, baselines = read_baselines(), {env_id: {} for env_id in IDS}
    for env_id in IDS:
        for agent in baseline_names(env_id):
            figures = stored.get(env_id, {}).get(agent)
            if env_id in named or figures is None or figures["first_returns"] != first_returns(env_id, agent):
                print(f"Playing {agent} on {env_id}", file=sys.stderr)
                figures = measure(env_id, agent)
            baselines[env_id][agent] = figures
    BASELINES.write_text(json.dumps(baselines, indent=2) + "\n")


def evaluations(env_id: str) -> dict[str, dict]:
    folders = {folder.name: folder for folder in shipped_agents(env_id).values()}  # ppo may be ppo-raw
    return {name: json.loads((folder / "evaluation.json").read_text()) for name, folder in folders.items()}


def _mean(value: float) -> str:
    return f"{value:.3f}" if abs(value) < 1 else f"{value:.2f}" if abs(value) <= 10 else f"{value:.1f}"


def results_table(baselines: dict) -> str:
    rows = []
    for env_id in IDS:
        figures, expert = baselines.get(env_id, {}) | evaluations(env_id), recorded_returns(env_id)
        cells = {name: _mean(figures[name]["mean_return"]) if name in figures else "" for name in COLUMNS}
        best = "" if expert is None else _mean(expert.mean())
        rows.append([f"`{env_id}`", *cells.values(), best])
    return table(["Id", *(f"`{name}`" for name in (*COLUMNS, "expert"))], rows)


def seeds_table() -> str:
    rows = []
    for env_id in IDS:
        figures = evaluations(env_id)["ppo-raw"]
        returns, seconds = (
            [seed[key] for seed in figures["seeds"]] for key in ("mean_return", "cpu_seconds")
        )
        means = _mean(fmean(returns)), ", ".join(map(_mean, returns))
        rows.append([f"`{env_id}`", *means, number(figures["steps"]), f"{fmean(seconds) / 60:.1f}"])
    return table(["Id", "Mean return", "By seed", "Steps", "Minutes"], rows)


def trials_table() -> str:
    cells = {}
    for env_id in IDS:
        cells[env_id] = {
            algo: f"{_mean(trial.mean_return)}{'' if trial.learned else ' †'} ({trial.cpu_seconds:.0f} s)"
            for algo, trial in recorded_trials(env_id).items()
        } | {
            name: f"**{_mean(figures['mean_return'])}** ({figures['cpu_seconds']:.0f} s)"
            for name, figures in evaluations(env_id).items()
        }
    columns = [algo for algo in ALGORITHMS if any(algo in own for own in cells.values())]
    rows = [[f"`{env_id}`", *(own.get(algo, "") for algo in columns)] for env_id, own in cells.items()]
    return table(["Id", *(f"`{algo}`" for algo in columns)], rows)


def blocks() -> dict[Path, dict[str, str]]:
    return {
        DOCS / "agents.md": {"results": results_table(read_baselines()), "trials": trials_table()},
        DOCS / "learner.md": {"seeds": seeds_table()},
    }


if __name__ == "__main__":
    update_baselines([known_id(name) for name in sys.argv[1:]])
    for page, tables in blocks().items():
        fill(page, tables)
