"""A table with a row for each segment."""

import re

from tpcli.core.record import Record

COLUMNS = (
    *("number", "start_frame", "end_frame", "frames", "start", "end", "start_timecode", "end_timecode"),
    *("transition", "transition_frames", "score", "level", "video", "blank", "static"),
)
FLAGS = {True: "true", False: "false", None: ""}


def write_csv(record: Record, level: str) -> str:
    """`transition`, `transition_frames` and `score` describe the boundary that opens the segment."""
    video, counter = record.video, record.video.counter
    rows: list[tuple[object, ...]] = [COLUMNS]
    for number, (segment, boundary) in enumerate(record.openings(level), 1):
        edges = [(segment.start_frame, segment.start), (segment.end_frame, segment.end)]
        opening = boundary and (boundary.kind, boundary.span[1] - boundary.span[0], f"{boundary.score:.3f}")
        rows.append(
            (
                number,
                *(frame for frame, _ in edges),
                segment.end_frame - segment.start_frame,
                *(f"{time:.6f}" for _, time in edges),
                *(counter.label(video.tick(*edge)) for edge in edges),
                *(opening or ("", "", "")),
                level,
                video.path.absolute(),
                *(FLAGS[flag] for flag in (segment.blank, segment.static)),
            )
        )
    return "".join(",".join(quoted(str(value)) for value in row) + "\r\n" for row in rows)


def quoted(text: str) -> str:
    """No cell may start a formula, also in a spreadsheet that parts cells at semicolons and tabs as well."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[,;\t"\r\n]', text) else text
