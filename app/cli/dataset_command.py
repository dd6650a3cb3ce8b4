from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
from click.core import ParameterSource

from pocket_arcade.cli.policies import policy_options
from pocket_arcade.cli.shared import id_argument, json_option, print_json, set_option

if TYPE_CHECKING:
    from pocket_arcade.agents.policies.policy import Policy


def _refuse_given(*names: str) -> None:
    for name in names:
        if click.get_current_context().get_parameter_source(name) is not ParameterSource.DEFAULT:
            raise ValueError(f"recorded games are taken as they are, so --{name} does not apply")


@click.command("dataset")
@id_argument
@policy_options()
@click.option("--episodes", type=int, default=100, help="How many to play.")
@click.option("--epsilon", type=float, default=0.0, help="The share of actions that are random.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses the episodes.")
@click.option(
    "--jobs", type=int, default=1, help="Processes that play. The data is the same with any number."
)
@click.option("--name", help="The Minari id, in place of pocket-arcade/ID/AGENT-v0.")
@set_option
@json_option
def command(
    env_id: str, policies: list[Policy], name: str | None, options: dict[str, Any], as_json: bool, **how: Any
) -> None:
    """Write a Minari data set. --agent may also name files from `play --record`."""
    from pocket_arcade.evaluation.datasets.making import from_games, from_policy
    from pocket_arcade.evaluation.datasets.recordings import holds_games

    if all(holds_games(policy.source, env_id) for policy in policies):
        _refuse_given("episodes", "epsilon", "seed")
        written = from_games([Path(policy.source) for policy in policies], env_id, options, name)
    elif len(policies) > 1:
        raise ValueError("a data set comes from a single --agent, or from files of recorded games")
    else:
        written = from_policy(policies[0], env_id, options, name=name, **how)
    if as_json:
        print_json(written._asdict() | {"path": str(written.path)})
    else:
        print(f"Wrote {written.episodes:,} episodes and {written.steps:,} steps to {written.path}")
        print(f'Open it with minari.load_dataset("{written.dataset_id}")')
