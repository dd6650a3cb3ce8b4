from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import agent_option, id_argument, json_option, print_json, set_option


@click.command("eval")
@id_argument
@agent_option
@click.option("--episodes", type=int, default=100, help="How many to play.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Chooses the episodes, the same for every agent."
)
@click.option(
    "--rows",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write one row an episode to this CSV file.",
)
@set_option
@json_option
def command(
    env_id: str,
    agent: str,
    episodes: int,
    seed: int,
    rows: Path | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure an agent against random and expert play."""
    from pocket_arcade.agents.catalog import trained_options
    from pocket_arcade.train.evaluation.scoring import describe, evaluate
    from pocket_arcade.train.runs.folder import write_table

    evaluation = evaluate(env_id, agent, episodes, seed, trained_options(agent, env_id) | options)
    if as_json:
        print_json(evaluation.summary)
    else:
        print(describe(evaluation.summary))
    if rows is not None:
        write_table(rows, evaluation.rows)
