"""Runs jobs in processes on this machine. Each writes straight into its folder.

`ProcessPoolExecutor` will not do: one killed worker breaks all its tasks, and it cannot stop a running one.
"""

import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import suppress
from multiprocessing.connection import wait
from pathlib import Path
from types import ModuleType
from typing import Any

from tqdm import tqdm

from pocket_arcade.evaluation.processes import follow_parent
from pocket_arcade.train.jobs.worker import LOST, WAIT_SECONDS, Job, Report
from pocket_arcade.train.runs.threads import usable_cores

MAX_WINDOWS_WORKERS = 60  # Windows waits on no more pipes at once


def _serve(pipe: Any, folder: Path, device: str) -> None:
    """A worker takes one job after another, since it has torch and the kernels loaded already."""
    follow_parent()
    tqdm.set_lock(threading.RLock())  # its own is a semaphore, which a killed worker would leak
    sys.stdout = sys.stderr  # the caller's may be JSON
    with suppress(EOFError, ConnectionError):
        while True:
            name, job = pipe.recv()
            try:
                for report in job(name, folder / name, device):
                    pipe.send(report)
            except OSError as error:  # such as a full disk, which every other job would meet too
                pipe.send(error)
            except Exception as error:
                pipe.send(Report(name, "crashed", message=f"{type(error).__name__}: {error}"))


class _Worker:
    def __init__(self, folder: Path, device: str) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy torch's threads and CUDA's state
        self.device, self.job_name = device, ""
        self.pipe, far_end = context.Pipe()
        self._process = context.Process(target=_serve, args=(far_end, folder, device), daemon=True)
        # The process inherits both, so that Ctrl-C during its imports prints no traceback, and so that
        # NumPy does not start a thread for every core in each worker.
        handler, variables = signal.signal(signal.SIGINT, signal.SIG_IGN), dict(os.environ)
        os.environ.setdefault("OMP_NUM_THREADS", "1")
        # A worker would run the caller's script again, which need not guard against that.
        script, sys.modules["__main__"] = sys.modules["__main__"], ModuleType("__main__")
        try:
            self._process.start()
        finally:
            sys.modules["__main__"] = script
            signal.signal(signal.SIGINT, handler)
            if "OMP_NUM_THREADS" not in variables:
                del os.environ["OMP_NUM_THREADS"]
        far_end.close()

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()


def worker_devices(device: str, jobs: int | None, threads: int) -> list[str]:
    """The device of each worker. Workers take the GPUs in turn, and by default one each."""
    import torch

    from pocket_arcade.train.runs.loop import find_device

    if (kind := find_device(device).type) == "cuda":
        gpus = torch.cuda.device_count()
        return [f"cuda:{number % gpus}" for number in range(jobs or gpus)]
    return [kind] * (jobs or max(usable_cores() // threads, 1))


class ProcessPool:
    """The `Workers` of one machine. A process starts when it is first needed, and again if it dies."""

    def __init__(self, folder: Path, devices: list[str]) -> None:
        self._folder = folder
        self._unused = devices[: MAX_WINDOWS_WORKERS if os.name == "nt" else None]
        self._workers: list[_Worker] = []
        self.capacity = len(self._unused)

    def start(self, name: str, job: Job) -> None:
        worker = next((worker for worker in self._workers if not worker.job_name), None)
        if worker is None:
            self._workers.append(worker := _Worker(self._folder, self._unused.pop(0)))
        worker.job_name = name
        with suppress(OSError):  # `reports` finds a worker that has died
            worker.pipe.send((name, job))

    def reports(self) -> Iterator[Report]:
        busy: dict[Any, _Worker] = {worker.pipe: worker for worker in self._workers if worker.job_name}
        for worker in map(busy.__getitem__, wait(list(busy), WAIT_SECONDS)):
            try:
                report = worker.pipe.recv()
            except (EOFError, OSError):
                report = Report(worker.job_name, "crashed", message=LOST)
            if isinstance(report, OSError):
                raise report
            if report.status == "crashed":
                worker.stop()
                self._workers.remove(worker)
                self._unused.append(worker.device)
            elif report.status != "running":
                worker.job_name = ""
            yield report

    def close(self) -> None:
        for worker in self._workers:
            worker.stop()
