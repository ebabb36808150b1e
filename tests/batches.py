"""Running `tpcli segment` as a process of its own, in which the mishaps of tests/mishaps can happen."""

import os
import shutil
import signal
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import pytest

REPORTS = Path("reports")


def library(video, *names):
    for name in names:
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(video, Path("in", name))


def records(folder):
    return {str(path.relative_to(folder)): path.read_text() for path in Path(folder).rglob("*.tpcli.json")}


def reports(name):
    return (REPORTS / name).read_text().splitlines() if (REPORTS / name).exists() else []


@contextmanager
def started(*arguments, program=("-m", "tpcli", "segment"), **environment):
    if sys.platform == "win32":
        pytest.skip("the mishaps need POSIX signals")
    REPORTS.mkdir(exist_ok=True)
    signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores Ctrl-C, and so would its child
    places = os.pathsep.join(map(str, [Path(__file__).with_name("mishaps"), Path(__file__).parents[1]]))
    environment |= {"PYTHONPATH": places, "MISHAPS": str(REPORTS.absolute())}
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [sys.executable, *program, *map(str, arguments)]
    with subprocess.Popen(command, env=os.environ | environment, text=True, start_new_session=True, **pipes) as process:
        try:
            yield process
        finally:
            if process.poll() is None:
                for member in [*family(process), process]:
                    with suppress(psutil.NoSuchProcess):
                        member.kill()


def completed(*arguments, status=0, **environment):
    with started(*arguments, **environment) as process:
        out, errors = process.communicate(timeout=600)
    assert process.returncode == status, errors
    return out, errors


def family(process):
    return psutil.Process(process.pid).children(recursive=True)


def alive(member):
    with suppress(psutil.NoSuchProcess):
        return member.is_running() and member.status() != psutil.STATUS_ZOMBIE
    return False


def eventually(condition):
    """The limit only keeps a failure from hanging the tests."""
    for _ in range(3000):
        if condition():
            return True
        time.sleep(0.1)
    return False
