"""The record: everything found in one video.

Frames count from 0 as decoded, ranges exclude their end, and times are seconds since the first frame.
"""

from array import array
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from tpcli.core.content import Content
from tpcli.core.sequences import video_stem
from tpcli.core.timecode import Timecode
from tpcli.core.transcript import Transcript

PICTURE_LEVELS = ("shot", "event", "scene")  # which nest, and which "all" means
LEVELS = (*PICTURE_LEVELS, "chapter")
SHORTEST_CHAPTER = 10  # seconds, as YouTube has it
SUFFIX = ".tpcli.json"
ACTIONS = ("set", "removed", "confirmed")
WEAKEST_CANDIDATE = 0.02  # of shots and events; every shot boundary is a candidate for a scene
SAME_EVENT = 0.5  # seconds within which two event boundaries, or one and a transition, are the same change
RANGE, FORCED = "range", "forced"  # kinds of boundary that --start, --end and --max-length make
LIST_MODEL = "cut list"  # the model of a level that was read from a CSV or EDL
PIPE, ARRAYS = "stdin", "frames"  # the sources that can be read only once


class Audio(NamedTuple):
    stream: int
    channels: int
    sample_rate: int


class Media(NamedTuple):
    """What an editor must be told about the video file."""

    width: int  # in stored pixels, once upright
    height: int
    pixel_aspect: Fraction = Fraction(1)
    first_field: str | None = None  # "upper" or "lower", if interlaced
    audio: tuple[Audio, ...] = ()

    @property
    def display_aspect(self) -> Fraction:
        return self.pixel_aspect * self.width / self.height

    @property
    def channels(self) -> int:
        return sum(stream.channels for stream in self.audio)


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
    source: str | None = None  # an address without its query, PIPE or ARRAYS, where that is what the user gave
    # These describe it, and take no part in telling two records' videos apart.
    query_digest: str | None = field(default=None, compare=False)  # tells `?id=1` from `?id=2`, and reveals neither
    cut_short: bool = field(default=False, compare=False)  # whether it ends early, as a half-copied file does
    media: Media | None = field(default=None, compare=False)
    audio_only: bool = False  # whether the file has no picture, so that its frames are only steps of time

    @property
    def location(self) -> str:
        return self.source or str(self.path.absolute())

    @property
    def stem(self) -> str:
        return video_stem(self.path)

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
    brightness: float | None = field(default=None, compare=False)  # from 0, black, to 1, white
    motion: float | None = field(default=None, compare=False)  # in picture widths a second
    sharpness: float | None = field(default=None, compare=False)
    text: str | None = field(default=None, compare=False)  # None where the record has no words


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
    candidates: tuple[Boundary, ...] = ()  # those below the threshold, or passed over by a count or a length
    titles: tuple[tuple[int, str], ...] = ()  # of segments, by their first frames
    corrections: tuple[Correction, ...] = ()
    reviewed: bool = False  # whether a person has been through the level, even if nothing needed correcting
    coherence: Coherence | None = field(default=None, compare=False, repr=False)  # it is not saved
    made_titles: tuple[str, ...] = ()  # those that tpcli made; any other was typed by a person

    @property
    def typed_titles(self) -> dict[int, str]:
        return {frame: title for frame, title in self.titles if title not in self.made_titles}

    @property
    def by_person(self) -> bool:
        return self.reviewed or bool(self.corrections)

    @property
    def pinned(self) -> set[int]:
        """The frames of the boundaries that a person set or confirmed."""
        return {frame for frame, action in dict(self.corrections).items() if action != "removed"}

    @property
    def removed(self) -> set[int]:
        """The frames at which a person removed a boundary."""
        return {frame for frame, action in dict(self.corrections).items() if action == "removed"}


@dataclass(frozen=True)
class Record:
    video: Video
    levels: dict[str, Level]
    asked: str  # the level last asked for, or "all"
    content: Content | None = None
    part: tuple[int, int] | None = None  # the frames between --start and --end, where those left something out
    transcript: Transcript | None = None

    @property
    def asked_levels(self) -> tuple[str, ...]:
        if self.asked != "all":
            return (self.asked,)
        return tuple(name for name in PICTURE_LEVELS if name in self.levels) or tuple(self.levels)

    def segments(self, level: str) -> list[Segment]:
        """The segments between a level's boundaries. They cover the video with no gap."""
        inner = [(boundary.frame, boundary.time) for boundary in self.levels[level].boundaries]
        edges = [(0, 0.0), *inner, (self.video.frames, self.video.duration)]
        spans = {boundary.frame: boundary.span for boundary in self.levels[level].boundaries}
        titles, segments = dict(self.levels[level].titles), []
        texts = self.transcript.divided([time for _, time in inner]) if self.transcript else [None] * (len(edges) - 1)
        for ((first, start), (last, end)), text in zip(pairwise(edges), texts, strict=True):
            content = self._content_of(first, last, spans)
            segments.append(Segment(first, last, start, end, title=titles.get(first), text=text, **content))
        return segments

    def _content_of(self, first: int, last: int, spans: dict[int, tuple[int, int]]) -> dict[str, Any]:
        """The fields that describe a segment's pictures, going by its frames outside transitions and fades."""
        if self.content is None:
            return {}
        start = max(first, spans.get(first, (0, 0))[1], self.content.fade_in)
        end = min(last, spans.get(last, (last, last))[0], self.video.frames - self.content.fade_out)
        if start >= end:
            start, end = first, last
        means = self.content.measures.means(start, end) if self.content.measures else {}
        return {"blank": self.content.is_blank(start, end), "static": self.content.is_static(start, end), **means}

    def openings(self, level: str) -> list[tuple[Segment, Boundary | None]]:
        """Each segment that is not dropped, with the boundary that opens it."""
        pairs = zip(self.segments(level), [None, *self.levels[level].boundaries], strict=True)
        dropped = set(self.levels[level].dropped)
        return [(segment, boundary) for segment, boundary in pairs if segment.start_frame not in dropped]

    def to_json(self) -> str:
        from tpcli.core.record_json import to_json  # late, as that module builds on this one

        return to_json(self)
