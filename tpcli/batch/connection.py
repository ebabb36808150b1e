"""Joining a Ray cluster."""

import logging
import os
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from subprocess import PIPE
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from tpcli.batch import local_ray
from tpcli.core import cores
from tpcli.core.errors import TpcliError

log = logging.getLogger(__name__)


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
        if local_ray.is_tested(ray.__version__):
            stack.enter_context(patch.object(ray._private.worker, "print_to_stdstream", _log_notice))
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
        patch.dict(os.environ, local_ray.environment()),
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


def _log_notice(notice: dict[str, Any], ignore_prefix: bool) -> None:
    """The first sentence says what happened; the rest is identifiers."""
    for text in notice["lines"]:
        log.info("Ray: %s", text.strip().partition("\n")[0].partition(". ")[0])
