"""CMX 3600 edit decision lists."""

import logging
from collections.abc import Iterator

from tpcli.core.files import encoded
from tpcli.core.progress import Progress
from tpcli.core.record import Record, Video
from tpcli.export.edits import Edit, list_edits
from tpcli.export.media import read_media
from tpcli.export.text import one_line

MOST_EVENTS = 999  # that strict systems read
MOST_CHANNELS = 4
TRACKS = ("V", "B", "AA/V")  # the picture with no, one and two audio channels

log = logging.getLogger(__name__)


def write_edl(record: Record, level: str, channels: int = 0) -> str:
    edits = list_edits(record, level)
    if len(edits) > MOST_EVENTS:
        advice = f"some systems read only {MOST_EVENTS}; --format edl-parts writes several files"
        log.warning("%s: the EDL has %d events, and %s", record.video.path, len(edits), advice)
    return _text(record.video, edits, channels)


def write_edl_audio(record: Record, level: str) -> str:
    """Each event takes the audio channels along with the picture."""
    channels = read_media(record.video).channels
    if not channels:
        log.warning("%s: it has no audio, so the EDL has picture events only", record.video.path)
    if channels > MOST_CHANNELS:
        log.warning("%s: an EDL holds only the first %d of its %d channels", record.video.path, MOST_CHANNELS, channels)
    return write_edl(record, level, channels)


def write_edl_parts(record: Record, level: str, stem: str, progress: Progress) -> Iterator[tuple[str, bytes]]:
    edits = list_edits(record, level)
    for number, first in enumerate(range(0, len(edits), MOST_EVENTS), 1):
        yield f"{stem}.{level}.part{number:02}.edl", encoded(_text(record.video, edits[first : first + MOST_EVENTS]))


def _text(video: Video, edits: list[Edit], channels: int = 0) -> str:
    """Record times equal source times."""
    counter, name = video.counter, one_line(video.path.name)
    lines = [f"TITLE: {name[:70]}", f"FCM: {'DROP FRAME' if counter.drop_frame else 'NON-DROP FRAME'}", ""]
    track = TRACKS[min(channels, 2)]
    for number, (_, start, end, opening) in enumerate(edits, 1):
        times = f"{counter.label(start)} {counter.label(end)}"
        lines.append(f"{number:03}  AX       {track:5} C        {times} {times}")
        if channels > 2:
            lines.append("AUD  3" if channels == 3 else "AUD  3    4")
        lines.append(f"* FROM CLIP NAME: {name}")
        if opening and (blend := opening.span[1] - opening.span[0]) > 0:
            lines.append(f"* OPENS MIDWAY THROUGH A {blend} FRAME {one_line(opening.kind).upper()}")
        lines.append("")
    return "\r\n".join(lines)
