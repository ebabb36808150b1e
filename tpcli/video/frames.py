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

import av
import numpy as np
from av.video.reformatter import VideoReformatter

from tpcli.errors import VideoError
from tpcli.video.probe import open_video, probe

Size = tuple[int, int]  # width, height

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


@dataclass(frozen=True)
class Sizes:
    thumbnail: Size = THUMBNAIL
    picture: Size | None = None
    # Deblocking is a quarter of the decoding time. Without it errors build up until each keyframe, which is
    # faint in the thumbnail of a large picture and looks like a jump cut in that of a small one.
    deblock_below: int = 900_000  # pixels


def read_frames(path: Path, sizes: Sizes) -> Generator[Frame]:
    """Yield every frame in presentation order. None is repeated or dropped to fit a rate."""
    small, large = VideoReformatter(), VideoReformatter()
    index, last_slot, origin = -1, -1, Fraction(0)
    for index, (image, time, duration) in enumerate(_decode(path, sizes.deblock_below)):
        if index == 0:
            origin = time
        slot = int((time - origin) * PICTURES_PER_SECOND)
        picture = _scale(large, image, sizes.picture) if sizes.picture and slot > last_slot else None
        last_slot = slot
        yield Frame(index, float(time), float(duration), _scale(small, image, sizes.thumbnail), picture)
    if index < 0:
        raise VideoError(f"{path}: no frame could be decoded")


def _decode(path: Path, deblock_below: int) -> Iterator[tuple[av.VideoFrame, Fraction, Fraction]]:
    """Yield full-size images with their times and durations. Times always increase."""
    tick = 1 / probe(path).rate
    with open_video(path) as (container, stream):
        stream.thread_type = "AUTO"
        if stream.width * stream.height >= deblock_below:
            stream.codec_context.options = {"skip_loop_filter": "all"}
        unit, previous = stream.time_base or tick, None
        try:
            for image in container.decode(stream):
                time = None if image.pts is None else image.pts * unit
                if time is None or (previous is not None and time <= previous):
                    time = Fraction(0) if previous is None else previous + tick
                yield image, time, image.duration * unit or tick
                previous = time
        except av.FFmpegError as error:
            raise VideoError(f"{path}: decoding failed near {float(previous or 0):.1f} s ({error.strerror})") from error


def _scale(reformatter: VideoReformatter, image: av.VideoFrame, size: Size) -> np.ndarray:
    return reformatter.reformat(image, *size, "rgb24", interpolation="AREA", threads=1).to_ndarray()


@contextmanager
def decoding(path: Path, sizes: Sizes) -> Iterator[Iterator[list[Frame]]]:
    """Start decoding at once in another thread, a bounded way ahead, and yield the frames in batches."""
    ready: queue.Queue[list[Frame] | Exception] = queue.Queue(BATCHES_AHEAD)
    stop = threading.Event()

    def produce() -> None:
        try:
            with closing(read_frames(path, sizes)) as frames:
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
