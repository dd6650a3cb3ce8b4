import sys
from pathlib import Path

import click


@click.command("report")
@click.argument(
    "folders",
    metavar="DIR...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@click.option(
    "--out",
    type=click.Path(file_okay=False, path_type=Path),
    default="report",
    help="The folder to write to.",
)
def command(folders: tuple[Path, ...], out: Path) -> None:
    """Draw the learning curves of runs or sweeps, with a table."""
    from pocket_arcade.envs.extras import needing_extra

    with needing_extra("train"):
        from pocket_arcade.train.runs.report import REPORT_FILE, write_report

    print(write_report(list(folders), out), end="")
    print(f"Wrote {out / REPORT_FILE} and its pictures.", file=sys.stderr)
