"""What Kinetics-GEBD and TAPOS share: their truth, and the figures made from it."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from tpcli.datasets.published.item import Scores
from tpcli.metrics.events import DISTANCES, RatedClip, count_events

KEYS = tuple(f"f1_at_{distance:.2f}" for distance in DISTANCES)
TITLES = {"avg_f1": "Average F1"} | {
    key: f"F1 at {distance:.2f}" for key, distance in zip(KEYS, DISTANCES, strict=True)
}


class Ratings(NamedTuple):
    raters: list[list[float]]  # each one's boundaries, in seconds
    duration: float
    rate: float  # frames a second
    agreement: float = 1


def f1_scores(clips: Sequence[RatedClip | None], rule: str) -> Scores:
    f1 = [count_events(clips, distance).f1 for distance in DISTANCES]
    return Scores({"avg_f1": fmean(f1), **dict(zip(KEYS, f1, strict=True))}, rule, TITLES)


def paper_row(*percentages: float) -> dict[str, float]:
    """A row of the paper's Table II: the ten distances, then their average."""
    return {key: round(value / 100, 3) for key, value in zip((*KEYS, "avg_f1"), percentages, strict=True)}
