"""Tables: one with a row for each segment, and one of a model's coherence scores."""

import re
from collections.abc import Iterable, Iterator

from tpcli.core.content import MEASURES
from tpcli.core.errors import OutputError
from tpcli.core.record import Record

COLUMNS = (
    *("number", "start_frame", "end_frame", "frames", "start", "end", "start_timecode", "end_timecode"),
    *("transition", "transition_frames", "score", "level", "video", "blank", "static", "title", *MEASURES, "text"),
)
FLAGS = {True: "true", False: "false", None: ""}


def write_csv(record: Record, level: str) -> str:
    return csv_line(COLUMNS) + "".join(csv_line(row.values()) for row in list_rows(record, level))


def list_rows(record: Record, level: str) -> Iterator[dict[str, str]]:
    """`transition`, `transition_frames` and `score` describe the boundary that opens the segment."""
    video, counter = record.video, record.video.counter
    for number, (segment, boundary) in enumerate(record.openings(level), 1):
        edges = [(segment.start_frame, segment.start), (segment.end_frame, segment.end)]
        opening = boundary and (boundary.kind, boundary.span[1] - boundary.span[0], f"{boundary.score:.3f}")
        cells = (
            number,
            *(frame for frame, _ in edges),
            segment.end_frame - segment.start_frame,
            *(f"{time:.6f}" for _, time in edges),
            *(counter.label(video.tick(*edge)) for edge in edges),
            *(opening or ("", "", "")),
            level,
            video.location,
            *(FLAGS[flag] for flag in (segment.blank, segment.static)),
            segment.title or "",
            *("" if (value := getattr(segment, name)) is None else f"{value:.4f}" for name in MEASURES),
            segment.text or "",
        )
        yield dict(zip(COLUMNS, map(str, cells), strict=True))


def csv_line(cells: Iterable[str]) -> str:
    return ",".join(map(quoted, cells)) + "\r\n"


def quoted(text: str) -> str:
    """No cell may start a formula, also in a spreadsheet that parts cells at semicolons and tabs as well."""
    if text.lstrip().startswith(("=", "+", "-", "@")):
        text = f"'{text}"
    return '"' + text.replace('"', '""') + '"' if re.search('[,;\t"\r\n]', text) else text


def write_scores(record: Record, level: str) -> str:
    coherence = record.levels[level].coherence
    if coherence is None:
        cause = "a saved record or a list holds no scores; run tpcli segment with --format scores"
        raise OutputError(f"{record.video.path}: {cause}")
    rows = (f"{frame},{time:.6f},{score:.4f}\r\n" for frame, time, score in zip(*coherence, strict=True))
    return "frame,time,score\r\n" + "".join(rows)
