"""Choosing among a record's boundaries and candidates, by a threshold or a count. A person's corrections stand."""

import logging
from bisect import bisect_left
from collections.abc import Callable, Container, Iterable
from itertools import pairwise

import numpy as np

from tpcli.core.errors import SettingError
from tpcli.core.record import FORCED, LIST_MODEL, RANGE, SHORTEST_CHAPTER, WEAKEST_CANDIDATE, Boundary, Level, Record
from tpcli.core.settings import Controls
from tpcli.core.times import Ruler

SAME_CUT = 2  # frames within which two transitions are one

Boundaries = dict[int, Boundary]  # by frame
CROWDED = 1 / 3  # the share of its score that a boundary keeps right beside another
TIE = 1e-5  # less than any two stored scores differ by

log = logging.getLogger(__name__)


def by_frame(boundaries: Iterable[Boundary]) -> Boundaries:
    return {boundary.frame: boundary for boundary in boundaries}


def apart_from(boundaries: Iterable[Boundary], others: Iterable[Boundary], frames: int = SAME_CUT) -> Boundaries:
    """The boundaries whose transitions lie more than so many frames from the nearest of `others`."""
    spans = sorted(other.span for other in others)

    def is_apart(boundary: Boundary) -> bool:
        place, (first, last) = bisect_left(spans, boundary.span), boundary.span
        return all(last + frames < start or end + frames < first for start, end in spans[max(place - 1, 0) : place + 1])

    return by_frame(filter(is_apart, boundaries))


def pinned(record: Record, name: str) -> set[int]:
    """The frames where a person wants a boundary of this level, or of one that cannot stand without it."""
    names = {"scene": ["scene"], "shot": ["scene", "shot"], "event": ["scene", "shot", "event"]}.get(name, [name])
    return {frame for other in names if other in record.levels for frame in record.levels[other].pinned}


def spare_candidates(record: Record, name: str, shots: Container[int] | None) -> Boundaries:
    """The candidates that may become boundaries. `shots` has the shot boundaries, where the record holds that level."""
    level = record.levels[name]
    removed, fixed = level.removed, level.pinned
    candidates = [c for c in level.candidates if c.frame not in removed]
    if name == "scene":
        return by_frame(c for c in candidates if shots is None or c.frame in shots)
    if name == "event" and shots is not None:  # a cut comes back as a shot boundary, or not at all
        candidates = [c for c in candidates if c.kind == "change"]
    return apart_from(candidates, (b for b in level.boundaries if b.frame in fixed))


def at_threshold(record: Record, name: str, threshold: float, shots: Container[int] | None) -> Boundaries:
    """As in detection, an event threshold decides only on the changes inside shots."""
    level, fixed = record.levels[name], pinned(record, name)
    starts, dropped = [0, *(b.frame for b in level.boundaries)], set(level.dropped)
    fixed |= {frame for before, frame in pairwise(starts) if (before in dropped) != (frame in dropped)}
    if _lacks_candidates(record, level):
        if threshold < (level.threshold or min((b.score for b in level.boundaries), default=0)):
            log.warning("%s: a threshold of %g adds no %s: %s", record.video.path, threshold, name, _why_none(level))
    elif name in ("shot", "event") and threshold < (weakest := min(WEAKEST_CANDIDATE, level.threshold)):
        log.warning("%s: its record keeps no %s that scored below %g", record.video.path, name, weakest)

    def stays(boundary: Boundary) -> bool:
        is_cut = name == "event" and boundary.kind != "change"
        return boundary.score >= threshold or boundary.frame in fixed or boundary.kind in (RANGE, FORCED) or is_cut

    added = (c for c in spare_candidates(record, name, shots).values() if c.score >= threshold)
    return by_frame(added) | by_frame(filter(stays, level.boundaries))


def reached_threshold(record: Record, level: Level, threshold: float | None) -> float:
    """The threshold that a level has after `at_threshold`."""
    if threshold is None:
        return level.threshold
    return max(threshold, level.threshold) if _lacks_candidates(record, level) else threshold


