import sys
from pathlib import Path

import click

DIFFERS = 1
MOST_SHOWN = 20


@click.command("verify")
@click.argument("folder", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path))
def command(folder: Path) -> None:
    """Replay the stored actions of a benchmark or a study, and confirm its figures. It runs nobody's code."""
    from pocket_arcade.evaluation.verification import verify

    verdict = verify(folder)
    if count := len(verdict.differences):
        heading = f"Not confirmed: {count:,} difference{'s' * (count != 1)}."
    else:
        heading = (
            f"Confirmed: {verdict.figures:,} figures follow from {verdict.episodes:,} replayed episodes."
        )
    print(heading, *verdict.differences[:MOST_SHOWN], *verdict.notes, sep="\n")
    if count:
        sys.exit(DIFFERS)
