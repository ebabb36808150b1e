"""From a cut list's entries to a level of a record."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from typing import NamedTuple

from tpcli.core.record import FORCED, LIST_MODEL, RANGE, Boundary, Level
from tpcli.core.timecode import Timecode
from tpcli.cutlists.clock import Clock
from tpcli.cutlists.columns import key_of
from tpcli.cutlists.entries import Entry, LineError, Moment

Readings = dict[int, list[Moment]]  # the frames that an edge's cells mean


class Part(NamedTuple):
    start: int
    end: int
    entry: Entry


def build_level(entries: list[Entry], clock: Clock, saved: Level | None, merge_gaps: bool) -> tuple[Level, list[str]]:
    """What no entry covers becomes a dropped segment. The notes tell of those, and of cells that were overruled.

    `saved` is the level that the list was written from, if that is known.
    """
    parts, notes = _place(entries, clock)
    parts.sort(key=lambda part: part.start)
    for before, after in pairwise(parts):
        if after.start < before.end:
            cause = f"it overlaps line {before.entry.line}, by {before.end - after.start} of its frames"
            raise LineError(after.entry.line, cause)

    holes = _holes(parts, clock.video.frames, saved)
    if merge_gaps:
        parts = _merged(parts, holes)
    else:
        notes += [_left_out(start, end, clock) for start, end in holes.items()]

    frames, ends = clock.video.frames, {part.end for part in parts}
    gaps = sorted(({0} | ends) - {part.start for part in parts} - {frames})
    boundaries = [Boundary(gap, clock.time(gap), 1.0, "cut", (gap, gap)) for gap in gaps if gap]
    openings = [_opening(part, part.start in ends, clock) for part in parts]
    boundaries += [opening for opening, part in zip(openings, parts, strict=True) if part.start]
    titles = tuple((b.frame, part.entry.title) for b, part in zip(openings, parts, strict=True) if part.entry.title)

    # A list cannot always say that --start, --end or --max-length made a boundary.
    made = {b.frame: b for b in (saved.boundaries if saved else ()) if b.kind in (RANGE, FORCED)}
    boundaries = sorted((made.get(b.frame, b) for b in boundaries), key=lambda boundary: boundary.frame)
    return Level(LIST_MODEL, 0.0, tuple(boundaries), tuple(gaps), titles=titles), notes


def _holes(parts: list[Part], frames: int, saved: Level | None) -> dict[int, int]:
    """The end of each run of frames that the list leaves out and its record did not, by the run's start."""
    edges = [0, *(b.frame for b in (saved.boundaries if saved else ())), frames]
    dropped = set(saved.dropped if saved else ())
    kept = [(start, end) for start, end in pairwise(edges) if start not in dropped]
    holes = {}
    for start, end in zip([0, *(part.end for part in parts)], [*(part.start for part in parts), frames], strict=True):
        first = bisect_right(kept, start, key=lambda span: span[1])
        last = bisect_left(kept, end, key=lambda span: span[0])
        if start < end and first < last:
            holes[max(start, kept[first][0])] = min(end, kept[last - 1][1])
    return holes


def _merged(parts: list[Part], holes: dict[int, int]) -> list[Part]:
    """A hole joins the row before it or, if it touches none, the row after."""
    ends = {part.end for part in parts}
    leading = {end: start for start, end in holes.items() if start not in ends}
    return [Part(leading.get(part.start, part.start), holes.get(part.end, part.end), part.entry) for part in parts]


def _left_out(start: int, end: int, clock: Clock) -> str:
    place = f"frames {start} to {end - 1} ({clock.time(start):.2f} s to {clock.time(end):.2f} s)"
    return f"no row has {place}, so they are left out; split and export join them to a neighbour with --merge-gaps"


def _place(entries: list[Entry], clock: Clock) -> tuple[list[Part], list[str]]:
    """An entry with no start begins where the one above ends, and one with no end runs to the next start."""
    settled, frames = [settle(entry, clock) for entry in entries], clock.video.frames
    starts = sorted(first for first, _, _ in settled if first is not None)
    following = dict(pairwise([*starts, frames]))
    parts: list[Part] = []
    for entry, (first, last, _) in zip(entries, settled, strict=True):
        first = (parts[-1].end if parts else 0) if first is None else first
        last = following[first] if last is None else last
        if first < 0:
            raise LineError(entry.line, f"it starts before the film does, at {clock.video.counter.label(0)}")
        if last > frames or first >= frames:
            end = f"{frames} frames, {clock.video.duration:g} s"
            label = clock.video.counter.label(clock.video.tick(frames, clock.video.duration))
            raise LineError(entry.line, f"it passes the film's end ({end}, {label})")
        if last <= first:
            raise LineError(entry.line, f"its end, frame {last}, is not after its start, frame {first}")
        parts.append(Part(first, last, entry))
    return parts, [note for _, _, notes in settled for note in notes]


