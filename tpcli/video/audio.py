"""Reading an audio track in step with the picture, as mono samples on the picture's clock."""

from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np

from tpcli.video.decode import STEP_BACK, STEP_FORWARD
from tpcli.video.frames import Frame
from tpcli.video.packets import MOST_FAILED_READS
from tpcli.video.probe import open_video

SAMPLE_RATE = 16_000
JITTER = 0.05  # seconds by which a timestamp may be off while the samples still follow on
INTERLEAVE = 10  # seconds by which audio may come after its picture, as in ffmpeg's muxers


class Block(NamedTuple):
    start: int  # samples on the file's own clock
    samples: np.ndarray


def with_audio(frames: Generator[Frame], blocks: Generator[Block | None]) -> Generator[Frame]:
    """Give each frame its samples. Where the track has none, there is silence. A None means no block as yet."""
    with closing(frames), closing(blocks):
        block, start = None, None
        for frame in frames:
            block = block or next(blocks, None)
            start = round(frame.time * SAMPLE_RATE) if start is None else start
            stop = max(start, round((frame.time + frame.duration) * SAMPLE_RATE))
            samples = np.zeros(stop - start, np.float32)
            while block and block.start < stop:
                block_stop = block.start + len(block.samples)
                first, last = max(block.start, start), min(block_stop, stop)
                if first < last:
                    samples[first - start : last - start] = block.samples[first - block.start : last - block.start]
                if block_stop > stop:
                    break
                block = next(blocks, None)
            yield frame._replace(audio=samples)
            start = stop


def with_demuxed_audio(frames: Generator[Frame], packets: deque[av.Packet], resets: bool) -> Generator[Frame]:
    """As `with_audio`, where reading the frames is what adds the audio's packets to `packets`."""
    return with_audio(_delayed(frames), mono_blocks(_arrived(packets), resets))


def _delayed(frames: Generator[Frame]) -> Generator[Frame]:
    held: deque[Frame] = deque()
    with closing(frames):
        for frame in frames:
            held.append(frame)
            while frame.time - held[0].time - held[0].duration > INTERLEAVE:
                yield held.popleft()
    yield from held


def _arrived(packets: deque[av.Packet]) -> Iterator[av.AudioFrame | None]:
    while True:
        while packets:
            with suppress(av.FFmpegError):
                yield from cast(list[av.AudioFrame], packets.popleft().decode())
        yield None


def read_audio(path: Path, stream: int) -> Generator[Block | None]:
    """What cannot be decoded is left out; the picture's reader reports damage."""
    with open_video(path) as (container, _):
        yield from mono_blocks(_decoded(container, stream), resets=container.format.name.startswith("mpeg"))


def mono_blocks(frames: Iterable[av.AudioFrame | None], resets: bool) -> Generator[Block | None]:
    """The clock is mended as the picture's is. `resets` says that a long step forward is a reset too."""
    form, shift, end = None, 0.0, None
    for frame in frames:
        if frame is None:
            yield None
            continue
        if (new_form := (frame.format.name, frame.layout.name, frame.sample_rate)) != form:
            form, resampler = new_form, av.AudioResampler("flt", rate=SAMPLE_RATE)
        if end is None:
            end = round((frame.time or 0) * SAMPLE_RATE)
        gap = 0 if frame.time is None else frame.time + shift - end / SAMPLE_RATE
        if gap < -STEP_BACK or (resets and gap > STEP_FORWARD):
            shift -= gap
        elif abs(gap) > JITTER:
            end += round(gap * SAMPLE_RATE)
        for resampled in resampler.resample(frame):
            samples = resampled.to_ndarray().reshape(resampled.samples, -1).mean(1)
            yield Block(end, samples)
            end += len(samples)


def _decoded(container: av.container.InputContainer, stream: int) -> Iterator[av.AudioFrame]:
    failures = 0
    while failures < MOST_FAILED_READS:
        try:
            for packet in container.demux(streams=stream):
                failures = 0
                with suppress(av.FFmpegError):
                    yield from cast(list[av.AudioFrame], packet.decode())
            return
        except av.FFmpegError:
            failures += 1
