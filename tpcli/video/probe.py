"""Opening videos, and reading what their headers say."""

import hashlib
import re
import struct
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from fractions import Fraction
from itertools import islice
from pathlib import Path
from typing import Any

import av
from av.codec.hwaccel import HWAccel
from av.container import InputContainer
from av.filter import Graph
from av.stream import Disposition, Stream
from av.video.stream import VideoStream

from tpcli.core.errors import NoPictureError, VideoError
from tpcli.core.record import Audio, Media
from tpcli.core.sequences import ImageSequence
from tpcli.core.timecode import LABEL
from tpcli.video import playlists
from tpcli.video.playlists import is_playlist, listed_files

Opened = tuple[InputContainer, VideoStream]

# ffmpeg will play text files and still images as if they were films.
NOT_VIDEO_FORMATS = ("tty", "bin", "image2", "_pipe")
SEQUENCE = "image2"  # the demuxer of numbered pictures
LARGEST_SIDE = 8192  # of a square with as many pixels as a picture may have
TICK_RATE = 1000  # a rate this high is the file's clock, which ffmpeg reports for frames at uneven times
FIRST_FIELDS = {2: "upper", 3: "lower", 4: "upper", 5: "lower"}  # by FFmpeg's AVFieldOrder
STILL_CODECS = ("mjpeg", "png", "bmp", "gif", "webp", "tiff")
ALPHA_DECODERS = {"vp8": "libvpx", "vp9": "libvpx-vp9"}  # FFmpeg's own pass over it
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
    audio_streams: tuple[int, ...] = ()  # those that can be decoded
    audio_channels: tuple[int, ...] = ()  # of each of those
    sample_rates: tuple[int, ...] = ()
    audio_tracks: tuple[int, ...] = ()  # every audio stream, so that they count as in ffmpeg
    stored_width: int = 0  # before any turn, and in the file's own pixels
    first_field: str | None = None  # "upper" or "lower", if interlaced
    has_subtitles: bool = False
    bit_rate: int | None = None  # of the picture, or else of the whole file

    @property
    def media(self) -> Media:
        audio = tuple(map(Audio, self.audio_streams, self.audio_channels, self.sample_rates))
        if on_its_side(self.matrix):
            return Media(self.width, self.stored_width, 1 / self.pixel_aspect, self.first_field, audio)
        return Media(self.stored_width or self.width, self.height, self.pixel_aspect, self.first_field, audio)


def on_its_side(matrix: tuple[int, ...]) -> bool:
    return abs(matrix[1]) > abs(matrix[0])


def displayed_size(width: int, height: int, pixel_aspect: Fraction, matrix: tuple[int, ...]) -> tuple[int, int]:
    across = max(1, round(width * pixel_aspect))
    return (height, across) if on_its_side(matrix) else (across, height)


def ffmpeg_url(path: Path) -> str:
    """Name a file so that ffmpeg cannot take it for an option or a protocol."""
    return f"file:{path.absolute()}"


class _Argument(str):
    def __str__(self) -> str:
        return self.encode(errors="backslashreplace").decode()


def ffmpeg_argument(path: Path) -> str:
    """`ffmpeg_url` for ffmpeg-python, which hashes each argument's `str()` as UTF-8. A file's name need not be that."""
    return _Argument(ffmpeg_url(path))


