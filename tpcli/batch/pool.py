"""Workers on this machine.

The standard library's pools hang or give up when a worker dies, and cannot say which video it had. Here each worker
has a pipe of its own and one video at a time.
"""

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Generator, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection, wait

from tpcli.batch.worker import Outcome, attempt
from tpcli.core import cores
from tpcli.core.errors import TpcliError, exit_cause
from tpcli.core.files import remove_unfinished
from tpcli.core.time_limit import STUCK_STATUS, overdue
from tpcli.results.processing import Plan
from tpcli.video.inputs import Input

GRACE = 10  # seconds for a worker to remove its unfinished files
# Without --jobs: the videos that repay a worker's start, the bytes that it is allowed, and the most workers.
VIDEOS_EACH, MEMORY_EACH, MOST_BY_DEFAULT = 4, 2 * 2**30, 8


def run_here(inputs: Sequence[Input], plan: Plan, count: int | None) -> Generator[tuple[int, Outcome]]:
    """Yield each video's position and outcome, as they finish."""
    waiting, busy = enumerate(inputs), dict[Connection, tuple[_Worker, int]]()
    workers = [
        _Worker(plan, share)
        for share in shares(min(count or usual_count(len(inputs)), len(inputs)), plan.settings.device)
    ]

    def employ(worker: _Worker) -> None:
        if entry := next(waiting, None):
            busy[worker.give(entry[1])] = worker, entry[0]
        else:
            worker.dismiss()

    try:
        for worker in workers:
            employ(worker)
        while busy:
            ready = wait(list(busy))
            for pipe in [pipe for pipe in busy if pipe in ready]:
                worker, position = busy.pop(pipe)
                outcome = worker.receive(inputs[position])
                employ(worker)
                yield position, outcome
    finally:
        for worker in workers:
            worker.dismiss()
        for worker in workers:
            worker.join()


def usual_count(videos: int) -> int:
    """One worker a core keeps every decoder busy between short videos. A few videos do better with all cores each."""
    return max(1, min(cores.available(), videos // VIDEOS_EACH, cores.memory() // MEMORY_EACH, MOST_BY_DEFAULT))


def shares(count: int, device: str) -> list[dict[str, str]]:
    """The environment that gives each worker its part of the cores, and one of the GPUs where there are several."""
    each, spare = divmod(cores.available(), count)
    gpus = cores.gpus() if count > 1 and device in ("auto", "cuda") else []
    return [
        dict.fromkeys(("TPCLI_CORES", "OMP_NUM_THREADS"), str(max(1, each + (number < spare))))
        | ({"CUDA_VISIBLE_DEVICES": gpus[number % len(gpus)]} if len(gpus) > 1 else {})
        for number in range(count)
    ]


class _Worker:
    """A process that is started for its first video, and again after it has died."""

    def __init__(self, plan: Plan, environment: dict[str, str]) -> None:
        self._plan, self._environment = plan, environment
        self._process: multiprocessing.process.BaseProcess | None = None

    def give(self, given: Input) -> Connection:
        if self._process is None:
            self._start()
        with suppress(OSError):  # if it has just died, `receive` says so
            self._pipe.send(given)
        return self._pipe

    def receive(self, given: Input) -> Outcome:
        try:
            outcome = self._pipe.recv()
        except (EOFError, OSError):
            assert self._process and self._process.pid
            pid, status = self._process.pid, self.join()
            if self._plan.destination.folder:
                remove_unfinished(self._plan.destination.folder / given.folder, pid)
            if status == STUCK_STATUS and self._plan.timeout:
                return Outcome(overdue(given.name, self._plan.timeout))
            return Outcome(TpcliError(f"{given.name}: its worker died ({exit_cause(status)})"))
        if outcome.gpu_failed:  # after many of CUDA's errors, only a new process can use the GPU
            self.dismiss()
            self.join()
        return outcome

    def dismiss(self) -> None:
        if self._process:
            self._process.terminate()

    def join(self) -> int:
        """Wait for the process to end, and return its exit status."""
        if self._process is None:
            return 0
        self._process.join(GRACE)
        self._process.kill()
        self._process.join()
        status, self._process = self._process.exitcode, None
        self._pipe.close()
        return status or 0

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")  # a fork would copy the progress bar's thread in mid-step
        self._pipe, far_end = context.Pipe()
        process = context.Process(target=_serve, args=(far_end, self._plan, self._environment))
        # Ctrl-C reaches every process of the terminal. Workers inherit deafness to it, and are dismissed from here.
        before = signal.signal(signal.SIGINT, signal.SIG_IGN)
        try:
            process.start()
            self._process = process
        finally:
            signal.signal(signal.SIGINT, before)
            far_end.close()


def _serve(pipe: Connection, plan: Plan, environment: dict[str, str]) -> None:
    os.environ.update(environment)
    signal.signal(signal.SIGTERM, _unwind)
    threading.Thread(target=_follow_parent, daemon=True).start()
    with suppress(SystemExit, EOFError, ConnectionError):
        while True:
            pipe.send(attempt(pipe.recv(), plan))
    os._exit(128 + signal.SIGTERM)  # nothing is left to tidy, and unloading torch is slow


def _unwind(number: int, frame: object) -> None:
    """Leave through the `finally` blocks that remove unfinished files, and let no second signal cut those short."""
    signal.signal(number, signal.SIG_IGN)
    sys.exit()


def _follow_parent() -> None:
    """A parent that is killed cannot dismiss its workers."""
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE)
    os._exit(1)
