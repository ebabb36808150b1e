"""Scoring any model against its marks, during training: F1 within a tolerance."""

from collections.abc import Sequence

import numpy as np

from tpcli.datasets.example import Mark
from tpcli.detection.windows import Proposal
from tpcli.metrics.counts import Counts


def count_hits(found: Sequence[float], marks: Sequence[Mark], tolerance: float) -> Counts:
    """Each mark, narrowest first, takes the nearest unused boundary within `tolerance` of its span."""
    free = list(found)
    for mark in sorted(marks, key=lambda m: m.width):
        distances = [abs(position - mark.position) for position in free]
        if free and min(distances) <= mark.width / 2 + tolerance:
            del free[distances.index(min(distances))]
    return Counts(len(found) - len(free), len(found), len(marks))


def f1_at(films: Sequence[tuple[list[Proposal], list[Mark]]], threshold: float, tolerance: float) -> float:
    """Pool the counts of several films, each given as its proposals and its labels."""
    counts = Counts()
    for proposals, marks in films:
        counts += count_hits([p.position for p in proposals if p.score >= threshold], marks, tolerance)
    return counts.f1


def best_threshold(films: Sequence[tuple[list[Proposal], list[Mark]]], tolerance: float) -> float:
    """The threshold with the best F1, averaged with its neighbours' so that a lucky spike is not chosen."""
    thresholds = np.arange(1, 20) / 20
    scores = np.array([f1_at(films, threshold, tolerance) for threshold in thresholds])
    return float(thresholds[np.convolve(np.pad(scores, 1, "edge"), [1, 2, 1], "valid").argmax()])


def coherence_peaks(coherence: np.ndarray, distance: int) -> list[Proposal]:
    """The baseline that a perceiver must beat: scores that are the highest within `distance` positions."""
    around = np.lib.stride_tricks.sliding_window_view(np.pad(coherence, distance), 2 * distance + 1)
    peaks = np.flatnonzero((around.argmax(1) == distance) & (coherence > 0.005))
    return [Proposal(float(position), float(coherence[position])) for position in peaks if position]
