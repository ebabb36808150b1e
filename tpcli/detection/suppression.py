"""Soft non-maximum suppression for scenes, in seconds: a cut near a stronger one has its score lowered.

The perceiver counts in shots, and may propose one change of scene at two cuts that lie a few seconds apart.
"""

import math
from bisect import bisect
from collections.abc import Collection, Container, Sequence

from tpcli.model.presets import Preset

SLIVER_SHARE = 0.1  # of its score, that a cut keeps if it would make a very short scene
SHORTEST_RECORDING = 1.0  # seconds; a shorter shot is the remnant of another
PENALTY = 2.0  # in log odds, for a cut right beside a certain one
LONGEST_REACH = 0.05  # of the film's length, since a short film has short scenes


def suppress(
    scores: dict[int, float], times: Sequence[float], preset: Preset, recordings: Collection[int]
) -> dict[int, float]:
    """`scores` is by shot, and `times` has each shot's start, then the film's end. Only a tape has `recordings`."""
    scores = without_slivers(scores, times, preset.shortest_scene, recordings)
    reach = min(preset.suppression_reach, LONGEST_REACH * (times[-1] - times[0]))
    return scores if recordings else spaced(scores, times, reach)


def without_slivers(
    scores: dict[int, float], times: Sequence[float], shortest: float, recordings: Container[int]
) -> dict[int, float]:
    """Lower the score of each shot that starts within `shortest` seconds of a stronger one, or of the film's ends.

    A shot among `recordings` may be a shorter scene.
    """
    starts, lowered = [0, len(times) - 1], dict(scores)

    def is_sliver(first: int, end: int) -> bool:
        is_recording = end == first + 1 and first in recordings
        return times[end] - times[first] < (min(shortest, SHORTEST_RECORDING) if is_recording else shortest)

    for shot in sorted(scores, key=lambda shot: -scores[shot]):
        place = bisect(starts, shot)
        if is_sliver(starts[place - 1], shot) or is_sliver(shot, starts[place]):
            lowered[shot] *= SLIVER_SHARE
        else:
            starts.insert(place, shot)
    return lowered


def spaced(scores: dict[int, float], times: Sequence[float], reach: float) -> dict[int, float]:
    """Lower each score by the stronger ones within `reach` seconds: the more, the nearer and stronger they are."""
    shots, lowered = sorted(scores), {}
    starts = [times[shot] for shot in shots]
    for shot, score in scores.items():
        near = shots[bisect(starts, times[shot] - reach) : bisect(starts, times[shot] + reach)]
        rivals = [scores[n] * (1 - abs(times[n] - times[shot]) / reach) for n in near if scores[n] > score]
        share = math.exp(-PENALTY * max(rivals, default=0))  # of its odds
        lowered[shot] = score * share / (1 - score * (1 - share))
    return lowered
