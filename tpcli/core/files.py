"""Writing files so that a failure or a kill never leaves half of one under its real name."""

import errno
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from tpcli.core.errors import OutputError, TpcliError

DISK_FULL = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT)))
WRITER = "TPCLI_WRITER"  # names a process's unfinished files in place of its ID, which another machine cannot know


log = logging.getLogger(__name__)


def prepare_folder(folder: Path) -> None:
    """Create the folder and prove that it takes files, before any long work is spent on them."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except FileExistsError as error:
        raise OutputError(f"{folder}: cannot write there: it is a file, not a folder") from error
    except OSError as error:
        raise OutputError(f"{folder}: cannot write there: {error.strerror}") from error


@contextmanager
def writing_to(place: Path | str) -> Iterator[None]:
    """Name the place in an error of writing. ffmpeg tells of a full disk only in words, under its input's name."""
    try:
        yield
    except OSError as error:
        raise OutputError(f"{place}: cannot write there: {error.strerror}") from error
    except TpcliError as error:
        if cause := next((cause for cause in DISK_FULL if cause in str(error)), None):
            raise OutputError(f"{place}: cannot write there: {cause}") from error
        raise


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary name beside `path`, which takes its place if the block succeeds."""
    temporary = path.with_name(f".tpcli-{_digest(path.name)}-{_writer()}.part")
    try:
        yield temporary
        temporary.replace(path)
    except OSError as error:
        raise OutputError(f"{path}: cannot write: {error.strerror}") from error
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def scratch_folder(folder: Path, job: str) -> Iterator[Path]:
    """Yield an empty hidden folder inside `folder`, and remove it.

    The same job in another process waits for its turn, and clears away what a kill left there.
    """
    parent = folder / f".tpcli-{_digest(job)}.part"
    with writing_to(folder), locked(parent.with_suffix(".lock"), job):
        shutil.rmtree(parent, ignore_errors=True)
        try:
            (scratch := parent / _writer()).mkdir(parents=True)
            yield scratch
        finally:
            shutil.rmtree(parent, ignore_errors=True)


def remove_unfinished(folder: Path, writer: int | str) -> None:
    """Remove what `replacing` and `scratch_folder` left in or below `folder`, for a process that was killed."""
    with suppress(OSError):
        for path in list(folder.rglob(".tpcli-*.part")):
            if path.name.endswith(f"-{writer}.part"):
                path.unlink()
            elif (path / str(writer)).is_dir():
                shutil.rmtree(path, ignore_errors=True)
                path.with_suffix(".lock").unlink(missing_ok=True)


def write_bytes(path: Path, content: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(content)


def encoded(text: str) -> bytes:
    """UTF-8. A file name that is not valid in it gets question marks."""
    return text.encode("utf-8", "replace")


def write_text(path: Path, text: str) -> None:
    write_bytes(path, encoded(text))


def _writer() -> str:
    return os.environ.get(WRITER) or str(os.getpid())


def _digest(name: str) -> str:
    return hashlib.sha256(os.fsencode(name)).hexdigest()[:12]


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
