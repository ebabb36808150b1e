"""Reading an audio track in step with the picture, as mono samples on the picture's clock."""

import logging
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import closing
from pathlib import Path
from typing import NamedTuple, cast

import av
import numpy as np

from tpcli.video.audio_file import open_media
from tpcli.video.decode import STEP_BACK, STEP_FORWARD
from tpcli.video.frames import Frame
from tpcli.video.packets import MOST_FAILED_READS, keep_only
from tpcli.video.probe import open_video

SAMPLE_RATE = 16_000
JITTER = 0.05  # seconds by which a timestamp may be off while the samples still follow on
MOST_LOST = 0.1  # seconds of a track in all; less makes no pause
CANCELLED = 0.1  # of the power that a mix of unrelated channels has
INTERLEAVE = 10  # seconds by which audio may come after its picture, as in ffmpeg's muxers


log = logging.getLogger(__name__)


class Block(NamedTuple):
    start: int  # samples on the file's own clock
    samples: np.ndarray
    damaged: bool = False  # whether the track has lost sound by now, and so has pauses that nobody made


class Decoding:
    """Decodes a track's packets, and adds up the sound that damage has taken from it."""

    def __init__(self, path: Path, consequence: str = "scenes are found without it") -> None:
        self.path, self.consequence, self.damaged, self._lost = path, consequence, False, 0.0
        self._start: float | None = None
        self._end, self._failed = 0.0, False

    def __call__(self, packet: av.Packet) -> list[av.AudioFrame]:
        """A track may start or end in the middle of a packet, so a loss counts once good sound follows it."""
        try:
            frames = cast(list[av.AudioFrame], packet.decode())
        except av.FFmpegError:
            self.fail()
            return []
        for frame in frames:
            time = self._end if frame.time is None else frame.time
            if self._failed and self._start is not None:
                self._lose(time - self._end)
            self._start = time if self._start is None else self._start
            self._end, self._failed = time + frame.samples / frame.sample_rate, packet.is_corrupt
        return frames

    def fail(self) -> None:
        self._failed = True

    def _lose(self, seconds: float) -> None:
        self._lost += max(0, seconds)
        if self._lost > MOST_LOST and not self.damaged:
            self.damaged, near = True, self._end - (self._start or 0)
            log.warning("%s: its audio is damaged near %.1f s, so %s", self.path, near, self.consequence)


def with_audio(frames: Generator[Frame], blocks: Generator[Block | None]) -> Generator[Frame]:
    """Give each frame its samples. Where the track has none, there is silence. A None means no block as yet."""
    with closing(frames), closing(blocks):
        block, start, damaged = None, None, False
        for frame in frames:
            block = block or next(blocks, None)
            start = round(frame.time * SAMPLE_RATE) if start is None else start
            stop = max(start, round((frame.time + frame.duration) * SAMPLE_RATE))
            samples, missing = np.zeros(stop - start, np.float32), True
            while block and block.start < stop:
                block_stop, damaged = block.start + len(block.samples), block.damaged
                first, last = max(block.start, start), min(block_stop, stop)
                if first < last:
                    samples[first - start : last - start] = block.samples[first - block.start : last - block.start]
                    missing = False
                if block_stop > stop:
                    break
                block = next(blocks, None)
            yield frame._replace(audio=samples, audio_damaged=damaged, audio_missing=missing)
            start = stop


def with_demuxed_audio(
    path: Path, frames: Generator[Frame], packets: deque[av.Packet], resets: bool
) -> Generator[Frame]:
    """As `with_audio`, where reading the frames is what adds the audio's packets to `packets`."""
    decoding = Decoding(path)
    return with_audio(_delayed(frames), mono_blocks(_arrived(packets, decoding), resets, decoding))


def _delayed(frames: Generator[Frame]) -> Generator[Frame]:
    held: deque[Frame] = deque()
    with closing(frames):
        for frame in frames:
            held.append(frame)
            while frame.time - held[0].time - held[0].duration > INTERLEAVE:
                yield held.popleft()
    yield from held


def _arrived(packets: deque[av.Packet], decoding: Decoding) -> Iterator[av.AudioFrame | None]:
    while True:
        while packets:
            yield from decoding(packets.popleft())
        yield None


def read_audio(path: Path, stream: int) -> Generator[Block | None]:
    """What cannot be decoded is left out."""
    with open_video(path) as (container, _):
        keep_only(container, stream)
        decoding, resets = Decoding(path), container.format.name.startswith("mpeg")
        yield from mono_blocks(_decoded(container, stream, decoding), resets, decoding)


