"""Moving cuts to keyframes, where a stream copy can start and end."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterator, Sequence
from typing import Literal

from tpcli.core.times import Ruler

Direction = Literal["nearest", "inward", "outward"]

log = logging.getLogger(__name__)


class Keyframes:
    def __init__(self, frames: Sequence[int], ruler: Ruler) -> None:
        self._ruler, self._frames = ruler, sorted({0, *frames, ruler.video.frames})
        self._moves: set[tuple[int, int]] = set()

    def fit(self, frames: range, direction: Direction) -> range:
        if direction == "nearest":
            start, stop = self._nearest(frames.start), self._nearest(frames.stop)
        elif direction == "inward":
            start, stop = self._from(frames.start), self._until(frames.stop)
        else:
            start, stop = self._until(frames.start), self._from(frames.stop)
        self._moves |= {(frames.start, start), (frames.stop, stop)}
        return range(start, stop)

    def divide(self, frames: range, latest_end: Callable[[int], int]) -> Iterator[range]:
        """Each part is as long as it may be, and at least one GOP."""
        start = frames.start
        while start < frames.stop:
            end = max(self._until(latest_end(start)), self._from(start + 1))
            yield range(start, min(end, frames.stop))
            start = end

    def warn_of_moves(self) -> None:
        path, time = self._ruler.video.path, self._ruler.time
        for cut, frame in sorted(self._moves):
            if frame != cut:
                distance = (frame - cut, time(frame) - time(cut))
                log.warning("%s: the cut at frame %d moved to %d, by %+d frames (%+.3f s)", path, cut, frame, *distance)

    def _from(self, frame: int) -> int:
        return self._frames[bisect_left(self._frames, frame)]

    def _until(self, frame: int) -> int:
        return self._frames[bisect_right(self._frames, frame) - 1]

    def _nearest(self, frame: int) -> int:
        return min(self._until(frame), self._from(frame), key=lambda keyframe: abs(keyframe - frame))
