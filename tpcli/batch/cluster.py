"""Workers on a Ray cluster. Videos and results are on shared storage; only names and records travel."""

import io
import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager, redirect_stdout
from importlib.util import find_spec
from itertools import islice
from math import ceil
from subprocess import PIPE
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from uuid import uuid4

from tpcli.batch import local_ray
from tpcli.batch.pool import GRACE
from tpcli.batch.worker import Outcome, attempt
from tpcli.core import cores
from tpcli.core.errors import TpcliError
from tpcli.core.files import WRITER, remove_unfinished
from tpcli.results.processing import Plan
from tpcli.video.inputs import Input

TRIES = 3  # for a video whose worker or machine dies
CORES_EACH = 2  # one to decode and one for the models
RECOUNT = 10  # seconds between looks at the cluster's size while no video finishes


log = logging.getLogger(__name__)


class Share(NamedTuple):
    cores: int
    gpus: float
    videos: int  # submitted at any time


def run_on_ray(
    ray: Any, address: str, inputs: Sequence[Input], plan: Plan, count: int | None
) -> Generator[tuple[int, Outcome]]:
    """Yield each video's position and outcome, as they finish. `count` limits the videos that are worked on at once."""
    # A worker lives on between videos, with its models. Ray's own retries are silent, and endless for memory.
    task, plan = ray.remote(max_calls=0, max_retries=0)(_attempt), plan.absolute()
    waiting, running = enumerate(inputs), dict[Any, tuple[int, int, str]]()

    def submit(position: int, tries: int) -> None:
        given, writer = inputs[position].absolute(), uuid4().hex
        sized = task.options(num_cpus=share.cores, num_gpus=share.gpus)
        running[sized.remote(given, plan, share.cores, writer)] = position, tries, writer

    try:
        while True:
            share = divide([node["Resources"] for node in ray.nodes() if node["Alive"]], count, plan.settings.device)
            for position, _ in islice(waiting, max(0, share.videos - len(running))):
                submit(position, 1)
            if not running:
                return
            for finished in ray.wait(list(running), timeout=RECOUNT)[0]:
                position, tries, writer = running.pop(finished)
                try:
                    outcome = ray.get(finished)
                except ray.exceptions.RayError as error:
                    if plan.destination.folder:
                        remove_unfinished(plan.destination.folder / inputs[position].folder, writer)
                    failure = _failure(ray, error, inputs[position], address)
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


def _attempt(given: Input, plan: Plan, cores: int, writer: str) -> Outcome:
    os.environ.update({"TPCLI_CORES": str(cores), WRITER: writer})
    return attempt(given, plan)


def _failure(ray: Any, error: Exception, given: Input, address: str) -> str:
    """`attempt` returns its errors, so one that a task raises means that the worker cannot run it at all."""
    if isinstance(error, ray.exceptions.RayTaskError):
        cause = str(error).strip().splitlines()[-1]
        raise ClusterError(f"--ray {address}: a worker cannot run this tpcli; install it on every machine ({cause})")
    return f"{given.name}: its worker died ({type(error).__name__})"


class ClusterError(TpcliError):
    """A Ray cluster cannot be started, reached or used."""


@contextmanager
def connected(address: str, count: int | None) -> Iterator[Any]:
    """Yield the `ray` module, connected. A local cluster has room for at least `count` videos at once."""
    if find_spec("ray") is None:
        raise ClusterError("--ray needs Ray, which is not installed; in tpcli's folder, run: pip install '.[ray]'")
    with ExitStack() as stack:
        head = stack.enter_context(_local(max(cores.available(), count or 1))) if address == "local" else address
        import ray

        # Ray prints its notices on standard output, whatever it is told, where they would land among the results.
        stack.enter_context(redirect_stdout(_Notices()))
        stack.callback(ray.shutdown)
        try:
            if head != "auto":
                _knock(head)
            ray.init(head, logging_level=logging.CRITICAL, log_to_driver=False)
        except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
            raise ClusterError(f"--ray {address}: {' '.join(str(error).split())}") from error
        yield ray


@contextmanager
def _local(size: int) -> Iterator[str]:
    """Yield the address of a new cluster. It has a session of its own, out of reach of Ctrl-C."""
    command = [sys.executable, "-P", "-m", local_ray.__name__, str(size)]
    with (
        _environment(local_ray.environment()),
        tempfile.TemporaryFile("w+", errors="replace") as errors,
        subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=errors, text=True, start_new_session=True) as host,
    ):
        assert host.stdout
        try:
            if not (address := host.stdout.readline().strip()):
                status = host.wait()
                errors.seek(0)
                cause = errors.read().strip().rpartition("\n")[2] or f"exit status {status}"
                raise ClusterError(f"--ray local: Ray did not start ({cause})")
            yield address
        finally:
            host.communicate()  # after Ctrl-C, `Popen` alone would not wait for the cluster to end


def _knock(address: str) -> None:
    """Ray would try a dead address for many minutes, in silence."""
    parts = urlsplit(address if "://" in address else f"//{address}")
    if not parts.hostname or not parts.port:
        raise ValueError("not an address; give local, auto, HOST:PORT or ray://HOST:PORT")
    try:
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except OSError as error:
        raise ConnectionError(f"no cluster answers there ({error.strerror or error})") from error


@contextmanager
def _environment(variables: dict[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(before)


class _Notices(io.StringIO):
    def write(self, text: str) -> int:
        """The first sentence says what happened; the rest is identifiers."""
        if text.strip():
            log.info("Ray: %s", text.strip().partition("\n")[0].partition(". ")[0])
        return len(text)
