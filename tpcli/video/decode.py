"""Decoding full-size images, each with its number and a time that always increases."""

import logging
from collections.abc import Generator, Iterable, Iterator
from contextlib import suppress
from fractions import Fraction
from functools import lru_cache
from itertools import chain, dropwhile, takewhile
from pathlib import Path
from typing import Literal, NamedTuple, cast

import av
from av.video.codeccontext import VideoCodecContext
from av.video.stream import VideoStream

from tpcli.core.cores import available
from tpcli.core.errors import VideoError
from tpcli.core.sequences import ImageSequence
from tpcli.video.packets import Ending, Faults, file_packets
from tpcli.video.probe import (
    ALPHA_DECODERS,
    LARGEST_SIDE,
    Header,
    Opened,
    carries_alpha_apart,
    codec_name,
    exact,
    open_video,
    stored_size,
)

# Seconds. A longer step back is a reset of the clock. So is a longer step forward, in an MPEG stream.
STEP_BACK, STEP_FORWARD = Fraction(1, 2), 10
START_OF_SCAN, END_OF_IMAGE = b"\xda", b"\xff\xd9"  # JPEG's markers
MOST_THREADS = 16  # as in ffmpeg

Unfiltered = Literal["none", "noref", "all"]  # the frames that are not deblocked; no other is predicted from a "noref"


log = logging.getLogger(__name__)


class Image(NamedTuple):
    number: int
    time: Fraction  # seconds on the file's own clock, which need not start at zero
    duration: Fraction
    frame: av.VideoFrame
    jumped: bool  # whether that clock was reset before this frame, so that `time` no longer follows it


class Entry(NamedTuple):
    """A way into a file: seek to one timestamp, and pass over packets until the keyframe with another."""

    seek: int
    keyframe: int


class Decoder(NamedTuple):
    unfiltered: Unfiltered = "none"
    cores: int | None = None  # by default, all
    hardware: str | None = None  # one of ffmpeg's kinds of device
    strict: bool = False  # raise `Irregular` at a fault, in place of passing over it with a warning
    ending: Ending | None = None  # is told if the video proves to be cut short
    alpha: bool = False  # whether it is needed even where that takes a slower decoder


FAITHFUL = Decoder()


def decode(path: Path, header: Header, entry: Entry | None = None, decoder: Decoder = FAITHFUL) -> Generator[Image]:
    """Yield every frame in presentation order, numbered from the first one yielded. Damage is passed over."""
    with open_video(path, decoder.hardware, header.rate) as opened:
        yield from decode_opened(path, opened, header, entry, decoder)


def decode_opened(
    path: Path, opened: Opened, header: Header, entry: Entry | None, decoder: Decoder
) -> Generator[Image]:
    """As `decode`. With an `entry`, a file that has been decoded before may be decoded again."""
    container, stream = opened
    faults = faults_of(path, stream, decoder.strict, decoder.ending)
    packets = file_packets(container, stream, faults)
    if entry:
        with suppress(av.FFmpegError):  # a file that cannot seek is read up to the keyframe
            container.seek(entry.seek, stream=stream)
        packets = dropwhile(lambda packet: packet.pts != entry.keyframe, packets)
    if sequence := ImageSequence.named_by(path):
        frames = _every_picture(sequence, stream, packets, decoder, faults, entry.keyframe if entry else 0)
        yield from _timed(frames, header, 1 / header.rate)
    else:
        yield from decode_packets(stream, packets, header, decoder, faults, may_be_empty=entry is not None)


def faults_of(path: Path, stream: VideoStream, strict: bool = False, ending: Ending | None = None) -> Faults:
    return Faults(path, float((stream.start_time or 0) * (stream.time_base or 0)), strict, ending)


def decode_packets(
    stream: VideoStream,
    packets: Iterable[av.Packet],
    header: Header,
    decoder: Decoder,
    faults: Faults,
    may_be_empty: bool = False,
) -> Generator[Image]:
    images = _timed(_frames(stream, packets, decoder, faults), header, exact(stream.time_base) or 1 / header.rate)
    if (first := next(images, None)) is None:
        if may_be_empty:
            return
        raise VideoError(f"{faults.path}: no frame could be decoded")
    try:
        for image in chain([first], images):
            yield image
    except GeneratorExit:  # the reader has all that it wants
        faults.report()
        raise
    faults.decoded_until(float(image.time + image.duration))
    faults.report()


