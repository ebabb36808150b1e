"""Reading a picture's packets past damage, and saying where a file is damaged or cut short."""

import logging
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from math import inf
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Discard
from av.video.stream import VideoStream

from tpcli.video.probe import stated_frames

MOST_FAILED_READS = 100  # in a row, after which nothing more can be read
PLACES_NAMED = 5
SAME_PLACE = 2  # seconds
SHORTFALL = 0.25  # seconds by which a header may overstate the length
SKIPPED_BYTES = 512  # more than Matroska puts between two packets
BLOCK_TRAILER = 24  # bytes; a Matroska block's header, duration and reference
SHORTEST_NUT_INDEX = 20  # bytes
GIF_TRAILERS = (b"\0;", b"\0")  # the end of a frame's data, with or without the mark that ends the file
TRANSPORT_PACKETS = (188, 192, 204)  # bytes; a whole transport stream is a multiple of one of these

log = logging.getLogger(__name__)


class Irregular(Exception):
    """A fault, met where the reader asked to be stopped by one."""


@dataclass
class Ending:
    """What the readers of one video have found out about its end."""

    cut_short: bool = False


class Faults:
    """What is wrong with one file, gathered while it is read. Moments are seconds on the file's own clock."""

    def __init__(self, path: Path, origin: float, strict: bool = False, ending: Ending | None = None) -> None:
        self.path, self.origin, self.strict, self.ending = path, origin, strict, ending or Ending()
        self.packets_end = -inf  # once the last packet has been read
        self._places: list[float] = []
        self._short: tuple[float, float] | None = None

    def damaged(self, moment: float) -> None:
        if self.strict:
            raise Irregular
        if not self._places or abs(moment - self._places[-1]) > SAME_PLACE:
            self._places.append(moment)

    def cut_short(self, end: float, stated: float) -> None:
        if self.strict:
            raise Irregular
        self._short, self.ending.cut_short = (end, stated), True

    def decoded_until(self, end: float) -> None:
        """A copy that took the whole file's room at once and then broke off ends in zeros, which give no frame."""
        is_damaged_there = self._places and self._places[-1] > end - SAME_PLACE
        if is_damaged_there and self.packets_end - end > SHORTFALL and not self._short:
            self.cut_short(end, self.packets_end)

    def report(self) -> None:
        if self._short:
            end, stated = self._short
            self._places = [moment for moment in self._places if moment < end - 1]  # the broken end is no news
            whole = f", of {stated - self.origin:.2f} s in its header" if stated > end else ""
            log.warning(
                "%s: cut short: it ends at %.2f s%s; using what is there", self.path, max(0, end - self.origin), whole
            )
        if self._places:
            named = ", ".join(f"{max(0, moment - self.origin):.1f} s" for moment in self._places[:PLACES_NAMED])
            more = f" and {len(self._places) - PLACES_NAMED} more places" if self._places[PLACES_NAMED:] else ""
            log.warning("%s: damaged near %s%s; what cannot be decoded is passed over", self.path, named, more)


def keep_only(container: InputContainer, index: int) -> None:
    """Have the demuxer pass over every other stream's packets."""
    for stream in container.streams:
        stream.discard = Discard.default if stream.index == index else Discard.all


def file_packets(container: InputContainer, stream: VideoStream, faults: Faults) -> Iterator[av.Packet]:
    """As `read_packets`. Other streams help to show damage, so only in a whole MP4 are they not read at all."""
    if container.format.name.startswith("mov") and _holds_its_index(container):
        keep_only(container, stream.index)
    return read_packets(container, stream, faults)


def _holds_its_index(container: InputContainer) -> bool:
    """Whether the file reaches as far as the last packet that each stream lists."""
    lasts = [stream.index_entries[-1] for stream in container.streams if len(stream.index_entries)]
    return all(last.pos + last.size <= (container.size or 0) for last in lasts)


def read_packets(
    container: InputContainer,
    stream: VideoStream,
    faults: Faults,
    take_other: Callable[[av.Packet], None] = lambda packet: None,
    piped_bytes: Callable[[], int] | None = None,
) -> Iterator[av.Packet]:
    """Yield the picture's packets from where the container stands to its end. `take_other` gets the rest."""
    index, unit, name = stream.index, float(stream.time_base or 0), container.format.name
    others: dict[int, av.Packet] = {}  # the last packet of each other stream
    reached, failures = stream.start_time or 0, 0
    expected: tuple[int, int] | None = None  # where the last packet began and ended
    matroska, last = name.startswith("matroska"), None
    while failures < MOST_FAILED_READS:
        try:
            for packet in container.demux():
                if not packet.size:
                    continue
                failures, last = 0, packet
                if matroska and packet.pos is not None:  # its reader skips to the next cluster without a word
                    if (
                        expected is not None
                        and packet.pos - expected[1] > SKIPPED_BYTES
                        and not any(packet.iter_sidedata())
                    ):
                        faults.damaged(reached * unit)
                    start = expected[1] if expected and packet.pos == expected[0] else packet.pos  # laced, or not
                    expected = (packet.pos, start + packet.size)
                if packet.stream_index != index:
                    others[packet.stream_index] = packet
                    take_other(packet)
                    continue
                if packet.is_corrupt:
                    faults.damaged(reached * unit)
                    if not name.startswith("mpeg"):  # there it has a hole, which decoders mend; elsewhere, no end
                        continue
                reached = max(reached, _end(packet))
                yield packet
            break
        except av.FFmpegError:
            faults.damaged(reached * unit)
            failures += 1
    stated = _stated_end(container, stream)
    end = max([reached * unit, *(float(_end(p) * p.time_base) for p in others.values() if matroska or name == "flv")])
    size = piped_bytes() if piped_bytes else container.size or 0
    last_end = (last.pos or 0) + last.size if last else 0
    tail = size - (expected[1] if expected else last_end)
    faults.packets_end = reached * unit
    if _is_torn(name, size, last, tail, stated > 0) or stated - end > SHORTFALL:
        faults.cut_short(reached * unit, stated)


def _is_torn(demuxer: str, size: int, last: av.Packet | None, tail: int, has_length: bool) -> bool:
    """Whether it ends in the middle of a packet. Several demuxers drop or shorten that one without a word.

    `tail` is the number of bytes after the last packet.
    """
    if demuxer == "mpegts":
        return all(size % length for length in TRANSPORT_PACKETS)
    if last is None or last.pos is None:
        return False
    if demuxer == "yuv4mpegpipe":
        return tail > 0
    if demuxer == "gif":
        return not bytes(last).endswith(GIF_TRAILERS)
    if demuxer == "nut":
        return tail < SHORTEST_NUT_INDEX
    if demuxer.startswith("matroska") and not has_length:  # as written to a pipe, with no index at its end
        return tail > BLOCK_TRAILER and not any(last.iter_sidedata())
    return last.is_corrupt


def _end(packet: av.Packet) -> int:
    return (packet.pts or packet.dts or 0) + (packet.duration or 0)


def _stated_end(container: InputContainer, stream: VideoStream) -> float:
    """Where the header says that the picture ends or, in Matroska and FLV, the longest track."""
    name, unit = container.format.name.split(",")[0], float(stream.time_base or 0)
    if name in ("matroska", "flv"):
        return (container.duration or 0) / av.time_base
    if name in ("mov", "mxf"):
        return ((stream.start_time or 0) + (stream.duration or 0)) * unit
    return stated_frames(stream) * unit if name == "avi" else 0
