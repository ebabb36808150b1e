"""Choosing the container and codecs that can hold what a source has."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

from av.audio.stream import AudioStream
from av.container import InputContainer
from av.video.stream import VideoStream

from tpcli.clips.alpha import has_alpha, is_transparent
from tpcli.clips.channels import MOST_CHANNELS, map_channels
from tpcli.clips.scaling import scaled_size
from tpcli.clips.tags import kept_tags, moved_date, recording_date
from tpcli.core.errors import SettingError
from tpcli.core.record import Video
from tpcli.core.settings import CODECS, ClipSettings
from tpcli.video.probe import Header, codec_name, is_cover_art, open_video, stored_size

TEXT_SUBTITLES = ("subrip", "ass", "webvtt", "mov_text", "text")
MATROSKA_SUBTITLES = ("subrip", "ass", "webvtt", "dvd_subtitle", "dvb_subtitle", "hdmv_pgs_subtitle")
SAME_FAMILY = {"m4v": "mp4", "3gp": "mp4", "m2ts": "ts", "mts": "ts"}
CHAPTER_TRACK = "SubtitleHandler"  # as ffmpeg names the data track in which MP4 keeps its chapters
BY_DEMUXER = {"mov": "mp4", "mpegts": "ts", "mxf": "mxf", "avi": "avi"}

log = logging.getLogger(__name__)


class Container(NamedTuple):
    muxer: str
    interim: str  # the muxer for the picture alone, before the other tracks join it
    codecs: tuple[str, ...]
    audio: str
    subtitles: tuple[str, ...] = ()  # other text is converted to the first of these, if that is text
    any_rate: bool = True
    copied_audio: tuple[str, ...] = ()  # that it takes as it is from another container
    pcm: tuple[str, ...] = ()  # the kinds of sample that it holds uncompressed
    alpha: tuple[str, ...] = ()  # the codecs that keep alpha in it


ANY_PCM = ("s16", "s24", "s32", "f32", "f64")
USUAL_AUDIO = ("aac", "mp3", "ac3", "eac3")
CONTAINERS = {
    "mp4": Container(
        "mp4", "mp4", ("h264", "hevc", "vp9", "av1"), "aac", ("mov_text",), copied_audio=(*USUAL_AUDIO, "alac", "opus")
    ),
    "mov": Container(
        "mov",
        "mov",
        ("h264", "hevc", "prores", "dnxhd", "mpeg2video"),
        "aac",
        ("mov_text",),
        copied_audio=(*USUAL_AUDIO, "alac"),
        pcm=ANY_PCM,
        alpha=("prores",),
    ),
    # AAC would start before zero.
    "mkv": Container("matroska", "matroska", CODECS, "flac", MATROSKA_SUBTITLES, pcm=ANY_PCM, alpha=("prores", "vp9")),
    "webm": Container(
        "webm", "matroska", ("vp9", "av1"), "libopus", ("webvtt",), copied_audio=("opus", "vorbis"), alpha=("vp9",)
    ),
    "mxf": Container(
        "mxf",
        "mov",
        ("dnxhd", "prores", "mpeg2video"),
        "pcm_s24le",
        any_rate=False,
        pcm=("s16", "s24"),
        alpha=("prores",),
    ),
    "avi": Container("avi", "avi", ("h264",), "pcm_s16le", any_rate=False, pcm=ANY_PCM),
    "ts": Container(
        "mpegts", "mp4", ("h264", "hevc", "mpeg2video"), "aac", ("dvb_subtitle",), copied_audio=(*USUAL_AUDIO, "mp2")
    ),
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
    alpha: bool  # whether the picture is encoded with it
    date: str | None  # of recording, at zero on the source's clock
    start: float  # where the source's earliest track starts on its clock
    tags: dict[str, str]  # of the whole file
    hidden_tags: tuple[str, ...]  # the names of those that ffmpeg must not copy from the source or its tracks

    @property
    def container(self) -> Container:
        return CONTAINERS[self.suffix]

    def date_tags(self, start: float) -> dict[str, str]:
        """For a file that starts at this time on the source's clock."""
        date = self.date and moved_date(self.date, start)
        return {"creation_time": date} if date else {}

    def tag_arguments(self, start: float) -> list[str]:
        """For ffmpeg, which would copy every tag of its inputs but the date. An empty value removes one."""
        place = {"location": self.tags["location"]} if "location" in self.tags else {}
        stated = (("-metadata", f"{name}={value}") for name, value in (place | self.date_tags(start)).items())
        removals = ((option, f"{name}=") for name in self.hidden_tags for option in ("-metadata", "-metadata:s"))
        return [word for pair in (*stated, *removals) for word in pair]


def bit_depth(picture: VideoStream) -> int:
    layout = picture.codec_context.format
    return max(component.bits for component in layout.components) if layout else 8


