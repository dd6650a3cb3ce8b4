from __future__ import annotations

import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from pocket_arcade.cli.policies import policy_options
from pocket_arcade.cli.shared import json_option, print_json, set_option

if TYPE_CHECKING:
    from pocket_arcade.agents.policies.policy import Policy

CHART_SUFFIXES, MAX_CHARTED_LEVELS = (".png", ".svg", ".pdf"), 100


@click.command("difficulty")
@click.argument("files", metavar="[FILE]...", nargs=-1)
@policy_options(default=("heuristic",))
@click.option("--episodes", type=int, default=1000, help="How many games each agent plays on each level.")
@click.option(
    "--seed", type=click.IntRange(0), default=0, help="Chooses the games, the same for every agent."
)
@click.option("--pass-rate", type=float, help="Find the limit on moves that gives this rate, such as 0.6.")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the chart to this .png, .svg or .pdf.",
)
@set_option
@json_option
def command(
    files: tuple[str, ...],
    policies: list[Policy],
    episodes: int,
    seed: int,
    pass_rate: float | None,
    out: Path | None,
    options: dict[str, Any],
    as_json: bool,
) -> None:
    """Rate match-3 levels by how agents do on them.

    A FILE is a level's file or a shipped level's number. By default, all the shipped levels are rated.
    The figures are agents', not people's.
    """
    from pocket_arcade.envs.core.options import real_number
    from pocket_arcade.envs.extras import needing_extra
    from pocket_arcade.envs.levels.level_files import read_level, shipped_files
    from pocket_arcade.envs.waiting import progress_bar
    from pocket_arcade.evaluation.difficulty.rating import ID, rate
    from pocket_arcade.evaluation.difficulty.report import CAUTION, report

    if "level" in options:
        raise ValueError("name the levels after the command, as in: difficulty 3 mine.toml")
    for option in sorted({"max_steps", "num_starts"} & options.keys()):
        raise ValueError(
            f"a rating plays whole games on new deals, so it takes no {option}; moves=N is the limit"
        )
    if pass_rate is not None:
        real_number("--pass-rate", pass_rate, 0.001, 1)
    names = [int(name) if name.isdecimal() else name for name in files] or range(1, len(shipped_files()) + 1)
    if out is not None:
        if out.suffix.lower() not in CHART_SUFFIXES:
            raise ValueError(f"{out}: a chart's name must end in one of {', '.join(CHART_SUFFIXES)}")
        if len(names) > MAX_CHARTED_LEVELS:
            raise ValueError(f"a chart holds at most {MAX_CHARTED_LEVELS} levels, not {len(names):,}")
        with needing_extra("train"):
            from pocket_arcade.evaluation.difficulty.chart import save_chart
    levels = [(name, read_level(name)) for name in names]
    for policy in policies:
        policy.require_found([ID])

    rated = []
    with progress_bar("Rating the levels", len(levels), "levels") as bar:
        for name, level in levels:
            rated.append([rate(name, level, one, episodes, seed, pass_rate, options) for one in policies])
            for rating in rated[-1] if as_json else ():
                bar.clear()
                print_json(asdict(rating))
            bar.update()
    if as_json:
        print(CAUTION, file=sys.stderr)
    else:
        print(report(rated))
    if out is not None:
        save_chart(rated, out)
        print(f"Wrote {out.resolve()}", file=sys.stderr)
