"""Decoding chunks of one film side by side, which costs less than one decoder whose threads wait on each other.

Each chunk starts at a keyframe and is checked against the index, so its frames are those of one pass.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import TypeVar

import numpy as np

from tpcli.video.decode import Decoder, Image, decode_opened
from tpcli.video.index import Index
from tpcli.video.packets import Irregular
from tpcli.video.probe import Header, Opened, open_video

T = TypeVar("T")

SHORTEST, LONGEST = 256, 2048  # frames; a chunk is held whole until its turn comes
MOST_DECODERS = 16  # each holds a chunk, and more would outrun a GPU
LARGEST_FRAME = 250_000  # bytes on average; past this, reading the file once more for its index is too dear


def worth_dividing(path: Path, header: Header) -> bool:
    frames = header.expected_frames or 0
    return frames >= 2 * SHORTEST and path.is_file() and path.stat().st_size < frames * LARGEST_FRAME


def divide(index: Index, frames: range) -> list[range]:
    """No chunks if keyframes are too rare."""
    edges = [frames.start]
    for keyframe in np.searchsorted(index.stamps, index.keyframes).tolist():
        if edges[-1] + SHORTEST <= keyframe < frames.stop:
            edges.append(keyframe)
    chunks = [range(start, stop) for start, stop in pairwise([*edges, frames.stop])]
    return chunks if max(map(len, chunks)) <= LONGEST else []


class ChunkDecoder:
    """Each thread opens the file only once, since an MP4's header grows with the film, and is read at each opening."""

    def __init__(self, path: Path, header: Header, index: Index, decoder: Decoder, files: ExitStack) -> None:
        """`files` closes what is opened."""
        self.path, self.header, self.index, self.decoder = path, header, index, decoder._replace(strict=True)
        self._files, self._opened = files, dict[int, Opened]()

    def images(self, chunk: range) -> Generator[Image]:
        """Raises `Irregular` at damage, or at a keyframe from which the frames do not all follow."""
        if (thread := threading.get_ident()) not in self._opened:
            self._opened[thread] = self._files.enter_context(open_video(self.path))
        entry = self.index.entry(chunk.start) if chunk.start else None
        stamps = self.index.stamps[chunk.start : chunk.stop].tolist()
        with closing(decode_opened(self.path, self._opened[thread], self.header, entry, self.decoder)) as images:
            own = dropwhile(lambda image: (image.frame.pts or 0) < stamps[0], images)
            for number, stamp in zip(chunk, stamps, strict=True):
                if (image := next(own, None)) is None or image.frame.pts != stamp:
                    raise Irregular
                yield Image(number, stamp * self.index.unit, image.duration, image.frame, image.jumped)


def in_parallel(read: Callable[[range], Generator[T]], chunks: list[range], decoders: int) -> Generator[T]:
    """Yield what `read` gives for each chunk in turn, with a bounded number of them read ahead."""
    started: deque[Future[list[T]]] = deque()
    abandoned = threading.Event()

    def gather(chunk: range) -> list[T]:
        with closing(read(chunk)) as items:
            return list(takewhile(lambda _: not abandoned.is_set(), items))

    with ThreadPoolExecutor(decoders) as pool:
        try:
            for chunk in chunks:
                started.append(pool.submit(gather, chunk))
                if len(started) > decoders + 1:  # so that one long chunk leaves no decoder idle
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()
        finally:
            abandoned.set()
