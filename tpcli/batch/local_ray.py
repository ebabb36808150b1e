"""A Ray cluster on this machine that talks to nothing outside it.

This runs as a program, which prints the cluster's address and keeps it up until standard input closes. So the cluster
ends in good order however the batch ends; killed along with its owner, Ray leaves processes behind.
"""

import logging
import os
import secrets
import sys
from contextlib import redirect_stdout

# Ray has no public setting that stops its API server from asking the clouds' metadata addresses where it is. Before
# raising this, read in the new version's source that all that `environment` and `host` rely on still holds.
TESTED_RAY = "2.61"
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

    if not ray.__version__.startswith(f"{TESTED_RAY}."):
        advice = f"run: pip install 'ray=={TESTED_RAY}.*'"
        sys.exit(f"only Ray {TESTED_RAY} is known to stay on this machine, and this is {ray.__version__}; {advice}")
    # The API server starts even with the dashboard and usage reports off, and nothing here needs it.
    ray._private.node.Node.start_api_server = lambda *arguments, **options: None
    owner = sys.stdout
    with redirect_stdout(sys.stderr):
        try:
            ray.init(
                "local",
                num_cpus=cores,
                resources={"TPU": 0},  # looking for them can ask Google's metadata address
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
