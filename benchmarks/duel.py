"""Measures Duel, for the tables of docs/duel.md and docs/self-play.md.

python benchmarks/duel.py [PART...]. Only `speed` is a timing; the others give the same figures on any run.
"""

import argparse

import duel_person
import gymnasium as gym
import numpy as np
from measure import batch_steps
from page import keep, number, seconds, table, times
from timing import Workload, one_core, rates

import pocket_arcade as pa
from pocket_arcade.agents import make_agent
from pocket_arcade.envs.core.game import make_game
from pocket_arcade.envs.duel.scripts import SCRIPTS
from pocket_arcade.evaluation.scoring import play_evaluation

ID, WORLDS, STEPS = "Duel-v0", 4096, 300
EXPERT_ROUNDS, ROUNDS = 100, 1000


def frames() -> str:
    blocked = {"any": "either way", "low": "crouching", "high": "standing", "throw": "never"}
    rows = (
        (name, f"`{move.input}`", blocked[move.guard], move.startup, move.active, move.recovery, move.damage)
        for name, move in make_game(ID, {}).data.moves.items()
    )
    return table(("Move", "Input", "Blocked", "Start-up", "Active", "Recovery", "Damage"), rows, labels=3)


def both_players() -> Workload:
    batch = pa.parallel_batch(ID, WORLDS)
    actions = np.random.default_rng(0).integers(batch.single_action_space.n, size=(STEPS, 2, WORLDS))

    def replay() -> int:
        batch.reset(seed=0)
        for pair in actions:
            batch.step(pair)
        return STEPS * WORLDS

    return replay


def expert_choices() -> Workload:
    env = gym.make(ID)
    expert = make_agent("expert", env)

    def play() -> int:
        observation, info = env.reset(seed=0)
        for _ in range(100):
            observation, *_, info = env.step(expert.act(observation, info))
        return 100

    return play


def speed() -> str:
    batches = {
        "`CartPole-v1`, native batch": batch_steps("CartPole-v1", WORLDS, STEPS),
        "`Duel-v0`, native batch": batch_steps(ID, WORLDS, 2 * STEPS),
        "`parallel_batch`, for both players": both_players(),
    }
    with one_core():
        figures = rates(batches, rounds=3)
        choice = 1 / rates({"expert": expert_choices()}, rounds=1)["expert"]
    cartpole = next(iter(figures.values()))
    rows = ((name, number(rate), times(rate / cartpole)) for name, rate in figures.items())
    header = f"{WORLDS:,} worlds", "Steps per second", "Against CartPole"
    return f"{table(header, rows)}\n\nThe expert takes {seconds(choice)} per step."


def win_rate(agent: str, opponent: str, rounds: int) -> float:
    return float(play_evaluation(ID, agent, rounds, 0, {"opponent": opponent})[0].successes.mean())


def best_held_pad() -> float:
    envs, best = gym.make_vec(ID, 400), 0.0
    for pad in range(envs.single_action_space.n):
        envs.reset(seed=0)
        batch, actions = envs.unwrapped.batch, np.full(envs.num_envs, pad)
        while (playing := ~batch.ended()).any():
            batch.step(batch.state, actions, playing)
        best = max(best, float(batch.state.episodes.success.mean()))
    return best


def scripts() -> str:
    rows = []
    for agent in ("random", "rusher", "zoner", "blocker", "heuristic", "self-play", "expert"):
        rounds = EXPERT_ROUNDS if agent == "expert" else ROUNDS
        won = [win_rate(agent, script, rounds) for script in SCRIPTS]
        rows.append([f"`{agent}`", *(f"{rate:.0%}" for rate in (*won, np.mean(won))), f"{rounds:,}"])
    header = "Wins against", *(f"`{script}`" for script in SCRIPTS), "Mean", "Rounds each"
    held = f"The best of the 36 held pad states wins {best_held_pad():.0%} of 400 rounds against the mix."
    return f"{table(header, rows)}\n\n{held}"


def levels() -> str:
    names = "easy", "medium", "hard", "self-play"
    rows = [
        ["It beats the scripts", *(f"{win_rate(name, 'mix', 200):.0%}" for name in names)],
        ["The beginner beats it", *(f"{duel_person.win_rate(name, 40):.0%}" for name in names)],
    ]
    return table(("Opponent", *(f"`{name}`" for name in names)), rows)


def tournament() -> str:
    agents = ["expert", "self-play", "self-play-0.2.0", "hard", "medium", "easy", "rusher"]
    return f"```text\n{pa.tournament(agents, rounds=50)}\n```"


PARTS = {
    "frames": (frames, "duel"),
    "speed": (speed, "duel"),
    "scripts": (scripts, "duel"),
    "levels": (levels, "duel"),
    "tournament": (tournament, "self-play"),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"{', '.join(PARTS)}; by default all")
    names = parser.parse_args().parts or list(PARTS)
    if unknown := set(names) - set(PARTS):
        parser.error(f"no part is named {unknown.pop()!r}")
    for name in names:
        measure, page = PARTS[name]
        keep(page, name, measure())