def fingerprint(path: Path) -> str:
    """Quick for any size, and the same for a copy. That of a playlist or of numbered pictures covers their files."""
    if sequence := ImageSequence.named_by(path):
        numbers = sequence.numbers()
        parts = [str(sequence.picture(number).stat().st_size) for number in numbers]
        parts += [_sampled_digest(sequence.picture(numbers[(len(numbers) - 1) * step // 16])) for step in range(17)]
    elif is_playlist(path):
        parts = [_sampled_digest(file) for file in (path, *listed_files(path))]
    else:
        return _sampled_digest(path)
    return hashlib.sha256(" ".join(parts).encode()).hexdigest()[:32]


def _sampled_digest(path: Path) -> str:
    """Of a file's size and of 17 chunks spread through it."""
    size, chunk = path.stat().st_size, 2**16
    digest = hashlib.sha256(str(size).encode())
    with path.open("rb") as file:
        for step in range(17):
            file.seek(max(0, size - chunk) * step // 16)
            digest.update(file.read(chunk))
    return digest.hexdigest()[:32]


def codec_name(stream: Stream) -> str:
    return stream.codec_context.codec.canonical_name


def carries_alpha_apart(picture: VideoStream) -> bool:
    """Matroska stores the alpha of VP8 and VP9 beside each frame, so the pixel format does not show it."""
    return codec_name(picture) in ALPHA_DECODERS and _tag(picture, "alpha_mode") == "1"


def is_cover_art(stream: VideoStream) -> bool:
    """A remux may drop the flag that says so, and leave a track of one picture."""
    if stream.disposition & Disposition.attached_pic:
        return True
    if stream.frames:
        return stream.frames == 1
    unit = float(stream.time_base or 0)
    if end := re.fullmatch(r"(\d+):(\d+):(\d+\.?\d*)", _tag(stream, "duration")):  # as Matroska states it
        seconds = 3600 * int(end[1]) + 60 * int(end[2]) + float(end[3]) - (stream.start_time or 0) * unit
    elif stream.duration:
        seconds = stream.duration * unit
    else:
        return stream.codec_context is not None and codec_name(stream) in STILL_CODECS
    return seconds * min(float(stream.guessed_rate or 1), 25) < 1.5


def _tag(stream: Stream, name: str) -> str:
    return next((value for key, value in stream.metadata.items() if key.lower() == name), "")


def stored_size(picture: VideoStream) -> tuple[int, int]:
    return picture.codec_context.width, picture.codec_context.height


def check_size(path: Path, width: int, height: int) -> None:
    if width * height > LARGEST_SIDE**2:
        raise VideoError(f"{path}: its picture, {width}x{height}, has more pixels than {LARGEST_SIDE}x{LARGEST_SIDE}")


def open_video(path: Path, hardware: str | None = None, rate: Fraction | None = None) -> AbstractContextManager[Opened]:
    """Open a file or numbered pictures. `rate` is the pictures' frame rate, without which their times mean nothing."""
    if sequence := ImageSequence.named_by(path):
        pattern, first = sequence.ffmpeg_pattern()
        options = {"pattern_type": "sequence", "start_number": str(first)}
        options |= {"framerate": str(rate)} if rate else {}
        return open_container(path, f"file:{pattern}", hardware, "file", SEQUENCE, options)
    if not path.exists() and path.parts[:1] in (("-",), ("http:",), ("https:",)):
        raise VideoError(f"{path}: no such file; only tpcli segment reads a pipe or an address")
    if not path.is_file():
        raise VideoError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    start = _first_bytes(path)
    if not start:
        raise VideoError(f"{path}: the file is empty")
    if start.startswith(playlists.SIGNATURES):
        listed_files(path)  # refuses an address, or a file that is missing
        return open_container(path, ffmpeg_url(path), hardware, "file,crypto", "hls" if start[:1] == b"#" else "concat")
    return open_container(path, ffmpeg_url(path), hardware, "file")


@contextmanager
def open_container(
    path: Path,
    source: Any,
    hardware: str | None,
    protocols: str,
    demuxer: str | None = None,
    options: dict[str, str] | None = None,
) -> Iterator[Opened]:
    """Open a `file:` address or a file object at its picture: the first video stream that is not cover art.

    `protocols` are all that ffmpeg may open, also for what the video itself names.
    """
    options = {"protocol_whitelist": protocols, **(options or {})}
    try:
        device = HWAccel(hardware, allow_software_fallback=False) if hardware else None
        container = av.open(source, "r", demuxer, container_options=options, hwaccel=device, **LENIENT_TAGS)
    except (av.FFmpegError, RuntimeError) as error:
        if hardware or not isinstance(error, av.FFmpegError):
            raise VideoError(f"{path}: --hwaccel {hardware} cannot decode it on this machine ({error})") from error
        unfinished = isinstance(error, av.InvalidDataError) and _starts_as_mp4(path, source)
        cause = "its index is missing or damaged; was it cut short?" if unfinished else error.strerror
        raise VideoError(f"{path}: not a readable video ({cause})") from error
    with container:
        pictures = [s for s in container.streams.video if not s.disposition & Disposition.attached_pic]
        if not pictures and container.streams.audio and container.format.name not in playlists.DEMUXERS:
            raise NoPictureError(f"{path}: not a video: it has no moving picture; an audio file takes --level chapter")
        pictures.sort(key=is_cover_art)  # a video may have one frame and nothing else
        if not pictures or (not demuxer and container.format.name.endswith(NOT_VIDEO_FORMATS)):
            raise VideoError(f"{path}: not a video: it has no moving picture")
        if not demuxer and container.format.name in playlists.DEMUXERS:
            raise VideoError(f"{path}: not a video but a playlist, of a kind that is not followed")
        if pictures[0].codec_context is None:
            raise VideoError(f"{path}: there is no decoder for its video codec")
        check_size(path, *stored_size(pictures[0]))
        yield container, pictures[0]


def _first_bytes(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            return file.read(32)
    except OSError as error:
        raise VideoError(f"{path}: not a readable video ({error.strerror})") from error


def _starts_as_mp4(path: Path, source: Any) -> bool:
    if isinstance(source, str):
        return path.is_file() and _first_bytes(path)[4:8] == b"ftyp"
    return hasattr(source, "seek")  # of all pipes, only an MP4 is held in a file


def probe(path: Path, rate: Fraction | None = None) -> Header:
    """`rate` is that of numbered pictures."""
    with open_video(path, rate=rate) as (container, stream):
        return read_header(path, container, stream, rate if container.format.name == SEQUENCE else None)


def read_header(path: Path, container: InputContainer, stream: VideoStream, rate: Fraction | None = None) -> Header:
    """This reads the first packets. `rate` takes the place of the video's own."""
    aspect, first = exact(stream.sample_aspect_ratio) or Fraction(1), _first_frame(container, stream)
    turn = first.side_data.get("DISPLAYMATRIX") if first else None  # PyAV shows it only on a decoded frame
    matrix = UPRIGHT if turn is None else struct.unpack("9i", bytes(turn))
    rate = rate or _stated_rate(container, stream)
    if not rate:
        raise VideoError(f"{path}: the video states no frame rate")
    seconds = (container.duration or 0) / av.time_base
    tags = [stream.metadata, *(data.metadata for data in container.streams.data), container.metadata]
    timecodes = (v for group in tags for key, v in group.items() if key.lower() == "timecode" and LABEL.fullmatch(v))
    width, height = displayed_size(*stored_size(stream), aspect, matrix)
    decoders = {track.index: track.codec_context for track in container.streams.audio}
    audio = {index: decoder for index, decoder in decoders.items() if decoder and decoder.channels}
    return Header(
        container=container.format.name.split(",")[0],
        stream=stream.index,
        rate=rate,
        expected_frames=stated_frames(stream) or round(seconds * rate) or None,
        timecode=next(timecodes, None),
        width=width,
        height=height,
        pixel_aspect=aspect,
        matrix=matrix,
        audio_streams=tuple(audio),
        audio_channels=tuple(decoder.channels for decoder in audio.values()),
        sample_rates=tuple(decoder.sample_rate for decoder in audio.values()),
        audio_tracks=tuple(decoders),
        stored_width=stored_size(stream)[0],
        first_field=_first_field(first, stream),
        has_subtitles=bool(container.streams.subtitles),
        bit_rate=stream.bit_rate or container.bit_rate or None,
    )


def stated_frames(stream: VideoStream) -> int:
    """0 if the header does not say. An AVI that was written to a pipe has a huge number in its place."""
    return stream.frames if stream.frames < 2**30 else 0


def _stated_rate(container: InputContainer, stream: VideoStream) -> Fraction:
    rate = exact(stream.guessed_rate or stream.average_rate)
    if (stream.base_rate or 0) >= TICK_RATE:
        rate = _usual_rate(container, stream) or rate
    return _broadcast_rate(rate)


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


def _first_frame(container: InputContainer, stream: VideoStream) -> av.VideoFrame | None:
    for _ in range(100):  # damage at the start is for decoding to report
        with suppress(av.FFmpegError):
            return next(container.decode(stream), None)
    return None


def _first_field(frame: av.VideoFrame | None, stream: VideoStream) -> str | None:
    """Players go by a frame's own flags, which can belie the header. PyAV hides them, but a filter selects by them."""
    if frame is None or not frame.interlaced_frame:
        return FIRST_FIELDS.get(stream.codec_context.field_order)
    graph = Graph()
    source = graph.add_buffer(width=frame.width, height=frame.height, format=frame.format, time_base=Fraction(1))
    graph.link_nodes(source, graph.add("select", "eq(interlace_type,TOPFIRST)"), graph.add("buffersink")).configure()
    graph.vpush(frame)
    try:
        graph.vpull()
    except av.BlockingIOError:
        return "lower"
    return "upper"
