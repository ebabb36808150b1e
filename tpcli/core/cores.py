"""How many cores this process should keep busy, and how much memory it may use."""

import os
from pathlib import Path

from tpcli.core.errors import SettingError

CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def available() -> int:
    """`TPCLI_CORES` where it is set, as a batch does for its workers; otherwise all that the process may run on."""
    if given := os.environ.get("TPCLI_CORES"):
        if not given.isdecimal() or not 0 < int(given) < 10_000:
            raise SettingError(f"TPCLI_CORES must be a number of cores, not {given!r}")
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def memory() -> int:
    """Bytes, of the machine or of a Linux container on it. It is 0 where the system does not say."""
    machine = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") if hasattr(os, "sysconf") else 0
    limit = CONTAINER_LIMIT.read_text().strip() if CONTAINER_LIMIT.is_file() else ""
    return min(machine, int(limit)) if limit.isdecimal() else machine
