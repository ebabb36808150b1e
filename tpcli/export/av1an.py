"""The `--scenes` file of Av1an."""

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
