"""What the formats for editing programs share: events counted in timecode."""

import logging
from typing import NamedTuple

from tpcli.core.errors import RecordError
from tpcli.core.record import Boundary, Media, Record, Video
from tpcli.core.sequences import video_exists
from tpcli.export.naming import segment_name

log = logging.getLogger(__name__)


class Edit(NamedTuple):
    name: str
    start: int  # ticks of the timecode since the first frame
    end: int
    opening: Boundary | None
    titled: bool  # whether `name` is a person's


def list_edits(record: Record, level: str) -> list[Edit]:
    """Each keeps its place, so a dropped segment leaves a gap. All are cuts, since the file holds any blend."""
    video, edits = record.video, []
    if video.variable_rate:
        log.warning("%s: its frame rate varies, so cuts are placed by time, at %.5g fps", video.path, video.rate)
    for number, (segment, boundary) in enumerate(record.openings(level), 1):
        start, end = video.tick(segment.start_frame, segment.start), video.tick(segment.end_frame, segment.end)
        if start < end:  # at a variable frame rate, a segment can be shorter than one tick
            edits.append(Edit(segment_name(level, number, segment), start, end, boundary, bool(segment.title)))
    return edits


def media_of(video: Video) -> Media:
    """Records up to 0.2 do not hold these facts, which must then be read from the video."""
    from tpcli.video.probe import probe

    if video.media is None and not video_exists(video.path):
        cause = "it is not there, and its record does not give the size and audio that a timeline needs"
        raise RecordError(f"{video.location}: {cause}; name the video with --video")
    return video.media or probe(video.path).media


def length(video: Video) -> int:
    return video.tick(video.frames, video.duration)


def clear_frames(record: Record, level: str) -> list[range]:
    """Each segment's frames outside transitions, or its middle frame if it has none."""
    closings = {boundary.frame: boundary.span[0] for boundary in record.levels[level].boundaries}
    ranges = []
    for segment, opening in record.openings(level):
        first, end = segment.start_frame, segment.end_frame
        clear = range(max(first, opening.span[1] if opening else 0), min(end, closings.get(end, end)))
        ranges.append(clear or range((first + end) // 2, (first + end) // 2 + 1))
    return ranges
