"""Joining a Ray cluster, or starting one on this machine that talks to nothing outside it."""

import logging
import os
import secrets
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Any
from unittest.mock import patch
from urllib.parse import urlsplit

from tpcli import cores
from tpcli.errors import TpcliError

QUIET: dict[str, Any] = {"logging_level": logging.CRITICAL, "log_to_driver": False}
OBJECT_STORE = 100 * 2**20  # bytes; Ray would set aside a third of the memory, and only records pass through it


class ClusterError(TpcliError):
    """A Ray cluster cannot be started, reached or used."""


@contextmanager
def connected(address: str, count: int | None = None) -> Iterator[Any]:
    """Yield the `ray` module, connected. A local cluster has room for at least `count` videos at once."""
    if find_spec("ray") is None:
        raise ClusterError("--ray needs Ray, which is not installed; in tpcli's folder, run: pip install '.[ray]'")
    with patch.dict(os.environ, _local_environment() if address == "local" else {}):
        import ray  # reads its switches from the environment now

        try:
            try:
                _start(ray, count) if address == "local" else _join(ray, address)
            except (OSError, ValueError, RuntimeError, ImportError, ray.exceptions.RayError) as error:
                raise ClusterError(f"--ray {address}: {' '.join(str(error).split())}") from error
            yield ray
        finally:
            ray.shutdown(**({"wait_for_processes": True} if address == "local" else {}))


def _local_environment() -> dict[str, str]:
    return {
        # Despite its name this works on Linux too: Ray listens on loopback, and does not find its own address by
        # opening a socket towards a public name server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Other users of the machine can reach loopback too. Without a token, Ray would save one in the home folder.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
    }


def _start(ray: Any, count: int | None) -> None:
    if ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        raise RuntimeError("Ray was imported before it could be confined to loopback")
    # Even with the dashboard and usage reports off, Ray's API server asks three clouds' metadata addresses where it
    # is. There is no switch for that, and nothing here needs the server. Looking for TPUs can ask Google's as well.
    with patch.object(ray._private.node.Node, "start_api_server"):
        ray.init(
            "local",
            num_cpus=max(cores.available(), count or 1),
            resources={"TPU": 0},
            object_store_memory=OBJECT_STORE,
            include_dashboard=False,
            _system_config={"enable_metrics_collection": False},
            **QUIET,
        )


def _join(ray: Any, address: str) -> None:
    if address != "auto":
        parts = urlsplit(address if "://" in address else f"//{address}")
        if not parts.hostname or not parts.port:
            raise ValueError("not an address; give local, auto, HOST:PORT or ray://HOST:PORT")
        try:  # Ray would keep trying for many minutes, in silence
            socket.create_connection((parts.hostname, parts.port), timeout=10).close()
        except OSError as error:
            raise ConnectionError(f"no cluster answers there ({error.strerror or error})") from error
    ray.init(address, **QUIET)
