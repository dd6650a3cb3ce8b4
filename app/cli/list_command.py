import click

from pocket_arcade.cli.shared import json_option, print_json
from pocket_arcade.envs.registry import listings


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """List the ids and their agents."""
    from pocket_arcade.agents.catalog import agent_names

    for env_id, listing in listings().items():
        agents = agent_names(env_id)
        if as_json:
            print_json({"id": env_id, "summary": listing.summary, "agents": agents})
        else:
            print(f"{env_id:<23}{', '.join(agents):<28}{listing.summary}")
