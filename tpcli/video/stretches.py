"""Decoding stretches of one film side by side. Each starts at a keyframe, so the frames are those of one pass."""

from collections import deque
from collections.abc import Callable, Generator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import pairwise
from typing import TypeVar

import numpy as np

from tpcli.video.index import Index

T = TypeVar("T")

SHORTEST, LONGEST = 512, 2048  # frames; a stretch is held whole until its turn comes
MOST_DECODERS = 4  # more would outrun the models


def count_decoders(cores: int) -> int:
    return max(1, min(MOST_DECODERS, cores // 2))


def divide(index: Index, frames: range) -> list[range]:
    """No stretches if keyframes are too rare."""
    edges = [frames.start]
    for keyframe in np.searchsorted(index.stamps, index.keyframes).tolist():
        if edges[-1] + SHORTEST <= keyframe < frames.stop:
            edges.append(keyframe)
    stretches = [range(start, stop) for start, stop in pairwise([*edges, frames.stop])]
    return stretches if max(map(len, stretches)) <= LONGEST else []


def side_by_side(read: Callable[[range], list[T]], stretches: list[range], decoders: int) -> Generator[T]:
    """Yield what `read` gives for each stretch in turn, with a bounded number of them read ahead."""
    started: deque[Future[list[T]]] = deque()
    with ThreadPoolExecutor(decoders) as pool:
        for stretch in stretches:
            started.append(pool.submit(read, stretch))
            if len(started) > decoders:
                yield from started.popleft().result()
        while started:
            yield from started.popleft().result()
