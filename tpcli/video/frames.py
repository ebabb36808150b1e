"""Decoding a video once into small frames with their true timestamps."""

import queue
import threading
from collections.abc import Generator, Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tpcli.errors import VideoError
from tpcli.video.decode import decode
from tpcli.video.display import Display, Size, Window
from tpcli.video.index import Index, decode_parts
from tpcli.video.probe import probe

THUMBNAIL: Size = (64, 36)
PICTURE: Size = (224, 128)
PICTURES_PER_SECOND = 8
BATCH_FRAMES = 128
BATCHES_AHEAD = 24  # enough to keep the decoder busy while torch is imported


class Frame(NamedTuple):
    number: int
    time: float  # seconds on the file's own clock, which need not start at zero
    duration: float
    thumbnail: np.ndarray  # [height, width, RGB], uint8
    picture: np.ndarray | None  # a larger copy, on PICTURES_PER_SECOND frames a second, if asked for
    jumped: bool = False  # whether the file's clock was reset before this frame
    square: np.ndarray | None = None  # for a model with its own image encoder, if asked for


@dataclass(frozen=True)
class Sizes:
    thumbnail: Size = THUMBNAIL
    picture: Size | None = None
    square: int | None = None  # pixels each way
    # Deblocking is a quarter of the decoding time. Without it errors build up until each keyframe, which is
    # faint in the thumbnail of a large picture and looks like a jump cut in that of a small one.
    deblock_below: int = 900_000  # pixels


@dataclass(frozen=True)
class Excerpt:
    """The part of a video to read. The default is all of it."""

    frames: range | None = None
    index: Index | None = None  # by which to reach `frames`
    window: Window | None = None


WHOLE = Excerpt()


def read_frames(path: Path, sizes: Sizes, excerpt: Excerpt = WHOLE) -> Generator[Frame]:
    """Yield every frame in presentation order, numbered from 0. None is repeated or dropped to fit a rate."""
    header = probe(path)
    small, large, squared = (Display(header, excerpt.window) for _ in range(3))
    deblock = (
        bool(excerpt.window or sizes.square) or header.width * header.height / header.pixel_aspect < sizes.deblock_below
    )
    if excerpt.frames is None:
        images = decode(path, header, deblock=deblock)
    else:
        images = decode_parts(path, header, [excerpt.frames], excerpt.index, deblock)
    number, last_slot, origin = -1, -1, Fraction(0)
    with closing(images):
        for number, (_, time, duration, image, jumped) in enumerate(images):
            if number == 0:
                origin = time
            slot = int((time - origin) * PICTURES_PER_SECOND)
            picture = large(image, sizes.picture) if sizes.picture and slot > last_slot else None
            last_slot = slot
            square = squared(image, (sizes.square, sizes.square)) if sizes.square else None
            yield Frame(number, float(time), float(duration), small(image, sizes.thumbnail), picture, jumped, square)
    if number < 0:
        raise VideoError(f"{path}: no frame of the part asked for could be decoded")


@contextmanager
def decoding(path: Path, sizes: Sizes, excerpt: Excerpt = WHOLE) -> Iterator[Iterator[list[Frame]]]:
    """Start decoding at once in another thread, a bounded way ahead, and yield the frames in batches."""
    ready: queue.Queue[list[Frame] | Exception] = queue.Queue(BATCHES_AHEAD)
    stop = threading.Event()

    def produce() -> None:
        try:
            with closing(read_frames(path, sizes, excerpt)) as frames:
                while not stop.is_set():
                    batch = list(islice(frames, BATCH_FRAMES))
                    ready.put(batch)
                    if not batch:
                        return
        except Exception as error:
            ready.put(error)

    def consume() -> Iterator[list[Frame]]:
        while batch := ready.get():
            if isinstance(batch, Exception):
                raise batch
            yield batch

    thread = threading.Thread(target=produce, daemon=True)
    thread.start()
    try:
        yield consume()
    finally:
        stop.set()
        with suppress(queue.Empty):
            ready.get_nowait()  # make room for the one batch that the thread may still put
        thread.join()
