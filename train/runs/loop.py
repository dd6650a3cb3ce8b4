"""The loop around every trainer: schedules, validation, logs, checkpoints and the final evaluation."""

import sys
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import torch
from torch.utils.tensorboard import SummaryWriter
from tqdm import tqdm

from pocket_arcade.agents.networks.weights import read_arrays, read_tensors, write_tensors
from pocket_arcade.agents.policies.card import BEST_FILE
from pocket_arcade.envs.files.formats import convert
from pocket_arcade.evaluation.episodes import play_episodes
from pocket_arcade.evaluation.result import EVALUATION_FORMAT
from pocket_arcade.evaluation.scoring import STARTS, evaluate
from pocket_arcade.evaluation.worlds import Stream, derive_seeds
from pocket_arcade.train.runs import folder as run_folder
from pocket_arcade.train.runs.folder import (
    EVALUATION_FILE,
    LATEST_FILE,
    LOG_FILE,
    TENSORBOARD_FOLDER,
)
from pocket_arcade.train.runs.plan import Plan
from pocket_arcade.train.runs.request import learner_class
from pocket_arcade.train.runs.threads import playing_on

BAR_FORMAT = "{desc} {percentage:3.0f}%|{bar}| {remaining} left{postfix}"
STATE_KEY = "standing"  # of the `TrainState` among a checkpoint's notes


@dataclass
class TrainState:
    """What a checkpoint holds beside its tensors."""

    steps: int = 0
    seconds: float = 0.0
    cpu_seconds: float = 0.0
    curriculum: dict[str, float] = field(default_factory=dict)
    log: list[dict[str, Any]] = field(default_factory=list)


def find_device(name: str) -> torch.device:
    if name == "auto":
        name = "cuda" if torch.cuda.is_available() else "cpu"
    try:
        torch.ones(1, device=name).item()
    except (RuntimeError, AssertionError, ImportError) as error:  # torch raises each, by kind of device
        raise ValueError(f"cannot use device {name!r}: {str(error).splitlines()[0][:200]}") from None
    return torch.device(name)


def _read_checkpoint(path: Path) -> tuple[dict[str, torch.Tensor], TrainState]:
    if not path.exists():
        return {}, TrainState()
    tensors, notes = read_tensors(path)
    if STATE_KEY not in notes:
        raise ValueError(f"{path}: this is not a checkpoint that training can go on from")
    return tensors, convert(notes[STATE_KEY], TrainState, path)


