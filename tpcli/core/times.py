"""Times as people type them, and the frames that they mean in one video."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable
from fractions import Fraction
from math import ceil
from typing import Literal, NamedTuple

from tpcli.core.errors import SettingError
from tpcli.core.record import Video
from tpcli.core.timecode import LABEL, Timecode

Time = str | int | float  # as typed; an int is frames and a float is seconds
Rate = str | int | float | Fraction  # frames a second

FRAMES = re.compile(r"(\d{1,12})f?")
SECONDS = re.compile(r"(\d{1,9}(?:\.\d*)?|\.\d+)s?")
NUMBER = r"(\d{1,9}(?:\.\d+)?)"
UNITS = re.compile(rf"(?:{NUMBER} ?h ?)?(?:{NUMBER} ?m(?:in)? ?)?(?:{NUMBER} ?s ?)?(?:{NUMBER} ?ms)?")
UNIT_SECONDS = (3600, 60, 1, 0.001)
RATE = re.compile(r"(\d{1,9}(?:\.\d{1,20}|/0*[1-9]\d{0,8})?) ?(?:fps)?")
HIGHEST_RATE = 1000
CLOCK = re.compile(r"(?:(\d{1,4}):(?=[0-5]\d:))?(\d{1,6}):([0-5]\d(?:\.\d+)?)")
FORMS = "frames (120), seconds (4.8s, 1m30s), clock time (00:00:04.800) or timecode (00:00:04:20)"
SLACK = 0.001  # seconds, to which Matroska and people round


class Amount(NamedTuple):
    unit: Literal["frames", "seconds", "timecode"]
    value: float = 0  # but for timecode, which depends on the video


def parse_time(time: Time) -> Amount:
    text = f"{time:f}" if isinstance(time, float) else str(time).strip().lower()
    if parts := FRAMES.fullmatch(text):
        return Amount("frames", int(parts[1]))
    if parts := SECONDS.fullmatch(text):
        return Amount("seconds", float(parts[1]))
    if parts := CLOCK.fullmatch(text):
        return Amount("seconds", int(parts[1] or 0) * 3600 + int(parts[2]) * 60 + float(parts[3]))
    if text and (parts := UNITS.fullmatch(text)):
        counts = (float(count) for count in parts.groups("0"))
        return Amount("seconds", sum(count * unit for count, unit in zip(counts, UNIT_SECONDS, strict=True)))
    if LABEL.fullmatch(text):
        return Amount("timecode")
    raise SettingError(f"{time!r} is not a time; give {FORMS}")


def parse_rate(rate: Rate) -> Fraction:
    """23.976, 23.98, 29.97 and their like mean the NTSC rates."""
    parts = RATE.fullmatch(str(rate).strip().lower())
    typed = Fraction(parts[1]).limit_denominator(100_000) if parts else Fraction(0)
    if not 0 < typed <= HIGHEST_RATE:
        raise SettingError(f"{rate!r} is not a frame rate; give one up to {HIGHEST_RATE}, as 25, 23.976 or 24000/1001")
    ntsc = Fraction(round(typed) * 1000, 1001)
    return ntsc if round(typed) % 6 == 0 and ntsc and abs(typed - ntsc) < 0.005 else typed


class Ruler:
    """Measures along one video. `time` gives a frame's seconds, and the video's end for one frame past the last."""

    def __init__(self, video: Video, time: Callable[[int], float]) -> None:
        self.video, self.time = video, time
        self._edges = range(video.frames + 1)

    def frame_at(self, moment: Time) -> int:
        """The first frame at or after a moment. Timecode is the video's own, so it need not count from zero."""
        if parse_time(moment).unit != "timecode":
            return self.after(0, moment)
        counter = self.video.counter
        ticks = (self._count(moment, counter) - counter.start) % counter.day
        if ticks > (counter.day + self.video.duration * self.video.rate) / 2:
            raise SettingError(f"{self.video.path}: {moment} is before its first frame, which is {counter.label(0)}")
        return self.after(0, self._ticks(ticks))

    def after(self, frame: int, length: Time) -> int:
        """The first edge that is at least `length` after `frame`; past the video's end if there is none."""
        unit, value = self._length(length)
        if unit == "frames":
            return frame + int(value)
        return bisect_left(self._edges, self.time(frame) + value - SLACK, frame, key=self.time)

    def within(self, frame: int, length: Time) -> int:
        """The last edge that is at most `length` after `frame`."""
        unit, value = self._length(length)
        if unit == "frames":
            return min(frame + int(value), self.video.frames)
        return bisect_right(self._edges, self.time(frame) + value + SLACK, key=self.time) - 1

    def before(self, frame: int, length: Time) -> int:
        """The last edge that is at least `length` before `frame`; negative if there is none."""
        unit, value = self._length(length)
        if unit == "frames":
            return frame - int(value)
        return bisect_right(self._edges, self.time(frame) - value + SLACK, 0, frame + 1, key=self.time) - 1

    def first_share(self, start: int, end: int, longest: Time) -> int:
        """Where the first part ends, if a segment is parted evenly into the fewest that are no longer than this."""
        latest = max(start + 1, self.within(start, longest))
        if self._length(longest).unit == "frames" or not self.video.variable_rate:
            return start + ceil((end - start) / ceil((end - start) / (latest - start)))
        whole, step = self.time(end) - self.time(start), self.time(latest) - self.time(start)
        return self.after(start, whole / max(1, ceil((whole - SLACK) / step)))

    def _length(self, length: Time) -> Amount:
        amount = parse_time(length)
        if amount.unit == "timecode":
            return parse_time(self._ticks(self._count(length, Timecode(self.video.rate))))
        return amount

    def _ticks(self, ticks: int) -> Time:
        return float(ticks / self.video.rate) if self.video.variable_rate else ticks

    def _count(self, label: Time, counter: Timecode) -> int:
        try:
            return counter.count(str(label).strip())
        except ValueError as error:
            raise SettingError(f"{self.video.path}: {error}") from error
