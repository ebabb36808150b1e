"""Joining a clip's picture with the source's audio and subtitles, which is ffmpeg's part."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import IO, Any

import ffmpeg
from av import AudioLayout

from tpcli.clips.changing_audio import ChangingTrack, changing_tracks
from tpcli.clips.channels import MOST_CHANNELS, USUAL_LAYOUTS, map_channels
from tpcli.clips.encoding import Picture, RawPicture
from tpcli.clips.program import run_ffmpeg
from tpcli.clips.subtitles import write_in_utf8
from tpcli.clips.target import Target, Track
from tpcli.core.record import Video
from tpcli.core.settings import ClipSettings
from tpcli.video.probe import ffmpeg_argument

SEEK_MARGIN = 3  # seconds by which audio may be stored apart from its picture
BITS_PER_CHANNEL = {"aac": 96_000, "libopus": 64_000}
MUXING: dict[str, dict[str, Any]] = {
    "mp4": {"movflags": "+faststart"},
    "mov": {"movflags": "+faststart"},
    "webm": {"avoid_negative_ts": "disabled"},
    "ts": {"muxdelay": 0, "muxpreload": 0},
}


class Joiner:
    def __init__(
        self, video: Video, target: Target, settings: ClipSettings, scratch: Path, start: float, end: float
    ) -> None:
        """All the clips lie between `start` and `end`, on the source's clock."""
        self.video, self.target, self.extra = video, target, settings.extra
        self._span = start, end
        self._rate = settings.rate or video.rate
        self._has_timecode = bool(video.timecode) and self._rate == video.rate  # its labels count the video's frames
        self._subtitles = scratch / "subtitles.part"
        if target.subtitles:
            self._extract_subtitles()

    @property
    def adds_nothing(self) -> bool:
        """Whether the encoder's own file is all that a clip needs, which saves starting ffmpeg for each."""
        target = self.target
        return target.suffix == "mp4" and not (target.audio or target.subtitles or target.tag or self._has_timecode)

    def join(self, picture: Picture, timecode: str) -> Path:
        """Return the finished clip, which takes the place of the picture's file."""
        result = picture.path.with_name("clip.part")
        self._run(ffmpeg.input(ffmpeg_argument(picture.path)), picture, timecode, result, {})
        picture.path.unlink()
        return result

    def encode(self, raw: RawPicture, timecode: str) -> Picture:
        """ffmpeg encodes the picture as it joins it, so that the user's options apply to the only encode."""
        encoding = {f"{name}:v": value for name, value in raw.output_options.items()}
        piped = ffmpeg.input("pipe:0", format="nut", **raw.input_options)
        sent = self._run(piped, raw.picture, timecode, raw.picture.path, encoding, raw.send)
        return raw.picture._replace(frames=sent or raw.picture.frames, joined=True)

    @cached_property
    def _changing(self) -> dict[int, ChangingTrack]:
        encoded = [track.stream for track in self.target.audio if track.codec != "copy"]
        return changing_tracks(self.video, encoded, *self._span) if encoded else {}

    def _extract_subtitles(self) -> None:
        """Gather the subtitles once, so that no clip has to search the film for a line that began before it."""
        target = self.target
        options = {f"c:s:{place}": track.codec for place, track in enumerate(target.subtitles)}
        options |= {"format": "mp4" if target.suffix in ("mp4", "mov") else "matroska", "map_chapters": "-1"}
        if write_in_utf8(self.video.path, target, recoded := self._subtitles.with_name("utf8.part")):
            streams = [ffmpeg.input(ffmpeg_argument(recoded))["s"]]
        else:
            source = ffmpeg.input(ffmpeg_argument(self.video.path))
            streams = [source[str(track.stream)] for track in target.subtitles]
        run_ffmpeg(ffmpeg.output(*streams, ffmpeg_argument(self._subtitles), **options), True, self.video.path)

    def _source(self, start: float) -> Any:
        """The source's clock is shifted to read zero at the clip."""
        url = ffmpeg_argument(self.video.path)
        if self.video.clock_jumps:  # its times name no place, so ffmpeg must follow them from the start and mend them
            return ffmpeg.input(url, itsoffset=f"{self.target.start - start:.6f}")
        seek = start - self.target.start - SEEK_MARGIN
        seeking = {"ss": f"{seek:.6f}", "noaccurate_seek": None} if seek > 0 else {}
        return ffmpeg.input(url, itsoffset=f"{-start:.6f}", **seeking)

    def _steadied(self, track: Track, picture: Picture) -> tuple[Any, Track]:
        """A clip's part of a track that changes its form: as ffmpeg's input, and as it is to be encoded."""
        path = picture.path.with_name(f"audio-{track.stream}.part")
        form = self._changing[track.stream].write(self.video, picture.start, picture.length, path)
        samples = ffmpeg.input(ffmpeg_argument(path), format="f32le", ar=form.rate, ch_layout=form.layout)
        channel_map = map_channels(AudioLayout(form.layout), track.codec).filter
        return samples["a"], track._replace(channels=form.channels, channel_map=channel_map)

    def _run(
        self,
        frames: Any,
        picture: Picture,
        timecode: str,
        result: Path,
        encoding: dict[str, str],
        feed: Callable[[IO[bytes]], int] | None = None,
    ) -> int | None:
        target, source, length = self.target, self._source(picture.start), f"{picture.length:.6f}"
        streams, tags = [frames["v"]], []
        options = {"format": target.container.muxer, "c": "copy", "map_chapters": -1, "t": length} | encoding
        for place, track in enumerate(target.audio):
            stream = source[str(track.stream)]
            if changing := self._changing.get(track.stream):
                stream, track = self._steadied(track, picture)
                options[f"disposition:a:{place}"] = changing.disposition
                for name, value in changing.tags.items():
                    tags += [f"-metadata:s:a:{place}", f"{name}={value}"]
            streams.append(stream)
            own = _audio_options(track, target, length, self.extra.audio_filters)
            options |= {f"{name}:a:{place}": value for name, value in own.items()}
        if target.subtitles:
            streams.append(ffmpeg.input(ffmpeg_argument(self._subtitles), itsoffset=f"{-picture.start:.6f}")["s"])
            options["bsf:s"] = (  # drop the lines before the clip, and shorten those that cross its ends
                r"noise=drop=lt(pts\,0)*lte(pts+duration\,0),"
                rf"setts=ts=max(PTS\,0):duration=min(PTS+DURATION\,{length}/TB)-max(PTS\,0)"
            )
        if target.suffix == "mkv" and self.video.path.is_file():  # numbered pictures have no attachments
            streams.append(source["t?"])
        if not target.container.any_rate:
            options["r"] = str(self._rate)  # which ffmpeg cannot tell from a short picture
        if self._has_timecode:
            options["timecode"] = timecode
        if target.tag and not self.extra.names_codec:
            options["tag:v"] = target.tag
        options |= MUXING.get(target.suffix, {})
        output = ffmpeg.output(*streams, ffmpeg_argument(result), **options)
        more = [*tags, *target.tag_arguments(picture.start), *self.extra.words]
        return run_ffmpeg(output, not self.video.clock_jumps, self.video.path, more, feed)


