"""Carrying the levels that a person corrected into the record of a new run on the same video."""

import logging
from bisect import bisect_left
from dataclasses import asdict, replace

from tpcli.core.record import FORCED, LEVELS, RANGE, SAME_EVENT, Boundary, Level, Record
from tpcli.core.settings import DetectSettings
from tpcli.editing.selection import SAME_CUT, Boundaries, apart_from, by_frame
from tpcli.editing.shaping import select

NUDGE = 6  # frames by which a corrected cut may lie from the model's, and still be the same one

log = logging.getLogger(__name__)


def corrected_levels(record: Record | None) -> dict[str, Level]:
    return {name: level for name, level in record.levels.items() if level.by_person} if record else {}


def with_corrections(record: Record, earlier: Record | None, settings: DetectSettings) -> tuple[Record, Record]:
    """The record to save, which keeps the corrected levels whole, and the one to export, shaped by the settings."""
    if earlier is None or not can_carry(earlier, record):
        return record, record
    whole = keep_corrections(record, earlier)
    shaped = select(whole, threshold=settings.threshold, controls=settings.controls, **asdict(settings.titling))
    return whole if record.part == earlier.part else earlier, shaped  # a trial on a part adds nothing to the whole


def can_carry(earlier: Record, record: Record) -> bool:
    """A level that was corrected in one part of a video cannot stand for more of it."""
    same = (earlier.video.fingerprint, earlier.video.frames) == (record.video.fingerprint, record.video.frames)
    return same and covers(earlier, record.part) and bool(corrected_levels(earlier)) and not corrected_levels(record)


def covers(record: Record, part: tuple[int, int] | None) -> bool:
    """Whether the record has looked at all of these frames, or with None at the whole video."""
    return record.part is None or (part is not None and record.part[0] <= part[0] and part[1] <= record.part[1])


def keep_corrections(record: Record, earlier: Record) -> Record:
    """A corrected level stays whole, and gains the new model's findings as candidates. The others nest with it."""
    kept = corrected_levels(earlier)
    for name in (name for name in kept if name in record.asked_levels):
        advice = "for the model's own, give another --out"
        log.warning("%s: keeping the %ss that a person corrected; %s", record.video.path, name, advice)
    if "event" in kept and "shot" in earlier.levels:  # every cut is among the events that were checked
        kept["shot"] = earlier.levels["shot"]
    new = {name: _as_found(level) for name, level in record.levels.items()}
    levels = new | {name: _with_candidates(level, new.get(name), name) for name, level in kept.items()}
    if "shot" in levels:
        if "shot" not in kept and "scene" in kept:
            around = by_frame((earlier.levels.get("shot") or kept["scene"]).boundaries)
            levels["shot"] = _including(new["shot"], [around.get(b.frame, b) for b in kept["scene"].boundaries])
        shots = levels["shot"].boundaries
        if "event" in new and "event" not in kept:
            changes = replace(new["event"], boundaries=tuple(b for b in new["event"].boundaries if b.kind == "change"))
            levels["event"] = _including(changes, list(shots), int(SAME_EVENT * record.video.rate))
        if "scene" in new and "scene" not in kept:
            levels["scene"] = _on_shots(new["scene"], shots)
    ordered = {name: levels[name] for name in LEVELS if name in levels}
    content = record.content if record.part == earlier.part else None  # a trial on a part has measured only that
    content, transcript = content or earlier.content or record.content, record.transcript or earlier.transcript
    return replace(record, levels=ordered, content=content, part=earlier.part, transcript=transcript)


def _as_found(level: Level) -> Level:
    """Without what a range or a length did to it, which the other levels would not share."""
    return replace(level, boundaries=tuple(b for b in level.boundaries if b.kind not in (RANGE, FORCED)), dropped=())


def _with_candidates(level: Level, new: Level | None, name: str) -> Level:
    if new is None:
        return level
    removed = [Boundary(frame, 0, 0, "cut", (frame, frame)) for frame in level.removed]
    found = [b for b in (*new.boundaries, *new.candidates) if name != "event" or b.kind == "change"]
    added = apart_from(found, (*level.boundaries, *level.candidates, *removed))
    return replace(level, candidates=_ordered(added | by_frame(level.candidates)), coherence=new.coherence)


def _including(level: Level, wanted: list[Boundary], frames: int = SAME_CUT) -> Level:
    """The wanted boundaries take the place of any within so many frames."""
    boundaries = apart_from(level.boundaries, wanted, frames) | by_frame(wanted)
    candidates = apart_from(level.candidates, wanted, frames)
    return replace(level, boundaries=_ordered(boundaries), candidates=_ordered(candidates))


def _on_shots(scenes: Level, shots: tuple[Boundary, ...]) -> Level:
    """Each scene boundary goes with its cut where that was moved a little, and is lost where that was removed."""
    frames = [shot.frame for shot in shots]

    def placed(boundaries: tuple[Boundary, ...]) -> Boundaries:
        found = {}
        for boundary in boundaries:
            place = bisect_left(frames, boundary.frame)
            for shot in sorted(shots[max(place - 1, 0) : place + 1], key=lambda s: abs(s.frame - boundary.frame)):
                if not apart_from([boundary], [shot], NUDGE):
                    found[shot.frame] = replace(shot, score=boundary.score)
                    break
        return found

    kept = placed(scenes.boundaries)
    others = by_frame(replace(shot, score=0.0) for shot in shots) | placed(scenes.candidates)
    candidates = {frame: b for frame, b in others.items() if frame not in kept and b.kind not in (RANGE, FORCED)}
    return replace(scenes, boundaries=_ordered(kept), candidates=_ordered(candidates))


def _ordered(boundaries: Boundaries) -> tuple[Boundary, ...]:
    return tuple(boundary for _, boundary in sorted(boundaries.items()))
