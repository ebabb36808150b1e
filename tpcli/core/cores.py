"""How many cores this process should keep busy."""

import os

from tpcli.core.errors import SettingError


def available() -> int:
    """`TPCLI_CORES` where it is set, as a batch does for its workers; otherwise all that the process may run on."""
    if given := os.environ.get("TPCLI_CORES"):
        if not given.isdecimal() or not 0 < int(given) < 10_000:
            raise SettingError(f"TPCLI_CORES must be a number of cores, not {given!r}")
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
