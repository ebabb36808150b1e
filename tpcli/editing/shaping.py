"""Applying a user's controls to a record: the part wanted, how many segments, and the shortest and longest."""

import logging
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import replace
from fractions import Fraction
from itertools import pairwise
from pathlib import Path
from typing import Any

from tpcli.core.content import MEASURES, Span
from tpcli.core.errors import RecordError, SettingError
from tpcli.core.record import FORCED, LEVELS, RANGE, SAME_EVENT, Boundary, Level, Record, Segment
from tpcli.core.settings import NO_CONTROLS, Condition, Controls, Titling
from tpcli.core.timecode import checked_start
from tpcli.core.times import Ruler
from tpcli.editing.duplicates import without_repeats
from tpcli.editing.selection import (
    Boundaries,
    apart_from,
    at_threshold,
    best,
    by_frame,
    pinned,
    reached_threshold,
    spare_candidates,
)
from tpcli.editing.titles import with_titles
from tpcli.video.file import ruler_of

COARSE_TO_FINE = ("scene", "shot", "event")  # each level's boundaries are among the next one's

log = logging.getLogger(__name__)


def select(
    record: Record,
    level: str | None = None,
    *,
    threshold: float | None = None,
    controls: Controls = NO_CONTROLS,
    titles: bool = False,
    title_server: str | None = None,
    title_model: str | None = None,
) -> Record:
    """Choose a record's boundaries anew from its candidates, by a threshold or by the controls. No model is run.

    Titles that tpcli made follow the new boundaries. The last three arguments are as for `segment`.
    """
    titling = Titling(titles, title_server, title_model)
    controls.check_threshold(threshold)
    record = at_level(record, level, record.video.path)
    if controls == NO_CONTROLS and threshold is None:
        return with_titles(record, titling)
    timecode = start_timecode(controls, record.video.path, record.video.rate) or record.video.timecode
    record = replace(record, video=replace(record.video, timecode=timecode))
    return with_titles(shape(record, controls, ruler_of(record.video), threshold), titling)


def at_level(record: Record, level: str | None, path: Path) -> Record:
    """The record that was read from `path`, asked for `level`."""
    if level not in (None, "all", *record.levels):
        raise RecordError(f"{path}: it has no {level}s, only {' and '.join(f'{n}s' for n in record.levels)}")
    return replace(record, asked=level) if level else record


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


def shape(record: Record, controls: Controls, ruler: Ruler, threshold: float | None = None) -> Record:
    """The threshold and lengths apply to the levels asked for, and a count to the coarsest of those.

    The other levels change only as far as they must to stay nested.
    """
    _check_measured(record, controls)
    part, nested = wanted_frames(controls, ruler), [name for name in COARSE_TO_FINE if name in record.levels]
    names = [*nested, *(record.levels.keys() - nested)]
    ends = {edge: _range_end(edge, record, ruler) for edge in (part.start, part.stop) if 0 < edge < record.video.frames}
    found = {name: ends | own for name, own in _selected(record, threshold).items()}
    counted = next(name for name in names if name in record.asked_levels) if controls.count else None
    shaped: dict[str, Boundaries] = {}
    left_out: dict[str, _Gaps] = {}
    for name in names:
        coarser = list(shaped.values())[-1] if name in nested[1:] else {}
        own, gaps = coarser | found[name], _Gaps(record.levels[name], part)
        if name == "event" and "shot" in shaped:
            own = _with_cuts(own, shaped["shot"], record)
        if name in record.asked_levels:
            if name != counted:  # so that no short segment merges with one that is to be dropped
                gaps.add(_unwanted(record, name, own, controls.drop))
            fixed = {*(coarser if record.asked == "all" else ()), *gaps.edges(own), *pinned(record, name)}
            if name == counted:
                choices = spare_candidates(record, name, found.get("shot")) | own
                own = best(record, name, choices, fixed, gaps.__contains__, controls, ruler)
            else:
                own = _merge_short(own, fixed, controls, ruler)
            removed = record.levels[name].removed
            places = {"scene": found.get("shot", {}), "chapter": by_frame(record.levels[name].candidates)}.get(name, {})
            cuts = {frame: b for frame, b in places.items() if frame not in removed}
            own |= _divide_long(own, gaps, cuts, controls, ruler)
        shaped[name], left_out[name] = own, gaps
    for finer, coarse in pairwise(reversed(nested)):
        shaped[coarse] = {frame: b for frame, b in shaped[coarse].items() if frame in shaped[finer]}

    levels = {}
    for name, level in record.levels.items():
        asked, gaps, spans = name in record.asked_levels, left_out[name], _spans(shaped[name], ruler)
        if asked:
            gaps.add(_unwanted(record, name, shaped[name], controls.drop, controls.where))
        short = [a for a, b in spans if asked and a not in gaps and _is_short(a, b, controls, ruler)]
        dropped = {a for a, _ in spans if a in gaps} | set(short if controls.drop_short else ())
        if len(dropped) == len(spans):
            log.warning("%s: no %s is left to keep", record.video.path, name)
        elif short and not controls.drop_short and pinned(record, name):
            log.warning("%s: %d of its %ss stay below --min-length, as corrected", record.video.path, len(short), name)
        levels[name] = replace(
            level,
            threshold=reached_threshold(record, level, threshold if asked else None),
            boundaries=tuple(b for _, b in sorted(shaped[name].items())),
            dropped=tuple(sorted(dropped)),
            candidates=_candidates(level, shaped[name], shaped.get("shot") if name == "scene" else None),
            titles=_titles(record.segments(name), level.made_titles, shaped[name], spans),
        )
    start, end = record.part or (0, record.video.frames)
    start, end = max(start, part.start), min(end, part.stop)
    record = replace(record, levels=levels, part=(start, end) if end - start < record.video.frames else None)
    return without_repeats(record) if "duplicate" in controls.drop else record


