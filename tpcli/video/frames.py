"""Frames as the models get them: small copies of each decoded image, with its true timestamp."""

from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

import numpy as np
from av.video.reformatter import VideoReformatter

from tpcli.video.decode import Image, Unfiltered
from tpcli.video.display import Display, Size, Window
from tpcli.video.probe import Header

if TYPE_CHECKING:
    from torch import Tensor

Picture: TypeAlias = "np.ndarray | Tensor"  # [height, width, RGB], uint8; a tensor stays on the GPU that decoded it

THUMBNAIL: Size = (64, 36)
LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # of red, green and blue
SHARPNESS_SIDE, SHARPNESS_A_SECOND = 256, 2  # pixels on the longer side, and samples


class Frame(NamedTuple):
    number: int
    time: float  # seconds on the file's own clock, which need not start at zero
    duration: float
    thumbnail: Picture
    picture: "Picture | None" = None  # a larger copy, on a few frames a second, if asked for
    jumped: bool = False  # whether the file's clock was reset before this frame
    square: "Picture | None" = None  # for a model with its own image encoder, if asked for
    audio: np.ndarray | None = None  # mono samples from the end of the frame before to this one's, if asked for
    audio_damaged: bool = False  # whether sound has been lost by this frame
    audio_missing: bool = False  # whether the track has nothing here, so that `audio` is only zeros in its place
    sharpness: float | None = None  # on a few frames a second, if asked for


class Sampling(NamedTuple):
    size: Size
    per_second: int


@dataclass(frozen=True)
class Needs:
    """What one decode must give."""

    thumbnail: Size = THUMBNAIL
    pictures: Sampling | None = None
    square: int | None = None  # pixels each way
    audio_track: int | None = None  # counted from 0 among the audio streams that can be decoded
    sharpness: bool = False
    # Deblocking is up to a quarter of the decoding time. Without it errors build up until each keyframe, which is
    # faint in the thumbnail of a large picture and looks like a jump cut in that of a small one. So a small one
    # goes without it only on frames from which none is predicted.
    deblock_below: int | None = 640 * 360  # pixels; None takes no shortcut
    deblock_below_bytes: int = 0  # a frame, on average; a video that is compressed so hard counts as small

    def unfiltered(self, header: Header, excerpt: "Excerpt") -> Unfiltered:
        if excerpt.window or self.square or self.deblock_below is None:
            return "none"
        is_small = header.width * header.height / header.pixel_aspect < self.deblock_below
        is_starved = bool(header.bit_rate and header.bit_rate / header.rate < 8 * self.deblock_below_bytes)
        return "noref" if is_small or is_starved else "all"

    def audio_stream(self, header: Header) -> int | None:
        if self.audio_track is None or not header.audio_streams:
            return None
        return header.audio_streams[self.audio_track]


@dataclass(frozen=True)
class Excerpt:
    """The part of a video to read. The default is all of it."""

    frames: range | None = None
    window: Window | None = None
    pictures_from: int | None = None  # from this frame on, pictures are those that the whole video would give


WHOLE = Excerpt()


def scaled(
    images: Generator[Image],
    header: Header,
    needs: Needs,
    window: Window | None,
    origin: Fraction | None = None,
    previous: Fraction | None = None,
) -> Generator[Frame]:
    """A chunk that is not the first is told the times of the film's first frame, and of the one before its own."""
    small, large, squared = (Display(header, window) for _ in range(3))
    to_grey = VideoReformatter()
    measured_slot = None if previous is None or origin is None else _slot(previous, origin, SHARPNESS_A_SECOND)
    with closing(images):
        for number, time, duration, image, jumped in images:
            origin = time if origin is None else origin
            picture = None
            if needs.pictures and is_sampled(time, previous, origin, needs.pictures.per_second):
                picture = large(image, needs.pictures.size)
            square = squared(image, (needs.square, needs.square)) if needs.square else None
            frame = Frame(number, float(time), float(duration), small(image, needs.thumbnail), picture, jumped, square)
            if needs.sharpness and _slot(time, origin, SHARPNESS_A_SECOND) != measured_slot:
                measured_slot = _slot(time, origin, SHARPNESS_A_SECOND)
                size = size_for_sharpness(image.width, image.height)
                grey = to_grey.reformat(image, *size, "gray", interpolation="AREA", threads=1).to_ndarray()
                frame = frame._replace(sharpness=sharpness_of(grey))
            yield frame
            previous = time


def size_for_sharpness(width: int, height: int) -> Size:
    scale = SHARPNESS_SIDE / max(width, height)
    return max(3, round(width * scale)), max(3, round(height * scale))


def sharpness_of(grey: np.ndarray) -> float:
    """The root mean square of a grey picture's Laplacian, where white is 1."""
    grey = grey.astype(np.int16)
    rows = grey[1:-1:2]  # every other one is enough
    around = grey[:-2:2, 1:-1] + grey[2::2, 1:-1] + rows[:, :-2] + rows[:, 2:]
    laplacian = (around - 4 * rows[:, 1:-1]).astype(np.float32)
    return float(np.einsum("ij,ij", laplacian, laplacian) / laplacian.size) ** 0.5 / 255


def block_means(pictures: np.ndarray, across: int, down: int) -> np.ndarray:
    """From float [T, H, W] to [T, down * across]. The sides must divide evenly."""
    count, height, width = pictures.shape
    rows = np.einsum("nhw->nw", pictures.reshape(count * down, height // down, width))
    columns = np.eye(across, dtype=np.float32).repeat(width // across, 0) * (across * down / (height * width))
    return (rows @ columns).reshape(count, -1)


def is_sampled(time: Fraction, previous: Fraction | None, origin: Fraction, per_second: int) -> bool:
    """Time is divided into even slots, and the first frame of each gives a picture."""
    return previous is None or _slot(time, origin, per_second) > _slot(previous, origin, per_second)


def _slot(time: Fraction, origin: Fraction, per_second: int) -> int:
    """In whole numbers, as fractions are slow."""
    (ticks, unit), (first, first_unit) = time.as_integer_ratio(), origin.as_integer_ratio()
    return (ticks * first_unit - first * unit) * per_second // (unit * first_unit)
