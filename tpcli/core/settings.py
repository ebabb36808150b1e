"""What a user may ask of segments and of clips. Each is checked as far as it can be without the video."""

import operator
import re
import shlex
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from string import Formatter
from typing import Literal, NamedTuple

from tpcli.core.content import MEASURES
from tpcli.core.errors import ModelError, SettingError
from tpcli.core.record import PICTURE_LEVELS
from tpcli.core.timecode import LABEL
from tpcli.core.times import Rate, Time, parse_rate, parse_time
from tpcli.core.transcript import NO_WORDS

# These choose a clip's inputs, frames or container, and the manifest could not tell what it holds.
RESERVED = ("-i", "-map", "-ss", "-t", "-to", "-f", "-frames", "-vframes", "-filter_complex", "-lavfi")
VIDEO_FILTERS, AUDIO_FILTERS = ("-vf", "-filter:v"), ("-af", "-filter:a")
VIDEO_CODECS = ("-c", "-codec", "-vcodec", "-c:v", "-codec:v", "-c:v:0")
RATE_CONTROLS = ("-b", "-b:v", "-vb", "-qp", "-qp:v", "-q:v", "-qscale:v")
CONTAINERS = ("mp4", "mov", "mkv", "webm", "mxf", "avi", "ts")
CODECS = ("h264", "hevc", "vp9", "av1", "prores", "dnxhd", "mpeg2video")
SPEEDS = ("ultrafast", "superfast", "veryfast", "faster", "fast", "medium", "slow", "slower", "veryslow")
NAME_FIELDS = ("stem", "level", "number", "start_frame", "end_frame", "timecode", "title")
DEFAULT_NAME = "{stem}.{level}-{number}-{title}"
DROPPABLE = ("blank", "static", "duplicate")
FITS = ("crop", "pad")
NUMBERS = (*MEASURES, "seconds", "frames", "start", "end", "start_frame", "end_frame", "score", "transition_frames")
COMPARISONS = {
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    ">": operator.gt,
    "=": operator.eq,
}

AudioTrack = int | Literal["first"] | None
"""A number among the audio tracks, from 0; the first track if the file has any; or no audio."""


class FfmpegArgs(NamedTuple):
    words: tuple[str, ...] = ()  # output options, which follow tpcli's own and so outrank them
    # These go on after tpcli's own filters, which they would otherwise replace.
    video_filters: tuple[str, ...] = ()
    audio_filters: tuple[str, ...] = ()

    @classmethod
    def parse(cls, text: str) -> "FfmpegArgs":
        """The text is divided as a shell would, but no shell sees it."""
        try:
            given = shlex.split(text)
        except ValueError as error:
            raise SettingError(f"--ffmpeg-args {text}: {str(error).lower()}") from error
        if not given or not given[0].startswith("-") or "\0" in text:
            raise SettingError(f"--ffmpeg-args {text!r}: give ffmpeg's output options, such as '-tune film -g 12'")
        words, rest = list[str](), iter(given)
        video, audio = list[str](), list[str]()
        for word in rest:
            if word.partition(":")[0] in RESERVED:
                raise SettingError(f"--ffmpeg-args cannot hold {word}: tpcli chooses each clip's inputs and frames")
            if word in (*VIDEO_FILTERS, *AUDIO_FILTERS) and (chain := next(rest, None)):
                (video if word in VIDEO_FILTERS else audio).append(chain)
            else:
                words.append(word)
        return cls(tuple(words), tuple(video), tuple(audio))

    @property
    def names_codec(self) -> bool:
        return any(word in VIDEO_CODECS for word in self.words)

    @property
    def controls_rate(self) -> bool:
        return any(word in RATE_CONTROLS for word in self.words)


class Crop(NamedTuple):
    """In pixels of the picture as displayed."""

    width: int
    height: int
    left: int
    top: int

    @classmethod
    def parse(cls, text: str) -> "Crop":
        parts = re.fullmatch(r"(\d{1,6}):(\d{1,6}):(\d{1,6}):(\d{1,6})", text.strip().removeprefix("crop="))
        if not parts or not int(parts[1]) or not int(parts[2]):
            raise SettingError(f"{text!r} is not a crop; give WIDTH:HEIGHT:LEFT:TOP, such as 1920:800:0:140")
        return cls(*map(int, parts.groups()))


class Scale(NamedTuple):
    """In pixels of the picture as displayed. A negative side follows from the other, as in ffmpeg."""

    width: int
    height: int

    @classmethod
    def parse(cls, text: str) -> "Scale":
        parts = re.fullmatch(r"(-?\d{1,5})[:x](-?\d{1,5})", str(text).strip().removeprefix("scale="))
        scale = cls(*map(int, parts.groups())) if parts else cls(0, 0)
        if max(scale) <= 0 or 0 in scale:
            raise SettingError(
                f"{text!r} is not a scale; give WIDTH:HEIGHT, such as 640:360, or -2:360 to keep the shape"
            )
        if scale.width % 2 or scale.height % 2:
            raise SettingError(f"--scale {text}: encoders need even sides; -2 gives one that keeps the shape")
        return scale


