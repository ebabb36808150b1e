"""Scoring the starts of chapters. Publishers' times are loose, so the tolerance is wide."""

from collections.abc import Sequence

from tpcli.metrics.counts import Counts

TOLERANCE = 15  # seconds


def chapter_errors(found: Sequence[float], true: Sequence[float]) -> tuple[int, list[float], list[float]]:
    """The hits, the missed and the false. In order, each true start takes the nearest found one that is still free."""
    free, missed = list(found), []
    for start in true:
        nearest = min(free, key=lambda time: abs(time - start), default=None)
        if nearest is not None and abs(nearest - start) <= TOLERANCE:
            free.remove(nearest)
        else:
            missed.append(start)
    return len(true) - len(missed), missed, free


def chapter_f1(found: Sequence[float], true: Sequence[float]) -> float:
    return Counts(chapter_errors(found, true)[0], len(found), len(true)).f1 if found or true else 1.0
