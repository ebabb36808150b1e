"""Scoring boundaries against labels: F1 within a tolerance, and average precision."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from tpcli.datasets.example import Mark
from tpcli.segmentation.windows import Proposal


@dataclass(frozen=True)
class Counts:
    hits: int = 0
    found: int = 0
    true: int = 0

    def __add__(self, other: "Counts") -> "Counts":
        return Counts(self.hits + other.hits, self.found + other.found, self.true + other.true)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(1, self.found + self.true)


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


def spread(proposals: Sequence[Proposal], length: int, deviation: float) -> np.ndarray:
    """Give every position a score from Gaussians around sparse proposals, as the paper does for AP."""
    scores = np.zeros(length)
    for proposal in proposals:
        bell = np.exp(-0.5 * ((np.arange(length) - proposal.position) / deviation) ** 2)
        np.maximum(scores, proposal.score * bell, out=scores)
    return scores


def average_precision(scores: np.ndarray, labels: np.ndarray) -> float:
    """Precision times the gain in recall, summed over distinct scores from high to low, with no interpolation."""
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(labels[order])[ends]
    return float((hits / (ends + 1) * np.diff(hits, prepend=0)).sum() / max(1, hits[-1]))
