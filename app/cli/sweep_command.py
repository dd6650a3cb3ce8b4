from __future__ import annotations

import math
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pocket_arcade.cli.shared import complain, id_argument, json_option, print_json, set_option
from pocket_arcade.cli.training import algo_option, command_line, read_setting, resume_hint, training_options
from pocket_arcade.envs.core.options import read_value

if TYPE_CHECKING:
    from pocket_arcade.train.sweep.search import Range, Search

SOME_FAILED = 1
DEVICES = ("cpu", "cuda", "mps", "auto")
_VALUE = re.compile(r'(?:\[[^\[\]]*\]|"[^"]*"|[^,;\s])+')  # a list or a quoted text may hold separators
_RANGE = re.compile(r"(log\s*:)?\s*([-+.\d][-+.\w]*?)\s*\.\.\s*([-+.\d][-+.\w]*)", re.IGNORECASE)


def _read_values(name: str, text: str) -> list[Any] | Range:
    from pocket_arcade.train.sweep.search import Range

    if not (ends := _RANGE.fullmatch(text.strip())):
        return [read_setting(word) for word in _VALUE.findall(text)]
    log, low, high = bool(ends[1]), read_value(ends[2]), read_value(ends[3])
    numbers = all(type(end) in (int, float) and abs(end) < 1e100 for end in (low, high))
    if not numbers or "..." in text or not (0 if log else -math.inf) < low < high:
        wanted = "two numbers, the lower first" + ", both above 0" * log
        raise click.BadParameter(f"the range of {name} is LOW..HIGH, with {wanted}, not {text!r}")
    return Range(low, high, log)


def _read_search(context: click.Context, parameter: click.Parameter, pairs: tuple[str, ...]) -> Search:
    search: Search = {}
    for pair in pairs:
        name, _, text = pair.partition("=")
        name = re.sub("[- ]", "_", name.strip().lower())
        if name in search:
            raise click.BadParameter(f"{name} is given twice; list its values once, as in {name}=1,2")
        search[name] = _read_values(name, text)
        if not name or not search[name]:
            raise click.BadParameter(f"{pair!r} is not name=values")
    return search


@click.command("sweep")
@id_argument
@algo_option
@click.option(
    "--search",
    multiple=True,
    metavar="NAME=VALUES",
    callback=_read_search,
    help="A setting to vary: A,B,C or LOW..HIGH or log:LOW..HIGH.",
)
@click.option("--samples", type=click.IntRange(1), help="Draw this many variants. [default: the whole grid]")
@click.option("--seeds", type=click.IntRange(1), help="How many runs of each variant. [default: 3]")
@click.option("--seed", type=click.IntRange(0), help="The first seed; it also fixes the draws. [default: 0]")
@click.option("--address", help="A Ray cluster: HOST:PORT, or auto. [default: this machine alone]")
@click.option("--jobs", type=click.IntRange(1, 1000), help="Trials at once. [default: one for each CPU]")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), help="[default: sweeps/ID-ALGO]")
@training_options
@set_option
@json_option
def command(
    env_id: str,
    search: Search,
    samples: int | None,
    seeds: int | None,
    address: str | None,
    jobs: int | None,
    out: Path | None,
    device: str,
    resume: bool,
    as_json: bool,
    **of_each_run: Any,
) -> None:
    """Train many runs: seeds, and a grid or random search of settings."""
    from pocket_arcade.train.jobs.cluster import checked_address
    from pocket_arcade.train.runs.folder import note, note_changed_originals
    from pocket_arcade.train.runs.request import Request
    from pocket_arcade.train.sweep.design import SweepRequest, make_sweep, resumed_sweep
    from pocket_arcade.train.sweep.folder import SWEEP_FILE, holds_sweep, read_sweep, require_unused
    from pocket_arcade.train.sweep.ranking import describe_sweep

    if device not in DEVICES:
        raise ValueError(
            f"a sweep's device is one of {', '.join(DEVICES)}, since it hands out the GPUs itself"
        )
    run, cluster = Request(env_id, **of_each_run), checked_address(address)
    request = SweepRequest(run, seeds, search, samples)
    folder = out or Path("sweeps", f"{env_id}-{run.algo or 'ppo'}{'-raw' if run.features == 'raw' else ''}")
    if fresh := not (resume and holds_sweep(folder)):
        require_unused(folder)
        sweep = make_sweep(request)
        if resume:
            note(f"{folder} holds no sweep yet, so a new one starts")
    else:
        sweep = resumed_sweep(read_sweep(folder), request, folder)
        note_changed_originals(sweep.plan)
    flags = {"steps": run.steps, "minutes": run.minutes, "seeds": seeds, "jobs": jobs, "address": address}
    with resume_hint(
        folder / SWEEP_FILE, "sweep", env_id, **flags, device=None if device == "cpu" else device
    ):
        from pocket_arcade.train.sweep.running import Placement, run_sweep

        trials = run_sweep(sweep, folder, Placement(cluster, jobs, device), fresh)
    if as_json:
        for trial in trials:
            print_json(trial)
    else:
        print(describe_sweep(trials))
        print(f"Draw the curves: {command_line('report', folder)}", file=sys.stderr)
    if failed := sum(trial["error"] is not None for trial in trials):
        complain(f"{failed} of {len(trials)} trials failed; --resume tries them again")
        sys.exit(SOME_FAILED)
