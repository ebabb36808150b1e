"""CMX 3600 edit decision lists."""

import logging
from collections.abc import Iterator

from tpcli.core.files import encoded
from tpcli.core.progress import Progress
from tpcli.core.record import FORCED, RANGE, Boundary, Record
from tpcli.export.edits import Edit, list_edits, media_of
from tpcli.export.naming import Naming
from tpcli.export.text import one_line

MOST_EVENTS = 999  # that strict systems read
LONGEST_REEL = 8  # characters, likewise
MOST_CHANNELS = 4
TRACKS = ("V", "B", "AA/V")  # the picture with no, one and two audio channels

log = logging.getLogger(__name__)


def write_edl(record: Record, level: str, reel: str | None = None, channels: int = 0) -> str:
    edits = list_edits(record, level)
    if len(edits) > MOST_EVENTS:
        advice = f"some systems read only {MOST_EVENTS}; --format edl-parts writes several files"
        log.warning("%s: the EDL has %d events, and %s", record.video.path, len(edits), advice)
    return _text(record, edits, reel, channels)


def write_edl_audio(record: Record, level: str, reel: str | None = None) -> str:
    """Each event takes the audio channels along with the picture."""
    channels = media_of(record.video).channels
    if not channels:
        log.warning("%s: it has no audio, so the EDL has picture events only", record.video.path)
    if channels > MOST_CHANNELS:
        log.warning("%s: an EDL holds only the first %d of its %d channels", record.video.path, MOST_CHANNELS, channels)
    return write_edl(record, level, reel, channels)


def write_edl_parts(record: Record, level: str, naming: Naming, progress: Progress) -> Iterator[tuple[str, bytes]]:
    edits = list_edits(record, level)
    for number, first in enumerate(range(0, len(edits), MOST_EVENTS), 1):
        text = _text(record, edits[first : first + MOST_EVENTS], naming.reel)
        yield f"{naming.stem}.{level}.part{number:02}.edl", encoded(text)


def _text(record: Record, edits: list[Edit], reel: str | None, channels: int = 0) -> str:
    """Record times equal source times. The clip name is the file's, by which editors find it."""
    counter, name = record.video.counter, one_line(record.video.path.name)
    if reel and len(reel) > LONGEST_REEL:
        log.warning("%s: some systems read only %d characters of the reel %s", record.video.path, LONGEST_REEL, reel)
    lines = [f"TITLE: {name[:70]}", f"FCM: {'DROP FRAME' if counter.drop_frame else 'NON-DROP FRAME'}", ""]
    track, kinds = TRACKS[min(channels, 2)], _kinds(record)
    for number, edit in enumerate(edits, 1):
        times = f"{counter.label(edit.start)} {counter.label(edit.end)}"
        lines.append(f"{number:03}  {reel or 'AX':8} {track:5} C        {times} {times}")
        if channels > 2:
            lines.append("AUD  3" if channels == 3 else "AUD  3    4")
        lines.append(f"* FROM CLIP NAME: {name}")
        lines.append(f"* {'COMMENT' if edit.titled else 'SEGMENT'}: {edit.name}")
        if edit.opening and edit.opening.span[1] > edit.opening.span[0]:
            lines.append(_transition(edit.opening, kinds))
        lines.append("")
    return "\r\n".join(lines)


def _kinds(record: Record) -> dict[tuple[int, int], str]:
    """The kind of each transition, by its span. A boundary that a control made inside one does not say it."""
    known = (b for level in record.levels.values() for b in (*level.candidates, *level.boundaries))
    return {b.span: b.kind for b in known if b.kind not in (RANGE, FORCED)}


def _transition(opening: Boundary, kinds: dict[tuple[int, int], str]) -> str:
    first, end = opening.span
    kind = kinds.get(opening.span, "transition") if opening.kind in (RANGE, FORCED) else opening.kind
    place = f"{opening.frame - first} FRAMES INTO" if opening.kind == RANGE else "MIDWAY THROUGH"
    return f"* OPENS {place} A {end - first} FRAME {one_line(kind).upper()}"
