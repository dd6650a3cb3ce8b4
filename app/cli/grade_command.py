import json
import sys
from pathlib import Path

import click

from pocket_arcade.cli.shared import json_option

CHART_SUFFIXES, MAX_CHARTED_GAMES = (".png", ".svg", ".pdf"), 20


@click.command("grade")
@click.argument("tasks")
@click.argument("replies")
@click.option(
    "--out",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Write the chart to this .png, .svg or .pdf.",
)
@json_option
def command(tasks: str, replies: str, out: Path | None, as_json: bool) -> None:
    """Mark a language model's replies, and show the mark by difficulty.

    TASKS is what the `tasks` command printed. Each line of REPLIES is {"id": ..., "reply": ...}. With no ids,
    the replies are in the order of the tasks. One file may be -, for standard input.
    """
    from pocket_arcade.envs.extras import needing_extra
    from pocket_arcade.evaluation.tasks.files import grade_files
    from pocket_arcade.evaluation.tasks.report import report, summaries

    if out is not None:
        if out.suffix.lower() not in CHART_SUFFIXES:
            raise ValueError(f"{out}: a chart's name must end in one of {', '.join(CHART_SUFFIXES)}")
        with needing_extra("train"):
            from pocket_arcade.evaluation.tasks.chart import save_chart
    marks = grade_files(tasks, replies)
    if as_json:
        for task, grade in marks:
            print(json.dumps({"id": task.id, "difficulty": task.difficulty, **grade._asdict()}))
    else:
        print(report(marks))
    if out is not None:
        if len(games := summaries(marks)) > MAX_CHARTED_GAMES:
            raise ValueError(f"a chart holds at most {MAX_CHARTED_GAMES} games, not {len(games):,}")
        save_chart(games, out)
        print(f"Wrote {out.resolve()}", file=sys.stderr)
