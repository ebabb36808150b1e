"""Finding the frame that a cell means."""

import logging
from bisect import bisect_left
from collections import Counter
from dataclasses import replace
from pathlib import Path

from tpcli.core.record import Video
from tpcli.core.timecode import DROP_FRAME_RATES, Timecode
from tpcli.cutlists.cells import TIMECODE
from tpcli.cutlists.entries import Entry, LineError, Moment

log = logging.getLogger(__name__)


class Clock:
    """A video's frames by number, time and timecode. Places outside the video continue at its rate."""

    def __init__(self, video: Video, times: list[float]) -> None:
        self.video, self._times, self._counter = video, times, video.counter

    def time(self, frame: int) -> float:
        inside = min(max(frame, 0), self.video.frames)
        return self._times[inside] + (frame - inside) / float(self.video.rate)

    def frame(self, moment: Moment) -> int:
        if moment.unit == "frames":
            return int(moment.value)
        if moment.unit == "seconds":
            return self._nearest(moment.value)
        tick = self._tick(moment)
        return self._nearest(float(tick / self.video.rate)) if self.video.variable_rate else tick

    def could_mean(self, moment: Moment, frame: int) -> bool:
        """Whether this frame, written in the cell's unit and rounded like it, might read as the cell does."""
        if self.frame(moment) == frame:
            return True
        if moment.unit == "timecode":
            return self.video.tick(frame, self.time(frame)) == self._tick(moment)
        error = self.time(frame) - moment.value
        if moment.hourless:
            error = (error + 1800) % 3600 - 1800
        return moment.unit == "seconds" and abs(error) <= moment.slack + 1e-6

    def follow(self, path: Path, entries: list[Entry]) -> None:
        """Count timecode as the list does, which need not be as the video does."""
        labelled = [(e, m) for e in entries for m in (*e.starts, *e.ends) if m.unit == "timecode"]
        if not labelled:
            return
        for entry, moment in labelled:
            _, minutes, seconds, frames = _fields(moment.text)
            if max(minutes, seconds) > 59 or frames >= self._counter.base:
                cause = f"{moment.name} is {moment.text}, which is no timecode at {float(self.video.rate):.5g} fps"
                raise LineError(entry.line, cause)
        first = labelled[0][0]
        drop = self._counter.drop_frame if first.drop_frame is None else first.drop_frame
        drop = self.video.rate in DROP_FRAME_RATES and (drop or any(";" in m.text for _, m in labelled))
        self._counter = Timecode(self.video.rate, drop)
        self._start_at(self._count(self.video.timecode or "00:00:00:00"))

        # Where frames and seconds agree, the timecode beside them shows where the count began.
        edges = [edge for entry in entries for edge in (entry.starts, entry.ends)]
        origins = Counter(origin for edge in edges if (origin := self._origin(edge)) is not None)
        own, moments = self._counter.label(0), [moment for edge in edges for moment in edge]
        for origin, votes in origins.most_common(1):
            if votes > max(1, origins.total() / 2):
                self._start_at(origin)
        # A list that lies wholly outside the video counts from a whole hour, as editors' timelines do.
        if all(m.unit == "timecode" and not 0 <= self.frame(m) <= self.video.frames for m in moments):
            hour, *_ = _fields(min(moments, key=self._tick).text)
            self._start_at(self._count(f"{hour:02}:00:00:00"))
        if self._counter.label(0) != own:
            log.warning("%s: its timecode counts from %s, and the video's from %s", path, self._counter.label(0), own)

    @property
    def _day(self) -> int:
        return self._count("23:59:59:00") + self._counter.base

    def _origin(self, edge: list[Moment]) -> int | None:
        if [moment.unit for moment in edge] != ["frames", "seconds", "timecode"]:
            return None
        frame = self.frame(edge[0])
        if not self.could_mean(edge[1], frame):
            return None
        return (self._count(edge[2].text) - self.video.tick(frame, self.time(frame))) % self._day

    def _start_at(self, count: int) -> None:
        self._counter = replace(self._counter, start=count)
        if count or self._counter.drop_frame or self.video.timecode:
            self.video = replace(self.video, timecode=self._counter.label(0))

    def _count(self, label: str) -> int:
        """Frames since midnight."""
        mark = ";" if self._counter.drop_frame else ":"
        label = "{:02}:{:02}:{:02}{mark}{:02}".format(*_fields(label.replace(".", ";")), mark=mark)
        return Timecode.starting_at(label, self.video.rate).start

    def _tick(self, moment: Moment) -> int:
        """Frames since the video's start, which may be before midnight."""
        tick = (self._count(moment.text) - self._counter.start) % self._day
        return tick - self._day if tick > (self._day + self.video.duration * self.video.rate) / 2 else tick

    def _nearest(self, time: float) -> int:
        if not 0 <= time <= self.video.duration:
            edge = 0 if time < 0 else self.video.frames
            return edge + round((time - self.time(edge)) * self.video.rate)
        after = bisect_left(self._times, time)
        return min(after - 1, after, key=lambda frame: round(abs(self.time(frame) - time), 6))


def _fields(label: str) -> list[int]:
    parts = TIMECODE.fullmatch(label)
    assert parts
    return [int(parts[index]) for index in (1, 2, 3, 5)]
