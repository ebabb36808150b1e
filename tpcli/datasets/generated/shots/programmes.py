"""Edited programmes whose transitions are labelled: their shots as takes, and excerpts with their real edits."""

from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.datasets.example import Mark
from tpcli.datasets.generated.chance import Dice
from tpcli.datasets.generated.shots.footage import MOST_FRAMES, SHORTEST_TAKE, hard_moments, read_small
from tpcli.datasets.programme_labels import Programme
from tpcli.model.presets import TRANSITION_KINDS
from tpcli.video.frames import THUMBNAIL

SHORTEST_PART = 60  # frames
LONGEST_TAKE = 240  # frames; or a lecture's long, still shots would outweigh all other footage
MARGIN = 3  # frames by which a transition may pass its label


class Part(NamedTuple):
    """A run of a programme with no doubtful frame in it."""

    frames: np.ndarray
    marks: list[Mark]
    hard: list[int]  # the frames that look most like an edit and are none

    def takes(self) -> list[np.ndarray]:
        shots = [self.frames[start:end][:LONGEST_TAKE] for start, end in _shots(self.marks, len(self.frames))]
        return [shot for shot in shots if len(shot) >= SHORTEST_TAKE and shot[len(shot) // 2].std() > 8]


def read_parts(video: Path, labels: Programme) -> list[Part]:
    frames = read_small(video, MOST_FRAMES)
    if len(frames) != labels.frames:
        raise DatasetError(f"{video}: it has {len(frames)} frames, and its labels are for {labels.frames}")
    marks = [Mark((start + end) / 2, end - start, TRANSITION_KINDS.index(k)) for start, end, k in labels.transitions]
    parts = []
    for (_, start), (end, _) in pairwise([(0, -MARGIN), *labels.ignore, (len(frames) + MARGIN, 0)]):
        start, end, inside = _clear_of(marks, start + MARGIN, end - MARGIN)
        if end - start >= SHORTEST_PART:
            own = frames[start:end]
            shots = [(first, last) for first, last in _shots(inside, len(own)) if last - first >= SHORTEST_TAKE]
            hard = [first + frame for first, last in shots for frame in hard_moments(own[first:last])]
            parts.append(Part(own, inside, hard))
    return parts


def excerpt(dice: Dice, parts: Sequence[Part], length: int) -> tuple[np.ndarray, list[Mark]]:
    """Float thumbnails around a transition or a hard moment, framed anew, and perhaps mirrored or backwards."""
    (part,) = dice.choices(parts, [len(part.marks) + len(part.hard) ** 0.7 / 2 + 0.1 for part in parts])
    edits = [round(mark.position) for mark in part.marks]
    moment = dice.choice(dice.choice((edits, part.hard)) or edits or part.hard or [0])
    start = max(0, min(moment - dice.randrange(length), len(part.frames) - length))
    start, end, marks = _clear_of(part.marks, start, min(start + length, len(part.frames)))
    zoom = 1 if dice.chance(0.5) else dice.uniform(1, 1.25)
    height, width = (round(side / zoom) for side in part.frames.shape[1:3])
    top, left = dice.randint(0, part.frames.shape[1] - height), dice.randint(0, part.frames.shape[2] - width)
    cropped = part.frames[start:end, top : top + height, left : left + width]
    small = np.stack([cv2.resize(frame, THUMBNAIL, interpolation=cv2.INTER_AREA) for frame in cropped])
    if dice.chance(0.3):
        small, marks = small[::-1], [mark._replace(position=len(small) - mark.position) for mark in marks[::-1]]
    return small[:, :, :: dice.sign()].astype(np.float32, order="C"), marks


def _shots(marks: list[Mark], length: int) -> list[tuple[int, int]]:
    spans = [(0, 0), *map(_with_margin, marks), (length, length)]
    return [(start, end) for (_, start), (end, _) in pairwise(spans) if start < end]


def _with_margin(mark: Mark) -> tuple[int, int]:
    reach = mark.width / 2 + (MARGIN if mark.width else 1)
    return round(mark.position - reach), round(mark.position + reach)


def _clear_of(marks: list[Mark], start: int, end: int) -> tuple[int, int, list[Mark]]:
    """Move both ends inward off any transition. Returns them, and the marks between them counted from the start."""
    for first, last in map(_with_margin, marks):
        start = last if first < start < last else start
    for first, last in map(_with_margin, marks[::-1]):
        end = first if first < end < last else end
    return start, end, [mark._replace(position=mark.position - start) for mark in marks if start < mark.position < end]
