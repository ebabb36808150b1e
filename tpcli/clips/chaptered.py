"""A stream copy of a whole video, with chapters in it."""

import logging
from pathlib import Path

import ffmpeg

from tpcli.clips.program import require_ffmpeg, run_ffmpeg
from tpcli.clips.subtitles import write_in_utf8
from tpcli.clips.tags import LOCATION
from tpcli.clips.target import Target, choose_target
from tpcli.clips.tracks import MUXING
from tpcli.core.errors import SettingError, VideoError
from tpcli.core.files import write_text
from tpcli.core.keys import cache_key
from tpcli.core.outputs import OutputFolder
from tpcli.core.record import Video
from tpcli.core.settings import ClipSettings
from tpcli.video.audio_file import open_media
from tpcli.video.file import VideoFile
from tpcli.video.probe import ffmpeg_argument

WITH_CHAPTERS = ("mp4", "mov", "mkv", "webm")
AUDIO_MUXERS = {"mp3": "mp3", "m4a": "mp4", "m4b": "mp4", "opus": "ogg", "ogg": "ogg", "oga": "ogg", "mka": "matroska"}
CHAPTERED_VERSION = 2

log = logging.getLogger(__name__)


def write_chaptered(video: Video, ffmetadata: str, output: OutputFolder, base: str, settings: ClipSettings) -> Path:
    """Write `<base>.<suffix>`, in the video's own container if that holds chapters, and otherwise in Matroska."""
    require_ffmpeg()
    if video.audio_only:
        return _write_audio(video, ffmetadata, output, base, settings.keep_location)
    container = settings.container
    if container not in (None, *WITH_CHAPTERS):
        raise SettingError(f"{video.path}: {container} cannot hold chapters; pass --container mkv")
    header = VideoFile.of(video).header
    if not video.path.is_file():
        raise VideoError(f"{video.path}: chapters go into a copy of a video's file, and it is not one")
    if not container and video.path.suffix[1:].lower() not in (*WITH_CHAPTERS, "m4v"):
        container = "mkv"
    target = choose_target(
        video, header, ClipSettings(copy=True, container=container, keep_location=settings.keep_location)
    )
    name = f"{base}.{target.suffix}"
    recipe = cache_key(CHAPTERED_VERSION, video=video.fingerprint, chapters=ffmetadata, hidden=target.hidden_tags)

    def write(path: Path) -> None:
        write_text(chapters := path.with_name("chapters.part"), ffmetadata)
        _copy(video, header.stream, target, chapters, path)
        _warn(video, name, target.left_out)

    return output.make(name, write, recipe)


def _write_audio(video: Video, ffmetadata: str, output: OutputFolder, base: str, keep_location: bool) -> Path:
    """The copy keeps the tags and, where ffmpeg can write it, the cover. A WAV, for one, goes into Matroska."""
    suffix = own if (own := video.path.suffix[1:].lower()) in AUDIO_MUXERS else "mka"
    with open_media(video.path) as container:
        tags = {name for part in (container, *container.streams) for name in part.metadata}
    hidden = [] if keep_location else sorted(filter(LOCATION.search, tags))
    recipe = cache_key(CHAPTERED_VERSION, video=video.fingerprint, chapters=ffmetadata, hidden=hidden)

    def write(path: Path) -> None:
        write_text(chapters := path.with_name("chapters.part"), ffmetadata)
        source = ffmpeg.input(ffmpeg_argument(video.path))
        listed = ffmpeg.input(ffmpeg_argument(chapters), format="ffmetadata")
        streams = [source["a"], *([] if AUDIO_MUXERS[suffix] == "ogg" else [source["v?"]]), listed["v?"]]
        options = {"format": AUDIO_MUXERS[suffix], "c": "copy", "map_chapters": 1}
        removals = [word for name in hidden for option in ("-metadata", "-metadata:s") for word in (option, f"{name}=")]
        run_ffmpeg(ffmpeg.output(*streams, ffmpeg_argument(path), **options), False, video.path, removals)

    return output.make(f"{base}.{suffix}", write, recipe)


def _copy(video: Video, picture: int, target: Target, chapters: Path, result: Path) -> None:
    is_recoded = write_in_utf8(video.path, target, recoded := result.with_name("utf8.part"))
    clock = {"itsoffset": f"{-target.start:.6f}"} if is_recoded else {}  # or ffmpeg would start each input at zero
    source = ffmpeg.input(ffmpeg_argument(video.path), fflags="+genpts", **clock)  # AVI and VOB leave timestamps out
    streams = [source[str(picture)], *(source[str(track.stream)] for track in target.audio)]
    if not is_recoded:
        streams += [source[str(track.stream)] for track in target.subtitles]
    if target.suffix == "mkv":
        streams.append(source["t?"])
    lead = max(0, video.origin - target.start)  # the copy starts at zero, and its audio may start first
    listed = ffmpeg.input(ffmpeg_argument(chapters), format="ffmetadata", itsoffset=f"{lead:.6f}")
    streams.append(listed["v?"])  # it has no stream, but ffmpeg-python names only the inputs that are mapped
    if is_recoded:
        streams.append(ffmpeg.input(ffmpeg_argument(recoded), **clock)["s"])

    options = {"format": target.container.muxer, "c": "copy", "map_chapters": 1} | MUXING.get(target.suffix, {})
    options |= {f"c:a:{place}": track.codec for place, track in enumerate(target.audio)}
    options |= {f"c:s:{place}": track.codec for place, track in enumerate(target.subtitles)}
    if target.tag:
        options["tag:v"] = target.tag
    output = ffmpeg.output(*streams, ffmpeg_argument(result), **options)
    run_ffmpeg(output, is_recoded, video.path, target.tag_arguments(video.origin))


def _warn(video: Video, name: str, left_out: tuple[str, ...]) -> None:
    if lost := ["its earlier chapters" if thing == "chapters" else thing for thing in left_out]:
        log.warning("%s: %s does not keep: %s", video.path, name, ", ".join(lost))
