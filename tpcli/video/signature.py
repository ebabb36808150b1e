"""A video in tiny pictures, by which its segments are known again at another size, frame rate or quality."""

from collections.abc import Sequence

import numpy as np

from tpcli.core.content import Signature
from tpcli.core.record import Record
from tpcli.video.file import VideoFile
from tpcli.video.frames import LUMA, WHOLE, Excerpt, Frame, Needs, block_means
from tpcli.video.source import decoding

ROWS_A_SECOND = 8
GREY_SIZE, COLOUR_SIZE = (32, 18), (4, 3)  # width, height
GREY_COLUMNS = GREY_SIZE[0] * GREY_SIZE[1]
COLUMNS = GREY_COLUMNS + 3 * COLOUR_SIZE[0] * COLOUR_SIZE[1]


def rows_of(signature: Signature) -> np.ndarray:
    """uint8 [rows, COLUMNS]. A row is the mean of an eighth of a second: a grey picture, then a smaller one in RGB."""
    return np.frombuffer(signature.pictures, np.uint8).reshape(-1, COLUMNS)


def signature_of(record: Record) -> Signature:
    """A record that was read from a file has none, so its video is decoded for it."""
    if record.content and record.content.signature:
        return record.content.signature
    file, builder = VideoFile.of(record.video), SignatureBuilder()
    with decoding(file, Needs(), Excerpt(range(*record.part)) if record.part else WHOLE) as batches:
        for frames in batches:
            builder.push(frames, np.stack([frame.thumbnail for frame in frames]))
    return builder.signature()._replace(start=file.timeline.time(record.part[0]) if record.part else 0.0)


class SignatureBuilder:
    def __init__(self) -> None:
        self._rows = bytearray()
        self._origin: float | None = None
        # The row in progress: the sum of its frames, each weighted by the time that it is shown, and of those weights.
        self._sum, self._weight = np.zeros(COLUMNS), 0.0

    def push(self, frames: Sequence[Frame], thumbnails: np.ndarray) -> None:
        """`thumbnails` are those of the frames, as uint8 [T, H, W, RGB]."""
        self._origin = frames[0].time if self._origin is None else self._origin
        times = np.array([(frame.time, frame.time + frame.duration) for frame in frames]) - self._origin
        starts, ends = (times * ROWS_A_SECOND - len(self._rows) // COLUMNS).T
        rows = np.arange(max(0, int(ends[-1])) + 1)[:, None]
        weights = (np.minimum(ends, rows + 1) - np.maximum(starts, rows)).clip(min=0)  # [rows, T]
        sums, totals = weights @ _reduced(thumbnails), weights.sum(1)
        sums[0] += self._sum
        totals[0] += self._weight
        self._append(sums[:-1], totals[:-1])
        self._sum, self._weight = sums[-1], totals[-1]

    def signature(self) -> Signature:
        if self._weight > 0.01 or not self._rows:
            self._append(self._sum[None], np.array([self._weight]))
        return Signature(bytes(self._rows))

    def _append(self, sums: np.ndarray, weights: np.ndarray) -> None:
        self._rows += (sums / weights.clip(min=1e-9)[:, None]).round().astype(np.uint8).tobytes()


def _reduced(thumbnails: np.ndarray) -> np.ndarray:
    """[T, COLUMNS]."""
    pictures = thumbnails.astype(np.float32)
    colours = [block_means(pictures[..., channel], *COLOUR_SIZE) for channel in range(3)]
    return np.hstack([block_means(pictures @ LUMA, *GREY_SIZE), *colours])
