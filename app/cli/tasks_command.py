import json
import re
from typing import Any

import click

from pocket_arcade.cli.shared import id_argument, set_option


def _read_span(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    if not (ends := re.fullmatch(r"\s*(\d{1,9})(?:\s*(?:[-,:]|\.\.|to)\s*(\d{1,9}))?\s*", text)):
        raise click.BadParameter(f"{text!r} is not a number, or two as in 4-8")
    return int(ends[1]), int(ends[2] or ends[1])


@click.command("tasks")
@id_argument
@click.option("--count", type=int, default=100, help="How many tasks.")
@click.option(
    "--split",
    type=click.Choice(["train", "test"], case_sensitive=False),
    default="train",
    help="The two never share a position.",
)
@click.option("--seed", type=click.IntRange(0), default=0, help="Chooses the tasks.")
@click.option("--distance", metavar="N[-M]", callback=_read_span, help="The moves that a puzzle needs.")
@click.option(
    "--difficulty", metavar="N[-M]", callback=_read_span, help="The same, or the most that a turn can clear."
)
@click.option("--brief", is_flag=True, help="Leave the rules out of the prompts, for a model that is tuned.")
@set_option
def command(options: dict[str, Any], **arguments: Any) -> None:
    """Print tasks for a language model, as JSON Lines."""
    from pocket_arcade.evaluation.tasks.sets import text_tasks

    for name in sorted(options.keys() & arguments.keys()):
        raise ValueError(f"--set takes the game's own options, and {name} is not one")
    for task in text_tasks(**arguments, **options):
        print(json.dumps(task))
