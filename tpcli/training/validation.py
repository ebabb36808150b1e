"""Judging a model on the films held back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import torch

from tpcli.core import distributed
from tpcli.datasets.example import Example, Mark, Split
from tpcli.detection.windows import Proposal, detect, encode_film
from tpcli.features.rows import Rows
from tpcli.metrics.counts import Counts
from tpcli.model.detector import Detector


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


@dataclass(frozen=True)
class Report:
    """F1 on the validation films. Each threshold is the best there, unless the preset fixes the model's."""

    films: int
    threshold: float
    f1: float
    peaks_threshold: float
    peaks_f1: float
    f1_before: float | None = None  # of the model that training started from


def detect_peaks(detector: Detector, cues: Rows) -> list[Proposal]:
    """What the backbone would find with no perceiver."""
    coherence = torch.cat([block.coherence.sigmoid().cpu() for block in encode_film(detector, cues)])
    return coherence_peaks(coherence.numpy(), detector.preset.peak_distance)


def peaks_f1(
    detector: Detector, examples: list[Example], features: Callable[[Rows], Rows] | None = None
) -> tuple[float, float]:
    """The best threshold for the coherence score's peaks, and their F1 at it."""
    found = distributed.map_over_ranks(
        lambda e: detect_peaks(detector, features(e.cues) if features else e.cues), examples
    )
    return _f1(found, examples, None, detector.preset.tolerance)


def model_f1(detector: Detector, examples: list[Example]) -> tuple[float, float]:
    preset, found = (
        detector.preset,
        distributed.map_over_ranks(lambda example: detect(detector, example.cues), examples),
    )
    return _f1(found, examples, preset.threshold if preset.fixed_threshold else None, preset.tolerance)


def headline(detector: Detector, split: Split) -> tuple[str, float]:
    """A benchmark's first figure where the split has its rule, and otherwise F1."""
    if split.judge is None:
        return "F1", model_f1(detector, split.validation)[1]
    scores = split.judge(distributed.map_over_ranks(lambda example: detect(detector, example.cues), split.validation))
    name, value = next(iter(scores.figures.items()))
    return scores.titles[name], value


def validate(detector: Detector, examples: list[Example]) -> Report:
    return Report(len(examples), *model_f1(detector, examples), *peaks_f1(detector, examples))


def _f1(
    found: list[list[Proposal]], examples: list[Example], threshold: float | None, tolerance: float
) -> tuple[float, float]:
    films = [(proposals, example.marks) for proposals, example in zip(found, examples, strict=True)]
    threshold = best_threshold(films, tolerance) if threshold is None else threshold
    return threshold, f1_at(films, threshold, tolerance)
