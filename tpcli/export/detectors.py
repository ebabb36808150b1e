"""Other detectors' lists: PySceneDetect's, which its `load-scenes` reads, and TransNetV2's `scenes.txt`."""

from tpcli.core.record import Record
from tpcli.export.edits import clear_frames
from tpcli.export.text import clock_time

HEADER = (
    "Scene Number,Start Frame,Start Timecode,Start Time (seconds),End Frame,End Timecode,End Time (seconds),"
    "Length (frames),Length (timecode),Length (seconds)"
)


def write_pyscenedetect(record: Record, level: str) -> str:
    """Its frames count from 1 and include their end, and what it calls timecode is clock time."""
    segments = [segment for segment, _ in record.openings(level)]
    cuts = [clock_time(segment.start) for segment in segments[1:]]
    lines = [",".join(["Timecode List:", *cuts]) if cuts else "", HEADER]
    for number, segment in enumerate(segments, 1):
        measures = [
            (segment.start_frame + 1, segment.start),
            (segment.end_frame, segment.end),
            (segment.end_frame - segment.start_frame, segment.end - segment.start),
        ]
        cells = [f"{frames},{clock_time(time)},{round(time * 1000) / 1000:.3f}" for frames, time in measures]
        lines.append(",".join([str(number), *cells]))
    return "\n".join(lines) + "\n"


def write_transnet(record: Record, level: str) -> str:
    """Each segment's first and last frame. A gradual transition lies between two lines."""
    return "".join(f"{frames[0]} {frames[-1]}\n" for frames in clear_frames(record, level))
