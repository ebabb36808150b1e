"""The one way in which frames reach the models: from a source, in batches."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import islice
from typing import Protocol

from tpcli.core.cores import available
from tpcli.video.frames import WHOLE, Excerpt, Frame, Needs

BATCH_SIZE = 128  # frames
BATCHES_AHEAD = 24  # enough to keep the decoder busy while torch is imported
WITH_PICTURES_AHEAD = 20  # they take two to five times the room
PATIENCE = 1  # seconds for a source that may block to stop, after which its thread is left waiting
WITH_SQUARES_AHEAD = 2  # ResNet-50 is far slower than the decoder anyway


class FrameSource(Protocol):
    may_block: bool  # whether its next frame may never come

    def frames(self, needs: Needs, excerpt: Excerpt = WHOLE) -> Generator[Frame]:
        """Yield every frame in presentation order, numbered from 0. None is repeated or dropped to fit a rate."""


@contextmanager
def decoding(source: FrameSource, needs: Needs, excerpt: Excerpt = WHOLE) -> Iterator[Iterator[list[Frame]]]:
    """Yield the frames in batches. On one core a second thread would only push the first out of the cache."""
    if available() > 1:
        with _decoding_ahead(source, needs, excerpt) as batches:
            yield batches
    else:
        with closing(source.frames(needs, excerpt)) as frames:
            yield iter(lambda: list(islice(frames, BATCH_SIZE)), [])


@contextmanager
def _decoding_ahead(source: FrameSource, needs: Needs, excerpt: Excerpt) -> Iterator[Iterator[list[Frame]]]:
    """Decode in another thread, a bounded way ahead.

    The caller waits for the first batch. Were it to import torch meanwhile, reading the index would take six times as
    long, as each packet would wait for the interpreter, and no decoder could start.
    """
    ahead = WITH_SQUARES_AHEAD if needs.square else WITH_PICTURES_AHEAD if needs.pictures else BATCHES_AHEAD
    ready: queue.Queue[list[Frame] | Exception] = queue.Queue(ahead)
    stop = threading.Event()

    def produce() -> None:
        try:
            with closing(source.frames(needs, excerpt)) as frames:
                while not stop.is_set():
                    batch = list(islice(frames, BATCH_SIZE))
                    ready.put(batch)
                    if not batch:
                        return
        except Exception as error:
            ready.put(error)

    def consume(batch: list[Frame] | Exception) -> Iterator[list[Frame]]:
        while batch:
            if isinstance(batch, Exception):
                raise batch
            yield batch
            batch = ready.get()

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume(ready.get())
    finally:
        stop.set()
        with suppress(queue.Empty):
            ready.get_nowait()  # make room for the one batch that the thread may still put
        thread.join(PATIENCE if source.may_block else None)
