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

from tpcli.core.cores import available
from tpcli.core.errors import VideoError
from tpcli.video import chunks
from tpcli.video.decode import Decoder, Image, decode
from tpcli.video.display import Display, Size, Window
from tpcli.video.index import Index, decode_parts, read_index
from tpcli.video.packets import Irregular
from tpcli.video.probe import Header, probe

THUMBNAIL: Size = (64, 36)
PICTURE: Size = (224, 128)
PICTURES_PER_SECOND = 8
BATCH_FRAMES = 128
BATCHES_AHEAD = 24  # enough to keep the decoder busy while torch is imported
WITH_PICTURES_AHEAD = 2  # they take five times the room, and then the models are slower than the decoder anyway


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


def read_frames(path: Path, sizes: Sizes, excerpt: Excerpt = WHOLE, hardware: str | None = None) -> Generator[Frame]:
    """Yield every frame in presentation order, numbered from 0. None is repeated or dropped to fit a rate."""
    header, number = probe(path), -1
    small = header.width * header.height / header.pixel_aspect < sizes.deblock_below
    decoder = Decoder(small or bool(excerpt.window or sizes.square), available(), hardware)
    with closing(_read(path, header, sizes, excerpt, decoder)) as frames:
        for number, frame in enumerate(frames):
            yield frame._replace(number=number)
    if number < 0:
        raise VideoError(f"{path}: no frame of the part asked for could be decoded")


def _read(path: Path, header: Header, sizes: Sizes, excerpt: Excerpt, decoder: Decoder) -> Generator[Frame]:
    """In chunks where that is quicker. One pass, which can cope with damage, takes over if they meet any."""
    done = 0
    with suppress(Irregular):
        if divided := _in_chunks(path, header, sizes, excerpt, decoder):
            with closing(divided):
                for frame in divided:
                    yield frame
                    done += 1
            return
    if excerpt.frames is None:
        images = decode(path, header, decoder=decoder)
    else:
        images = decode_parts(path, header, [excerpt.frames], excerpt.index, decoder)
    with closing(_scaled(images, header, sizes, excerpt.window)) as frames:
        yield from islice(frames, done, None)


def _in_chunks(path: Path, header: Header, sizes: Sizes, excerpt: Excerpt, decoder: Decoder) -> Generator[Frame] | None:
    decoders = min(available(), chunks.MOST_DECODERS)
    if decoders == 1 or decoder.hardware or sizes.square or not chunks.worth_dividing(path, header):
        return None
    index = excerpt.index or read_index(path, header, strict=True)
    if not index or not (parts := chunks.divide(index, excerpt.frames or range(len(index)))):
        return None
    each, origin = decoder._replace(cores=available() // decoders), index.time(parts[0].start)

    def read(part: range) -> Generator[Frame]:
        before = _slot(index.time(part.start - 1), origin) if part != parts[0] else -1
        images = chunks.decode_chunk(path, header, part, index, each)
        return _scaled(images, header, sizes, excerpt.window, origin, before)

    return chunks.in_parallel(read, parts, decoders)


def _scaled(
    images: Generator[Image],
    header: Header,
    sizes: Sizes,
    window: Window | None,
    origin: Fraction | None = None,
    last_slot: int = -1,
) -> Generator[Frame]:
    """A chunk that is not the first is told the time of the film's first frame, and the slot of the one before it."""
    small, large, squared = (Display(header, window) for _ in range(3))
    with closing(images):
        for number, time, duration, image, jumped in images:
            origin = time if origin is None else origin
            slot = _slot(time, origin)
            picture = large(image, sizes.picture) if sizes.picture and slot > last_slot else None
            square = squared(image, (sizes.square, sizes.square)) if sizes.square else None
            yield Frame(number, float(time), float(duration), small(image, sizes.thumbnail), picture, jumped, square)
            last_slot = slot


def _slot(time: Fraction, origin: Fraction) -> int:
    """The first frame of each slot gives a picture."""
    return int((time - origin) * PICTURES_PER_SECOND)


@contextmanager
def decoding(
    path: Path, sizes: Sizes, excerpt: Excerpt = WHOLE, hardware: str | None = None
) -> Iterator[Iterator[list[Frame]]]:
    """Start decoding at once in another thread, a bounded way ahead, and yield the frames in batches."""
    ahead = WITH_PICTURES_AHEAD if sizes.picture or sizes.square else BATCHES_AHEAD
    ready: queue.Queue[list[Frame] | Exception] = queue.Queue(ahead)
    stop = threading.Event()

    def produce() -> None:
        try:
            with closing(read_frames(path, sizes, excerpt, hardware)) as frames:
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
