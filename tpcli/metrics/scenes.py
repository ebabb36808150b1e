"""MovieNet's figures for scenes. A label or a prediction of 1 on a shot means that a scene ends with it.

`shots` is [shots, 2], first and last frames. `labels` and `found` have an entry for each labelled shot.
"""

from collections.abc import Sequence

import numpy as np

NEAR_SHOTS = 5
NEAR_FRAMES = 72  # three seconds, as the official script takes every film to run at 24 frames a second


def average_precision(scores: np.ndarray, labels: np.ndarray) -> float:
    """Precision times the gain in recall, summed over distinct scores from high to low, with no interpolation."""
    if not np.any(labels):
        return 0.0
    order = np.argsort(-scores, kind="stable")
    ends = np.flatnonzero(np.diff(scores[order], append=-np.inf))
    hits = np.cumsum(labels[order])[ends]
    return float((hits / (ends + 1) * np.diff(hits, prepend=0)).sum() / hits[-1])


def mean_iou(shots: np.ndarray, labels: np.ndarray, found: np.ndarray) -> float | None:
    """One film's official mIoU, in which the shots after the last boundary form no scene.

    It is undefined, None, for predictions in a film that has no true boundary.
    """
    if not found.any():
        return 0.0
    if not labels.any():
        return None
    return _best_overlaps(_scenes(shots, np.flatnonzero(labels)), _scenes(shots, np.flatnonzero(found)))


def full_cover_iou(shots: np.ndarray, labels: np.ndarray, found: np.ndarray) -> float:
    """The variant of the MovieScenes feature release: the final scene counts, and so does each scene's last frame."""
    true, predicted = (_scenes(shots, np.union1d(np.flatnonzero(ends), [len(shots) - 1])) for ends in (labels, found))
    return _best_overlaps(true + np.array([0, 1]), predicted + np.array([0, 1]))


def exact_recall(labels: np.ndarray, found: np.ndarray) -> float:
    return float(np.logical_and(labels, found).sum() / max(1, labels.sum()))


def recall_at_3s(shots: np.ndarray, labels: np.ndarray, found: np.ndarray) -> float:
    """One prediction may serve several true boundaries. The official script's small divisor keeps it below 1."""
    true, predicted = np.flatnonzero(labels)[:, None], np.flatnonzero(found)
    near = (abs(true - predicted) <= NEAR_SHOTS) & (abs(shots[true, 1] - shots[predicted, 1]) < NEAR_FRAMES)
    return float(near.any(1).sum() / (len(true) + 1e-5))


def _scenes(shots: np.ndarray, last_shots: np.ndarray) -> np.ndarray:
    return np.stack([shots[np.append(0, last_shots[:-1] + 1), 0], shots[last_shots, 1]], 1)


def _best_overlaps(true: np.ndarray, predicted: np.ndarray) -> float:
    """Each true scene's best IoU and each predicted scene's, averaged on each side and then together."""
    earlier, later = np.minimum(true[:, None], predicted), np.maximum(true[:, None], predicted)  # [true, predicted, 2]
    overlap = np.maximum(earlier[..., 1] - later[..., 0], 0) / np.maximum(later[..., 1] - earlier[..., 0], 1)
    return float((overlap.max(1).mean() + overlap.max(0).mean()) / 2)


def spread(proposals: Sequence[tuple[float, float]], length: int, deviation: float) -> np.ndarray:
    """Give every position a score from Gaussians around sparse positions and scores, as the paper does for AP."""
    scores = np.zeros(length)
    for position, score in proposals:
        np.maximum(scores, score * np.exp(-0.5 * ((np.arange(length) - position) / deviation) ** 2), out=scores)
    return scores