class Condition(NamedTuple):
    """One `--where`."""

    name: str  # one of NUMBERS
    comparison: str
    limit: float

    @classmethod
    def parse(cls, text: str) -> "Condition":
        number = r"-?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?"
        parts = re.fullmatch(rf"(\w+)\s*({'|'.join(COMPARISONS)})\s*({number})", str(text).strip().lower(), re.ASCII)
        if not parts:
            raise SettingError(
                f"--where {text!r}: give one comparison in quotes, such as 'motion>0.02'; repeat it for more"
            )
        if parts[1] not in NUMBERS:
            raise SettingError(f"--where {text!r}: the numbers are {', '.join(NUMBERS)}")
        return cls(parts[1], parts[2], float(parts[3]))

    def holds(self, value: float | None) -> bool:
        return value is not None and COMPARISONS[self.comparison](value, self.limit)


@dataclass(frozen=True)
class Controls:
    start: Time | None = None
    end: Time | None = None
    min_length: Time | None = None
    max_length: Time | None = None
    drop_short: bool = False  # rather than merge them
    timecode: str | None = None  # of the first frame, in place of the file's
    count: int | None = None  # of segments
    drop: tuple[str, ...] = ()  # the kinds of segment to leave out
    where: tuple[str, ...] = ()  # conditions that every segment kept must meet

    def __post_init__(self) -> None:
        kinds = {self.drop} if isinstance(self.drop, str) else set(self.drop)
        if unknown := kinds - set(DROPPABLE):
            raise SettingError(f"--drop takes {', '.join(DROPPABLE[:-1])} or {DROPPABLE[-1]}, not {unknown.pop()!r}")
        object.__setattr__(self, "drop", tuple(sorted(kinds)))  # so that equal controls have equal keys
        object.__setattr__(self, "where", (self.where,) if isinstance(self.where, str) else tuple(self.where))
        for condition in self.where:
            Condition.parse(condition)
        start, end, shortest, longest = (
            None if time is None else parse_time(time)
            for time in (self.start, self.end, self.min_length, self.max_length)
        )
        if start and end and start.unit == end.unit != "timecode" and start.value >= end.value:
            raise SettingError(f"--start {self.start} is not before --end {self.end}")
        if shortest and longest and shortest.unit == longest.unit and shortest.value > longest.value:
            raise SettingError(f"--min-length {self.min_length} is more than --max-length {self.max_length}")
        if self.max_length is not None and not re.search("[1-9]", str(self.max_length)):
            raise SettingError("--max-length must be more than zero")
        if self.count is not None and (not isinstance(self.count, int) or self.count < 1):
            raise SettingError(f"--count must be a whole number from 1 up, not {self.count}")
        if self.count is not None and self.max_length is not None:
            raise SettingError("--count and --max-length each decide how many segments there are; give one of them")
        if self.drop_short and self.min_length is None:
            raise SettingError("--drop-short needs --min-length, to say what is short")
        if self.timecode is not None and not LABEL.fullmatch(self.timecode):
            raise SettingError(f"{self.timecode!r} is not a timecode; give 01:00:00:00, or 01:00:00;00 for drop frame")

    def check_threshold(self, threshold: float | None) -> None:
        check_threshold(threshold)
        if threshold is not None and self.count is not None:
            raise SettingError("--count and --threshold each decide how many segments there are; give one of them")


