"""Decoding chunks of one film side by side, which costs less than one decoder whose threads wait on each other.

Each chunk starts at a keyframe and is checked against the index, so its frames are those of one pass.
"""

import threading
from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import dropwhile, pairwise, takewhile
from pathlib import Path
from typing import TypeVar

import numpy as np

from tpcli.video.decode import Decoder, Image, decode
from tpcli.video.index import Index
from tpcli.video.packets import Irregular
from tpcli.video.probe import Header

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


def decode_chunk(path: Path, header: Header, chunk: range, index: Index, decoder: Decoder) -> Generator[Image]:
    """Raises `Irregular` at damage, or at a keyframe from which the frames do not all follow."""
    entry = index.entry(chunk.start) if chunk.start else None
    with closing(decode(path, header, entry, decoder._replace(strict=True))) as images:
        own = dropwhile(lambda image: (image.frame.pts or 0) < index.stamps[chunk.start], images)
        for number in chunk:
            if (image := next(own, None)) is None or image.frame.pts != index.stamps[number]:
                raise Irregular
            yield image._replace(number=number, time=index.time(number))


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
                if len(started) > decoders:
                    yield from started.popleft().result()
            while started:
                yield from started.popleft().result()
        finally:
            abandoned.set()
