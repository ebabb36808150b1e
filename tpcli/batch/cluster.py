"""Workers on a Ray cluster. Videos and results are on shared storage; only names and records travel."""

import logging
import os
from collections.abc import Generator, Sequence
from itertools import islice
from math import ceil
from typing import Any, NamedTuple
from uuid import uuid4

from tpcli.batch.connection import ClusterError, connected
from tpcli.batch.jobs import Job
from tpcli.batch.plan import Plan
from tpcli.batch.pool import GRACE
from tpcli.batch.work import Outcome, attempt
from tpcli.core.errors import TpcliError
from tpcli.core.files import WRITER, remove_unfinished

TRIES = 3  # for a video whose worker or machine dies
CORES_EACH = 2  # one to decode and one for the models
RECOUNT = 10  # seconds between looks at the cluster's size while no video finishes

log = logging.getLogger(__name__)


class Share(NamedTuple):
    cores: int
    gpus: float
    videos: int  # submitted at any time


def run_on_ray(jobs: Sequence[Job], plan: Plan, address: str, count: int | None) -> Generator[tuple[int, Outcome]]:
    """Yield each job's position and outcome, as they finish. `count` limits the videos that are worked on at once."""
    with connected(address, count) as ray:
        # A worker lives on between videos, with its models. Ray's own retries are silent, and endless for memory.
        task, plan = ray.remote(max_calls=0, max_retries=0)(_attempt), plan.absolute()
        waiting, running = enumerate(jobs), dict[Any, tuple[int, int, str]]()

        def submit(position: int, tries: int) -> None:
            job, writer = jobs[position].absolute(), uuid4().hex
            sized = task.options(num_cpus=share.cores, num_gpus=share.gpus)
            running[sized.remote(job, plan, share.cores, writer)] = position, tries, writer

        try:
            while True:
                share = divide([node["Resources"] for node in ray.nodes() if node["Alive"]], count, plan.device)
                for position, _ in islice(waiting, max(0, share.videos - len(running))):
                    submit(position, 1)
                if not running:
                    return
                for finished in ray.wait(list(running), timeout=RECOUNT)[0]:
                    position, tries, writer = running.pop(finished)
                    try:
                        outcome = ray.get(finished)
                    except ray.exceptions.RayError as error:
                        if plan.out:
                            remove_unfinished(plan.out / jobs[position].folder, writer)
                        failure = _failure(ray, error, jobs[position], address)
                        if tries < TRIES:
                            log.warning("%s; trying again", failure)
                            submit(position, tries + 1)
                            continue
                        outcome = Outcome(TpcliError(f"{failure}, in the last of {TRIES} tries"))
                    yield position, outcome
        finally:
            for unfinished in running:
                ray.cancel(unfinished)  # interrupts the worker, which removes its unfinished files
            if running:
                ray.wait(list(running), num_returns=len(running), timeout=GRACE)


def divide(machines: Sequence[dict[str, float]], count: int | None, device: str) -> Share:
    """What each video gets of machines with these resources. With GPUs about, only their machines are used."""
    with_gpus = [machine for machine in machines if machine.get("GPU")] if device in ("auto", "cuda") else []
    used = [machine for machine in with_gpus or machines if machine.get("CPU", 0) >= 1]
    if not used:  # a cluster that scales on demand starts machines for the videos that wait
        return Share(CORES_EACH, float(device == "cuda"), count or 1)
    sizes = [int(machine["CPU"]) for machine in used]
    cores = max(1, min(min(sizes), sum(sizes) // count if count else CORES_EACH))
    slots = sum(size // cores for size in sizes)
    # Ray fills a GPU before it starts on the next, so a video takes as much of one as still leaves every core busy.
    gpus = 0.0
    if with_gpus:
        sharing = ceil(min(slots, count or slots) / sum(machine["GPU"] for machine in used))
        gpus = 10_000 // sharing / 10_000  # Ray counts in ten-thousandths
    # Twice as many as fit, so that no worker waits for this process, and a cluster that can grow sees the demand.
    return Share(cores, gpus, count or 2 * slots)


def _attempt(job: Job, plan: Plan, cores: int, writer: str) -> Outcome:
    os.environ.update({"TPCLI_CORES": str(cores), WRITER: writer})
    return attempt(job, plan)


def _failure(ray: Any, error: Exception, job: Job, address: str) -> str:
    """`attempt` returns its errors, so one that a task raises means that the worker cannot run it at all."""
    if isinstance(error, ray.exceptions.RayTaskError):
        cause = str(error).strip().splitlines()[-1]
        raise ClusterError(f"--ray {address}: a worker cannot run this tpcli; install it on every machine ({cause})")
    return f"{job.video}: its worker died ({type(error).__name__})"
