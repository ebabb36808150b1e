"""The markers of a timeline: where scenes and chapters start, and the cuts that an editor should look at."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from tpcli.core.record import LIST_MODEL, Record
from tpcli.export.edits import Edit
from tpcli.export.naming import segment_name

COLOURS = {"chapter": "PURPLE", "scene": "BLUE", "doubt": "RED"}
DOUBT = 0.2  # a score within this of the threshold, on either side


class Marker(NamedTuple):
    tick: int  # of the timecode since the first frame
    kind: str  # a key of COLOURS
    name: str
    note: str


def markers_by_edit(record: Record, edits: Sequence[Edit]) -> list[list[Marker]]:
    """The markers that lie within each edit."""
    markers: list[list[Marker]] = [[] for _ in edits]
    for marker, end in sorted([*_starts(record), *_doubts(record)]):
        place = bisect_right(edits, marker.tick, key=lambda edit: edit.end)
        if place < len(edits) and edits[place].start < end:  # a scene may start in a shot that was dropped
            markers[place].append(marker._replace(tick=max(marker.tick, edits[place].start)))
    return markers


def _starts(record: Record) -> Iterator[tuple[Marker, int]]:
    """Each marker with the tick at which what it marks ends."""
    for level in record.levels.keys() & {"scene", "chapter"}:
        for number, (segment, _) in enumerate(record.openings(level), 1):
            start = record.video.tick(segment.start_frame, segment.start)
            marker = Marker(start, level, segment_name(level, number, segment), f"{level.title()} {number}")
            yield marker, record.video.tick(segment.end_frame, segment.end)


def _doubts(record: Record) -> Iterator[tuple[Marker, int]]:
    """None is left where a person has decided."""
    shots = record.levels.get("shot")
    if shots is None or shots.reviewed or shots.model == LIST_MODEL:
        return
    decided = shots.pinned | shots.removed
    for word, boundaries in (("Doubtful", shots.boundaries), ("Possible", shots.candidates)):
        for boundary in boundaries:
            if abs(boundary.score - shots.threshold) < DOUBT and boundary.score < 1 and boundary.frame not in decided:
                tick = record.video.tick(boundary.frame, boundary.time)
                yield Marker(tick, "doubt", f"{word} {boundary.kind}", f"Score {boundary.score:.2f}"), tick + 1
