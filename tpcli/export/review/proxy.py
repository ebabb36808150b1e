"""A small copy of a video that browsers can play, with the same frames at the same times."""

from collections.abc import Iterable
from contextlib import closing
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorRange, Colorspace

from tpcli.core.errors import OutputError, VideoError
from tpcli.core.files import replacing
from tpcli.core.progress import Progress, silent
from tpcli.core.record import Video
from tpcli.video.audio import SAMPLE_RATE
from tpcli.video.display import Size
from tpcli.video.file import VideoFile
from tpcli.video.frames import Frame, Needs
from tpcli.video.probe import Header, ffmpeg_url

LONGEST_SIDE = 640  # pixels
TIME_BASE = Fraction(1, 90_000)
# A short GOP makes seeking quick. With no B-frames, the first frame is at zero and each keeps its duration.
X264_OPTIONS = {"crf": "26", "preset": "veryfast", "g": "24", "bf": "0"}
AUDIO_BIT_RATE = 32_000


def write_proxy(video: Video, path: Path, progress: Progress = silent) -> None:
    """H.264 in MP4, with the first audio track in mono. Its frames are those that segmenting numbered."""
    file = VideoFile.of(video)
    if path.exists() and path.samefile(video.path):
        raise OutputError(f"{path}: a proxy cannot take the place of its own video")
    needs = Needs(thumbnail=_size(file.header), audio_track=0, deblock_below=None)
    with (
        replacing(path) as temporary,
        av.open(ffmpeg_url(temporary), "w", "mp4", {"movflags": "+faststart"}) as output,
        closing(file.frames(needs)) as frames,
    ):
        encoder, count = _Encoder(output, file.header), 0
        for count, frame in enumerate(frames, 1):
            encoder.push(frame)
            progress(f"Proxy of {video.path.name}", count, video.frames)
        encoder.finish()
        if count != video.frames:
            raise VideoError(f"{video.path}: it has {count} frames, and its record {video.frames}; segment it again")


def _size(header: Header) -> Size:
    """Even sides, as 4:2:0 needs."""
    scale = min(1, LONGEST_SIDE / max(header.width, header.height))
    width, height = (max(2, 2 * round(side * scale / 2)) for side in (header.width, header.height))
    return width, height


class _Encoder:
    def __init__(self, output: OutputContainer, header: Header) -> None:
        self._output = output
        self._video = output.add_stream("libx264", header.rate, X264_OPTIONS)
        assert isinstance(self._video, av.VideoStream)
        context = self._video.codec_context
        context.width, context.height = _size(header)
        context.pix_fmt, context.colorspace, context.color_range = "yuv420p", Colorspace.ITU709, ColorRange.MPEG
        context.time_base = self._video.time_base = TIME_BASE
        self._audio = None
        if header.audio_streams:
            self._audio = output.add_stream("aac", SAMPLE_RATE, layout="mono", bit_rate=AUDIO_BIT_RATE)
        self._origin, self._samples = 0.0, 0
        self._durations: dict[int | None, int] = {}  # by timestamp, of the frames still in the encoder

    def push(self, frame: Frame) -> None:
        if frame.number == 0:
            self._origin = frame.time
        picture = av.VideoFrame.from_ndarray(np.asarray(frame.thumbnail), "rgb24")
        picture = picture.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)
        picture.pts, picture.time_base = round((frame.time - self._origin) / TIME_BASE), TIME_BASE
        self._durations[picture.pts] = round(frame.duration / TIME_BASE)
        self._mux_video(self._video.encode(picture))
        if self._audio and frame.audio is not None and len(frame.audio):
            audio = av.AudioFrame.from_ndarray(frame.audio[None], "fltp", "mono")
            audio.sample_rate, audio.pts = SAMPLE_RATE, self._samples
            self._samples += audio.samples
            self._output.mux(self._audio.encode(audio))

    def finish(self) -> None:
        self._mux_video(self._video.encode(None))
        if self._audio:
            self._output.mux(self._audio.encode(None))

    def _mux_video(self, packets: Iterable[av.Packet]) -> None:
        for packet in packets:
            packet.duration = self._durations.pop(packet.pts)
            self._output.mux(packet)
