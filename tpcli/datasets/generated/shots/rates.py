"""Showing a reel at another frame rate, by repeating or dropping frames."""

import numpy as np

from tpcli.datasets.example import Mark


def retimed(frames: np.ndarray, marks: list[Mark], factor: float) -> tuple[np.ndarray, list[Mark]]:
    """`factor` is the new rate over the old. Boundaries that fall together become one."""
    shown = (np.arange(int(len(frames) * factor)) / factor).astype(int)
    moved: dict[float, Mark] = {}
    for mark in marks:
        start, end = np.searchsorted(shown, [mark.position - mark.width / 2, mark.position + mark.width / 2]).tolist()
        if start > 0 and end < len(shown):
            moved[(start + end) / 2] = Mark((start + end) / 2, end - start, mark.kind if end > start else 0)
    return frames[shown], list(moved.values())
