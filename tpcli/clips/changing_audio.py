"""Audio that changes its channels or its rate midway, as broadcasts do between stereo and 5.1.

At such a change ffmpeg starts its filters afresh, and keeps the first layout. So these tracks are decoded here.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import chain, groupby
from math import inf
from pathlib import Path
from typing import NamedTuple, cast

import av
from av.audio.stream import AudioStream
from av.stream import Discard, Disposition

from tpcli.core.record import Video
from tpcli.video.audio import JITTER
from tpcli.video.decode import STEP_BACK, STEP_FORWARD
from tpcli.video.packets import MOST_FAILED_READS
from tpcli.video.probe import codec_name, open_video

MARGIN = 6  # seconds read before and after what is wanted; more than ffmpeg reads
SAMPLE_BYTES = 4
DISC_PCM = ("pcm_bluray", "pcm_dvd")  # the only PCM whose packets each state their own layout


class Form(NamedTuple):
    channels: int
    layout: str
    rate: int
    sample_format: str

    @classmethod
    def of(cls, sound: av.AudioFrame | av.AudioCodecContext) -> "Form":
        return cls(
            sound.layout.nb_channels, sound.layout.name, sound.sample_rate, sound.format.name if sound.format else ""
        )


class Stretch(NamedTuple):
    """A part of a track in one form. It lasts until the next."""

    start: float  # on the source's clock
    form: Form


class ChangingTrack(NamedTuple):
    stream: int
    stretches: list[Stretch]
    tags: dict[str, str]
    disposition: str  # as ffmpeg spells it

    def write(self, video: Video, start: float, length: float, path: Path) -> Form:
        """Write a clip's samples as raw floats, with the most channels and the highest rate that it has anywhere."""
        ends = [*(stretch.start for stretch in self.stretches[1:]), inf]
        later = [stretch for stretch, end in zip(self.stretches, ends, strict=True) if end > start]
        forms = [stretch.form for stretch in later if stretch.start < start + length] or [later[0].form]
        form = max(forms)._replace(rate=max(each.rate for each in forms), sample_format="flt")
        width = form.channels * SAMPLE_BYTES
        with path.open("wb") as file:
            for (time, _), frames in groupby(_decoded(video, [self.stream], start, start + length), lambda f: f.run):
                place = round((time - start) * form.rate) * width
                resampler = av.AudioResampler(form.sample_format, form.layout, form.rate)
                for frame in chain((each.frame for each in frames), [None]):  # None drains the resampler
                    for block in resampler.resample(frame):
                        samples = block.to_ndarray().tobytes()
                        file.seek(max(0, place))
                        file.write(samples[max(0, -place) :])
                        place += len(samples)
            file.truncate(round(length * form.rate + 1) * width)  # what was not written is silence
        return form


def changing_tracks(video: Video, streams: Collection[int], start: float, end: float) -> dict[int, ChangingTrack]:
    """Those of these streams that, near this part of the source's clock, are not always as its header says."""
    with open_video(video.path) as (container, _):
        able = [stream for stream in container.streams.audio if stream.index in streams and _can_change(stream)]
        stated = {stream.index: Form.of(stream.codec_context) for stream in able}
        tracks = {s.index: ChangingTrack(s.index, [], dict(s.metadata), _disposition(s)) for s in able}
    for decoded in _decoded(video, list(tracks), start, end) if tracks else ():
        if not (stretches := tracks[decoded.stream].stretches) or stretches[-1].form != decoded.run.form:
            stretches.append(decoded.run)
    return {index: track for index, track in tracks.items() if not _is_steady(track.stretches, stated[index])}


def _is_steady(stretches: list[Stretch], stated: Form) -> bool:
    return len(stretches) < 2 and all(
        (s.form.channels, s.form.rate) == (stated.channels, stated.rate) for s in stretches
    )


def _can_change(stream: AudioStream) -> bool:
    return not codec_name(stream).startswith("pcm_") or codec_name(stream) in DISC_PCM


def _disposition(stream: AudioStream) -> str:
    return "+".join(str(flag.name) for flag in Disposition if stream.disposition & flag) or "0"


class _Decoded(NamedTuple):
    stream: int
    run: Stretch  # shared by the frames that follow on from each other in one form
    frame: av.AudioFrame


def _decoded(video: Video, streams: list[int], start: float, end: float) -> Iterator[_Decoded]:
    """The clock is mended as the picture's is."""
    runs, reached, shifts = dict[int, Stretch](), dict[int, float](), defaultdict[int, float](float)
    for stream, frame in _frames(video, streams, start):
        expected, form = reached.get(stream), Form.of(frame)
        time = (expected or 0) if frame.time is None else frame.time + shifts[stream]
        gap = 0 if expected is None else time - expected
        if video.clock_jumps and not -STEP_BACK < gap < STEP_FORWARD:
            shifts[stream], time, gap = shifts[stream] - gap, time - gap, 0
        if expected is None or abs(gap) > JITTER or form != runs[stream].form:
            runs[stream], expected = Stretch(time, form), time
        reached[stream], frame.pts = expected + frame.samples / frame.sample_rate, None
        if time > end + MARGIN:
            return
        yield _Decoded(stream, runs[stream], frame)


def _frames(video: Video, streams: list[int], start: float) -> Iterator[tuple[int, av.AudioFrame]]:
    """From before `start`. What cannot be read or decoded is left out."""
    with open_video(video.path) as (container, _):
        if not video.clock_jumps and start - MARGIN > video.origin:
            with suppress(av.FFmpegError):  # a file that cannot seek is read from its start
                container.seek(round((start - MARGIN) * av.time_base))
        for stream in container.streams:
            stream.discard = Discard.default if stream.index in streams else Discard.all
        for _ in range(MOST_FAILED_READS):
            with suppress(av.FFmpegError):
                for packet in container.demux([s for s in container.streams.audio if s.index in streams]):
                    with suppress(av.FFmpegError):
                        yield from (
                            (packet.stream.index, frame) for frame in cast(list[av.AudioFrame], packet.decode())
                        )
                return
