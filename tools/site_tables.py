"""The table at the top of each game's page on the site, from the code and the recorded results."""

import re
import textwrap

import gymnasium as gym
from agent_tables import evaluations, read_baselines

from pocket_arcade.agents.policies.catalog import agent_names
from pocket_arcade.envs.registry import OUR_GAMES
from pocket_arcade.envs.spec import GameSpec
from pocket_arcade.evaluation.baselines import recorded_returns


def described(space: gym.Space) -> str:
    """Gymnasium would print the bounds of each of several hundred entries."""
    if isinstance(space, gym.spaces.Box):
        low, high = space.low.min(), space.high.max()
    elif isinstance(space, gym.spaces.MultiDiscrete):
        low, high = space.start.min(), (space.start + space.nvec - 1).max()
    else:
        return f"`{space}`"
    return f"`{type(space).__name__}` of shape `{space.shape}`, `{space.dtype}`, from {low:g} to {high:g}"


def agents(env_id: str) -> str:
    """From the weakest to the strongest, and then those with no record."""
    records = read_baselines().get(env_id, {}) | evaluations(env_id)
    means = {name: record["mean_return"] for name, record in records.items()}
    if (returns := recorded_returns(env_id)) is not None:
        means["expert"] = returns.mean()
    measured = [f"`{name}` {round(means[name], 3):.4g}" for name in sorted(means, key=means.get)]
    others = ", ".join(f"`{name}`" for name in agent_names(env_id) if name not in means)
    return "<br>".join(filter(None, [*measured, others]))


def id_table(spec: GameSpec, env_id: str, reward: str) -> str:
    env = gym.make(env_id)
    rows = {
        "Make": f'`gym.make("pocket_arcade:{env_id}")`',
        "---": "---",
        "[Actions](#actions)": described(env.action_space),
        "[Observation](#observation)": described(env.observation_space),
        "[Other observations](observations.md)": ", ".join(
            f"`{name}`" for name in sorted({"flat", *spec.observations})
        ),
        "[Reward](#reward)": reward,
        "[Step limit](#end)": f"{env.spec.max_episode_steps:,}",
        "[Agents](agents.md) and mean returns": agents(env_id),
    }
    return "\n".join(f"| {name} | {value} |" for name, value in rows.items())


def with_game_table(name: str, page: str) -> str:
    """It goes under the animation, with a tab for each id. A page of no game stays as it is."""
    spec = next((spec for spec in OUR_GAMES if spec.name == name), None)
    if spec is None:
        return page
    reward = " ".join(page.split("\n## Reward\n\n")[1].split("\n\n")[0].split())
    tabs = (
        f'=== "{env_id}"\n\n{textwrap.indent(id_table(spec, env_id, reward), "    ")}' for env_id in spec.ids
    )
    opening, animation, rest = re.split(rf"(?<=\]\(media/{name}\.gif\))(\n)", page)
    return "\n\n".join([opening + animation, *tabs, rest])
