"""Finding video files, opening them, and reading what their headers say."""

import hashlib
import struct
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from tpcli.core.errors import VideoError
from tpcli.core.timecode import LABEL

VIDEO_SUFFIXES = frozenset(
    {".3gp", ".avi", ".dv", ".flv", ".m2ts", ".m2v", ".m4v", ".mkv", ".mov", ".mp4"}
    | {".mpeg", ".mpg", ".mts", ".mxf", ".ogv", ".ts", ".vob", ".webm", ".wmv", ".y4m"}
)
# ffmpeg will play text files and still images as if they were films.
NOT_VIDEO_FORMATS = ("tty", "bin", "image2", "_pipe")
LARGEST_SIDE = 8192  # of a square with as many pixels as a picture may have
TICK_RATE = 1000  # a rate this high is the file's clock, which ffmpeg reports for frames at uneven times
UPRIGHT = (65536, 0, 0, 0, 65536, 0, 0, 0, 2**30)
# Before version 19, PyAV must be told not to refuse a file whose tags are not UTF-8.
LENIENT_TAGS: dict[str, Any] = {"metadata_errors": "replace"} if int(av.__version__.split(".")[0]) < 19 else {}


@dataclass(frozen=True)
class Header:
    """A file's own claims. Only decoding gives the true frame count."""

    container: str
    stream: int
    rate: Fraction
    expected_frames: int | None
    timecode: str | None
    width: int  # as displayed: turned upright, in square pixels
    height: int
    pixel_aspect: Fraction
    matrix: tuple[int, ...]  # 3x3, from the stored picture to the displayed one
    audio_streams: tuple[int, ...]
    audio_channels: tuple[int, ...]  # of each audio stream
    sample_rates: tuple[int, ...]


def on_its_side(matrix: tuple[int, ...]) -> bool:
    return abs(matrix[1]) > abs(matrix[0])


def displayed_size(width: int, height: int, pixel_aspect: Fraction, matrix: tuple[int, ...]) -> tuple[int, int]:
    across = max(1, round(width * pixel_aspect))
    return (height, across) if on_its_side(matrix) else (across, height)


def ffmpeg_url(path: Path) -> str:
    """Name a file so that ffmpeg cannot take it for an option or a protocol."""
    return f"file:{path.absolute()}"