class Run:
    """A plan's learner, as the folder's checkpoint left it."""

    def __init__(self, plan: Plan, folder: Path, device: str) -> None:
        self.plan, self.folder = plan, folder
        tensors, self.state = _read_checkpoint(folder / LATEST_FILE)
        self.learner = learner_class(plan.algo)(plan.within(folder), find_device(device), self.state.steps)
        self.settings = self.learner.settings
        if tensors:
            try:
                self.learner.restore(tensors)
            except (RuntimeError, KeyError, ValueError):
                raise ValueError(f"{folder}: the checkpoint does not fit the run's settings") from None
            self.learner.env.curriculum.levels.update(self.state.curriculum)
        best = folder / BEST_FILE
        self._best_return = read_arrays(best)[1].get("mean_return") if best.exists() else None
        self._clocks = time.monotonic(), time.process_time()
        self._validation_repaid_at = 0.0  # when learning will have had as long as the last validation took

    def _progress(self) -> float:
        state, now = self.state, (time.monotonic(), time.process_time())
        state.seconds += now[0] - self._clocks[0]
        state.cpu_seconds += now[1] - self._clocks[1]
        state.steps, self._clocks = self.learner.steps, now
        return self.plan.progress(state.steps, state.seconds)

    def _validation_due(self, before: float, progress: float) -> bool:
        """A run by the clock skips validations that would leave under half of its time for learning."""
        points = self.settings.validations
        affordable = not self.plan.minutes or time.monotonic() >= self._validation_repaid_at
        return progress >= 1.0 or (affordable and int(progress * points) > int(before * points))

    def _play_validation(self, options: dict[str, Any]) -> dict[str, Any]:
        """The mean results of the network as it stands, on the same episodes each time."""
        seeds = derive_seeds(self.plan.seed, Stream.VALIDATION, self.settings.validation_episodes)
        card = replace(self.learner.card(), options=options)
        make, threads = partial(self.learner.agent, card), self.settings.threads
        with playing_on(threads):
            return play_episodes(self.plan.id, options, seeds, make, threads=threads).summary()

    def _validate(self, readings: dict[str, float], board: SummaryWriter) -> str:
        learner, state, started = self.learner, self.state, time.monotonic()
        if not all(tensor.isfinite().all() for tensor in learner.playing_weights().values()):
            raise ValueError("the weights are no longer finite; try a lower learning_rate")
        options = self.plan.within(self.folder).options
        played = self._play_validation(options)
        if learner.keeps_latest or self._best_return is None or played["mean_return"] >= self._best_return:
            self._best_return = played["mean_return"]
            write_tensors(
                self.folder / BEST_FILE, learner.playing_weights(), {"steps": state.steps, **played}
            )
        if options.get(STARTS):  # new starts are shown beside the fixed ones, and choose nothing
            known, played = played["mean_return"], self._play_validation(options | {STARTS: None})
            played["training_starts/mean_return"] = known
        figures = played | learner.env.readings() | readings
        state.log.append({"steps": state.steps, "seconds": round(state.seconds, 2)} | figures)
        for name, value in figures.items():
            if value is not None:
                board.add_scalar(name if "/" in name else f"validation/{name}", value, state.steps)
        board.flush()
        ended = time.monotonic()
        self._validation_repaid_at = ended + (ended - started)
        success = "" if played["success_rate"] is None else f", success {played['success_rate']:.0%}"
        return f"{state.steps:,} steps, return {played['mean_return']:.2f}{success}"

    def _save(self) -> None:
        self.state.curriculum = {
            name: float(value) for name, value in self.learner.env.curriculum.levels.items()
        }
        write_tensors(self.folder / LATEST_FILE, self.learner.checkpoint(), {STATE_KEY: asdict(self.state)})
        self._write_log(last_chance=False)

    def _write_log(self, last_chance: bool) -> None:
        with run_folder.sparing_open_log(self.folder, last_chance):
            run_folder.write_table(self.folder / LOG_FILE, self.state.log)

    def learn(self) -> Iterator[float]:
        """Trains to the plan's end. After each checkpoint it yields the progress, from 0 to 1."""
        learner, state = self.learner, self.state
        progress = self.plan.progress(state.steps, state.seconds)
        if progress >= 1.0:
            return
        (self.folder / EVALUATION_FILE).unlink(missing_ok=True)  # a run that goes further outdates it
        learner.env.update(progress)
        learner.env.start()
        # TensorBoard hides what a killed process logged past its checkpoint.
        events = SummaryWriter(self.folder / TENSORBOARD_FOLDER, purge_step=state.steps + bool(state.log))
        bar = tqdm(
            desc=self.plan.id, total=1.0, initial=progress, bar_format=BAR_FORMAT, smoothing=0, disable=None
        )
        with events as board, bar:
            if not state.log:
                bar.set_postfix_str(self._validate({}, board))
                self._save()
                yield progress
            saved_at = state.seconds
            while progress < 1.0:
                learner.progress = progress
                learner.env.update(progress)
                readings = learner.learn_round()
                before, progress = progress, self._progress()
                due = self._validation_due(before, progress)
                if due:
                    bar.set_postfix_str(status := self._validate(readings, board), refresh=False)
                    if bar.disable:
                        print(f"{progress:4.0%} {state.seconds:5.0f} s, {status}", file=sys.stderr)
                if due or state.seconds - saved_at >= self.settings.checkpoint_seconds:
                    self._save()
                    saved_at = state.seconds
                    yield progress
                bar.update(progress - bar.n)

    def conclude(self) -> dict[str, Any]:
        """Evaluates the best checkpoint."""
        plan, state = self.plan.within(self.folder), self.state
        self._write_log(last_chance=True)
        episodes, threads = self.settings.evaluation_episodes, self.settings.threads
        with playing_on(threads):
            summary = evaluate(plan.id, self.folder, episodes, 0, plan.options, threads=threads).summary
        summary |= {"steps": state.steps, "seconds": state.seconds, "cpu_seconds": state.cpu_seconds}
        summary["steps_per_second"] = state.steps / state.seconds if state.seconds else None
        EVALUATION_FORMAT.write(self.folder / EVALUATION_FILE, summary | {"agent": plan.algo})
        return summary


@contextmanager
def opened_run(plan: Plan, folder: Path, device: str = "cpu", resume: bool = False) -> Iterator[Run]:
    """Claims a folder, and writes what describes the run."""
    fresh = not (resume and run_folder.holds_run(folder))
    if fresh:
        run_folder.require_unused(folder)
    run_folder.require_checkpoint_of_results(folder)
    run = Run(plan, folder, device)  # whatever is refused is refused before a folder is made
    with closing(run.learner.env), run_folder.claimed(folder):
        if fresh:
            run_folder.require_unused(folder)
        run_folder.keep_files(plan, folder, folder)
        run_folder.write_plan(folder, plan, str(run.learner.device))
        replace(run.learner.card(), options=plan.kept_options).write(folder)
        yield run


def train(plan: Plan, folder: Path, device: str = "cpu", resume: bool = False) -> dict[str, Any]:
    """Runs a plan to its end, and returns the best checkpoint's evaluation."""
    with opened_run(plan, folder, device, resume) as run:
        for _ in run.learn():
            pass
        return run.conclude()
