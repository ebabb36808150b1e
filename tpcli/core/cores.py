"""How many cores this process should keep busy, and how much memory and which GPUs it may use."""

import os
import shutil
import subprocess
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


def gpus() -> list[str]:
    """NVIDIA's, as CUDA names them. Asking torch would cost a process seconds and hundreds of megabytes."""
    if (visible := os.environ.get("CUDA_VISIBLE_DEVICES")) is not None:
        return [name for name in map(str.strip, visible.split(",")) if name not in ("", "-1")]
    if not (program := shutil.which("nvidia-smi")):
        return []
    lines = subprocess.run([program, "--list-gpus"], capture_output=True, text=True).stdout.splitlines()
    return [str(number) for number in range(sum(line.startswith("GPU ") for line in lines))]
