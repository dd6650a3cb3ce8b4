"""Takes a study to its end. Runs that have finished are left as they are."""

import shutil
import sys
from collections.abc import Callable
from contextlib import closing
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path
from typing import Any

from pocket_arcade.envs.core.options import whole_number
from pocket_arcade.evaluation.benchmark.protocol import LATEST, read_protocol
from pocket_arcade.evaluation.benchmark.task_spec import read_tasks
from pocket_arcade.evaluation.scoring import MAX_EPISODES
from pocket_arcade.evaluation.study.folder import (
    MAX_RUNS,
    RESULT_FILE,
    RESULT_FORMAT,
    STUDY_FILE,
    STUDY_FORMAT,
    Design,
    RunKey,
    RunResult,
    StoredStudy,
    holds_study,
    learner_folder,
    read_result,
    read_study,
)
from pocket_arcade.evaluation.study.results import Study
from pocket_arcade.train.jobs.cluster import RayCluster, checked_address
from pocket_arcade.train.jobs.pool import ProcessPool
from pocket_arcade.train.jobs.running import run_jobs
from pocket_arcade.train.jobs.worker import Job, ThisProcess, Workers
from pocket_arcade.train.runs.folder import claimed, require_unused
from pocket_arcade.train.runs.settings import MAX_STEPS
from pocket_arcade.train.study.digest import code_digest
from pocket_arcade.train.study.learners import Earlier, Source, loader, read_learners
from pocket_arcade.train.study.run import StudyJob
from pocket_arcade.train.study.trainers import Trainer

MAX_JOBS = 1000


def _design(learners: dict[str, Source], tasks: Any, steps: float, seeds: int, episodes: int) -> Design:
    chosen = read_tasks(tasks) or read_tasks(list(read_protocol(LATEST).questions))
    budget = whole_number(
        "steps", int(steps) if isinstance(steps, float) and steps.is_integer() else steps, 1, MAX_STEPS
    )
    seeds, episodes = (
        whole_number("seeds", seeds, 1, MAX_RUNS),
        whole_number("episodes", episodes, 1, MAX_EPISODES),
    )
    counts = {
        name: read_study(source.folder).design.learners[source.name] if isinstance(source, Earlier) else seeds
        for name, source in learners.items()
    }
    if (runs := len(chosen) * sum(counts.values())) > MAX_RUNS:
        raise ValueError(f"a study holds at most {MAX_RUNS:,} runs, and this one has {runs:,}")
    return Design(LATEST, budget, episodes, chosen, counts)


def _require_alike(design: Design, folder: Path, advice: str) -> None:
    stored = read_study(folder).design
    for name in ("steps", "episodes", "protocol"):
        if (own := getattr(stored, name)) != getattr(design, name):
            raise ValueError(
                f"the study in {folder} has {name} {own:,}, not {getattr(design, name):,}; {advice}"
            )


def _require_usable(design: Design, folder: Path) -> None:
    if holds_study(folder):
        return _require_alike(design, folder, "choose another --out")
    try:
        return require_unused(folder)
    except ValueError:
        raise ValueError(f"{folder} is not empty; a study needs a folder of its own") from None


def _earlier_results(design: Design, name: str, source: Earlier) -> dict[RunKey, RunResult]:
    _require_alike(design, source.folder, "only studies that agree in this can be compared")
    found = {}
    for key, place in replace(design, learners={source.name: design.learners[name]}).runs():
        if (result := read_result(source.folder / place)) is None:
            raise ValueError(f"the study in {source.folder} has no run of {key}")
        found[key._replace(learner=name)] = result
    return found