def _check_measured(record: Record, controls: Controls) -> None:
    path, advice = record.video.path, "" if record.video.audio_only else "; run tpcli segment on it again"
    if record.content is None and (kinds := [kind for kind in controls.drop if kind != "duplicate"]):
        raise RecordError(
            f"{path}: no record says which of its frames are {' or '.join(kinds)}, which --drop needs{advice}"
        )
    measures = [name for name, *_ in map(Condition.parse, controls.where) if name in MEASURES]
    if measures and not (record.content and record.content.measures):
        raise RecordError(f"{path}: no record has its {measures[0]}, which --where needs{advice}")


def _selected(record: Record, threshold: float | None) -> dict[str, Boundaries]:
    """Each level's boundaries, at the threshold where it is asked for."""
    found: dict[str, Boundaries] = {}
    for name in (name for name in LEVELS if name in record.levels):
        found[name] = by_frame(record.levels[name].boundaries)
        if threshold is not None and name in record.asked_levels:
            found[name] = at_threshold(record, name, threshold, found.get("shot"))
    if threshold is not None and "shot" in found and "scene" in found:
        found["scene"] = {frame: b for frame, b in found["scene"].items() if frame in found["shot"]}
    return found


def _unwanted(
    record: Record, name: str, boundaries: Boundaries, drop: Sequence[str], where: Sequence[str] = ()
) -> list[Span]:
    """The segments between these boundaries that are of a kind to drop, or that fail a condition."""
    if not drop and not where:
        return []
    level = replace(record.levels[name], boundaries=tuple(b for _, b in sorted(boundaries.items())))
    conditions, unwanted = [Condition.parse(text) for text in where], []
    for segment in replace(record, levels={name: level}).segments(name):
        values = _values(segment, boundaries.get(segment.start_frame))
        if any(values.get(kind) for kind in drop) or not all(c.holds(values[c.name]) for c in conditions):
            unwanted.append((segment.start_frame, segment.end_frame))
    return unwanted


def _values(segment: Segment, opening: Boundary | None) -> dict[str, Any]:
    """The video's start is as sure as a boundary can be."""
    return vars(segment) | {
        "frames": segment.end_frame - segment.start_frame,
        "seconds": round(segment.end - segment.start, 6),
        "score": opening.score if opening else 1.0,
        "transition_frames": opening.span[1] - opening.span[0] if opening else 0,
    }


def _with_cuts(events: Boundaries, shots: Boundaries, record: Record) -> Boundaries:
    """A cut that is gone is no event either, and a new one takes the place of a change beside it."""
    before, fixed = by_frame(record.levels["shot"].boundaries), record.levels["event"].pinned
    new = [b for frame, b in shots.items() if frame not in before and b.kind not in (RANGE, FORCED)]
    changes = apart_from(
        (b for b in events.values() if b.frame not in before), new, int(SAME_EVENT * record.video.rate)
    )
    return {frame: b for frame, b in events.items() if frame in shots or frame in changes or frame in fixed}


def _candidates(level: Level, kept: Boundaries, shots: Boundaries | None) -> tuple[Boundary, ...]:
    """What was passed over can be chosen again. A cut that the scene model never saw has no score as a scene's."""
    known = by_frame(b for b in (*level.candidates, *level.boundaries) if b.kind not in (RANGE, FORCED))
    if shots and level.candidates:
        known = {frame: replace(b, score=0.0) for frame, b in shots.items() if b.kind not in (RANGE, FORCED)} | known
    return tuple(b for frame, b in sorted(known.items()) if frame not in kept)


def _titles(
    before: list[Segment], by_tpcli: tuple[str, ...], kept: Boundaries, spans: list[tuple[int, int]]
) -> tuple[tuple[int, str], ...]:
    """A merged segment has the title of its longest titled part. A piece that a control cut off keeps its whole's.

    A title that tpcli made stays only with the very segment that it was made for.
    """
    starts, titles = [segment.start_frame for segment in before], []
    for start, end in spans:
        made = start in kept and kept[start].kind in (RANGE, FORCED)
        first = bisect_right(starts, start) - 1 if made else bisect_left(starts, start)
        parts = [part for part in before[first : bisect_left(starts, end)] if part.title]
        if parts := [p for p in parts if p.title not in by_tpcli or (p.start_frame, p.end_frame) == (start, end)]:
            longest = max(parts, key=lambda part: min(end, part.end_frame) - max(start, part.start_frame))
            titles.append((start, longest.title or ""))
    return tuple(titles)


def _range_end(frame: int, record: Record, ruler: Ruler) -> Boundary:
    """Inside a transition it has that one's span, so that the blended frames can be trimmed."""
    spans = (b.span for level in record.levels.values() for b in level.boundaries)
    span = next((span for span in spans if span[0] <= frame <= span[1]), (frame, frame))
    return replace(_made(frame, RANGE, ruler), span=span)


class _Gaps:
    """The frames that are left out already: those outside the part wanted, and in a level's dropped segments."""

    def __init__(self, level: Level, part: range) -> None:
        self._starts, self._dropped = [0, *(b.frame for b in level.boundaries)], set(level.dropped)
        self._part, self._added = part, list[Span]()

    def add(self, segments: list[Span]) -> None:
        self._added = sorted({*self._added, *segments})

    def __contains__(self, frame: int) -> bool:
        place = bisect_right(self._added, frame, key=lambda span: span[0])
        if place and frame < self._added[place - 1][1]:
            return True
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
