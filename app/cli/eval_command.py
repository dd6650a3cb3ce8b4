from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pocket_arcade.cli.policies import policy_options
from pocket_arcade.cli.shared import id_argument, json_option, print_json, set_option

if TYPE_CHECKING:
    from pocket_arcade.agents.policies.policy import Policy

_CSV_FILE = click.Path(dir_okay=False, path_type=Path)


@click.command("eval")
@id_argument
@policy_options()
@click.option("--episodes", type=int, default=100, help="How many to play.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Chooses the episodes, the same for every agent."
)
@click.option(
    "--expert-episodes", type=int, default=100, help="How many the expert plays too, for the score."
)
@click.option("--training-starts", is_flag=True, help="Play the fixed starts of num_starts, not new ones.")
@click.option("--rows", type=_CSV_FILE, help="Write one row per episode to this CSV file.")
@click.option("--regrets", type=_CSV_FILE, help="Write the regret of every step to this CSV file.")
@set_option
@json_option
def command(
    env_id: str,
    policies: list[Policy],
    episodes: int,
    seed: int,
    expert_episodes: int,
    training_starts: bool,
    rows: Path | None,
    regrets: Path | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    """Measure each agent against random and expert play."""
    from pocket_arcade.envs.waiting import progress_bar
    from pocket_arcade.evaluation import scoring
    from pocket_arcade.evaluation.optimality import Optimum
    from pocket_arcade.train.runs.folder import write_table

    if len(policies) > 1 and (rows or regrets):
        raise ValueError("--rows and --regrets hold one agent's episodes, so they need a single --agent")
    scoring.warn_of_unused_starts(options, training_starts)
    for policy in policies:
        chosen = scoring.options_for(policy, env_id, options, training_starts)
        if regrets is not None and Optimum.of(scoring.episode_set(env_id, 1, seed, chosen).game) is None:
            raise ValueError("the best play of this game is not known, so a step has no regret to write")
        result = scoring.evaluate(
            env_id, policy, episodes, seed, chosen, training_starts, expert_episodes=expert_episodes
        )
        if as_json:
            print_json(result.summary)
        else:
            print(result)
    if rows is not None:
        write_table(rows, result.rows)
    if regrets is not None:
        steps = []
        with progress_bar("Working out the regrets", episodes, "episodes") as bar:
            for episode, own_seed in enumerate(result.seeds):
                for step, regret in enumerate(result.regrets(episode).tolist()):
                    steps.append({"episode": episode, "seed": own_seed, "step": step, "regret": regret})
                bar.update()
        write_table(regrets, steps)
