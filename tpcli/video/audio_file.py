"""A file with sound and no picture. Its record counts in frames as any does, 25 to the second."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer

from tpcli.core.errors import NoPictureError, VideoError
from tpcli.video.packets import Ending
from tpcli.video.probe import LENIENT_TAGS, UPRIGHT, Header, ffmpeg_url, open_video
from tpcli.video.timeline import Timeline

RATE = Fraction(25)
MOST_MISSING = 0.02  # of the length that a file states; a few seconds are allowed besides


@contextmanager
def open_media(path: Path) -> Iterator[InputContainer]:
    """Open a video or an audio file."""
    with suppress(NoPictureError), open_video(path) as (container, _):
        yield container
        return
    with av.open(ffmpeg_url(path), "r", container_options={"protocol_whitelist": "file"}, **LENIENT_TAGS) as container:
        yield container


def probe_audio(path: Path) -> Header:
    with open_media(path) as container:
        tracks = container.streams.audio
        audio = {track.index: track.codec_context for track in tracks if track.codec_context and track.channels}
        if not audio:
            raise VideoError(f"{path}: there is no decoder for its audio")
        return Header(
            container=container.format.name.split(",")[0],
            stream=min(audio),
            rate=RATE,
            expected_frames=round((container.duration or 0) * RATE / av.time_base) or None,
            timecode=None,
            width=0,
            height=0,
            pixel_aspect=Fraction(1),
            matrix=UPRIGHT,
            audio_streams=tuple(audio),
            audio_channels=tuple(decoder.channels for decoder in audio.values()),
            sample_rates=tuple(decoder.sample_rate for decoder in audio.values()),
            audio_tracks=tuple(track.index for track in tracks),
            has_subtitles=bool(container.streams.subtitles),
        )


def audio_timeline(path: Path, header: Header, ending: Ending) -> Timeline:
    """By the packets, since the length in a header may be a guess."""
    end, timeline = 0.0, Timeline()
    with open_media(path) as container, suppress(av.FFmpegError):
        track = container.streams[header.stream]
        origin = float((track.start_time or 0) * (track.time_base or 0))
        for packet in container.demux(track):
            if packet.pts is not None and packet.time_base:
                end = max(end, float((packet.pts + (packet.duration or 0)) * packet.time_base))
    if not (frames := round((end - origin) * RATE)) > 0:
        raise VideoError(f"{path}: it has no sound that can be read")
    # An MP3 with no index, and raw AAC, state no length: theirs is a guess from the first frames' bit rate.
    is_stated = header.container != "aac" and (header.container != "mp3" or _has_mp3_index(path))
    ending.cut_short = is_stated and frames + 3 * RATE < (1 - MOST_MISSING) * (header.expected_frames or 0)
    for frame in range(frames):
        timeline.add(origin + frame / float(RATE), 1 / float(RATE), False)
    return timeline


def _has_mp3_index(path: Path) -> bool:
    """ffmpeg skips an encoder's delay only where it finds that index, so the sound then starts after zero."""
    with open_media(path) as container:
        return bool(container.start_time)
