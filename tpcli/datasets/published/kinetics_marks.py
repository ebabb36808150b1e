"""Turning one rater's raw Kinetics-GEBD marks into boundaries. The official quirks are kept, so that scores compare."""

from collections.abc import Iterable, Mapping
from typing import Any

from tpcli.datasets.published.reading import finite

MARGIN = 0.3  # seconds


def derive_boundaries(marks: Iterable[Mapping[str, Any]], duration: float) -> list[float]:
    events, changes, ranges = [], [], list[tuple[float, float]]()
    for mark in marks:
        start, end, kind = finite(mark["start_time"]), finite(mark["end_time"]), mark["label"].split(" ")[0]
        if not MARGIN <= (middle := (start + end) / 2) <= duration - MARGIN:
            continue
        if kind == "EventChange":
            events.append(middle)
        elif kind != "ShotChangeGradualRange:":
            changes.append(middle)
        elif ranges and ranges[-1][1] >= start:
            ranges[-1] = (ranges[-1][0], max(ranges[-1][1], end))
        else:
            ranges.append((start, end))
    events, changes = _spaced(_outside(events, ranges)), _spaced(_outside(changes, ranges))
    # The last immediate change is never compared.
    events = [event for event in events if all(abs(event - change) > 2 * MARGIN for change in changes[:-1])]
    return sorted([*events, *changes, *((start + end) / 2 for start, end in ranges)])


def _outside(times: list[float], ranges: list[tuple[float, float]]) -> list[float]:
    """Drop the marks in or beside a gradual change, except that the one after a dropped mark is not checked."""
    kept, dropped = [], False
    for time in times:
        dropped = not dropped and any(start - MARGIN <= time <= end + MARGIN for start, end in ranges)
        if not dropped:
            kept.append(time)
    return kept


def _spaced(times: list[float]) -> list[float]:
    kept: list[float] = []
    for time in sorted(times):
        if not kept or time - kept[-1] > 2 * MARGIN:
            kept.append(time)
    return kept
