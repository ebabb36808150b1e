"""Each video's own score, with the boundaries that were missed and those that were false."""

from dataclasses import dataclass
from typing import NamedTuple

from tpcli.datasets.published.events import Ratings
from tpcli.datasets.published.item import Item
from tpcli.datasets.published.predictions import Found, hard, nearest_whole
from tpcli.metrics.chapters import TOLERANCE, chapter_errors
from tpcli.metrics.counts import Counts
from tpcli.metrics.events import DISTANCES, RatedClip, event_errors, timed_clip
from tpcli.metrics.shots import join_runs, transnet_errors
from tpcli.video.file import VideoFile

UNRATED_SECONDS = 0.5  # the tolerance of a set in seconds that has no relative one

Errors = tuple[int, list[float], list[float]]  # the number of hits, the missed and the false, in the item's unit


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
    return VideoScore(item, *match(item, hard(found)))


def rule_of(item: Item) -> str:
    """In words, with the data set's figure that follows the same rule."""
    if item.unit == "frame":
        return "F1 by TransNetV2's rule, within 2 frames, as the F1 below"
    if item.transcript:
        return f"F1 within {TOLERANCE} s, as the F1 below"
    if isinstance(item.truth, Ratings):
        return "F1 within 5% of its length, as the F1 at 0.05 below"
    tolerance = "on the exact shot" if item.unit == "shot" else f"within {UNRATED_SECONDS} s"
    return f"F1 {tolerance}, which is not among the data set's own figures below"


def _among_frames(item: Item, found: list[float]) -> Errors:
    missed, false = transnet_errors(item.truth.pairs, join_runs(map(nearest_whole, found)), item.truth.frames)
    hits = len(item.truth.pairs) - len(missed)
    return hits, [(a + 1 + b) // 2 for a, b in missed], [(a + 1 + b) // 2 for a, b in false]


def _among_seconds(item: Item, found: list[float]) -> Errors:
    if item.transcript:
        return chapter_errors(found, [label.position for label in item.labels])
    if not isinstance(item.truth, Ratings):
        return event_errors(RatedClip([[label.position for label in item.labels]], found, 1), UNRATED_SECONDS)
    clip = timed_clip(item.truth.raters, found, item.truth.duration)
    assert clip
    return event_errors(clip, DISTANCES[0])


def _among_shots(item: Item, found: list[float]) -> Errors:
    """The film's own end is no boundary."""
    last = len(item.truth) if item.shots is None else len(item.shots) - 1
    true = {label.position for label in item.labels}
    predicted = {float(shot) for shot in map(nearest_whole, found) if shot < last}
    return len(true & predicted), sorted(true - predicted), sorted(predicted - true)


def _first_frame(item: Item, shot: int) -> int | None:
    return None if item.shots is None else int(item.shots[shot, 0])
