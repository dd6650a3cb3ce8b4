from typing import Any

import click

from pocket_arcade.cli.policies import showing_policy_errors
from pocket_arcade.cli.shared import json_option, print_json, set_option


@click.command("tournament")
@click.argument("agents", metavar="AGENT...", nargs=-1, required=True)
@click.option("--rounds", type=int, default=100, help="How many each pair plays.")
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses the rounds.")
@click.option("--batched", is_flag=True, help="Give your policies all the worlds at once.")
@set_option
@json_option
@showing_policy_errors
def command(
    agents: tuple[str, ...], rounds: int, seed: int, batched: bool, options: dict[str, Any], as_json: bool
) -> None:
    """Play a round robin of Duel-v0, and give win rates and Elo ratings.

    An AGENT is rusher, zoner, blocker, or anything that eval takes as --agent.
    """
    from pocket_arcade.envs.duel.spec import DUEL_ID
    from pocket_arcade.evaluation.tournament import named_policies, round_robin

    result = round_robin(DUEL_ID, named_policies(agents, batched), rounds, seed, options)
    if as_json:
        for row in result.rows:
            print_json(row)
    else:
        print(result)
