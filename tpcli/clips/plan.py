"""Which frames each clip holds."""

import logging
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Literal, NamedTuple

from tpcli.clips.lengths import Lengths
from tpcli.clips.report import NO_CLIP
from tpcli.core.content import Span
from tpcli.core.record import RANGE, Record
from tpcli.core.settings import ClipSettings, Controls
from tpcli.core.times import Ruler

Direction = Literal["nearest", "inward", "outward"]


log = logging.getLogger(__name__)


class Planned(NamedTuple):
    """A segment's clips. It has several where blank frames part it, or a stream copy would be too long."""

    parts: list[range]
    no_clip: str | None = None  # why it, or a part of it, gets none


def plan_clips(
    record: Record, level: str, settings: ClipSettings, controls: Controls, ruler: Ruler, keyframes: Mapping[int, int]
) -> list[Planned]:
    """One entry for each exported segment. `keyframes` are for a stream copy, as `Keyframes` takes them."""
    planner = _Planner(record, level, settings, controls, ruler, keyframes)
    plans = [planner.plan(range(segment.start_frame, segment.end_frame)) for segment, _ in record.openings(level)]
    planner.keyframes.warn_of_moves()
    numbers = defaultdict(list)
    for number, plan in enumerate(plans, 1):
        if plan.no_clip:
            numbers[plan.no_clip, "a part of segment" if plan.parts else "segment"].append(str(number))
    for (cause, what), which in numbers.items():
        rank = logging.INFO if cause == "short" and controls.drop_short else logging.WARNING
        log.log(rank, "%s: no clip for %s %s: %s", record.video.path, what, ", ".join(which), NO_CLIP[cause])
    return plans


class _Planner:
    def __init__(
        self,
        record: Record,
        level: str,
        settings: ClipSettings,
        controls: Controls,
        ruler: Ruler,
        keyframes: Mapping[int, int],
    ) -> None:
        self.settings, self.ruler = settings, ruler
        self.lengths = Lengths(controls, ruler, settings.rate)
        self.keyframes, self.direction = Keyframes(keyframes, ruler), _direction(settings, controls)
        self.blank = Runs(_blank_runs(record, level) if "blank" in controls.drop else (), record.video.frames)
        self.transitions = Runs(_transitions(record, level) if settings.trim_transitions else (), record.video.frames)

    def plan(self, segment: range) -> Planned:
        parts = self.blank.between(segment)
        parts = [self._with_handles(part) for part in map(self._trimmed, parts) if part]
        if not parts:
            return Planned([], "trimmed")
        if self.settings.copy:
            moved = [self.keyframes.fit(part, self.direction) for part in parts]
            parts = [piece for part in moved for piece in self.keyframes.divide(part, self.lengths.latest_end)]
        if not parts:
            return Planned([], "keyframes")
        faults = {part: self.lengths.fault(part) for part in parts}  # handles can make two parts the same
        kept = [part for part, fault in faults.items() if not fault]
        return Planned(kept, next(filter(None, faults.values()), None))

    def _trimmed(self, frames: range) -> range:
        frames, trim = self.transitions.trim(frames), self.settings.trim
        if trim is None or not frames:
            return frames
        return range(self.ruler.after(frames.start, trim), self.ruler.before(frames.stop, trim))

    def _with_handles(self, frames: range) -> range:
        """They stop at the video's ends and at blank frames, and give way evenly to --max-length."""
        if self.settings.handles is None:
            return frames
        room = self.blank.room(frames.start)
        start = max(room.start, self.ruler.before(frames.start, self.settings.handles))
        stop = min(room.stop, self.ruler.after(frames.stop, self.settings.handles))
        while stop > self.lengths.latest_end(start) and (start, stop) != (frames.start, frames.stop):
            if frames.start - start > stop - frames.stop:
                start += 1
            else:
                stop -= 1
        return range(start, stop)


