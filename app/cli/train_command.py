import sys
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import id_argument, json_option, print_json, set_option
from pocket_arcade.cli.training import algo_option, training_options


@click.command("train")
@id_argument
@algo_option
@click.option(
    "--seed", type=click.IntRange(0), help="The same seed and steps give the same weights. [default: 0]"
)
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[default: runs/ID-ALGO-SEED]")
@training_options
@set_option
@json_option
def command(
    env_id: str,
    algo: str | None,
    seed: int | None,
    out: Path | None,
    steps: int | None,
    minutes: float | None,
    recipe: str | None,
    tuned: dict[str, Any],
    features: str | None,
    device: str,
    resume: bool,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    """Train an agent from the id's recipe, into a folder."""
    from pocket_arcade.agents.extras import needing_extra
    from pocket_arcade.train.evaluation.scoring import describe
    from pocket_arcade.train.runs.folder import holds_run, read_plan, require_unused
    from pocket_arcade.train.runs.request import Request, make_plan, resumed_plan

    request = Request(env_id, algo, seed, steps, minutes, options, recipe, tuned, features)
    folder = out or Path("runs", f"{env_id}-{algo or 'ppo'}-{seed or 0}")
    if resume and holds_run(folder):
        plan = resumed_plan(read_plan(folder), request)
    else:
        require_unused(folder)
        plan = make_plan(request)
        if resume:
            print(f"{folder} holds no run yet, so a new one starts.", file=sys.stderr)
    with needing_extra("train"):
        from pocket_arcade.train.runs.loop import train
    try:
        summary = train(plan, folder, device, resume)
    except KeyboardInterrupt:
        print(f"\nAdd --resume to go on from the last checkpoint in {folder}.", file=sys.stderr)
        raise
    if as_json:
        print_json(summary)
    else:
        print(describe(summary))
        print(f"Watch it: pocket-arcade watch {env_id} --agent {folder}", file=sys.stderr)
