"""From a cut list's entries to a level of a record."""

from itertools import pairwise
from typing import NamedTuple

from tpcli.core.record import Boundary, Level
from tpcli.cutlists.clock import Clock
from tpcli.cutlists.edges import settle
from tpcli.cutlists.entries import Entry, LineError

MODEL = "cut list"


class Part(NamedTuple):
    start: int
    end: int
    entry: Entry


def build_level(entries: list[Entry], clock: Clock) -> tuple[Level, list[str]]:
    """What no entry covers becomes a dropped segment. The notes tell of cells that were overruled."""
    parts, notes = _place(entries, clock)
    parts.sort(key=lambda part: part.start)
    for before, after in pairwise(parts):
        if after.start < before.end:
            cause = f"it overlaps line {before.entry.line}, by {before.end - after.start} of its frames"
            raise LineError(after.entry.line, cause)

    frames, ends = clock.video.frames, {part.end for part in parts}
    gaps = sorted(({0} | ends) - {part.start for part in parts} - {frames})
    boundaries = [Boundary(gap, clock.time(gap), 1.0, "cut", (gap, gap)) for gap in gaps if gap]
    boundaries += [_opening(part, part.start in ends, clock) for part in parts if part.start]
    return Level(MODEL, 0.0, tuple(sorted(boundaries, key=lambda boundary: boundary.frame)), tuple(gaps)), notes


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
    blend = min(blend, 2 * frame + 1, 2 * (clock.video.frames - frame))
    return Boundary(frame, clock.time(frame), part.entry.score, kind, (frame - blend // 2, frame - blend // 2 + blend))
