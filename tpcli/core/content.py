"""What the picture does apart from its edits: where it is blank, where it stands still, and its fades at each end."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass

Span = tuple[int, int]  # frames [start, end)

MOST = 0.9  # the share of a segment that makes all of it blank or static


@dataclass(frozen=True)
class Content:
    blank: tuple[Span, ...] = ()  # runs of frames that are black, or any flat colour
    static: tuple[Span, ...] = ()  # runs of frames that each show one unchanging picture
    fade_in: int = 0  # frames at the start, up to the end of an opening fade
    fade_out: int = 0  # frames at the end, from the start of a closing fade

    def is_blank(self, start: int, end: int) -> bool:
        return sum(_overlaps(self.blank, start, end)) >= MOST * (end - start)

    def is_static(self, start: int, end: int) -> bool:
        return max(_overlaps(self.static, start, end), default=0) >= MOST * (end - start)


def _overlaps(runs: Sequence[Span], start: int, end: int) -> list[int]:
    first = bisect_right(runs, start, key=lambda run: run[1])
    last = bisect_right(runs, end - 1, key=lambda run: run[0])
    return [min(end, stop) - max(start, begin) for begin, stop in runs[first:last]]
