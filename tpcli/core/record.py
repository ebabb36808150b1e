"""The record: everything found in one video, and its JSON form.

Frames count from 0 as decoded, ranges exclude their end, and times are seconds since the first frame.
"""

import json
from array import array
from dataclasses import asdict, dataclass, field
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

from tpcli.core.content import Content
from tpcli.core.errors import RecordError
from tpcli.core.timecode import Timecode

FORMAT_VERSION = 1
LEVELS = ("shot", "event", "scene")
SUFFIX = ".tpcli.json"
ACTIONS = ("set", "removed", "confirmed")
LARGEST_RECORD = 64 * 2**20  # bytes


@dataclass(frozen=True)
class Video:
    path: Path
    frames: int
    rate: Fraction
    duration: float
    timecode: str | None  # of the first frame, where the file states one
    origin: float  # the first frame's timestamp on the file's own clock
    variable_rate: bool  # whether a frame lies more than half a frame from where `rate` would put it
    fingerprint: str
    clock_jumps: bool = False  # whether the file's clock is reset on the way, as in recordings joined end to end

    @property
    def counter(self) -> Timecode:
        return Timecode.starting_at(self.timecode, self.rate)

    def tick(self, frame: int, time: float) -> int:
        """The frame count that timecode gives this moment. At a variable rate it must go by the clock."""
        return round(time * self.rate) if self.variable_rate else frame


@dataclass(frozen=True)
class Boundary:
    frame: int  # the first of the new segment, or the middle of `span`
    time: float
    score: float
    kind: str
    span: tuple[int, int]  # the frames that belong to neither segment


@dataclass(frozen=True)
class Segment:
    start_frame: int
    end_frame: int
    start: float
    end: float
    # These describe it, and take no part in telling two segments apart. None where the record has no `content`.
    blank: bool | None = field(default=None, compare=False)
    static: bool | None = field(default=None, compare=False)
    title: str | None = field(default=None, compare=False)


class Correction(NamedTuple):
    """What a person did to the boundary at a frame. A move is one removed and one set."""

    frame: int
    action: str  # one of ACTIONS


class Coherence(NamedTuple):
    """A model's coherence score, from 0 to 1, at each of its positions."""

    frames: "array[int]"  # the first of the segment that would start there
    times: "array[float]"
    scores: "array[float]"


@dataclass(frozen=True)
class Level:
    model: str
    threshold: float
    boundaries: tuple[Boundary, ...]
    dropped: tuple[int, ...] = ()  # the first frames of segments that exports and clips leave out
    candidates: tuple[Boundary, ...] = ()  # those that scored below the threshold
    titles: tuple[tuple[int, str], ...] = ()  # of segments, by their first frames
    corrections: tuple[Correction, ...] = ()
    reviewed: bool = False  # whether a person has been through the level, even if nothing needed correcting
    coherence: Coherence | None = field(default=None, compare=False, repr=False)  # it is not saved


@dataclass(frozen=True)
class Record:
    video: Video
    levels: dict[str, Level]
    asked: str  # the level last asked for, or "all"
    content: Content | None = None

    @property
    def asked_levels(self) -> tuple[str, ...]:
        return tuple(name for name in LEVELS if name in self.levels) if self.asked == "all" else (self.asked,)

    def segments(self, level: str) -> list[Segment]:
        """The segments between a level's boundaries. They cover the video with no gap."""
        inner = [(boundary.frame, boundary.time) for boundary in self.levels[level].boundaries]
        edges = [(0, 0.0), *inner, (self.video.frames, self.video.duration)]
        spans = {boundary.frame: boundary.span for boundary in self.levels[level].boundaries}
        titles, segments = dict(self.levels[level].titles), []
        for (first, start), (last, end) in pairwise(edges):
            blank, static = self._content_of(first, last, spans)
            segments.append(Segment(first, last, start, end, blank, static, titles.get(first)))
        return segments

    def _content_of(self, first: int, last: int, spans: dict[int, tuple[int, int]]) -> tuple[bool | None, bool | None]:
        """Whether a segment is blank, and whether static, going by its frames outside transitions and fades."""
        if self.content is None:
            return None, None
        start = max(first, spans.get(first, (0, 0))[1], self.content.fade_in)
        end = min(last, spans.get(last, (last, last))[0], self.video.frames - self.content.fade_out)
        if start >= end:
            start, end = first, last
        return self.content.is_blank(start, end), self.content.is_static(start, end)

    def openings(self, level: str) -> list[tuple[Segment, Boundary | None]]:
        """Each segment that is not dropped, with the boundary that opens it."""
        pairs = zip(self.segments(level), [None, *self.levels[level].boundaries], strict=True)
        dropped = set(self.levels[level].dropped)
        return [(segment, boundary) for segment, boundary in pairs if segment.start_frame not in dropped]

    def to_json(self) -> str:
        rate = self.video.rate
        video = asdict(self.video) | {"path": str(self.video.path), "rate": f"{rate.numerator}/{rate.denominator}"}
        stored = {"format_version": FORMAT_VERSION, "video": video, "asked": self.asked}
        stored["levels"] = {name: self._stored_level(name) for name in self.levels}
        if self.content:
            stored["content"] = asdict(self.content)
        return json.dumps(stored) + "\n"

    def _stored_level(self, name: str) -> dict[str, Any]:
        """Titles are stored with their segments."""
        level = self.levels[name]
        return {
            "model": level.model,
            "threshold": level.threshold,
            "boundaries": [asdict(boundary) for boundary in level.boundaries],
            "dropped": level.dropped,
            "segments": [asdict(segment) for segment in self.segments(name)],
            "candidates": [asdict(candidate) for candidate in level.candidates],
            "corrections": [correction._asdict() for correction in level.corrections],
            "reviewed": level.reviewed,
        }


