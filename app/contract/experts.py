"""What a game's expert promises."""

from typing import Any

import numpy as np

from pocket_arcade.agents import Agent, make_agent
from pocket_arcade.contract.checks import Check, Setup, require, require_same

LONGEST_TRIAL = 300  # steps
MOST_TRIALS = 20


def _episode(env: Any, agent: Agent, seed: int, overruled_by: Agent | None = None) -> float:
    """The return of one episode, every action of which must be legal."""
    observation, info = env.reset(seed=seed)
    agent.reset()
    total = 0.0
    for step in range(LONGEST_TRIAL):
        before = env.unwrapped.get_state()
        action = agent.act(observation, info)
        require(env.unwrapped.get_state() == before, "choosing an action changed the state")
        inside = np.asarray(action, env.action_space.dtype) in env.action_space
        require(inside, f"the action {action} is outside {env.action_space}")
        require("action_mask" not in info or info["action_mask"][action], f"the action {action} is masked")
        if overruled_by is not None and step == 1:
            action = overruled_by.act(observation, info)
        observation, reward, terminated, truncated, info = env.step(action)
        total += reward
        if terminated or truncated:
            break
    return total


def expert_is_strong(setup: Setup) -> None:
    """The expert plays legal actions and beats random play, even when it is overruled once."""
    setup.needs("expert")
    env, lead = setup.make(), 0.0
    expert, chance = make_agent("expert", env), make_agent("random", env, seed=0)
    for seed in range(MOST_TRIALS):  # Experts are slow, so more episodes are played only while it is behind.
        lead += _episode(env, expert, seed, overruled_by=chance) - _episode(env, chance, seed)
        if lead > 0:
            break
    require(lead > 0, f"over {MOST_TRIALS} episodes, its return is no higher than that of random play")


def expert_is_fair(setup: Setup) -> None:
    """The expert does not see the future."""
    setup.needs("expert")
    lines = []
    for future in (1, 2):
        env = setup.started(seed=5)
        expert, line = make_agent("expert", env), []
        for _ in range(3):
            real = env.get_state()
            env.set_state(real, seed=future)
            line.append(expert.act(None, {}))
            env.set_state(real)
            if any(env.step(line[-1])[2:4]):
                break
        lines.append(line)
    require_same(lines[0], lines[1], "its actions depend on the random stream")


def expert_plays_batches(setup: Setup) -> None:
    """The expert plays each world of a batch as it plays that world alone."""
    setup.needs("expert")

    def line(env: Any, seed: int, steps: int) -> Any:
        expert, (observation, info), actions = make_agent("expert", env), env.reset(seed=seed), []
        for _ in range(steps):
            actions.append(expert.act(observation, info))
            observation, _, terminated, truncated, info = env.step(actions[-1])
            if terminated is True or truncated is True:  # a batch resets itself
                break
        return np.array(actions, float)

    alone = [line(setup.make(max_steps=4), 3 + world, steps=4) for world in range(2)]
    for kind in ("vector_entry_point", "sync"):
        together = line(setup.make_vec(2, kind, max_steps=4), seed=3, steps=6)  # across an autoreset
        for world, actions in enumerate(alone):
            require_same(together[: len(actions), world], actions, f"world {world} is played differently")


CHECKS = tuple(Check("Expert", run) for run in (expert_is_strong, expert_is_fair, expert_plays_batches))