def best(
    record: Record,
    name: str,
    choices: Boundaries,
    fixed: set[int],
    left_out: Callable[[int], bool],
    controls: Controls,
    ruler: Ruler,
) -> Boundaries:
    """The `fixed` boundaries, and those of `choices` that make up the count of segments that are not left out."""
    assert controls.count
    path, level, count = record.video.path, record.levels[name], controls.count
    choices = {frame: b for frame, b in choices.items() if frame in fixed or b.kind != FORCED}
    frames = [0, *sorted(choices), record.video.frames]
    edges = [place for place, frame in enumerate(frames) if frame in fixed or frame not in choices]
    parts = [(first, last) for first, last in pairwise(edges) if not left_out(frames[first])]
    shortest = f"{SHORTEST_CHAPTER}s" if name == "chapter" and controls.min_length is None else controls.min_length
    min_end_frames = [max(frame + 1, ruler.after(frame, shortest or 0)) for frame in frames]
    if controls.drop_short:
        parts = [(first, last) for first, last in parts if min_end_frames[first] <= frames[last]]
    if len(parts) > count:
        cause = f"its corrections and the parts left out already make {len(parts)} {name}s"
        raise SettingError(f"{path}: --count {count} is too few: {cause}")
    typed = level.typed_titles if name == "chapter" else {}  # these go last, as their titles would be misplaced
    scores = [choices[frame].score + 1000 * (frame in typed) if frame in choices else 0.0 for frame in frames]
    picked = Picker(frames, [ruler.time(frame) for frame in frames], scores, min_end_frames, name).pick(parts, count)
    if (most := len(parts) + len(picked)) < count:
        cause = f"--min-length {shortest} allows no more" if shortest else "it has no more boundaries"
        if _lacks_candidates(record, level):
            cause = _why_none(level)
        log.warning("%s: %d of the %d %ss asked for: %s", path, most, count, name, cause)
    return {frame: choices[frame] for frame in (*picked, *fixed) if frame in choices}


def _lacks_candidates(record: Record, level: Level) -> bool:
    """Records gained their candidates and their content together."""
    return not level.candidates and (record.content is None or level.model == LIST_MODEL)


def _why_none(level: Level) -> str:
    if level.model == LIST_MODEL:
        return "a cut list holds only its own rows; name the record in its place"
    return f"its record keeps no candidates below {level.threshold:g}; segment the video again to have them"


class Picker:
    """Takes the best place again and again, but never one that leaves too little room for the rest.

    Places are indices into ascending `frames`. A segment that starts at a place lasts at least to its `min_end_frames`.
    """

    def __init__(
        self, frames: list[int], times: list[float], scores: list[float], min_end_frames: list[int], level: str = "shot"
    ) -> None:
        self._crowded = 0 if level == "chapter" else CROWDED  # the sentences around one change all score well
        self.frames, self.times, self.scores, self.min_end_frames = map(
            np.array, (frames, times, scores, min_end_frames)
        )
        # The nearest places on each side that leave room for a segment between.
        self._next = np.searchsorted(self.frames, self.min_end_frames).tolist()
        self._previous = (np.searchsorted(self.min_end_frames, self.frames, "right") - 1).tolist()
        self._priority = np.full(len(frames), -1.0)  # negative where a place cannot be taken
        self._cost = np.zeros(len(frames), int)  # how many fewer boundaries would fit in all, if it were

    def pick(self, parts: list[tuple[int, int]], count: int) -> list[int]:
        """The frames that divide these parts into `count` segments, or into as many as fit."""
        mean_length = sum(self.times[last] - self.times[first] for first, last in parts) / count
        most = sum(self._weigh(first, last, mean_length) for first, last in parts)
        wanted = min(count - len(parts), most)
        spare_boundaries, taken = most - wanted, np.zeros(len(self.frames), bool)
        taken[[place for part in parts for place in part]] = True
        picked = []
        for _ in range(wanted):
            best = int(np.where(self._cost <= spare_boundaries, self._priority, -1).argmax())
            spare_boundaries -= self._cost[best]
            before = best - int(taken[best::-1].argmax())
            after = best + int(taken[best:].argmax())
            taken[best], self._priority[best] = True, -1
            for first, last in pairwise((before, best, after)):
                self._weigh(first, last, mean_length)
            picked.append(int(self.frames[best]))
        return sorted(picked)

    def _weigh(self, first: int, last: int, mean_length: float) -> int:
        """Give each place between these two its priority and its cost, and return how many boundaries fit there."""
        self._priority[first + 1 : last] = -1
        low, high = self._next[first], self._previous[last]
        if low > high:
            return 0
        places = np.arange(low, high + 1)
        earliest, latest = [low], [high]  # the most that fit, packed to each side
        while (place := self._next[earliest[-1]]) <= high:
            earliest.append(place)
        while (place := self._previous[latest[-1]]) >= low:
            latest.append(place)
        fit_before = np.searchsorted(self.min_end_frames[earliest], self.frames[places], "right")
        fit_after = len(latest) - np.searchsorted(self.frames[latest[::-1]], self.min_end_frames[places])
        self._cost[places] = len(earliest) - (fit_before + 1 + fit_after)

        since, until = self.times[places] - self.times[first], self.times[last] - self.times[places]
        clearance = np.minimum(1, np.minimum(since, until) / (mean_length / 2))
        evenness = abs(since / mean_length % 1 - 0.5)
        scores = np.maximum(self.scores[places], 0) + TIE * (1 + evenness)
        self._priority[places] = scores * (self._crowded + (1 - self._crowded) * clearance)
        return len(earliest)
