import sys
from pathlib import Path
from typing import Any

import click

from pocket_arcade.cli.shared import id_argument, json_option, print_json, set_option
from pocket_arcade.cli.training import algo_option, command_line, resume_hint, training_options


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
def command(env_id: str, out: Path | None, device: str, resume: bool, as_json: bool, **asked: Any) -> None:
    """Train an agent from the id's recipe, into a folder."""
    from pocket_arcade.agents.policies.card import PLAN_FILE
    from pocket_arcade.agents.policies.catalog import refuse_stored_code
    from pocket_arcade.envs.extras import needing_extra
    from pocket_arcade.evaluation.result import describe
    from pocket_arcade.train.runs import folder as run_folder
    from pocket_arcade.train.runs.algorithms import agent_name
    from pocket_arcade.train.runs.request import Request, make_plan, resumed_plan
    from pocket_arcade.train.runs.trials import poor_prospects

    request = Request(env_id, **asked)
    kind = agent_name(request.algo or "ppo", request.features == "raw")
    folder = out or Path("runs", f"{env_id}-{kind}-{request.seed or 0}")
    if resume and run_folder.holds_run(folder):
        stored = run_folder.read_plan(folder)
        for options in (stored.options, stored.within(folder).options):
            refuse_stored_code(options, request.options, folder)
        plan = resumed_plan(stored, request, folder)
        run_folder.require_checkpoint_of_results(folder)
        run_folder.note_changed_originals(plan)
        if not (folder / run_folder.LATEST_FILE).exists():
            run_folder.note(f"{folder} holds no checkpoint yet, so its run starts from the beginning")
    else:
        run_folder.require_unused(folder)
        plan = make_plan(request)
        if warning := poor_prospects(plan):
            run_folder.note(warning)
        if resume:
            run_folder.note(f"{folder} holds no run yet, so a new one starts")
    flags = {
        "steps": request.steps,
        "minutes": request.minutes,
        "device": None if device == "cpu" else device,
    }
    with resume_hint(folder / PLAN_FILE, "train", env_id, **flags):
        with needing_extra("train"):
            from pocket_arcade.train.runs.loop import train
        summary = train(plan, folder, device, resume)
    if as_json:
        print_json(summary)
    else:
        print(describe(summary))
        print(f"Watch it: {command_line('watch', env_id, '--agent', folder)}", file=sys.stderr)