def _audio_options(track: Track, target: Target, length: str, more_filters: tuple[str, ...]) -> dict[str, Any]:
    if track.codec == "copy":
        return {"bsf": r"noise=drop=lt(pts\,0)"}
    # Silence stands in for audio that starts late or ends early.
    filters = ["atrim=start=0", "aresample=async=1:first_pts=0", "apad", f"atrim=end={length}"]
    if track.channel_map:
        filters.insert(0, track.channel_map)
    options: dict[str, Any] = {"c": track.codec}
    if track.codec in BITS_PER_CHANNEL:
        options["b"] = BITS_PER_CHANNEL[track.codec] * track.channels
    if track.codec == "aac":
        options["aac_coder"] = "fast"  # as good as the default at this bit rate, in a fraction of the time
    if track.codec == "flac":
        options["frame_size"] = 4096  # or new versions take that of the first block, which trimming may leave too small
    if track.codec == "libopus" and track.channels > MOST_CHANNELS:
        options["mapping_family"] = 255  # channels with no speaker positions
    elif track.codec == "libopus":
        filters.append(f"aformat=channel_layouts={'|'.join(USUAL_LAYOUTS)}")
    if target.suffix == "mxf":
        options["ar"] = 48_000  # the only rate that it holds
    return options | {"filter": ",".join([*filters, *more_filters])}
