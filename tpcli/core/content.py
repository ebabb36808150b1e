"""What the picture does apart from its edits: where it is blank or still, its fades at each end, and its measures."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

Span = tuple[int, int]  # frames [start, end)

MOST = 0.9  # the share of a segment that makes all of it blank or static
MEASURES = ("brightness", "motion", "sharpness")
SQUARES = [byte**2 for byte in range(256)]


class Measures(NamedTuple):
    """Each has a byte for each frame. A value, from 0 to 1, is (byte / 255) squared, so small ones are exact too."""

    first_frame: int
    brightness: bytes
    motion: bytes  # since the frame before
    sharpness: bytes

    def means(self, start: int, end: int) -> dict[str, float]:
        """Empty if none of these frames was measured."""
        start, end = max(start - self.first_frame, 0), min(end - self.first_frame, len(self.brightness))
        if start >= end:
            return {}
        parts = self.brightness[start:end], self.motion[start + 1 : end], self.sharpness[start:end]
        return dict(zip(MEASURES, map(_mean, parts), strict=True))


class Signature(NamedTuple):
    """A video in tiny pictures, by which duplicates are found. `video/signature.py` gives their layout."""

    pictures: bytes
    start: float = 0.0  # in seconds since the video's first frame


@dataclass(frozen=True)
class Content:
    blank: tuple[Span, ...] = ()  # runs of frames that are one flat colour, and shots that are nearly black
    static: tuple[Span, ...] = ()  # runs of frames that each show one unchanging picture, and shots that barely move
    fade_in: int = 0  # frames at the start, up to the end of an opening fade
    fade_out: int = 0  # frames at the end, from the start of a closing fade
    measures: Measures | None = field(default=None, compare=False, repr=False)  # records up to 0.2 have none
    signature: Signature | None = field(default=None, compare=False, repr=False)  # if asked for; it is not saved

    def is_blank(self, start: int, end: int) -> bool:
        return sum(overlaps(self.blank, start, end)) >= MOST * (end - start)

    def is_static(self, start: int, end: int) -> bool:
        return max(overlaps(self.static, start, end), default=0) >= MOST * (end - start)


def overlaps(runs: Sequence[Span], start: int, end: int) -> list[int]:
    first = bisect_right(runs, start, key=lambda run: run[1])
    last = bisect_right(runs, end - 1, key=lambda run: run[0])
    return [min(end, stop) - max(start, begin) for begin, stop in runs[first:last]]


def _mean(stored: bytes) -> float:
    """To four places. The review page does the same sum, in the same order."""
    return int(sum(map(SQUARES.__getitem__, stored)) * 10_000 / (255**2 * max(len(stored), 1)) + 0.5) / 10_000
