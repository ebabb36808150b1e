"""A Ray cluster on this machine that talks to nothing outside it.

This runs as a program, which prints the cluster's address and keeps it up until standard input closes. So the cluster
ends in good order however the batch ends; killed along with its owner, Ray leaves processes behind.
"""

import logging
import os
import secrets
import sys
from contextlib import redirect_stdout
from unittest.mock import patch

OBJECT_STORE = 100 * 2**20  # bytes; Ray would set aside a third of the memory, and only records pass through it


def environment() -> dict[str, str]:
    """For the cluster and whoever joins it. Ray reads these when it is imported."""
    return {
        # Despite its name this works on Linux too: Ray listens on loopback, and does not find its own address by
        # opening a socket towards a public name server.
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",
        "RAY_USAGE_STATS_ENABLED": "0",
        # Other users of the machine can reach loopback too. Without a token, Ray would save one in the home folder.
        "RAY_AUTH_MODE": "token",
        "RAY_AUTH_TOKEN": os.environ.get("RAY_AUTH_TOKEN") or secrets.token_hex(32),
    }


def host(cores: int) -> None:
    os.environ.update(environment())
    import ray

    if ray._private.ray_constants.ENABLE_RAY_CLUSTER:
        sys.exit("this version of Ray cannot be confined to loopback")
    owner = sys.stdout
    # Even with the dashboard and usage reports off, Ray's API server asks three clouds' metadata addresses where it
    # is. There is no switch for that, and nothing here needs the server. Looking for TPUs can ask Google's as well.
    with patch.object(ray._private.node.Node, "start_api_server"), redirect_stdout(sys.stderr):
        try:
            ray.init(
                "local",
                num_cpus=cores,
                resources={"TPU": 0},
                object_store_memory=OBJECT_STORE,
                include_dashboard=False,
                logging_level=logging.CRITICAL,
                log_to_driver=False,
                _system_config={"enable_metrics_collection": False},
            )
            print(ray.get_runtime_context().gcs_address, file=owner, flush=True)
            sys.stdin.read()
        finally:
            ray.shutdown(wait_for_processes=True)


if __name__ == "__main__":
    host(int(sys.argv[1]))
