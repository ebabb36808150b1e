"""Joining a clip's picture with the source's audio and subtitles, which is ffmpeg's part."""

from pathlib import Path
from typing import Any

import ffmpeg

from tpcli.clips.channels import MOST_CHANNELS, USUAL_LAYOUTS
from tpcli.clips.encoding import Picture
from tpcli.clips.program import run_ffmpeg
from tpcli.clips.target import Target, Track
from tpcli.core.record import Video
from tpcli.video.probe import ffmpeg_url

SEEK_MARGIN = 3  # seconds by which audio may be stored apart from its picture
BITS_PER_CHANNEL = {"aac": 96_000, "libopus": 64_000}
MUXING: dict[str, dict[str, Any]] = {
    "mp4": {"movflags": "+faststart"},
    "mov": {"movflags": "+faststart"},
    "webm": {"avoid_negative_ts": "disabled"},
    "ts": {"muxdelay": 0, "muxpreload": 0},
}


def extract_subtitles(video: Video, target: Target, path: Path) -> None:
    """Gather the subtitles once, so that no clip has to search the film for a line that began before it."""
    source = ffmpeg.input(ffmpeg_url(video.path))
    options = {f"c:s:{place}": track.codec for place, track in enumerate(target.subtitles)}
    options |= {"format": "mp4" if target.suffix in ("mp4", "mov") else "matroska", "map_chapters": "-1"}
    streams = [source[str(track.stream)] for track in target.subtitles]
    run_ffmpeg(ffmpeg.output(*streams, ffmpeg_url(path), **options), True, video.path)


def join(video: Video, target: Target, picture: Picture, timecode: str, subtitled: Path, result: Path) -> None:
    """`subtitled` is what `extract_subtitles` wrote. The source's clock is shifted to read zero at the clip."""
    if video.clock_jumps:  # its times name no place, so ffmpeg must follow them from the start and mend them
        source = ffmpeg.input(ffmpeg_url(video.path), itsoffset=f"{target.start - picture.start:.6f}")
    else:
        seek = picture.start - target.start - SEEK_MARGIN
        seeking = {"ss": f"{seek:.6f}", "noaccurate_seek": None} if seek > 0 else {}
        source = ffmpeg.input(ffmpeg_url(video.path), itsoffset=f"{-picture.start:.6f}", **seeking)
    subtitles = ffmpeg.input(ffmpeg_url(subtitled), itsoffset=f"{-picture.start:.6f}")

    streams = [ffmpeg.input(ffmpeg_url(picture.path))["v"], *(source[str(track.stream)] for track in target.audio)]
    length = f"{picture.length:.6f}"
    options = {"format": target.container.muxer, "c": "copy", "map_chapters": -1, "t": length}
    for place, track in enumerate(target.audio):
        options |= {f"{name}:a:{place}": value for name, value in _audio_options(track, target, length).items()}
    if target.subtitles:
        streams.append(subtitles["s"])
        options["bsf:s"] = (  # drop the lines before the clip, and shorten those that cross its ends
            r"noise=drop=lt(pts\,0)*lte(pts+duration\,0),"
            rf"setts=ts=max(PTS\,0):duration=min(PTS+DURATION\,{length}/TB)-max(PTS\,0)"
        )
    if target.suffix == "mkv":
        streams.append(source["t?"])
    if not target.container.any_rate:
        options["r"] = str(video.rate)  # which ffmpeg cannot tell from a short picture
    if video.timecode:
        options["timecode"] = timecode
    if target.tag:
        options["tag:v"] = target.tag
    options |= MUXING.get(target.suffix, {})
    run_ffmpeg(ffmpeg.output(*streams, ffmpeg_url(result), **options), not video.clock_jumps, video.path)


def _audio_options(track: Track, target: Target, length: str) -> dict[str, Any]:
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
    return options | {"filter": ",".join(filters)}
