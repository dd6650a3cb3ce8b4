import click

from pocket_arcade.cli.shared import json_option, print_json
from pocket_arcade.envs.registry import listings


@click.command("list")
@json_option
def command(as_json: bool) -> None:
    """List the ids and their agents."""
    from pocket_arcade.agents.policies.catalog import agent_names

    agents = {env_id: agent_names(env_id) for env_id in listings()}
    id_width, agents_width = max(map(len, agents)), max(len(", ".join(names)) for names in agents.values())
    for env_id, listing in listings().items():
        if as_json:
            print_json({"id": env_id, "summary": listing.summary, "agents": agents[env_id]})
        else:
            print(f"{env_id:<{id_width}}  {', '.join(agents[env_id]):<{agents_width}}  {listing.summary}")
