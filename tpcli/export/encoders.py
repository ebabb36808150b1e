"""Files that tell encoders where segments start: x264's and x265's `--qpfile`, and Av1an's `--scenes`."""

import json
from itertools import pairwise
from math import ceil

from tpcli.core.record import Record

LONGEST_CHUNK = 10  # seconds, as Av1an's own default


def write_av1an(record: Record, level: str) -> str:
    """Every frame is covered. Av1an encodes `split_scenes` and does not divide those again, so it is done here."""
    longest = LONGEST_CHUNK * record.video.counter.base
    scenes = [(segment.start_frame, segment.end_frame) for segment in record.segments(level)]
    chunks: list[tuple[int, int]] = []
    for start, end in scenes:
        count = ceil((end - start) / longest)
        chunks += pairwise(start + (end - start) * index // count for index in range(count + 1))
    lists = {
        name: [{"start_frame": start, "end_frame": end, "zone_overrides": None} for start, end in ranges]
        for name, ranges in (("scenes", scenes), ("split_scenes", chunks))
    }
    return json.dumps({"frames": record.video.frames, **lists}) + "\n"


def write_qpfile(record: Record, level: str) -> str:
    """An IDR frame opens every segment, dropped or not, at a quantiser of the encoder's choice."""
    return "".join(f"{segment.start_frame} I -1\n" for segment in record.segments(level))
