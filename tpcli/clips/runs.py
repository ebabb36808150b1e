"""Runs of frames that clips keep clear of: transitions, or blank frames."""

from bisect import bisect_right
from collections.abc import Iterable

from tpcli.core.content import Span


class Runs:
    """Runs that touch or overlap are one. An empty run holds no frame, but `room` ends at it."""

    def __init__(self, spans: Iterable[Span], frames: int) -> None:
        self._runs = [(0, 0)]
        for start, end in sorted([*spans, (frames, frames)]):
            if start <= self._runs[-1][1]:
                self._runs[-1] = (self._runs[-1][0], max(end, self._runs[-1][1]))
            else:
                self._runs.append((start, end))

    def trim(self, frames: range) -> range:
        """Without the runs at its two ends."""
        start = max(frames.start, self._runs[self._place(frames.start)][1])
        last_start, last_end = self._runs[self._place(frames.stop - 1)]
        return range(start, last_start if last_end >= frames.stop else frames.stop)

    def between(self, frames: range) -> list[range]:
        """The parts of it that no run covers."""
        places = range(self._place(frames.start), min(self._place(frames.stop - 1) + 1, len(self._runs) - 1))
        gaps = (self._gap_after(place) for place in places)
        parts = (range(max(gap.start, frames.start), min(gap.stop, frames.stop)) for gap in gaps)
        return [part for part in parts if part]

    def room(self, frame: int) -> range:
        """All that lies between the runs on each side of a frame that no run covers."""
        return self._gap_after(self._place(frame))

    def _place(self, frame: int) -> int:
        """That of the last run to start at or before the frame."""
        return bisect_right(self._runs, frame, key=lambda run: run[0]) - 1

    def _gap_after(self, place: int) -> range:
        return range(self._runs[place][1], self._runs[place + 1][0])