def _opening(part: Part, joined: bool, clock: Clock) -> Boundary:
    frame, blend, kind = part.start, part.entry.blend, part.entry.kind
    if part.entry.blend_follows and not joined:  # the editor blends two places; the video holds no blend here
        blend, kind = 0, "cut"
    elif part.entry.blend_follows:
        blend = min(blend, part.end - part.start)
        frame += blend // 2
    if kind in ("cut", "change"):
        blend = 0
    if part.entry.blend_lead is not None:
        first = frame - part.entry.blend_lead
        span = (max(0, first), min(first + blend, clock.video.frames))
        return Boundary(frame, clock.time(frame), part.entry.score, kind, span)
    blend = min(blend, 2 * frame + 1, 2 * (clock.video.frames - frame))
    return Boundary(frame, clock.time(frame), part.entry.score, kind, (frame - blend // 2, frame - blend // 2 + blend))


def settle(entry: Entry, clock: Clock) -> tuple[int | None, int | None, list[str]]:
    """The first frame and the end, where the row gives them, and a note for each cell that was overruled."""
    starts, ends = _readings(entry.starts, clock), _readings(entry.ends, clock)
    lengths = [_measured(entry.line, length, clock) for length in entry.lengths]
    # A pair of columns that still fits the row's length was not changed. A length in the pair's own unit is weaker
    # evidence, as it may have been changed along with them.
    unchanged = [
        (first, last, start.unit != length.unit)
        for first, start in _each(starts)
        for last, end in _each(ends)
        for length in lengths
        if key_of(start.name).replace("start", "end") == key_of(end.name) and _fits(length, first, last, clock)
    ]
    notes: list[str] = []
    first = _changed(entry.line, starts, [(frame, sure) for frame, _, sure in unchanged], notes)
    last = _changed(entry.line, ends, [(frame, sure) for _, frame, sure in unchanged], notes)
    if first is not None and lengths:
        length = lengths[0]
        if last is None:
            origin = first if length.unit == "frames" else clock.time(first)
            last = clock.frame(length._replace(value=origin + length.value))
        elif not notes and not _fits(length, first, last, clock):
            notes.append(f"line {entry.line}: going by its start and end, not by {length.name} {length.text}")
    return first, last, notes


def _measured(line: int, length: Moment, clock: Clock) -> Moment:
    """A length in timecode as frames or, at a variable rate, as seconds."""
    if length.unit != "timecode":
        return length
    video = clock.video
    try:
        ticks = Timecode(video.rate, ";" in length.text).count(length.text)
    except ValueError as error:
        raise LineError(line, f"{length.name}: {error}") from error
    if video.variable_rate:
        return length._replace(unit="seconds", value=float(ticks / video.rate), slack=float(1 / video.rate))
    return length._replace(unit="frames", value=ticks)


def _readings(moments: list[Moment], clock: Clock) -> Readings:
    """Take exact cells first. A rounded one sides with the frame that it may be, or has no say if it may be two."""
    readings: Readings = {}
    for moment in sorted(moments, key=lambda moment: (moment.unit != "frames", moment.slack)):
        frames = [frame for frame in readings if clock.could_mean(moment, frame)] or [clock.frame(moment)]
        if len(frames) == 1:
            readings.setdefault(frames[0], []).append(moment)
    return readings


def _each(readings: Readings) -> list[tuple[int, Moment]]:
    return [(frame, moment) for frame, moments in readings.items() for moment in moments]


def _fits(length: Moment, first: int, last: int, clock: Clock) -> bool:
    if length.unit == "frames":
        return length.value == last - first
    return abs(clock.time(last) - clock.time(first) - length.value) <= length.slack + 0.002  # two times in ms


def _changed(line: int, readings: Readings, unchanged: list[tuple[int, bool]], notes: list[str]) -> int | None:
    if len(readings) < 2:
        return next(iter(readings), None)
    for frames in (
        readings.keys() - {frame for frame, sure in unchanged if sure},
        {frame for frame, moments in readings.items() if len(moments) == 1},
        readings.keys() - {frame for frame, _ in unchanged},
    ):
        if len(frames) == 1:
            (frame,) = frames
            others = [moment for other, moment in _each(readings) if other != frame]
            notes.append(f"line {line}: going by {_listed(readings[frame])}, not by {_listed(others)}")
            return frame
    cells = _listed([moment for _, moment in _each(readings)])
    raise LineError(line, f"{cells} disagree; empty the cells that are out of date")


def _listed(moments: list[Moment]) -> str:
    return " and ".join(f"{moment.name} {moment.text}" for moment in moments)