def find_videos(folder: Path) -> list[Path]:
    """List the videos in and below a folder, by suffix, leaving out hidden files and folders."""
    return sorted(
        path
        for path in folder.rglob("*")
        if path.suffix.lower() in VIDEO_SUFFIXES
        and not path.is_dir()
        and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def fingerprint(path: Path) -> str:
    """A digest of a file's size and of 17 chunks spread through it: quick for any size, and the same for a copy."""
    size, chunk = path.stat().st_size, 2**16
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for step in range(17):
            file.seek(max(0, size - chunk) * step // 16)
            digest.update(file.read(chunk))
    return digest.hexdigest()[:32]


def codec_name(stream: Stream) -> str:
    return stream.codec_context.codec.canonical_name


def stored_size(picture: VideoStream) -> tuple[int, int]:
    return picture.codec_context.width, picture.codec_context.height


@contextmanager
def open_video(path: Path, hardware: str | None = None) -> Iterator[tuple[InputContainer, VideoStream]]:
    """Open a file at its picture: the first video stream that is not cover art."""
    if not path.is_file():
        raise VideoError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    if path.stat().st_size == 0:
        raise VideoError(f"{path}: the file is empty")
    try:
        device = HWAccel(hardware, allow_software_fallback=False) if hardware else None
        container = av.open(ffmpeg_url(path), "r", hwaccel=device, **LENIENT_TAGS)
    except (av.FFmpegError, RuntimeError) as error:
        if hardware or not isinstance(error, av.FFmpegError):
            raise VideoError(f"{path}: --hwaccel {hardware} cannot decode it on this machine ({error})") from error
        unfinished = isinstance(error, av.InvalidDataError) and _starts_as_mp4(path)
        cause = "its index is missing or damaged; was it cut short?" if unfinished else error.strerror
        raise VideoError(f"{path}: not a readable video ({cause})") from error
    with container:
        pictures = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not pictures or container.format.name.endswith(NOT_VIDEO_FORMATS):
            raise VideoError(f"{path}: not a video: it has no moving picture")
        if pictures[0].codec_context is None:
            raise VideoError(f"{path}: there is no decoder for its video codec")
        width, height = stored_size(pictures[0])
        if width * height > LARGEST_SIDE**2:
            size = f"{width}x{height}"
            raise VideoError(f"{path}: its picture, {size}, has more pixels than {LARGEST_SIDE}x{LARGEST_SIDE}")
        yield container, pictures[0]


def _starts_as_mp4(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(8)[4:] == b"ftyp"


def probe(path: Path) -> Header:
    with open_video(path) as (container, stream):
        aspect, matrix = exact(stream.sample_aspect_ratio) or Fraction(1), _display_matrix(container, stream)
        rate = exact(stream.guessed_rate or stream.average_rate)
        if (stream.base_rate or 0) >= TICK_RATE:
            rate = _usual_rate(container, stream) or rate
        if not rate:
            raise VideoError(f"{path}: the video states no frame rate")
        seconds = (container.duration or 0) / av.time_base
        tags = [stream.metadata, *(data.metadata for data in container.streams.data), container.metadata]
        timecodes = (
            v for group in tags for key, v in group.items() if key.lower() == "timecode" and LABEL.fullmatch(v)
        )
        width, height = displayed_size(*stored_size(stream), aspect, matrix)
        decoders = {track.index: track.codec_context for track in container.streams.audio}
        audio = {index: decoder for index, decoder in decoders.items() if decoder and decoder.channels}
        return Header(
            container=container.format.name.split(",")[0],
            stream=stream.index,
            rate=_broadcast_rate(rate),
            expected_frames=stream.frames or round(seconds * rate) or None,
            timecode=next(timecodes, None),
            width=width,
            height=height,
            pixel_aspect=aspect,
            matrix=matrix,
            audio_streams=tuple(audio),
            audio_channels=tuple(decoder.channels for decoder in audio.values()),
            sample_rates=tuple(decoder.sample_rate for decoder in audio.values()),
        )


def exact(ratio: Any) -> Fraction:
    """PyAV gives a Fraction or, from version 19, a type of its own. A ratio that is not stated becomes 0."""
    return Fraction(ratio.numerator, ratio.denominator) if ratio else Fraction(0)


def _usual_rate(container: InputContainer, stream: VideoStream) -> Fraction | None:
    """The mean rate as a whole number, which timecode can count by."""
    rate = exact(stream.average_rate)
    if not rate or rate >= TICK_RATE:
        stamps = {packet.pts for packet in islice(container.demux(stream), 100) if packet.pts is not None}
        if len(stamps) < 2 or not stream.time_base:
            return None
        rate = (len(stamps) - 1) / ((max(stamps) - min(stamps)) * exact(stream.time_base))
    return Fraction(max(1, round(rate)))


def _broadcast_rate(rate: Fraction) -> Fraction:
    """Headers round the NTSC rates, to 2997/100 or 19001/317, which timecode would not know."""
    ntsc = Fraction(round(rate) * 1000, 1001)
    return ntsc if abs(rate - ntsc) < rate / 50_000 else rate


def _display_matrix(container: InputContainer, stream: VideoStream) -> tuple[int, ...]:
    """PyAV shows it only on a decoded frame."""
    for _ in range(100):  # damage at the start is for decoding to report
        with suppress(av.FFmpegError):
            for image in container.decode(stream):
                stored = image.side_data.get("DISPLAYMATRIX")
                return UPRIGHT if stored is None else struct.unpack("9i", bytes(stored))
            break
    return UPRIGHT
