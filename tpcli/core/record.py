"""The record: everything found in one video, and its JSON form.

Frames count from 0 as decoded, ranges exclude their end, and times are seconds since the first frame.
"""

import json
from dataclasses import asdict, dataclass
from fractions import Fraction
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

from tpcli.core.errors import RecordError
from tpcli.core.timecode import Timecode

FORMAT_VERSION = 1
LEVELS = ("shot", "event", "scene")
SUFFIX = ".tpcli.json"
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


@dataclass(frozen=True)
class Level:
    model: str
    threshold: float
    boundaries: tuple[Boundary, ...]
    dropped: tuple[int, ...] = ()  # the first frames of segments that exports and clips leave out


@dataclass(frozen=True)
class Record:
    video: Video
    levels: dict[str, Level]
    asked: str  # the level last asked for, or "all"

    @property
    def asked_levels(self) -> tuple[str, ...]:
        return tuple(name for name in LEVELS if name in self.levels) if self.asked == "all" else (self.asked,)

    def segments(self, level: str) -> list[Segment]:
        """The segments between a level's boundaries. They cover the video with no gap."""
        inner = [(boundary.frame, boundary.time) for boundary in self.levels[level].boundaries]
        edges = [(0, 0.0), *inner, (self.video.frames, self.video.duration)]
        return [Segment(first, last, start, end) for (first, start), (last, end) in pairwise(edges)]

    def openings(self, level: str) -> list[tuple[Segment, Boundary | None]]:
        """Each segment that is not dropped, with the boundary that opens it."""
        pairs = zip(self.segments(level), [None, *self.levels[level].boundaries], strict=True)
        dropped = set(self.levels[level].dropped)
        return [(segment, boundary) for segment, boundary in pairs if segment.start_frame not in dropped]

    def to_json(self) -> str:
        rate = self.video.rate
        video = asdict(self.video) | {"path": str(self.video.path), "rate": f"{rate.numerator}/{rate.denominator}"}
        levels = {
            name: asdict(level) | {"segments": [asdict(segment) for segment in self.segments(name)]}
            for name, level in self.levels.items()
        }
        return (
            json.dumps({"format_version": FORMAT_VERSION, "video": video, "asked": self.asked, "levels": levels}) + "\n"
        )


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
    )
    if record.video.counter.rate <= 0:  # making the counter checks the timecode too
        raise ValueError("its frame rate is not positive")
    if not record.levels or not set(record.asked_levels) <= set(record.levels):
        raise ValueError(f"it lacks the level {record.asked!r}")
    return record


def _parse_level(stored: dict[str, Any]) -> Level:
    boundaries = []
    for b in stored["boundaries"]:
        start, end = b["span"]
        boundaries.append(
            Boundary(int(b["frame"]), float(b["time"]), float(b["score"]), str(b["kind"]), (int(start), int(end)))
        )
    dropped = tuple(int(frame) for frame in stored.get("dropped", ()))
    return Level(str(stored["model"]), float(stored["threshold"]), tuple(boundaries), dropped)
