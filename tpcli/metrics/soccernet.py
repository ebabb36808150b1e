"""SoccerNet-v2's mean average precision for camera changes. Each half of a game is a grid of rows."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

TYPES = ("abrupt", "smooth", "logo")
CUT_OFFS = np.linspace(0, 1, 200)
RECALLS = np.arange(11) / 10


class Half(NamedTuple):
    truth: Mapping[int, str]  # the type of change, by row
    scores: Mapping[int, float]  # by row


def boundary_map(halves: Sequence[Half], rate: int, suppression: bool = True) -> dict[str, float]:
    """The mAP of `all` changes and of each type, within half a second either way, at `rate` rows a second."""
    outcomes: dict[str, list[tuple[float, bool]]] = {group: [] for group in ("all", *TYPES)}
    for half in halves:
        scores = _suppress(half.scores, rate) if suppression else half.scores
        rows = sorted(half.truth)
        hits = _hits(rows, scores, rate // 2)
        splits = [(before + after) // 2 for before, after in pairwise(rows)]
        for row, score in scores.items():
            outcomes["all"].append((score, row in hits))
            if rows:  # a prediction has the type of the true change in whose span it falls
                outcomes[half.truth[rows[bisect_right(splits, row)]]].append((score, row in hits))
    types = [kind for half in halves for kind in half.truth.values()]
    return {
        group: _interpolated_precision(found, len(types) if group == "all" else types.count(group))
        for group, found in outcomes.items()
    }


def _suppress(scores: Mapping[int, float], rate: int) -> dict[int, float]:
    """Best first, each row clears those near it. The official window reaches further back than forward."""
    kept, cleared = {}, set[int]()
    for row in sorted(scores, key=lambda row: (-scores[row], row)):
        if row not in cleared:
            kept[row] = scores[row]
            cleared.update(range(int(max(row - rate / 2, 0)), row + rate // 2))
    return kept


def _hits(truth: Sequence[int], scores: Mapping[int, float], reach: int) -> set[int]:
    """In time order, each true row takes the unused prediction within reach that scores highest."""
    hits: set[int] = set()
    for true in truth:
        if near := [row for row in range(true - reach, true + reach + 1) if row in scores and row not in hits]:
            hits.add(max(near, key=scores.__getitem__))
    return hits


def _interpolated_precision(outcomes: Sequence[tuple[float, bool]], true: int) -> float:
    if not outcomes or not true:
        return 0.0
    scores, hits = np.array(outcomes).T
    kept = scores >= CUT_OFFS[:, None]  # [cut-offs, predictions]
    right = (kept & (hits > 0)).sum(1)
    precision, recall = right / np.maximum(kept.sum(1), 1), right / true
    return float(np.mean([precision[recall >= level].max(initial=0) for level in RECALLS]))
