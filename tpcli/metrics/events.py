"""F1 at ten relative distances, the rule of Kinetics-GEBD and TAPOS."""

from collections.abc import Sequence
from typing import NamedTuple

from tpcli.metrics.counts import Counts

DISTANCES = tuple(step / 20 for step in range(1, 11))
LEAST_AGREEMENT = 0.3


class RatedClip(NamedTuple):
    """Boundaries and predictions, in one unit."""

    raters: Sequence[Sequence[float]]
    found: Sequence[float]
    length: float  # what distances are relative to


def timed_clip(
    raters: Sequence[Sequence[float]], found: Sequence[float], duration: float, agreement: float = 1
) -> RatedClip | None:
    """Kinetics-GEBD's form, in seconds. A clip on which the raters agree too little is not scored."""
    if agreement < LEAST_AGREEMENT:
        return None
    return RatedClip(raters, [time for time in found if 0 <= time <= duration], duration)


def framed_clip(substages: Sequence[float], found: Sequence[float]) -> RatedClip | None:
    """TAPOS's form: `substages` holds an instance's first and last frames too, and `found` counts from the first."""
    first, *inner, last = substages
    if not inner:
        return None
    return RatedClip([inner], [first + frame for frame in found if 0 <= frame <= last - first], last - first + 1)


def count_events(clips: Sequence[RatedClip | None], distance: float) -> Counts:
    return sum((_counts(*event_errors(clip, distance)) for clip in filter(None, clips)), Counts())


def recall(counts: Counts) -> float:
    """These benchmarks call the recall of no boundaries perfect."""
    return counts.recall if counts.true else 1.0


def event_errors(clip: RatedClip, distance: float) -> tuple[int, list[float], list[float]]:
    """The number of hits, and the missed and the false boundaries, against the rater that suits the clip best.

    That is the first, on a tie.
    """
    by_rater = [_match(rater, clip.found, distance * clip.length) for rater in clip.raters]
    return max(by_rater, key=lambda errors: _counts(*errors).f1)


def _counts(hits: int, missed: list[float], false: list[float]) -> Counts:
    return Counts(hits, hits + len(false), hits + len(missed))


def _match(truth: Sequence[float], found: Sequence[float], tolerance: float) -> tuple[int, list[float], list[float]]:
    """In listed order, each boundary takes the nearest unused prediction. It may not be the best assignment."""
    missed, free = [], list(found)
    for boundary in truth:
        gaps = [abs(boundary - position) for position in free]
        if gaps and min(gaps) <= tolerance:
            del free[gaps.index(min(gaps))]
        else:
            missed.append(boundary)
    return len(truth) - len(missed), missed, free