def _direction(settings: ClipSettings, controls: Controls) -> Direction:
    """A stream copy must not take back what was left out."""
    if settings.trim_transitions or settings.trim is not None or controls.drop:
        return "inward"
    if settings.handles is None:
        return "nearest"
    return "outward" if controls.max_length is None else "inward"


def _blank_runs(record: Record, level: str) -> list[Span]:
    """What lies beyond --start and --end was not looked at, and may be blank too."""
    assert record.content, "--drop refuses a record without it"
    return [*record.content.blank, *((b.frame, b.frame) for b in record.levels[level].boundaries if b.kind == RANGE)]


def _transitions(record: Record, level: str) -> list[Span]:
    """A shot's transition counts at every level, since an event, or a forced cut, may lie inside one."""
    frames, content = record.video.frames, record.content
    spans = [b.span for name in {level, "shot"} & record.levels.keys() for b in record.levels[name].boundaries]
    if content is None:
        cause = "no record says whether it opens or closes with a fade, so none is trimmed; segment it again"
        log.warning("%s: %s", record.video.path, cause)
        return spans
    return [*spans, (0, content.fade_in), (frames - content.fade_out, frames)]


class Keyframes:
    """Where a stream copy can start and end.

    In an open GOP, the last frames before a keyframe are decoded from it. A clip that holds them ends with it.
    """

    def __init__(self, leading: Mapping[int, int], ruler: Ruler) -> None:
        """`leading` has each keyframe, with the number of such frames before it."""
        self._ruler, self._leading = ruler, {0: 0, **leading, ruler.video.frames: 0}
        self._starts = sorted(self._leading)
        self._ends = sorted({end for key, count in self._leading.items() for end in (key - count, self._end_at(key))})
        self._moves: set[tuple[int, int]] = set()

    def fit(self, frames: range, direction: Direction) -> range:
        if direction == "nearest":
            start, stop = self._nearest(frames.start), self._nearest(frames.stop)
            stop = self._end_at(stop) if start < stop else stop
        elif direction == "inward":
            start, stop = _first_from(self._starts, frames.start), _last_until(self._ends, frames.stop)
        else:
            start, stop = _last_until(self._starts, frames.start), _first_from(self._ends, frames.stop)
        self._moves |= {(frames.start, start), (frames.stop, stop)}
        return range(start, stop)

    def divide(self, frames: range, latest_end: Callable[[int], int]) -> Iterator[range]:
        """Each part is as long as it may be, and at least one GOP."""
        start, end = frames.start, frames.start
        while max(end, limit := latest_end(start)) < frames.stop:
            last = _last_until(self._starts, limit)
            last = last if self._end_at(last) <= limit else _last_until(self._starts, last - 1)
            keyframe = max(last, _first_from(self._starts, start + 1))
            end = self._end_at(keyframe)
            if end > limit >= keyframe - self._leading[keyframe]:  # this GOP fits only without its last frames
                end = keyframe - self._leading[keyframe]
                self._moves.add((keyframe, end))
            yield range(start, min(end, frames.stop))
            start = keyframe
        if end < frames.stop:
            yield range(start, frames.stop)

    def warn_of_moves(self) -> None:
        path, time = self._ruler.video.path, self._ruler.time
        for cut, frame in sorted(self._moves):
            if frame != cut:
                distance = (frame - cut, time(frame) - time(cut))
                log.warning("%s: the cut at frame %d moved to %d, by %+d frames (%+.3f s)", path, cut, frame, *distance)

    def _end_at(self, keyframe: int) -> int:
        """The end of a clip that holds every frame before this keyframe."""
        return keyframe + 1 if self._leading[keyframe] else keyframe

    def _nearest(self, frame: int) -> int:
        around = _last_until(self._starts, frame), _first_from(self._starts, frame)
        return min(around, key=lambda keyframe: abs(keyframe - frame))


def _first_from(frames: list[int], frame: int) -> int:
    return frames[bisect_left(frames, frame)]


def _last_until(frames: list[int], frame: int) -> int:
    return frames[bisect_right(frames, frame) - 1]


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
