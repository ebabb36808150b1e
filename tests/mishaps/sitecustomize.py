"""Mishaps for the batch tests. With this folder on PYTHONPATH, every Python process of a batch runs this first.

A video's name says what befalls the worker that takes it. Each process reports into the folder $MISHAPS.
"""

import os
import resource
import signal
import sys
import time
from pathlib import Path

REPORTS = Path(os.environ["MISHAPS"])
LOOPBACK = ("127.0.0.1", "::1", "localhost")


def report(name, text=""):
    with (REPORTS / name).open("a") as file:
        file.write(f"{text}\n")


def first_time(name):
    happened = (REPORTS / name).exists()
    report(name, os.getpid())
    return not happened


def opening(name):
    if name.endswith(".mp4"):
        report("workers", f"{os.getpid()} {os.environ.get('TPCLI_CORES')}")
    if name.endswith("segfault.mp4"):
        report("segfault")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        os.kill(os.getpid(), signal.SIGSEGV)
    if name.endswith("killed.mp4") and first_time("killed"):
        os.kill(os.getpid(), signal.SIGKILL)
    if name.endswith("slow.mp4"):
        time.sleep(600)
    if name.endswith("stuck.mp4"):
        signal.signal(signal.SIGALRM, signal.SIG_IGN)
        time.sleep(600)
    if name.endswith("gpu.mp4"):
        from tpcli.core.errors import DeviceError

        raise DeviceError("the GPU failed")
    if name.endswith("bug.mp4"):
        raise ZeroDivisionError("unforeseen")


def reaching(host):
    if host not in LOOPBACK:
        report("outside", host)
        raise PermissionError(f"the tests stay on loopback, which {host} is not")


def watch(event, arguments):
    if event == "open":
        opening(str(arguments[0]))
    elif event == "os.rename" and str(arguments[1]).endswith("stalled.tpcli.json") and first_time("stalled"):
        for _ in range(6000):  # its record is written under a temporary name
            time.sleep(0.1)
    elif event in ("socket.connect", "socket.sendto") and isinstance(arguments[1], tuple):
        reaching(arguments[1][0])
    elif event in ("socket.getaddrinfo", "socket.gethostbyname"):
        reaching(arguments[0])


sys.addaudithook(watch)