def _context(stream: VideoStream, decoder: Decoder) -> VideoCodecContext:
    cores = decoder.cores or available()
    context = own = stream.codec_context
    if own.is_open:  # from an earlier chunk
        return own
    if decoder.alpha and carries_alpha_apart(stream):
        context = cast(VideoCodecContext, av.CodecContext.create(ALPHA_DECODERS[codec_name(stream)], "r"))
        context.color_primaries, context.color_trc = own.color_primaries, own.color_trc
    context.thread_type = "AUTO"
    context.thread_count = min(cores + 1, MOST_THREADS) if cores > 1 else 1
    context.options = {"max_pixels": str(2 * LARGEST_SIDE**2)}  # with room for the decoder's own margins
    if decoder.unfiltered != "none":
        context.options["skip_loop_filter"] = decoder.unfiltered
    return context


def _every_picture(
    sequence: ImageSequence,
    stream: VideoStream,
    packets: Iterable[av.Packet],
    decoder: Decoder,
    faults: Faults,
    start: int,
) -> Iterator[av.VideoFrame]:
    """None is passed over, as frames must keep the numbers of their files. Half a JPEG ends the video."""
    numbers, (width, height), halves = sequence.numbers(), stored_size(stream), set[int | None]()

    def whole(packet: av.Packet) -> bool:
        if stream.codec_context.name == "mjpeg" and _is_half_jpeg(bytes(packet)):
            halves.add(packet.pts)
        return not halves

    frames = _frames(stream, takewhile(whole, packets), decoder, faults)
    for place in range(start, len(numbers)):
        frame = next(frames, None)
        if frame is None and place in halves and place > 0:
            faults.ending.cut_short = True
            log.warning(
                "%s: cut short: it is only part of a picture; using those before it", sequence.picture(numbers[place])
            )
            return
        if frame is None or frame.pts != place:
            raise VideoError(f"{sequence.picture(numbers[place])}: not a readable picture")
        if (frame.width, frame.height) != (width, height):
            sizes = f"it is {frame.width}x{frame.height}, and the first picture is {width}x{height}"
            raise VideoError(f"{sequence.picture(numbers[place])}: {sizes}")
        yield frame


def _is_half_jpeg(content: bytes) -> bool:
    """The decoder fills in the rest without a word. A whole picture has an end marker after its own headers."""
    place = 2
    while content[place : place + 1] == b"\xff" and content[place + 1 : place + 2] != START_OF_SCAN:
        place += 2 + int.from_bytes(content[place + 2 : place + 4])  # a header may hold a whole thumbnail
    return content.startswith(b"\xff\xd8") and END_OF_IMAGE not in content[place:]


def _frames(
    stream: VideoStream, packets: Iterable[av.Packet], decoder: Decoder, faults: Faults
) -> Iterator[av.VideoFrame]:
    context, unit, moment = _context(stream, decoder), float(stream.time_base or 0), stream.start_time or 0
    for packet in chain(packets, [None]):  # None drains the decoder
        try:
            frames = context.decode(packet)
        except av.FFmpegError:
            faults.damaged(moment * unit)
            continue
        for frame in frames:
            moment = frame.pts or moment
            if frame.is_corrupt:
                faults.damaged(moment * unit)
            yield frame


def _timed(frames: Iterable[av.VideoFrame], header: Header, unit: Fraction) -> Iterator[Image]:
    tick, shift, previous = 1 / header.rate, Fraction(0), None
    reordered = header.container == "avi"  # which stores no presentation times
    resets = header.container.startswith("mpeg")
    duration_of = lru_cache(8)(lambda units: tick if reordered else units * unit or tick)  # fractions are slow
    for number, frame in enumerate(frames):
        stamp = frame.dts if reordered else frame.pts
        if stamp is None:
            time = Fraction(0) if previous is None else previous + tick
        else:
            time = stamp * unit + shift if shift else stamp * unit
            if previous is not None and (time <= previous or (resets and time - previous > STEP_FORWARD)):
                if abs(time - previous) > STEP_BACK:
                    shift += previous + tick - time
                time = previous + tick
        yield Image(number, time, duration_of(frame.duration), frame, bool(shift))
        previous = time
