"""Finding frames by number without decoding all that lies before them."""

from array import array
from collections.abc import Generator, Iterable
from contextlib import closing
from dataclasses import dataclass
from fractions import Fraction
from itertools import chain, dropwhile, islice
from pathlib import Path

import numpy as np

from tpcli.core.sequences import ImageSequence
from tpcli.video.decode import FAITHFUL, STEP_FORWARD, Decoder, Entry, Image, decode, faults_of
from tpcli.video.packets import Ending, file_packets
from tpcli.video.probe import Header, exact, open_video

FRAMES_CHECKED = 12
WORTH_A_SEEK = 60  # frames


@dataclass(frozen=True)
class Index:
    """The timestamps of a video's packets, which can be read far more quickly than decoded."""

    unit: Fraction  # seconds
    stamps: np.ndarray  # of each frame, in presentation order
    keyframes: np.ndarray  # their stamps; the first precedes frame 0 where an edit list hides the start
    end: int
    leading: np.ndarray  # for each keyframe, how many frames are stored after it but shown before, as in an open GOP

    def __len__(self) -> int:
        return len(self.stamps)

    def number(self, stamp: int) -> int:
        return int(np.searchsorted(self.stamps, stamp))

    def time(self, frame: int) -> Fraction:
        return int(self.stamps[frame]) * self.unit

    def entry(self, frame: int) -> Entry:
        """Seeking is rough in some containers, so aim two keyframes before the one needed."""
        place = int(np.searchsorted(self.keyframes, self.stamps[frame], "right")) - 1
        rough = self.keyframes[place - 2] if place >= 2 else self.keyframes[0] - 2 / self.unit
        return Entry(int(rough), int(self.keyframes[place]))


def read_index(path: Path, header: Header, strict: bool = False, ending: Ending | None = None) -> Index | None:
    """None if the timestamps do not name the frames: if any is missing or repeated, or decoding gives others."""
    if sequence := ImageSequence.named_by(path):
        every = np.arange(len(sequence.numbers()))
        return Index(1 / header.rate, every, every, len(every), np.zeros_like(every))
    stamps, keyframes, leading, end = array("q"), array("q"), array("q"), 0
    with open_video(path) as (container, stream):
        unit = exact(stream.time_base)
        packets = file_packets(container, stream, faults_of(path, stream, strict, ending))
        for packet in dropwhile(lambda p: not p.is_keyframe, packets):
            if packet.pts is None:
                return None
            if packet.is_keyframe:
                keyframes.append(packet.pts)
                leading.append(0)
            if packet.pts >= keyframes[0] and not packet.is_discard:
                stamps.append(packet.pts)
                leading[-1] += packet.pts < keyframes[-1]
                end = max(end, packet.pts + (packet.duration or round(1 / header.rate / unit)))
    index = Index(unit, np.sort(stamps), np.asarray(keyframes), end, np.asarray(leading))
    steps = np.diff(index.stamps)
    if not stamps or (steps == 0).any() or (np.diff(index.keyframes) <= 0).any():
        return None
    if header.container.startswith("mpeg") and (steps > STEP_FORWARD / unit).any():
        return None
    with closing(decode(path, header, decoder=Decoder(strict=strict))) as images:
        first = [image.frame.pts for image in islice(images, FRAMES_CHECKED)]
    return index if first == index.stamps[:FRAMES_CHECKED].tolist() else None


def decode_parts(
    path: Path, header: Header, parts: Iterable[range], index: Index | None, decoder: Decoder = FAITHFUL
) -> Generator[Image]:
    """Yield the frames of `parts`, which ascend, in one pass. With an index it leaps what is not needed."""
    images, image = _decode_from(path, header, 0, index, decoder), None
    try:
        for part in parts:
            if index and index.number(index.entry(part.start).keyframe) > (image.number if image else 0) + WORTH_A_SEEK:
                images.close()
                images, image = _decode_from(path, header, part.start, index, decoder), None
            held: list[Image] = [image] if image and image.number >= part.start else []
            for image in chain(held, images):
                if image.number in part:
                    yield image
                if image.number >= part.stop - 1:
                    break
    finally:
        images.close()


def _decode_from(path: Path, header: Header, start: int, index: Index | None, decoder: Decoder) -> Generator[Image]:
    """Yield frames from `start` or earlier. Where the way in proves to lie too late, go in at the beginning."""
    for entry in [index.entry(start), None] if index and start else [None]:
        with closing(decode(path, header, entry, decoder)) as images:
            if not index:
                yield from images
                return
            first = next(images, None)
            if first and (entry is None or index.number(first.frame.pts or 0) <= start):
                for image in chain([first], images):
                    stamp = image.frame.pts or 0
                    yield image._replace(number=index.number(stamp), time=stamp * index.unit)
                return
