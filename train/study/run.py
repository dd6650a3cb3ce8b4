"""One run of a study, as a worker does it."""

import os
import platform
import re
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from pocket_arcade.envs.core.vector import ArcadeVectorEnv
from pocket_arcade.evaluation.benchmark.entries import reason_of
from pocket_arcade.evaluation.benchmark.task_spec import TaskSpec
from pocket_arcade.evaluation.study.folder import RESULT_FILE, RESULT_FORMAT, Design, RunResult
from pocket_arcade.evaluation.worlds import make_worlds
from pocket_arcade.train.jobs.worker import Report
from pocket_arcade.train.study.task import Task, learn
from pocket_arcade.train.study.trainers import Trainer

_LIBRARIES = ("gymnasium", "numpy", "numba", "torch", "stable_baselines3", "sb3_contrib", "jax", "tensorflow")


def _processor() -> str:
    with suppress(OSError):  # on Linux, `platform` knows only the architecture
        if found := re.search(
            r"^model name\s*: (.*)", Path("/proc/cpuinfo").read_text("utf-8"), re.MULTILINE
        ):
            return found[1]
    return platform.processor() or platform.machine()


def machine() -> dict[str, str]:
    """The hardware, and the versions of the libraries that have been imported."""
    facts = {"pocket-arcade": version("pocket-arcade"), "python": platform.python_version()}
    facts |= {
        name: str(getattr(sys.modules[name], "__version__", "")) for name in _LIBRARIES if name in sys.modules
    }
    facts |= {"system": platform.platform(), "processor": _processor(), "cores": str(os.cpu_count())}
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        facts["gpu"] = torch.cuda.get_device_name()
    return facts


def _load_kernels(task: TaskSpec) -> None:
    """Otherwise a worker's first run would be charged for their compilation."""
    env: ArcadeVectorEnv[Any]
    with closing(make_worlds(task.id, 1, task.options)) as env:
        env.reset(seed=0)
        env.step(np.asarray(env.action_space.sample()))


@dataclass(frozen=True)
class StudyJob:
    """It leaves a result in its folder, also if the learner raises."""

    design: Design
    task: TaskSpec  # as it is stored
    seed: int
    load: Callable[[], Callable[[Task], Any]]  # the learner
    code: str

    def __call__(self, name: str, folder: Path, device: str) -> Iterator[Report]:
        try:
            learner, spec = self.load(), self.task.within(folder)
            _load_kernels(spec)
            if isinstance(learner, Trainer):
                learner.warm_up(spec, self.design.steps)
            curve, test = learn(learner, Task(self.design, spec, self.seed, folder))
            result = RunResult(
                self.code, curve[-1].steps, curve[-1].seconds, machine(), curve=curve, test=test
            )
        except (Exception, SystemExit) as error:  # a user's code can raise anything
            reason = reason_of(error) or type(error).__name__
            result = RunResult(self.code, machine=machine(), error=reason, traceback=traceback.format_exc())
        RESULT_FORMAT.write(folder / RESULT_FILE, result)
        yield Report(name, "finished")
