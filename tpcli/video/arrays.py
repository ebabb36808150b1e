"""A video that a caller hands over as RGB arrays or tensors, one for each frame."""

from collections.abc import Generator, Iterable
from fractions import Fraction
from itertools import chain
from typing import Any

import av
import numpy as np

from tpcli.core.errors import VideoError
from tpcli.core.record import ARRAYS
from tpcli.video.decode import Image
from tpcli.video.frames import Excerpt, Frame, Needs, scaled
from tpcli.video.probe import UPRIGHT, Header, check_size
from tpcli.video.streamed import Streamed


class Arrays(Streamed):
    """The first frame is taken at once. Each is copied as it comes, so the caller may fill one buffer again."""

    def __init__(self, arrays: Iterable[Any], rate: Fraction) -> None:
        super().__init__(ARRAYS)
        self._frames = (self._converted(number, array) for number, array in enumerate(arrays))
        first = next(self._frames, None)
        if first is None:
            raise VideoError(f"{self.path}: there are none")
        self._first = first
        self.header = Header(
            container="arrays",
            stream=0,
            rate=rate,
            expected_frames=None,
            timecode=None,
            width=first.width,
            height=first.height,
            pixel_aspect=Fraction(1),
            matrix=UPRIGHT,
        )

    def _read(self, needs: Needs, excerpt: Excerpt) -> Generator[Frame]:
        return scaled(self._images(), self.header, needs, excerpt.window)

    def _images(self) -> Generator[Image]:
        width, height, tick = self.header.width, self.header.height, 1 / self.header.rate
        for number, frame in enumerate(chain([self._first], self._frames)):
            if (frame.width, frame.height) != (width, height):
                size = f"{frame.width}x{frame.height}"
                raise VideoError(f"{self.path}: frame {number} is {size}, and those before it are {width}x{height}")
            yield Image(number, number * tick, tick, frame, False)

    def _converted(self, number: int, given: Any) -> av.VideoFrame:
        if not hasattr(given, "shape"):
            raise VideoError(f"{self.path}: frame {number} is of type {type(given).__name__}, not an array or a tensor")
        shape, kind = list(given.shape), str(given.dtype).removeprefix("torch.")
        if len(shape) != 3 or shape[2] != 3 or 0 in shape or kind != "uint8":
            raise VideoError(f"{self.path}: frame {number} is {kind} {shape}; give uint8 [height, width, 3], in RGB")
        check_size(self.path, shape[1], shape[0])
        array = given.cpu().numpy() if hasattr(given, "cpu") else given
        return av.VideoFrame.from_ndarray(np.array(array, order="C"), "rgb24")
