"""Each video's own score, with the boundaries that were missed and those that were false."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from tpcli.datasets.published.events import Ratings
from tpcli.datasets.published.item import Item
from tpcli.datasets.published.predictions import Found, hard, nearest_whole
from tpcli.metrics.counts import Counts
from tpcli.metrics.events import DISTANCES
from tpcli.metrics.shots import join_runs
from tpcli.video.file import VideoFile

RULE = "F1 within 2 frames for shots, 5% of the length for events, and on the exact shot for scenes"
SLACK = 1  # frames between two transitions that TransNetV2's rule takes for one
UNRATED_SECONDS = 0.5  # the tolerance of a set in seconds that has no relative one

Extent = tuple[float, float]  # in the item's unit


class Mistake(NamedTuple):
    kind: str  # "missed" or "false"
    frame: int | None  # in the whole video; None where it cannot be known
    time: float | None
    shot: int | None  # the first of the new scene, from 0


@dataclass(frozen=True)
class VideoScore:
    item: Item
    hits: int
    missed: list[float]  # in the item's unit
    false: list[float]

    @property
    def f1(self) -> float:
        """A video with no boundary, in which none was found, is right."""
        counts = Counts(self.hits, self.hits + len(self.false), self.hits + len(self.missed))
        return counts.f1 if self.missed or self.false else 1.0

    def mistakes(self) -> list[Mistake]:
        """In film order. The video, where it is on disk, is opened for its frames' times."""
        item = self.item
        places = sorted([*((p, "missed") for p in self.missed), *((p, "false") for p in self.false)])
        ruler = VideoFile(item.video).ruler() if item.video and places else None
        start = item.part[0] if item.part else 0.0
        mistakes = []
        for place, kind in places:
            shot = nearest_whole(place) + 1 if item.unit == "shot" else None
            if item.unit == "second":
                time: float | None = start + place
                frame = ruler.after(0, max(0.0, float(start + place))) if ruler else None
            else:
                frame = int(place) if shot is None else _first_frame(item, shot)
                if ruler and frame is not None:
                    frame += ruler.after(0, float(start))
                time = ruler.time(min(max(frame, 0), ruler.video.frames)) if ruler and frame is not None else None
            mistakes.append(Mistake(kind, frame, time, shot))
        return mistakes


def score_video(item: Item, found: Found) -> VideoScore:
    match = {"frame": _among_frames, "second": _among_seconds, "shot": _among_shots}[item.unit]
    missed, false = match(item, hard(found))
    return VideoScore(item, len(item.labels) - len(missed), missed, false)


def _among_frames(item: Item, found: list[float]) -> tuple[list[float], list[float]]:
    true = [(label.position - label.width / 2 - 1, label.position + label.width / 2) for label in item.labels]
    missed, false = _unmatched(true, join_runs(map(nearest_whole, found)), SLACK)
    return [(a + 1 + b) // 2 for a, b in missed], [(a + 1 + b) // 2 for a, b in false]


def _among_seconds(item: Item, found: list[float]) -> tuple[list[float], list[float]]:
    tolerance = DISTANCES[0] * item.truth.duration if isinstance(item.truth, Ratings) else UNRATED_SECONDS
    true = [(label.position, label.position) for label in item.labels]
    missed, false = _unmatched(true, [(time, time) for time in found], tolerance)
    return [time for time, _ in missed], [time for time, _ in false]


def _among_shots(item: Item, found: list[float]) -> tuple[list[float], list[float]]:
    """The film's own end is no boundary."""
    last = len(item.truth) if item.shots is None else len(item.shots) - 1
    true = {label.position for label in item.labels}
    predicted = {float(shot) for shot in map(nearest_whole, found) if shot < last}
    return sorted(true - predicted), sorted(predicted - true)


def _unmatched(true: Sequence[Extent], found: Sequence[Extent], tolerance: float) -> tuple[list[Extent], list[Extent]]:
    """In order, each true boundary takes the nearest prediction that is still free."""
    missed, free = [], sorted(found)
    for first, last in true:
        gaps = [max(start - last, first - end) for start, end in free]
        if gaps and min(gaps) <= tolerance:
            del free[gaps.index(min(gaps))]
        else:
            missed.append((first, last))
    return missed, free


def _first_frame(item: Item, shot: int) -> int | None:
    return None if item.shots is None else int(item.shots[shot, 0])
