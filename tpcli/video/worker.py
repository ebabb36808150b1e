"""Decoding a long file in a process of its own.

In one process, decoders and models wait for the interpreter's lock several times a frame while cores stand idle.
"""

import logging
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from logging.handlers import QueueHandler
from queue import SimpleQueue
from subprocess import PIPE

from tpcli.core.cores import available
from tpcli.core.errors import VideoError, exit_cause
from tpcli.core.tuning import tune_decoder_process
from tpcli.video.file import VideoFile
from tpcli.video.frames import Excerpt, Frame, Needs
from tpcli.video.source import decoding

FEWEST_FRAMES = 2000  # that repay the start of a process
OWN_FILES = ("/dev/stdin", "/dev/fd", "/proc")  # where a name means another file in another process


def worth_a_process(video: VideoFile, excerpt: Excerpt) -> bool:
    frames = len(excerpt.frames) if excerpt.frames else video.header.expected_frames or 0
    must_stay = video.hardware or any(map(video.path.absolute().is_relative_to, OWN_FILES))
    return frames >= FEWEST_FRAMES and available() > 1 and not must_stay


@contextmanager
def decoding_in_worker(video: VideoFile, needs: Needs, excerpt: Excerpt) -> Iterator[Iterator[list[Frame]]]:
    """As `decoding`, with the same warnings and errors."""
    # The worker imports only from where this process does: -P adds no current folder. Ctrl-C does not reach its group.
    command = [sys.executable, "-P", "-m", __name__]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path), "OMP_NUM_THREADS": "1"}
    with subprocess.Popen(command, stdin=PIPE, stdout=PIPE, env=environment, process_group=0) as worker:
        assert worker.stdin
        try:
            with suppress(BrokenPipeError):  # if it has died already, `_receive` says so
                pickle.dump((video, needs, excerpt), worker.stdin)
                worker.stdin.flush()
            yield iter(lambda: _receive(worker, video), [])
        finally:
            worker.kill()
            with suppress(BrokenPipeError):
                worker.stdin.close()


def _receive(worker: subprocess.Popen[bytes], video: VideoFile) -> list[Frame]:
    assert worker.stdout
    try:
        records, video.ending, batch = pickle.load(worker.stdout)
    except (EOFError, pickle.UnpicklingError):
        worker.communicate()
        raise VideoError(f"{video.path}: its decoder died ({exit_cause(worker.returncode)})") from None
    for record in records:
        logging.getLogger(record.name).log(record.levelno, "%s", record.getMessage())
    if isinstance(batch, Exception):
        raise batch
    return batch


def _serve() -> None:
    video, needs, excerpt = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_follow_parent, daemon=True).start()
    logged: SimpleQueue[logging.LogRecord] = SimpleQueue()
    logging.getLogger("tpcli").addHandler(QueueHandler(logged))
    tune_decoder_process()

    def send(batch: list[Frame] | Exception) -> None:
        records = [logged.get() for _ in range(logged.qsize())]
        pickle.dump((records, video.ending, batch), sys.stdout.buffer, pickle.HIGHEST_PROTOCOL)
        sys.stdout.buffer.flush()

    try:
        with decoding(video, needs, excerpt) as batches:
            for batch in batches:
                send(batch)
        send([])
    except Exception as error:
        send(error)


def _follow_parent() -> None:
    """The pipe closes when the parent ends, even by a kill."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    with suppress(EOFError, BrokenPipeError):
        _serve()
    os._exit(0)