def choose_target(video: Video, header: Header, settings: ClipSettings) -> Target:
    named = video.path.suffix[1:].lower()
    named = SAME_FAMILY.get(named, named)
    own = named if named in CONTAINERS else BY_DEMUXER.get(header.container)
    with open_video(video.path) as (source, picture):
        streams = [s for s in source.streams.audio if s.index in header.audio_streams and not settings.mute]
        suffix = _suffix(video, settings, own, picture, streams)
        holds_anything = suffix in (own, "mkv")
        if settings.copy and not holds_anything and codec_name(picture) not in CONTAINERS[suffix].codecs:
            raise SettingError(f"{video.path}: {suffix} cannot hold {codec_name(picture)}; pass --container mkv")
        codec = "copy" if settings.copy else settings.codec or _picture_codec(picture, suffix)
        alpha, lost = False, []
        if not settings.copy and has_alpha(picture):
            keeper = _alpha_codec(picture, suffix, settings)
            is_used = keeper == codec or is_transparent(video.path, header)
            codec, alpha = (keeper, True) if keeper and is_used else (codec, False)
            lost = ["alpha"] if is_used and not alpha else []
        width, height = scaled_size(settings.size, header) if settings.size else stored_size(picture)
        if codec == "dnxhd" and (width < 256 or height < 120):
            raise SettingError(f"{video.path}: dnxhd needs a picture of at least 256x120")
        if codec in ("prores", "dnxhd", "mpeg2video") and (settings.crf is not None or settings.speed):
            raise SettingError(f"{video.path}: {codec} clips take no --crf or --speed; add --codec h264 or hevc")
        muted = {stream.index for stream in source.streams.audio if settings.mute}
        audio, altered = _audio(video, streams, suffix, settings.copy, holds_anything)
        subtitles = [] if video.clock_jumps else _subtitles(source, CONTAINERS[suffix])
        kept = {picture.index, *muted, *(track.stream for track in (*audio, *subtitles))}
        left_out = (*_left_out(source, kept, suffix), *lost, *altered)
        tag = _codec_tag(picture, codec, BY_DEMUXER.get(header.container), own, suffix)
        date, start = recording_date(source, picture, -video.origin), (source.start_time or 0) / 1e6
        tags, hidden = kept_tags(source, settings.keep_location)
        return Target(suffix, codec, tag, tuple(audio), tuple(subtitles), left_out, alpha, date, start, tags, hidden)


def _suffix(
    video: Video, settings: ClipSettings, own: str | None, picture: VideoStream, audio: list[AudioStream]
) -> str:
    suffix = settings.container or own or "mkv"
    if settings.codec and settings.codec not in CONTAINERS[suffix].codecs:
        holders = " or ".join(name for name, container in CONTAINERS.items() if settings.codec in container.codecs)
        raise SettingError(f"{video.path}: {suffix} cannot hold {settings.codec}; pass --container {holders}")
    if video.variable_rate and not settings.rate and not CONTAINERS[suffix].any_rate:
        if settings.container:
            raise SettingError(f"{video.path}: its frame rate varies, which {suffix} cannot hold")
        suffix = "mkv"
    if settings.container:
        return suffix
    if suffix != own:
        log.info("%s: its own container cannot hold exact clips of it, so they are Matroska", video.path)
    elif settings.copy and not CONTAINERS[suffix].pcm and any(map(_pcm_kind, audio)):
        mov = CONTAINERS["mov"]
        holds_audio = all(_pcm_kind(stream) or codec_name(stream) in mov.copied_audio for stream in audio)
        suffix = "mov" if own == "mp4" and codec_name(picture) in mov.codecs and holds_audio else "mkv"
        log.info("%s: its audio is PCM, so a copy of it goes into %s, and not %s", video.path, suffix, own)
    return suffix


def _alpha_codec(picture: VideoStream, suffix: str, settings: ClipSettings) -> str | None:
    """The codec that would keep alpha under these settings, if any. ProRes takes no --crf or --speed."""
    able = [codec for codec in CONTAINERS[suffix].alpha if settings.codec in (None, codec)]
    if settings.crf is not None or settings.speed:
        able = [codec for codec in able if codec != "prores"]
    return codec_name(picture) if codec_name(picture) in able else next(iter(able), None)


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


def _audio(
    video: Video, streams: list[AudioStream], suffix: str, copy: bool, holds_anything: bool
) -> tuple[list[Track], list[str]]:
    """The audio tracks, and in words what they lose."""
    tracks, lost = [], []
    for stream in streams:
        layout, container, kind = stream.codec_context.layout, CONTAINERS[suffix], _pcm_kind(stream)
        if kind and container.pcm:  # writing it again loses nothing, and cuts it at the very sample
            codec = f"pcm_{kind if kind in container.pcm else container.pcm[-1]}le"
            lost += [f"the bit depth of audio track {stream.index}"] * (kind not in container.pcm)
        elif copy and not kind and (holds_anything or codec_name(stream) in container.copied_audio):
            codec = "copy"
        else:
            codec = container.audio
            lost += [f"the codec of audio track {stream.index} ({codec_name(stream)})"] * copy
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


def _pcm_kind(stream: AudioStream) -> str | None:
    """The least of ANY_PCM that holds its samples, if it is uncompressed. Discs and broadcasts do not name theirs."""
    name, decoded = codec_name(stream), stream.codec_context.format
    if not name.startswith("pcm_") and name != "s302m":
        return None
    if name[4:7] in ANY_PCM:
        return name[4:7]
    return "s16" if decoded and decoded.bits <= 16 else "s24"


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
            cover = isinstance(stream, VideoStream) and is_cover_art(stream)
            names.append("cover art" if cover else f"{stream.type} track {stream.index}{codec}")
    return tuple(names)