def read_sound(path: Path, stream: int, start: float, end: float) -> Iterator[np.ndarray]:
    """The samples between these seconds on the file's own clock, in pieces. A gap is filled with silence."""
    done, stop = round(start * SAMPLE_RATE), round(end * SAMPLE_RATE)
    with open_media(path) as container:
        keep_only(container, stream)
        decoding, resets = Decoding(path, "words may be missing there"), container.format.name.startswith("mpeg")
        for block in filter(None, mono_blocks(_decoded(container, stream, decoding), resets, decoding)):
            while done < min(block.start, stop):
                yield (silence := np.zeros(min(SAMPLE_RATE, min(block.start, stop) - done), np.float32))
                done += len(silence)
            if done >= stop:
                return
            yield (samples := block.samples[done - block.start : stop - block.start])
            done += len(samples)


def mono_blocks(frames: Iterable[av.AudioFrame | None], resets: bool, decoding: Decoding) -> Generator[Block | None]:
    """The clock is mended as the picture's is. `resets` says that a long step forward is a reset too."""
    form, shift, end = None, 0.0, None
    for frame in _joined(frames):
        if frame is None:
            yield None
            continue
        if _form(frame) != form:
            form, resampler = _form(frame), av.AudioResampler("flt", rate=SAMPLE_RATE)
        if end is None:
            end = round((frame.time or 0) * SAMPLE_RATE)
        gap = 0 if frame.time is None else frame.time + shift - end / SAMPLE_RATE
        if gap < -STEP_BACK or (resets and gap > STEP_FORWARD):
            shift -= gap
        elif abs(gap) > JITTER:
            end += round(gap * SAMPLE_RATE)
        for resampled in resampler.resample(frame):
            channels = resampled.to_ndarray().reshape(resampled.samples, -1).T
            yield Block(end, _mixed(np.ascontiguousarray(channels)), decoding.damaged)
            end += resampled.samples


def _mixed(channels: np.ndarray) -> np.ndarray:
    """The mean. Where channels cancel out, as a miswired cable makes them, those in opposite phase are turned over."""
    mix, powers = channels.mean(0), np.square(channels).sum(1)
    if not np.square(mix).sum() < CANCELLED * powers.mean() / len(channels):
        return mix
    reference = channels[np.argmax(powers >= powers.max() / 2)]
    return np.where((channels * reference).sum(1, keepdims=True) < 0, -channels, channels).mean(0)


def _joined(frames: Iterable[av.AudioFrame | None]) -> Iterator[av.AudioFrame | None]:
    """Join frames that follow on, up to a second of them, since each call of the resampler is dear."""
    run: _Run | None = None
    for frame in frames:
        if run and frame is not None and run.takes(frame):
            run.add(frame)
            continue
        if run:
            yield run.joined()
        run = None if frame is None else _Run(frame)
        if frame is None:
            yield None
    if run:
        yield run.joined()


class _Run:
    """Audio frames of one format, each of which begins where the one before it ends."""

    def __init__(self, first: av.AudioFrame) -> None:
        self._first, self._pts, self._time, self._form = first, first.pts, first.time, _form(first)
        self._queue = av.AudioFifo()
        self.add(first)

    def takes(self, frame: av.AudioFrame) -> bool:
        time, seconds = frame.time, self._queue.samples / frame.sample_rate
        if time is None or self._time is None or seconds >= 1 or _form(frame) != self._form:
            return False
        return abs(time - self._time - seconds) < JITTER / 10

    def add(self, frame: av.AudioFrame) -> None:
        frame.pts = None  # which the queue would hold to a clock that starts at zero
        self._queue.write(frame)

    def joined(self) -> av.AudioFrame:
        joined = self._queue.read() or self._first  # which has no samples either
        joined.pts, joined.time_base = self._pts, self._first.time_base
        return joined


def _form(frame: av.AudioFrame) -> tuple[str, str, int]:
    return frame.format.name, frame.layout.name, frame.sample_rate


def _decoded(container: av.container.InputContainer, stream: int, decoding: Decoding) -> Iterator[av.AudioFrame]:
    failures = 0
    while failures < MOST_FAILED_READS:
        try:
            for packet in container.demux(streams=stream):
                failures = 0
                yield from decoding(packet)
            return
        except av.FFmpegError:
            failures += 1
            decoding.fail()
