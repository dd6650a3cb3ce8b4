import sys
from contextlib import redirect_stdout
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.policies import showing_policy_errors
from pocket_arcade.cli.shared import complain, json_option, print_json
from pocket_arcade.cli.training import read_steps

SOME_FAILED = 1


def _with_name(typed: str) -> Any:
    """A path may hold an equals sign too."""
    name, equals, learner = typed.partition("=")
    is_path = Path(typed).exists() or Path(typed.rpartition(":")[0]).is_file()
    return {name.strip(): learner.strip()} if equals and not is_path else typed


@click.command("study")
@click.argument("tasks", metavar="[TASK]...", nargs=-1)
@click.option(
    "--learner",
    "learners",
    multiple=True,
    required=True,
    metavar="[NAME=]LEARNER",
    help="FILE.py:NAME, a trainer such as ppo, or the folder of an earlier study.",
)
@click.option("--steps", metavar="N", default="1000000", callback=read_steps, help="The budget of each run.")
@click.option(
    "--seeds", type=click.IntRange(1), default=5, help="How many runs of each learner on each task."
)
@click.option("--episodes", type=click.IntRange(1), default=100, help="How many test each run.")
@click.option("--jobs", type=click.IntRange(1), help="Runs at once. [default: one for each CPU]")
@click.option("--address", help="A Ray cluster: HOST:PORT, or auto. [default: this machine alone]")
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="The study's folder. Name it again to go on.",
)
@click.option("--resume", is_flag=True, help="Keep the finished runs of a learner whose code has changed.")
@json_option
@showing_policy_errors
def command(
    tasks: tuple[str, ...],
    learners: tuple[str, ...],
    out: Path,
    jobs: int | None,
    as_json: bool,
    **asked: Any,
) -> None:
    """Train learners and rank them, on protocol 2's tasks or on others such as "Puzzle15-v0 scramble=20"."""
    from pocket_arcade.train.runs.threads import usable_cores
    from pocket_arcade.train.study.running import run_study

    jobs = jobs or (None if asked["address"] else usable_cores())
    with redirect_stdout(sys.stderr):  # learners print too
        study = run_study(list(map(_with_name, learners)), tasks, out, jobs=jobs, **asked)
    if as_json:
        for row in study.rows:
            print_json(row)
    else:
        print(study)
    print(f"Wrote {out.resolve()}", file=sys.stderr)
    if failed := dict.fromkeys(row["agent"] for row in study.rows if "traceback" in row):
        complain(f"runs of {', '.join(failed)} failed; the same command tries them again")
        sys.exit(SOME_FAILED)
