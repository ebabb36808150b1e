"""Letting one process at a time do a piece of work in a folder."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

log = logging.getLogger(__name__)


@contextmanager
def locked(path: Path, work: str) -> Iterator[None]:
    """Hold the lock file `path`, and say so if that means waiting. The system frees it if its holder is killed."""
    from filelock import FileLock, Timeout  # late, as it brings asyncio with it

    lock = FileLock(path)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        log.warning("%s: another tpcli is writing %s there; waiting for it", path.parent, work)
        lock.acquire()
    try:
        yield
    finally:
        with suppress(OSError):  # Windows cannot remove an open file
            path.unlink()  # filelock does not take a lock on a file that has lost its name
        lock.release()
