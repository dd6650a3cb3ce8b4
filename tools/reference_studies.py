"""Records protocol 2's scales, and trains and ships its references.

python tools/reference_studies.py scales [QUESTION...]
python tools/reference_studies.py train runs/small ppo sb3-ppo sb3-dqn --seeds 5
python tools/reference_studies.py train runs/large ppo --steps 20000000 --seeds 3
python tools/reference_studies.py ship runs/small runs/large

`scales` plays the expert and random play; once a protocol is released, its scales never change. `train` is a
study, so it goes on after a stop, and takes more seeds. `ship` takes the seeds that have ended on each task,
keeps the other references as they are, and rewrites the tables and the pictures of docs/protocol.md.
"""

import argparse
from dataclasses import replace
from itertools import product, takewhile
from pathlib import Path

from marked_blocks import fill

import pocket_arcade as pa
from pocket_arcade.evaluation.benchmark import tables
from pocket_arcade.evaluation.benchmark.contest import Contest, scale_of
from pocket_arcade.evaluation.benchmark.protocol import (
    LATEST,
    PROTOCOL_FORMAT,
    RecordedScale,
    as_text,
    protocol_path,
    read_protocol,
)
from pocket_arcade.evaluation.benchmark.task_spec import read_tasks
from pocket_arcade.evaluation.study.curves import RunCurve
from pocket_arcade.evaluation.study.folder import Design, read_result, read_study
from pocket_arcade.evaluation.study.references import (
    Reference,
    ReferenceRun,
    read_references,
    shipped_folder,
    write_references,
)
from pocket_arcade.evaluation.study.results import Study, span

TOOLS, PROTOCOL = Path(__file__).parent, read_protocol(LATEST)
PAGE = TOOLS.parent / "docs" / "protocol.md"
TASKS = read_tasks(list(PROTOCOL.questions))
LEARNERS = {
    "ppo": "ppo",
    "sb3-ppo": f"{TOOLS / 'sb3_learners.py'}:maskable_ppo",
    "sb3-dqn": f"{TOOLS / 'sb3_learners.py'}:dqn",
}


def recorded_scale(episodes):
    scale = scale_of(episodes)
    print(f"{episodes.id}: random {scale.random_return:.3f}, expert {scale.expert_return:.3f}", flush=True)
    return RecordedScale(scale.measure, scale.random_return, as_text(scale.expert_returns))


def scales(questions):
    test, validation = dict(PROTOCOL.scales), dict(PROTOCOL.validation_scales)
    for task in read_tasks(questions) or TASKS:
        test[task.name] = recorded_scale(task.episodes(PROTOCOL.episodes, PROTOCOL.seed))
        validation[task.name] = recorded_scale(task.validation(PROTOCOL.episodes))
    test, validation = ({task.name: each[task.name] for task in TASKS} for each in (test, validation))
    PROTOCOL_FORMAT.write(protocol_path(LATEST), replace(PROTOCOL, scales=test, validation_scales=validation))


def train(folder, learners, questions, **size):
    print(pa.study({name: LEARNERS[name] for name in learners}, questions, out=folder, **size))


def finished_references(folder):
    design = replace(read_study(folder).design, tasks=TASKS)
    assert design.steps in PROTOCOL.budgets and design.episodes == PROTOCOL.episodes
    results = {key: read_result(folder / place) for key, place in design.runs()}
    for task, (learner, seeds) in product(TASKS, design.learners.items()):
        by_seed = (results[learner, task.name, seed] for seed in range(seeds))
        if runs := list(takewhile(lambda run: run and run.test, by_seed)):
            scale = Contest(PROTOCOL, task, design.episodes).validation_scale()
            kept = [ReferenceRun.of(run.test.played(), RunCurve.of(run, scale)) for run in runs]
            yield Reference(learner, task.name, design.steps, runs[0].machine["processor"], kept)


def ship(folders):
    found = [
        *read_references(shipped_folder()),
        *(one for each in folders for one in finished_references(each)),
    ]
    latest = {(one.steps, one.learner, one.task): one for one in found}
    places = [(steps, name, task.name) for steps in PROTOCOL.budgets for name in LEARNERS for task in TASKS]
    write_references(shipped_folder(), [latest[place] for place in places if place in latest])
    write_page()


def column(study, name):
    """A learner's scores, IQM, seeds and minutes. What it lacks is left empty."""
    rows = {row["id"]: row for row in study.rows if row["agent"] == name}
    own, total = [rows.get(task.name, {}) for task in TASKS], rows["all"]
    figures = [*(row.get("score") for row in own), total["iqm"]]
    cells = ["" if figure is None else f"{figure:z.2f}" for figure in figures]
    if total["seconds"] is None:
        return [name, *cells, "", ""]
    minutes = "" if total["iqm"] is None else f"{sum(row['seconds'] for row in own) / 60:.1f}"
    return [f"{name} {study.steps // 10**6}M", *cells, span([row["runs"] for row in own if row]), minutes]


def write_page():
    small, large = (
        Study(Design(LATEST, steps, PROTOCOL.episodes, TASKS, {}), {}) for steps in PROTOCOL.budgets
    )
    columns = [
        ["Question", *PROTOCOL.questions, "IQM", "Seeds", "Minutes a seed"],
        column(small, "heuristic"),
    ]
    columns += [column(study, name) for study in (small, large) for name in LEARNERS if name in study.agents]
    table = list(zip(*columns, strict=True))
    lines = [f"| `{name}` | {one.asks} | `{one.task}` |" for name, one in PROTOCOL.questions.items()]
    questions = "\n".join(["| Question | Asks | Task |", "| --- | --- | --- |", *lines])
    fill(PAGE, {"questions": questions, "references": tables.markdown_table(table)})
    small.questions().savefig(PAGE.parent / "media" / "protocol-questions.png", dpi=150)
    small.curves().savefig(PAGE.parent / "media" / "protocol-curves.png", dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    commands = parser.add_subparsers(dest="command", required=True)
    commands.add_parser("scales").add_argument("questions", nargs="*")
    commands.add_parser("ship").add_argument("folders", nargs="*", type=Path)
    training = commands.add_parser("train")
    training.add_argument("folder", type=Path)
    training.add_argument("learners", nargs="+", choices=LEARNERS)
    training.add_argument("--steps", type=int, choices=PROTOCOL.budgets, default=PROTOCOL.budgets[0])
    training.add_argument("--seeds", type=int, default=5)
    training.add_argument("--questions", nargs="+", default=[], help="in the order in which to train them")
    training.add_argument("--jobs", type=int, default=1)
    arguments = vars(parser.parse_args())
    {"scales": scales, "train": train, "ship": ship}[arguments.pop("command")](**arguments)
