"""What the shot sets share: their truth, and its figures under each of the four rules."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import numpy as np

from tpcli.datasets.published.item import Item, Label, Predictions, Scores
from tpcli.datasets.published.predictions import HARD, hard, nearest_whole, pair_up
from tpcli.metrics.counts import Counts
from tpcli.metrics.shots import (
    Transition,
    count_clipshots,
    count_pyscenedetect,
    count_transnet,
    count_trecvid,
    join_runs,
)

RULES = {"clipshots": "ClipShots'", "trecvid": "TRECVID's", "pyscenedetect": "PySceneDetect's"}
GROUPS = {"": "", "_cut": ", cuts", "_gradual": ", gradual"}
TITLES = {"f1": "F1", "precision": "Precision", "recall": "Recall"} | {
    f"{rule}_f1{group}": f"F1 by {name} rule{words}" for rule, name in RULES.items() for group, words in GROUPS.items()
}


class Transitions(NamedTuple):
    pairs: list[Transition]  # as the file lists them, slips included, since published figures include them
    frames: int


def between(shots: np.ndarray) -> Transitions:
    """The transitions that part shots, given as [shots, 2], first and last frames."""
    return Transitions([(int(old[1]), int(new[0])) for old, new in pairwise(shots)], int(shots[-1][1]) + 1)


def shot_item(name: str, truth: Transitions, video: Path | None, aliases: tuple[str, ...] = ()) -> Item:
    """Shots that share a frame meet at a cut. A pair that is reversed or holds another is a slip, not to train on."""
    labels = set()
    for a, b in truth.pairs:
        if 0 <= b - a <= 1 and b > 0:
            labels.add(Label(b))
        elif b > a and not any(a < start and end < b for start, end in truth.pairs if start <= end):
            labels.add(Label((a + 1 + b) / 2, b - a - 1, "dissolve"))
    return Item(name, "frame", sorted(labels), truth, video, aliases=aliases)


def score_shots(items: Sequence[Item], predictions: Predictions) -> Scores:
    totals: dict[str, Counts] = defaultdict(Counts)
    for item, found in pair_up(items, predictions):
        for key, counts in _count(item.truth, join_runs(map(nearest_whole, hard(found)))):
            totals[key] += counts
    figures = {key: min(counts.f1, 1.0) for key, counts in totals.items()}  # ClipShots' rule can pass 1
    figures |= {"precision": totals["f1"].precision, "recall": totals["f1"].recall}
    rule = f"TransNetV2's rule, within 2 frames, unless another is named; scores above {HARD}"
    return Scores({key: figures[key] for key in TITLES}, rule, TITLES)


def _count(truth: Transitions, found: list[Transition]) -> Iterator[tuple[str, Counts]]:
    yield "f1", count_transnet(truth.pairs, found, truth.frames)
    cuts, gradual = _by_type(truth.pairs)
    middles = [(a + b + 1) // 2 for a, b in found]
    for rule, groups in {
        "clipshots": count_clipshots(truth.pairs, *_by_type(found)),
        "trecvid": count_trecvid(truth.pairs, found),
        "pyscenedetect": count_pyscenedetect([first for _, first in cuts], gradual, middles),
    }.items():
        yield f"{rule}_f1", groups.get("all", groups["cut"] + groups["gradual"])
        yield f"{rule}_f1_cut", groups["cut"]
        yield f"{rule}_f1_gradual", groups["gradual"]


def _by_type(transitions: list[Transition]) -> tuple[list[Transition], list[Transition]]:
    return [(a, b) for a, b in transitions if b - a <= 1], [(a, b) for a, b in transitions if b - a > 1]
