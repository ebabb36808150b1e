"""A table with a row for each segment."""

import csv
import io

from tpcli.record import Record

COLUMNS = (
    *("number", "start_frame", "end_frame", "frames", "start", "end"),
    *("start_timecode", "end_timecode", "transition", "score", "level", "video"),
)


def write_csv(record: Record, level: str) -> str:
    """`transition` and `score` describe the boundary that opens the segment.

    The only free text is the video's absolute path, which no spreadsheet takes for a formula.
    """
    text, video = io.StringIO(), record.video
    writer = csv.writer(text)
    writer.writerow(COLUMNS)
    for number, (segment, boundary) in enumerate(record.openings(level), 1):
        edges = [(segment.start_frame, segment.start), (segment.end_frame, segment.end)]
        writer.writerow(
            [
                number,
                *(frame for frame, _ in edges),
                segment.end_frame - segment.start_frame,
                *(f"{time:.6f}" for _, time in edges),
                *(video.counter.label(video.tick(*edge)) for edge in edges),
                *((boundary.kind, f"{boundary.score:.3f}") if boundary else ("", "")),
                level,
                video.path,
            ]
        )
    return text.getvalue()
