"""Choosing the container and codecs that can hold what a source has."""

import logging
import re
from dataclasses import dataclass
from typing import NamedTuple

from av.audio.stream import AudioStream
from av.container import InputContainer
from av.stream import Disposition
from av.video.stream import VideoStream

from tpcli.clips.channels import MOST_CHANNELS, map_channels
from tpcli.clips.scaling import scaled_size
from tpcli.core.errors import SettingError
from tpcli.core.record import Video
from tpcli.core.settings import CODECS, ClipSettings
from tpcli.video.probe import Header, codec_name, open_video, stored_size

TEXT_SUBTITLES = ("subrip", "ass", "webvtt", "mov_text", "text")
MATROSKA_SUBTITLES = ("subrip", "ass", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle")
SAME_FAMILY = {"m4v": "mp4", "3gp": "mp4", "m2ts": "ts", "mts": "ts"}
CHAPTER_TRACK = "SubtitleHandler"  # as ffmpeg names the data track in which MP4 keeps its chapters
LOCATION = re.compile(r"location|gps|geo|latitude|longitude|altitude|coordinates|iso6709|xyz|xmp", re.IGNORECASE)
APPLE_LOCATION = "com.apple.quicktime.location.ISO6709"
BY_DEMUXER = {"mov": "mp4", "mpegts": "ts", "mxf": "mxf", "avi": "avi"}

log = logging.getLogger(__name__)


class Container(NamedTuple):
    muxer: str
    interim: str  # the muxer for the picture alone, before the other tracks join it
    codecs: tuple[str, ...]
    audio: str
    subtitles: tuple[str, ...] = ()  # other text is converted to the first of these, if that is text
    any_rate: bool = True


CONTAINERS = {
    "mp4": Container("mp4", "mp4", ("h264", "hevc", "vp9", "av1"), "aac", ("mov_text",)),
    "mov": Container("mov", "mov", ("h264", "hevc", "prores", "dnxhd", "mpeg2video"), "aac", ("mov_text",)),
    "mkv": Container("matroska", "matroska", CODECS, "flac", MATROSKA_SUBTITLES),  # AAC would start before zero
    "webm": Container("webm", "matroska", ("vp9", "av1"), "libopus", ("webvtt",)),
    "mxf": Container("mxf", "mov", ("dnxhd", "prores", "mpeg2video"), "pcm_s24le", any_rate=False),
    "avi": Container("avi", "avi", ("h264",), "pcm_s16le", any_rate=False),
    "ts": Container("mpegts", "mp4", ("h264", "hevc", "mpeg2video"), "aac", ("dvb_subtitle",)),
}
# For more channels than AAC and FLAC take.
MULTICHANNEL_AUDIO = {"mp4": "libopus", "mov": "pcm_s24le", "mkv": "pcm_s24le"}


class Track(NamedTuple):
    stream: int
    codec: str  # an encoder, or "copy"
    channels: int = 0
    channel_map: str = ""  # an ffmpeg filter


@dataclass(frozen=True)
class Target:
    suffix: str
    codec: str  # of the picture, or "copy"
    tag: str | None  # the picture's four-character code, where the muxer's own choice would be wrong
    audio: tuple[Track, ...]
    subtitles: tuple[Track, ...]
    left_out: tuple[str, ...]  # in words
    start: float  # where the source's earliest track starts on its clock
    tags: dict[str, str]  # of the whole file
    hidden_tags: tuple[str, ...]  # the names of those that ffmpeg must not copy from the source or its tracks

    @property
    def container(self) -> Container:
        return CONTAINERS[self.suffix]

    @property
    def tag_arguments(self) -> list[str]:
        """For ffmpeg, which would copy every tag of its inputs. An empty value removes one."""
        place = ["-metadata", f"location={self.tags['location']}"] if "location" in self.tags else []
        removals = ((option, f"{name}=") for name in self.hidden_tags for option in ("-metadata", "-metadata:s"))
        return [*place, *(word for removal in removals for word in removal)]


def bit_depth(picture: VideoStream) -> int:
    layout = picture.codec_context.format
    return max(component.bits for component in layout.components) if layout else 8


def choose_target(video: Video, header: Header, settings: ClipSettings) -> Target:
    named = video.path.suffix[1:].lower()
    named = SAME_FAMILY.get(named, named)
    own = named if named in CONTAINERS else BY_DEMUXER.get(header.container)
    suffix = settings.container or own or "mkv"
    if settings.codec and settings.codec not in CONTAINERS[suffix].codecs:
        holders = " or ".join(name for name, container in CONTAINERS.items() if settings.codec in container.codecs)
        raise SettingError(f"{video.path}: {suffix} cannot hold {settings.codec}; pass --container {holders}")
    if video.variable_rate and not settings.rate and not CONTAINERS[suffix].any_rate:
        if settings.container:
            raise SettingError(f"{video.path}: its frame rate varies, which {suffix} cannot hold")
        suffix = "mkv"
    if not settings.container and suffix != own:
        log.info("%s: its own container cannot hold exact clips of it, so they are Matroska", video.path)

    with open_video(video.path) as (source, picture):
        codec = "copy" if settings.copy else settings.codec or _picture_codec(picture, suffix)
        holds_anything = suffix in (own, "mkv")
        if settings.copy and not holds_anything and codec_name(picture) not in CONTAINERS[suffix].codecs:
            raise SettingError(f"{video.path}: {suffix} cannot hold {codec_name(picture)}; pass --container mkv")
        width, height = scaled_size(settings.size, header) if settings.size else stored_size(picture)
        if codec == "dnxhd" and (width < 256 or height < 120):
            raise SettingError(f"{video.path}: dnxhd needs a picture of at least 256x120")
        if codec in ("prores", "dnxhd", "mpeg2video") and (settings.crf is not None or settings.speed):
            raise SettingError(f"{video.path}: {codec} clips take no --crf or --speed; add --codec h264 or hevc")
        streams = [stream for stream in source.streams.audio if stream.index in header.audio_streams]
        muted = {stream.index for stream in source.streams.audio if settings.mute}
        audio, moved = _audio(video, [] if settings.mute else streams, suffix, settings.copy and holds_anything)
        subtitles = [] if video.clock_jumps else _subtitles(source, CONTAINERS[suffix])
        kept = {picture.index, *muted, *(track.stream for track in (*audio, *subtitles))}
        left_out = (*_left_out(source, kept, suffix), *moved)
        tag = _codec_tag(picture, codec, BY_DEMUXER.get(header.container), own, suffix)
        start = (source.start_time or 0) / 1e6
        tags, hidden = _tags(source, settings.keep_location)
        return Target(suffix, codec, tag, tuple(audio), tuple(subtitles), left_out, start, tags, hidden)


def _tags(source: InputContainer, keep_location: bool) -> tuple[dict[str, str], tuple[str, ...]]:
    """The source's tags, and the names of those that tell the place of filming and are to be left out."""
    tags = dict(source.metadata)
    if keep_location:  # MP4 and MOV take a place only under this name
        return ({"location": tags[APPLE_LOCATION]} if APPLE_LOCATION in tags else {}) | tags, ()
    names = {name for part in (source, *source.streams) for name in part.metadata}
    hidden = tuple(sorted(filter(LOCATION.search, names)))
    return {name: value for name, value in tags.items() if name not in hidden}, hidden


def _codec_tag(picture: VideoStream, codec: str, family: str | None, own: str | None, suffix: str) -> str | None:
    """A stream copy keeps its tag in its own container. Other HEVC gets the only one that Apple's players take."""
    if codec == "copy" and suffix == own and (family, suffix) in (("mp4", "mp4"), ("mp4", "mov"), ("avi", "avi")):
        tag = picture.codec_context.codec_tag
        return tag if tag.isprintable() else None
    is_hevc = (codec_name(picture) if codec == "copy" else codec) == "hevc"
    return "hvc1" if is_hevc and suffix in ("mp4", "mov") else None


def _picture_codec(picture: VideoStream, suffix: str) -> str:
    """An editor's codec stays, and so does HEVC. The rest becomes the commonest one that has the bit depth."""
    own, depth, possible = codec_name(picture), bit_depth(picture), CONTAINERS[suffix].codecs
    if own in possible and (own in ("prores", "dnxhd", "hevc") or (own, suffix) == ("mpeg2video", "mxf")):
        return own
    liked = ("h264", "vp9", "mpeg2video") if depth <= 8 else ("h264", "av1") if own == "h264" else ("hevc", "av1")
    return next(codec for codec in (*liked, *possible) if codec in possible)


def _audio(video: Video, streams: list[AudioStream], suffix: str, copied: bool) -> tuple[list[Track], list[str]]:
    """The audio tracks, and in words what they lose."""
    tracks, lost = [], []
    for stream in streams:
        layout = stream.codec_context.layout
        codec = _audio_codec(codec_name(stream), suffix, copied)
        if layout.nb_channels > MOST_CHANNELS and codec in ("aac", "flac"):
            if suffix not in MULTICHANNEL_AUDIO:
                cause = f"{suffix} cannot hold {layout.nb_channels} audio channels"
                raise SettingError(f"{video.path}: {cause}; pass --container mov or mkv")
            codec = MULTICHANNEL_AUDIO[suffix]
        channel_map = map_channels(layout, codec)
        tracks.append(Track(stream.index, codec, layout.nb_channels, channel_map.filter))
        if channel_map.moves_speakers:
            lost.append(f"the speaker positions of audio track {stream.index}")
    return tracks, lost


def _audio_codec(own: str, suffix: str, copied: bool) -> str:
    """Uncompressed audio is never copied: writing it again loses nothing, and cuts it at the very sample."""
    if own.startswith("pcm_") and suffix in ("mov", "mkv", "mxf", "avi"):
        return "pcm_s16le" if own.startswith(("pcm_s16", "pcm_u8", "pcm_s8")) else "pcm_s24le"
    return "copy" if copied and not own.startswith("pcm_") else CONTAINERS[suffix].audio


def _subtitles(source: InputContainer, container: Container) -> list[Track]:
    tracks = []
    for stream in source.streams.subtitles:
        name = codec_name(stream) if stream.codec_context else None
        if name in container.subtitles:
            tracks.append(Track(stream.index, "copy"))
        elif name in TEXT_SUBTITLES and container.subtitles and container.subtitles[0] in TEXT_SUBTITLES:
            tracks.append(Track(stream.index, container.subtitles[0]))
    return tracks


def _left_out(source: InputContainer, kept: set[int], suffix: str) -> tuple[str, ...]:
    names = ["chapters"] if source.chapters() else []
    for stream in source.streams:
        written_anew = stream.type == "data" and ("timecode" in stream.metadata or source.format.name == "mpeg")
        if names[:1] == ["chapters"] and stream.type == "data" and stream.metadata.get("handler_name") == CHAPTER_TRACK:
            continue
        if stream.index not in kept and not written_anew and (stream.type, suffix) != ("attachment", "mkv"):
            codec = f" ({codec_name(stream)})" if stream.codec_context else ""
            cover = stream.disposition & Disposition.attached_pic
            names.append("cover art" if cover else f"{stream.type} track {stream.index}{codec}")
    return tuple(names)
