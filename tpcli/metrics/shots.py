"""The four rules by which shot boundaries are scored. Each counts one video; counts are then pooled."""

from collections import deque
from collections.abc import Iterable, Sequence

from tpcli.metrics.counts import Counts

Transition = tuple[int, int]
"""The old shot's last frame and the new shot's first. They are neighbours at a cut."""

TRECVID_LONGEST_CUT = 5  # frames between the two shots
TRECVID_MARGIN = 5  # frames added to each side of a true cut


def join_runs(positions: Iterable[int]) -> list[Transition]:
    """Make transitions of predicted first frames, one from each run of consecutive ones."""
    transitions: list[Transition] = []
    for position in sorted(set(positions)):
        joins = transitions and transitions[-1][1] == position - 1
        transitions.append((transitions.pop()[0] if joins else position - 1, position))
    return transitions


def count_transnet(truth: Sequence[Transition], found: Sequence[Transition], frames: int, tolerance: int = 2) -> Counts:
    missed, false = transnet_errors(truth, found, frames, tolerance)
    hits = len(truth) - len(missed)
    return Counts(hits, hits + len(false), len(truth))


def transnet_errors(
    truth: Sequence[Transition], found: Sequence[Transition], frames: int, tolerance: int = 2
) -> tuple[list[Transition], list[Transition]]:
    """The missed and the false transitions by TransNetV2's rule, which is one walk along both lists.

    A prediction that runs into an end of the video is dropped.
    """
    true, predicted = deque(truth), deque((last, first) for last, first in found if last > 0 and first < frames)
    slack = tolerance - 1  # both sides are widened by half of this
    missed, false = [], []
    while true and predicted:
        if predicted[0][1] + slack < true[0][0]:
            false.append(predicted.popleft())
        elif predicted[0][0] - slack > true[0][1]:
            missed.append(true.popleft())
        else:
            del true[0], predicted[0]
    return [*missed, *true], [*false, *predicted]


def count_clipshots(
    truth: Sequence[Transition], cuts: Sequence[Transition], gradual: Sequence[Transition]
) -> dict[str, Counts]:
    """ClipShots' rule, for `cut`, `gradual` and `all`. It is not one to one, so precision can pass 1."""

    def count(true: Sequence[Transition], found: Sequence[Transition]) -> Counts:
        hits = sum(any(a <= end and start <= b for start, end in found) for a, b in true)
        return Counts(hits, len(found), len(true))

    of_cuts = count([(a, b) for a, b in truth if b - a == 1], cuts)
    of_gradual = count([(a, b) for a, b in truth if b - a > 1], gradual)
    both = count(truth, [*cuts, *gradual])  # a reversed pair can be a hit here, yet is in neither total
    return {"cut": of_cuts, "gradual": of_gradual, "all": Counts(both.hits, both.found, of_cuts.true + of_gradual.true)}


def count_trecvid(truth: Sequence[Transition], found: Sequence[Transition]) -> dict[str, Counts]:
    """TRECVID's rule, for `cut` and `gradual`: one to one and within type. Short transitions count as cuts."""

    def short(transition: Transition) -> bool:
        return transition[1] - transition[0] - 1 <= TRECVID_LONGEST_CUT

    cuts = [(a - TRECVID_MARGIN, b + TRECVID_MARGIN) for a, b in filter(short, truth)]
    return {
        "cut": _match_by_overlap(cuts, [t for t in found if short(t)]),
        "gradual": _match_by_overlap([t for t in truth if not short(t)], [t for t in found if not short(t)]),
    }


def _match_by_overlap(truth: Sequence[Transition], found: Sequence[Transition]) -> Counts:
    """Each truth takes the prediction that shares most frames with it; on a tie the shortest, then the earliest."""
    free = list(found)
    for a, b in sorted(truth):
        ranked = [(max(a, start) - min(b, end), end - start, (start, end)) for start, end in free]
        if ranked and min(ranked)[0] <= 0:
            free.remove(min(ranked)[2])
    return Counts(len(found) - len(free), len(found), len(truth))


def count_pyscenedetect(
    cuts: Sequence[int], fades: Sequence[Transition], found: Sequence[int], tolerance: int = 0
) -> dict[str, Counts]:
    """PySceneDetect's rule, for `cut` and `gradual`. Cuts and predictions are new shots' first frames."""
    homes = [next((index for index, (a, b) in enumerate(fades) if a <= frame <= b), None) for frame in found]
    others = [frame for frame, home in zip(found, homes, strict=True) if home is None]
    pairs = [
        (abs(frame - cut), predicted, true)
        for predicted, frame in enumerate(others)
        for true, cut in enumerate(cuts)
        if abs(frame - cut) <= tolerance
    ]
    matched: dict[int, int] = {}
    for _, predicted, true in sorted(pairs):
        if predicted not in matched and true not in matched.values():
            matched[predicted] = true
    return {
        "cut": Counts(len(matched), len(others), len(cuts)),
        "gradual": Counts(len(set(homes) - {None}), len(found) - len(others), len(fades)),
    }