def _finished(
    design: Design, folder: Path, taken: dict[RunKey, RunResult], codes: dict[str, str], resume: bool
) -> dict[RunKey, RunResult]:
    """The folder's runs that did not fail. It refuses if another learner of the same name made them."""
    found = {}
    for key, place in design.runs():
        if (result := read_result(folder / place)) is None or result.test is None:
            continue
        if result != taken[key] if key in taken else result.code != codes[key.learner] and not resume:
            keep = "" if key in taken else "keep them with --resume (resume=True), "
            raise ValueError(
                f"{key.learner} has changed since its runs in {folder} were made; "
                f"{keep}give it another name, or delete {folder / learner_folder(key.learner)}"
            )
        found[key] = result
    return found


def _workers(folder: Path, jobs: int | None, address: str | None) -> Workers:
    if address is not None:
        return RayCluster(folder, address, "cpu", jobs, 1)
    return ThisProcess(folder) if jobs in (None, 1) else ProcessPool(folder, ["cpu"] * (jobs or 1))


def _train(
    design: Design,
    folder: Path,
    waiting: dict[str, RunKey],
    workers: Workers,
    loaders: dict[str, Callable[[], Any]],
    codes: dict[str, str],
) -> dict[RunKey, RunResult]:
    tasks, results, shown = {task.name: task for task in design.tasks}, {}, set()

    def prepare(place: str) -> Job:
        learner, task, seed = waiting[place]
        if (folder / place).exists():  # a run that goes on from its own files would have had more steps
            shutil.rmtree(folder / place)
        (folder / place).mkdir(parents=True)
        return StudyJob(design, tasks[task].stored(folder / place), seed, loaders[learner], codes[learner])

    def conclude(place: str, crash: str | None, _: str) -> str:
        key = waiting[place]
        if (result := read_result(folder / place)) is None:
            RESULT_FORMAT.write(
                folder / place / RESULT_FILE, result := RunResult(codes[key.learner], error=crash)
            )
        results[key] = result
        if result.test is not None:
            mean = sum(result.test.returns) / design.episodes
            return f"{key}: return {mean:.2f}, after {result.steps:,} steps and {result.seconds:.1f} s"
        is_new = result.traceback not in shown
        shown.add(result.traceback)
        return f"{key}: failed: {result.error}\n{result.traceback * is_new}".rstrip()

    run_jobs(waiting, workers, prepare, conclude)
    return results


def run_study(
    learners: Any,
    tasks: Any,
    folder: Path,
    *,
    steps: float,
    seeds: int,
    episodes: int,
    jobs: int | None,
    address: str | None,
    resume: bool,
    save: bool = True,
) -> Study:
    """With one job and no address, the learners run in this process."""
    sources, folder = read_learners(learners), folder.expanduser().absolute()  # a learner may change folders
    design, cluster = _design(sources, tasks, steps, seeds, episodes), checked_address(address)
    jobs = jobs if jobs is None else whole_number("jobs", jobs, 1, MAX_JOBS)
    _require_usable(design, folder)
    results: dict[RunKey, RunResult] = {}
    loaders: dict[str, Callable[[], Any]] = {}
    codes = {}
    for name, source in sources.items():
        if isinstance(source, Earlier):
            results |= _earlier_results(design, name, source)
            continue
        codes[name] = (
            f"{source.algo} {version('pocket-arcade')}"
            if isinstance(source, Trainer)
            else code_digest(source)
        )
        loaders[name] = loader(name, source, here=cluster is None and jobs in (None, 1))
    # The workers come first, so that a study which cannot start leaves no folder.
    with closing(_workers(folder, jobs, cluster)) as workers, claimed(folder):
        results |= _finished(design, folder, results, codes, resume)
        if waiting := {place: key for key, place in design.runs() if key not in results}:
            begun = replace(design, tasks=[task.stored(folder) for task in design.tasks])
            STUDY_FORMAT.write(folder / STUDY_FILE, StoredStudy(version("pocket-arcade"), begun))
        print(f"{len(waiting):,} of {len(waiting) + len(results):,} runs to train", file=sys.stderr)
        results |= _train(design, folder, waiting, workers, loaders, codes)
        study = Study(design, results)
        if save:
            study.save(folder)
    return study
