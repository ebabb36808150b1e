"""CMX 3600 edit decision lists."""

import logging

from tpcli.record import Record

MOST_EVENTS = 999  # that strict systems read

log = logging.getLogger(__name__)


def write_edl(record: Record, level: str) -> str:
    """Every event is a cut, since the file already holds any blend. Record times equal source times."""
    video, counter = record.video, record.video.counter
    name = "".join(character if character.isprintable() else " " for character in video.path.name)
    lines = [f"TITLE: {name[:70]}", f"FCM: {'DROP FRAME' if counter.drop_frame else 'NON-DROP FRAME'}", ""]
    number = 0
    for segment, boundary in record.openings(level):
        start, end = video.tick(segment.start_frame, segment.start), video.tick(segment.end_frame, segment.end)
        if start == end:  # at a variable rate, a segment can be shorter than one tick
            continue
        number += 1
        times = f"{counter.label(start)} {counter.label(end)}"
        lines += [f"{number:03}  AX       V     C        {times} {times}", f"* FROM CLIP NAME: {name}"]
        if boundary and boundary.span[0] < boundary.span[1]:
            lines.append(
                f"* OPENS MIDWAY THROUGH A {boundary.span[1] - boundary.span[0]} FRAME {boundary.kind.upper()}"
            )
        lines.append("")
    if video.variable_rate:
        log.warning("%s: its frame rate varies, so the EDL places cuts by time, at %.5g fps", video.path, video.rate)
    if number > MOST_EVENTS:
        log.warning("%s: the EDL has %d events, and some systems read only %d", video.path, number, MOST_EVENTS)
    return "\r\n".join(lines)