@dataclass(frozen=True)
class ClipSettings:
    """None leaves the choice to the source."""

    copy: bool = False
    container: str | None = None
    codec: str | None = None
    crf: int | None = None
    speed: str | None = None
    name: str = DEFAULT_NAME
    trim_transitions: bool = False
    trim: Time | None = None  # off both ends
    handles: Time | None = None  # added to both ends
    scale: str | None = None
    fps: Rate | None = None
    mute: bool = False
    ffmpeg_args: str | None = None
    keep_location: bool = False
    fit: str | None = None  # how a picture of another shape fills `scale`

    def __post_init__(self) -> None:
        for value, choices in (
            (self.container, CONTAINERS),
            (self.codec, CODECS),
            (self.speed, SPEEDS),
            (self.fit, FITS),
        ):
            if value not in (None, *choices):
                raise SettingError(f"{value!r} is not one of {', '.join(choices)}")
        if self.crf is not None and not 0 <= self.crf <= 51:
            raise SettingError(f"--crf must lie between 0 and 51, not {self.crf}")
        if self.copy and (self.codec, self.crf, self.speed) != (None, None, None):
            raise SettingError("--copy encodes nothing, so it takes no --codec, --crf or --speed")
        if self.copy and (self.scale, self.fps) != (None, None):
            raise SettingError("--copy encodes nothing, so it takes no --scale or --fps")
        if self.copy and (self.extra.video_filters or self.extra.audio_filters):
            raise SettingError("--copy encodes nothing, so its --ffmpeg-args take no filter")
        if self.extra.names_codec and (self.codec, self.crf, self.speed) != (None, None, None):
            raise SettingError(
                "--ffmpeg-args names a codec, so give its settings there, not as --codec, --crf or --speed"
            )
        for time in (self.trim, self.handles):
            if time is not None:
                parse_time(time)
        if self.scale is not None:
            Scale.parse(self.scale)
        if self.fit and not (self.size and min(self.size) > 0):
            raise SettingError(f"--fit {self.fit} needs a --scale with both sides, such as 256:256")
        if self.fps is not None:
            object.__setattr__(self, "fps", str(parse_rate(self.fps)))  # plain data, for keys
        _check_name(self.name)

    @property
    def size(self) -> Scale | None:
        return None if self.scale is None else Scale.parse(self.scale)

    @property
    def rate(self) -> Fraction | None:
        return None if self.fps is None else Fraction(self.fps)

    @property
    def turns_upright(self) -> bool:
        """Whether a rotated picture is turned, as ffmpeg does before it filters, and not only tagged."""
        return not self.copy and (self.scale, self.ffmpeg_args) != (None, None)

    @property
    def extra(self) -> FfmpegArgs:
        return FfmpegArgs() if self.ffmpeg_args is None else FfmpegArgs.parse(self.ffmpeg_args)


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise ModelError(f"the threshold must lie between 0 and 1, not {threshold}")


def _check_name(template: str) -> None:
    try:
        fields = [part[1:] for part in Formatter().parse(template) if part[1] is not None]
    except ValueError as error:
        raise SettingError(f"--name {template}: {error}") from error
    known = ", ".join(f"{{{field}}}" for field in NAME_FIELDS)
    for field, width, conversion in fields:
        widths = r"(0\d?\dd?)?" if field in ("number", "start_frame", "end_frame") else ""
        if field not in NAME_FIELDS or conversion or not re.fullmatch(widths, width or ""):
            raise SettingError(f"--name {template}: the fields are {known}; numbers take a width, as in {{number:05}}")
    if {field for field, _, _ in fields} <= {"stem", "level"}:
        raise SettingError(f"--name {template}: every clip would have the same name; add {{number}}")
    if re.search(r"[/\\\0]", template):
        raise SettingError(f"--name {template}: a name cannot hold a folder; give that to --out")


@dataclass(frozen=True)
class Titling:
    titles: bool = False  # for scenes too
    title_server: str | None = None
    title_model: str | None = None

    def __post_init__(self) -> None:
        if bool(self.title_server) != bool(self.title_model):
            raise SettingError("--title-server and --title-model go together; give both")
        if self.title_server and not re.fullmatch(r"https?://[\w.:\[\]-]+(?:[/?][!-~]*)?", self.title_server, re.ASCII):
            raise SettingError("--title-server takes an address such as http://localhost:11434/v1, with no password")


NO_CONTROLS, DEFAULT_CLIPS, DEFAULT_TITLING = Controls(), ClipSettings(), Titling()


@dataclass(frozen=True)
class DetectSettings:
    """What to find in a video, and with what. `tpcli.segment` explains each."""

    level: str = "shot"
    model: tuple[str | Path, ...] = ()
    threshold: float | None = None
    controls: Controls = NO_CONTROLS
    crop: str | None = None
    audio_track: AudioTrack = "first"
    rate: Rate | None = None
    device: str = "auto"
    encoder: Path | None = None
    hwaccel: str | None = None
    decode_process: bool = False
    subtitles: str | Path | None = None  # a file, SPEECH or NO_WORDS
    titling: Titling = DEFAULT_TITLING
    transcribe: bool = False  # whether the words themselves are wanted, whatever the level
    signature: bool = False  # whether that is wanted for a manifest, whatever the controls

    def __post_init__(self) -> None:
        if self.titling != DEFAULT_TITLING and self.level in ("shot", "event"):
            raise SettingError(f"titles are for scenes and chapters, not {self.level}s; give --level scene or chapter")
        if self.subtitles == NO_WORDS and (self.listens or self.titling != DEFAULT_TITLING):
            advice = "leave it out or, to go by the picture alone, use --level scene"
            raise SettingError(f"--subtitles none: chapters, titles and transcripts need the words; {advice}")

    @property
    def listens(self) -> bool:
        """Whether speech is recognised, by default, where there are no subtitles."""
        return self.level == "chapter" or self.transcribe

    @property
    def needs_words(self) -> bool:
        return self.listens or self.titling != DEFAULT_TITLING or self.subtitles not in (None, NO_WORDS)

    @property
    def levels(self) -> tuple[str, ...]:
        return PICTURE_LEVELS if self.level == "all" else (self.level,)
