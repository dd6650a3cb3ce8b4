"""Trains and ships the `search` agents, and rewrites the table and the picture of docs/planning.md.

python tools/publish_search.py. Runs and measurements are kept in build/search/, and it goes on from what is
there, so delete that folder to start afresh. Run record_protocol.py and agent_tables.py afterwards.
"""

import json
import sys
import time
from functools import partial
from pathlib import Path
from statistics import fmean

sys.path.append(str(Path(__file__).resolve().parents[1] / "benchmarks"))

import numpy as np
import torch
from marked_blocks import fill
from matplotlib.figure import Figure
from page import table
from ship_agent import ship

from pocket_arcade.agents.networks.weights import read_arrays, write_arrays
from pocket_arcade.agents.policies.card import BEST_FILE
from pocket_arcade.agents.policies.policy import Policy
from pocket_arcade.evaluation.baselines import EpisodeSet
from pocket_arcade.evaluation.episodes import Played, play_episodes
from pocket_arcade.evaluation.scoring import score_played
from pocket_arcade.train.runs.folder import EVALUATION_FILE
from pocket_arcade.train.runs.loop import train
from pocket_arcade.train.runs.request import Request, learner_class, make_plan

ROOT = Path(__file__).resolve().parents[1]
RUNS, DOCS = ROOT / "build" / "search", ROOT / "docs"
SEEDS, EPISODES = (0, 1, 2), 100
# The episodes of the untrained network. On a puzzle it plays each to the step limit, which is slow.
IDS = {"Puzzle15-v0": 10, "Puzzle24-v0": 10, "Puzzle15Tap-v0": 10, "Match3-v0": 100, "Match3Swap-v0": 100}
BUDGETS = 0, 2, 8, 32, 128, 512, 2048
TRAINED, UNTRAINED = "#e8820c", "#8a8fa3"


def trained_run(env_id: str, seed: int) -> Path:
    folder = RUNS / f"{env_id}-{seed}"
    if not (folder / EVALUATION_FILE).exists():
        result = train(make_plan(Request(env_id, "search", seed)), folder, resume=True)
        print(env_id, seed, result["mean_return"], f"{result['cpu_seconds']:.0f} s", flush=True)
    return folder


def halve(path: Path) -> None:
    """In float16, five agents take half the room."""
    arrays, notes = read_arrays(path)
    write_arrays(path, {name: array.astype(np.float16) for name, array in arrays.items()}, notes)


def play_shipped(episodes: EpisodeSet, budget: int) -> Played:
    return episodes.play(Policy(f"search@{budget}"), keep_actions=True)


def play_untrained(episodes: EpisodeSet, budget: int) -> Played:
    plan = make_plan(Request(episodes.id, "search", 0, tuned={"validation_budget": budget}))
    learner = learner_class("search")(plan, torch.device("cpu"), 0)
    return play_episodes(episodes.id, {}, episodes.seeds, partial(learner.agent, learner.card()))


def measure(env_id: str, name: str, budget: int) -> dict:
    path = RUNS / f"{env_id}-{name}@{budget}.json"
    if not path.exists():
        play, count = (play_shipped, EPISODES) if name == "trained" else (play_untrained, IDS[env_id])
        episodes, started = EpisodeSet(env_id, {}, count, 0), time.process_time()
        played = play(episodes, budget)
        milliseconds = 1000 * (time.process_time() - started) / played.lengths.sum()
        scored = played if budget == own_budget(env_id) else played._replace(actions=[])  # regrets are slow
        summary = score_played("search", episodes, scored).summary
        path.write_text(json.dumps(summary | {"budget": budget, "milliseconds": milliseconds}))
    return json.loads(path.read_text())


def own_budget(env_id: str) -> int:
    return make_plan(Request(env_id, "search")).settings["budget"]


def publish(env_id: str) -> dict:
    shipped = ship(*(trained_run(env_id, seed) for seed in SEEDS))
    halve(shipped / BEST_FILE)
    budgets = [budget for budget in BUDGETS if budget <= own_budget(env_id)]
    curves = {
        name: [measure(env_id, name, budget) for budget in budgets] for name in ("trained", "untrained")
    }
    stored, halved = json.loads((shipped / EVALUATION_FILE).read_text()), curves["trained"][-1]
    stored |= {key: halved[key] for key in stored.keys() & halved.keys()}
    (shipped / EVALUATION_FILE).write_text(json.dumps(stored, indent=2) + "\n")
    return curves | {"seeds": stored["seeds"]}


def tabulate(results: dict) -> str:
    rows = []
    for env_id, result in results.items():
        returns, seconds = ([seed[key] for seed in result["seeds"]] for key in ("mean_return", "cpu_seconds"))
        trained, untrained = result["trained"][-1], result["untrained"][-1]
        means = fmean(returns), untrained["mean_return"], trained["expert_return"]
        by_seed = ", ".join(f"{value:.1f}" for value in returns)
        costs = f"{fmean(seconds) / 60:.1f}", f"{trained['budget']:,}", f"{trained['milliseconds']:.1f}"
        rows.append([f"`{env_id}`", by_seed, *(f"{mean:.1f}" for mean in means), *costs])
    return table(["Id", "By seed", "Mean", "Untrained", "Expert", "Minutes", "Budget", "ms a move"], rows)


def draw(results: dict) -> None:
    figure = Figure(figsize=(11, 3), dpi=110, layout="constrained")
    panels = figure.subplots(1, len(results), sharey=True)
    for axes, (env_id, result) in zip(panels, results.items(), strict=True):
        budgets = [str(point["budget"]) for point in result["trained"]]
        for name, color, marker in (("trained", TRAINED, "o"), ("untrained", UNTRAINED, "s")):
            scores = [point["score"] for point in result[name]]
            axes.plot(budgets, scores, color=color, marker=marker, markersize=4, label=name)
        axes.axhline(1, color="#555555", linestyle=":", linewidth=1, label="expert")
        axes.set_title(env_id, fontsize=10)
        axes.tick_params(labelsize=8)
        axes.grid(alpha=0.25)
        axes.spines[["top", "right"]].set_visible(False)
    panels[0].set_ylabel("score")
    panels[0].legend(frameon=False, loc="center right", fontsize=9)
    figure.supxlabel("search budget: the positions judged for each step", fontsize=10)
    figure.savefig(DOCS / "media" / "search-budget.png")


if __name__ == "__main__":
    measured = {env_id: publish(env_id) for env_id in IDS}
    fill(DOCS / "planning.md", {"results": tabulate(measured)})
    draw(measured)