def read_record(path: str | PathLike[str]) -> Record:
    path = Path(path)
    try:
        if path.exists() and not path.is_file():
            raise RecordError(f"{path}: not a regular file")
        if path.stat().st_size > LARGEST_RECORD:
            raise RecordError(f"{path}: larger than a record may be ({LARGEST_RECORD // 2**20} MB)")
        stored = json.loads(path.read_bytes())
        if int(stored["format_version"]) > FORMAT_VERSION:
            raise RecordError(f"{path}: a newer tpcli wrote this record; upgrade to read it")
        record = _parse(stored)
        listed = {
            name: [(int(s["start_frame"]), int(s["end_frame"])) for s in stored["levels"][name]["segments"]]
            for name in record.levels
        }
    except OSError as error:
        raise RecordError(f"{path}: {error.strerror}") from error
    except KeyError as error:
        raise RecordError(f"{path}: not a tpcli record: it lacks {error}") from error
    except (ValueError, TypeError, AttributeError, ArithmeticError, RecursionError) as error:
        raise RecordError(f"{path}: not a tpcli record: {error}") from error
    for name in record.levels:
        for segment in record.segments(name):
            if not (segment.start_frame < segment.end_frame and segment.start < segment.end):
                raise RecordError(
                    f"{path}: the {name} boundary at frame {segment.start_frame} is out of order or past the end"
                )
        if outside := [c.frame for c in record.levels[name].candidates if not 0 < c.frame < record.video.frames]:
            raise RecordError(f"{path}: the {name} candidate at frame {outside[0]} lies outside the video")
        if stray := set(record.levels[name].dropped) - {s.start_frame for s in record.segments(name)}:
            raise RecordError(f"{path}: it drops a {name} at frame {min(stray)}, where none starts")
        edges = [(s.start_frame, s.end_frame) for s in record.segments(name)]
        if edges != listed[name]:
            raise RecordError(f"{path}: its {name} segments and boundaries disagree; change both or neither")
    return record


def _parse(stored: dict[str, Any]) -> Record:
    video = stored["video"]
    record = Record(
        Video(
            path=Path(video["path"]),
            frames=int(video["frames"]),
            rate=Fraction(video["rate"]),
            duration=float(video["duration"]),
            timecode=video["timecode"],
            origin=float(video["origin"]),
            variable_rate=bool(video["variable_rate"]),
            fingerprint=str(video["fingerprint"]),
            clock_jumps=bool(video.get("clock_jumps")),
        ),
        {name: _parse_level(stored["levels"][name]) for name in LEVELS if name in stored["levels"]},
        stored["asked"],
        _parse_content(stored["content"]) if stored.get("content") else None,
    )
    if record.video.counter.rate <= 0:  # making the counter checks the timecode too
        raise ValueError("its frame rate is not positive")
    if not record.levels or not set(record.asked_levels) <= set(record.levels):
        raise ValueError(f"it lacks the level {record.asked!r}")
    return record


def _parse_level(stored: dict[str, Any]) -> Level:
    corrections = tuple(Correction(int(c["frame"]), c["action"]) for c in stored.get("corrections", ()))
    if unknown := [correction.action for correction in corrections if correction.action not in ACTIONS]:
        raise ValueError(f"a correction's action is one of {', '.join(ACTIONS)}, not {unknown[0]!r}")
    return Level(
        model=str(stored["model"]),
        threshold=float(stored["threshold"]),
        boundaries=tuple(map(_parse_boundary, stored["boundaries"])),
        dropped=tuple(int(frame) for frame in stored.get("dropped", ())),
        candidates=tuple(map(_parse_boundary, stored.get("candidates", ()))),
        titles=tuple((int(s["start_frame"]), str(s["title"])) for s in stored["segments"] if s.get("title")),
        corrections=corrections,
        reviewed=bool(stored.get("reviewed")),
    )


def _parse_boundary(stored: dict[str, Any]) -> Boundary:
    start, end = stored["span"]
    frame, time, score = int(stored["frame"]), float(stored["time"]), float(stored["score"])
    return Boundary(frame, time, score, str(stored["kind"]), (int(start), int(end)))


def _parse_content(stored: dict[str, Any]) -> Content:
    blank, static = (tuple((int(start), int(end)) for start, end in stored[name]) for name in ("blank", "static"))
    return Content(blank, static, int(stored["fade_in"]), int(stored["fade_out"]))
