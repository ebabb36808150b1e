"""Applying a user's controls to a record: the part wanted, and the shortest and longest segment."""

import logging
from bisect import bisect_left, bisect_right
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path

from tpcli.core.errors import SettingError
from tpcli.core.record import Boundary, Level, Record
from tpcli.core.settings import Controls
from tpcli.core.timecode import checked_start
from tpcli.core.times import Ruler

COARSE_TO_FINE = ("scene", "shot", "event")  # each level's boundaries are among the next one's
RANGE, FORCED = "range", "forced"  # kinds of boundary that no model found

Boundaries = dict[int, Boundary]  # by frame

log = logging.getLogger(__name__)


def start_timecode(controls: Controls, path: Path, rate: Fraction) -> str | None:
    try:
        return controls.timecode and checked_start(controls.timecode, rate)
    except ValueError as error:
        raise SettingError(f"{path}: {error}") from error


def wanted_frames(controls: Controls, ruler: Ruler) -> range:
    video = ruler.video
    start = 0 if controls.start is None else ruler.frame_at(controls.start)
    end = video.frames if controls.end is None else min(ruler.frame_at(controls.end), video.frames)
    if start >= video.frames:
        length = f"{video.frames} frames, {video.duration:.3f} s"
        raise SettingError(f"{video.path}: --start {controls.start} is past its end ({length})")
    if start >= end:
        raise SettingError(
            f"{video.path}: no frame lies between --start {controls.start or 0} and --end {controls.end}"
        )
    return range(start, end)


def shape(record: Record, controls: Controls, ruler: Ruler) -> Record:
    """Lengths apply to the levels asked for. The others change only as far as they must to stay nested."""
    part, names = wanted_frames(controls, ruler), [name for name in COARSE_TO_FINE if name in record.levels]
    ends = {edge: _made(edge, RANGE, ruler) for edge in (part.start, part.stop) if 0 < edge < record.video.frames}
    found = {name: ends | {b.frame: b for b in record.levels[name].boundaries} for name in names}
    shaped: dict[str, Boundaries] = {}
    for name in names:
        coarser = list(shaped.values())[-1] if name != names[0] else {}
        own, gaps = coarser | found[name], _Gaps(record.levels[name], part)
        if name == "event" and "shot" in shaped:  # a cut that was merged away is no event either
            own = {frame: b for frame, b in own.items() if frame in shaped["shot"] or frame not in found["shot"]}
        if name in record.asked_levels:
            fixed = {*(coarser if record.asked == "all" else ()), *gaps.edges(own)}
            own = _merge_short(own, fixed, controls, ruler)
            cuts = found.get("shot", {}) if name == "scene" else {}
            own |= _divide_long(own, gaps, cuts, controls, ruler)
        shaped[name] = own
    for finer, coarse in pairwise(reversed(names)):
        shaped[coarse] = {frame: b for frame, b in shaped[coarse].items() if frame in shaped[finer]}

    levels = {}
    for name, level in record.levels.items():
        gaps, drop = _Gaps(level, part), controls.drop_short and name in record.asked_levels
        spans = _spans(shaped[name], ruler)
        dropped = tuple(a for a, b in spans if a in gaps or (drop and _is_short(a, b, controls, ruler)))
        if len(dropped) == len(spans):
            log.warning("%s: no %s is left to keep", record.video.path, name)
        levels[name] = replace(level, boundaries=tuple(b for _, b in sorted(shaped[name].items())), dropped=dropped)
    return replace(record, levels=levels)


class _Gaps:
    """The frames that are left out already: those outside the part wanted, and in a level's dropped segments."""

    def __init__(self, level: Level, part: range) -> None:
        self._starts, self._dropped = [0, *(b.frame for b in level.boundaries)], set(level.dropped)
        self._part = part

    def __contains__(self, frame: int) -> bool:
        return frame not in self._part or self._starts[bisect_right(self._starts, frame) - 1] in self._dropped

    def edges(self, boundaries: Boundaries) -> list[int]:
        return [frame for frame in boundaries if frame in self or frame - 1 in self]


def _made(frame: int, kind: str, ruler: Ruler) -> Boundary:
    return Boundary(frame, round(ruler.time(frame), 6), 1.0, kind, (frame, frame))


def _spans(boundaries: Boundaries, ruler: Ruler) -> list[tuple[int, int]]:
    return list(pairwise([0, *sorted(boundaries), ruler.video.frames]))


def _is_short(start: int, end: int, controls: Controls, ruler: Ruler) -> bool:
    return end < ruler.after(start, controls.min_length or 0)


def _merge_short(boundaries: Boundaries, fixed: set[int], controls: Controls, ruler: Ruler) -> Boundaries:
    """A short segment loses the weaker of its two boundaries."""
    if controls.drop_short:
        return boundaries

    def strength(frame: int) -> float:
        return boundaries[frame].score if frame in boundaries and frame not in fixed else float("inf")

    kept = [0]
    for _, frame in _spans(boundaries, ruler):
        if not _is_short(kept[-1], frame, controls, ruler) or strength(frame) == strength(kept[-1]) == float("inf"):
            kept.append(frame)
        elif strength(frame) > strength(kept[-1]):
            kept[-1] = frame
    return {frame: boundaries[frame] for frame in kept[1:-1]}


def _divide_long(boundaries: Boundaries, gaps: _Gaps, cuts: Boundaries, controls: Controls, ruler: Ruler) -> Boundaries:
    """The boundaries that part long segments evenly, each moved to one of `cuts` where the lengths allow."""
    if controls.max_length is None:
        return {}
    most = ruler.within(0, controls.max_length)
    if not ruler.video.variable_rate and most < min(ruler.after(0, controls.min_length or 0), ruler.video.frames):
        lengths = f"--min-length {controls.min_length} and --max-length {controls.max_length}"
        raise SettingError(
            f"{ruler.video.path}: at {float(ruler.video.rate):.5g} fps, no length lies between {lengths}"
        )
    forced, places = {}, sorted(cuts)
    for start, end in _spans(boundaries, ruler):
        while start not in gaps and (latest := max(start + 1, ruler.within(start, controls.max_length))) < end:
            earliest = max(start + 1, ruler.after(start, controls.min_length or 0))
            last = max(earliest, ruler.before(end, controls.min_length or 0))
            even = min(max(ruler.first_share(start, end, controls.max_length), earliest), last, latest)
            near = places[bisect_left(places, earliest) : bisect_right(places, latest)]
            near = [frame for frame in near if not _is_short(frame, end, controls, ruler)]
            start = min((abs(frame - even), frame) for frame in near or [even])[1]
            made = _made(start, FORCED, ruler)
            forced[start] = replace(made, span=cuts[start].span) if near else made
    return forced
