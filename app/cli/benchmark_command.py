from __future__ import annotations

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pocket_arcade.cli.policies import POLICY_FAILED, policy_options
from pocket_arcade.cli.shared import json_option, print_json, set_option

if TYPE_CHECKING:
    from pocket_arcade.agents.policies.policy import Policy


@click.command("benchmark")
@click.argument("ids", metavar="[TASK]...", nargs=-1)
@policy_options(default=())
@click.option("--episodes", type=int, help="How many to play on each id, in place of the protocol's 100.")
@click.option("--protocol", type=int, help="Follow this version, on its own tasks unless you name some.")
@click.option("--references/--no-references", default=True, help="Add the shipped agents and the experts.")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    help="Write the table, the chart, the JSON and the actions to this folder.",
)
@set_option
@json_option
def command(
    ids: tuple[str, ...],
    policies: list[Policy],
    episodes: int | None,
    protocol: int | None,
    references: bool,
    out: Path | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    """Rank agents side by side, on every id by default, or on tasks such as "Puzzle15-v0 scramble=20"."""
    from pocket_arcade.evaluation.benchmark.methods import read_methods
    from pocket_arcade.evaluation.benchmark.running import run_benchmark

    result = run_benchmark(read_methods(policies, {}), ids, episodes, protocol, references, options)
    if as_json:
        for row in result.rows:
            print_json(row)
    else:
        print(result)
    if out is not None:
        result.save(out)
        print(f"Wrote {out.resolve()}", file=sys.stderr)
    played = {row["agent"] for row in result.rows if "runs" in row}
    if idle := [agent for agent in result.agents if agent not in played]:
        print(f"No result on any id for: {', '.join(idle)}", file=sys.stderr)
        sys.exit(POLICY_FAILED)
