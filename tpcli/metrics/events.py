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
    """Pool the clips, each against the rater that suits it best (the first, on a tie)."""
    total = Counts()
    for clip in filter(None, clips):
        by_rater = [_match(rater, clip.found, distance * clip.length) for rater in clip.raters]
        total += max(by_rater, key=lambda counts: counts.f1)
    return total


def recall(counts: Counts) -> float:
    """These benchmarks call the recall of no boundaries perfect."""
    return counts.recall if counts.true else 1.0


def _match(truth: Sequence[float], found: Sequence[float], tolerance: float) -> Counts:
    """In listed order, each boundary takes the nearest unused prediction. It may not be the best assignment."""
    free = list(found)
    for boundary in truth:
        gaps = [abs(boundary - position) for position in free]
        if gaps and min(gaps) <= tolerance:
            del free[gaps.index(min(gaps))]
    return Counts(len(found) - len(free), len(found), len(truth))
