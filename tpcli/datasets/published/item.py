"""The one shape in which every published data set is read. Nothing here opens a video or imports torch."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np

Unit = Literal["second", "frame", "shot"]

Predictions = Mapping[str, Sequence[tuple[float, float]]]
"""For each item's id, positions with their scores. A position is seconds since the item's start, the new shot's first
frame, or the index of a scene's last shot."""


class Label(NamedTuple):
    """A true boundary, placed as a prediction is."""

    position: float
    width: float = 0  # of a gradual transition, whose middle `position` is
    kind: str = "cut"  # one of the presets' TRANSITION_KINDS


@dataclass(frozen=True)
class Item:
    """One film, clip or half of a game. Its media are None where they are not on disk."""

    id: str
    unit: Unit
    labels: list[Label]  # to train on
    truth: Any = None  # whatever else its scoring rule needs
    video: Path | None = None
    part: tuple[float, float] | None = None  # the seconds of `video` that it covers, if not all
    keyframes: Path | None = None  # a folder or tar file of shot_0000_img_0.jpg and so on
    transcript: Path | None = None  # the file that lists its words, which are in `truth`
    features: Path | None = None  # ready features that came with the download
    feature_rate: float | None = None  # their rows a second, if they are not by shot
    shots: np.ndarray | None = None  # [shots, 2]: first and last frames, for a scene set that gives them
    scenes: np.ndarray | None = None  # [scenes, 2]: first and last frames, for one that does not
    aliases: tuple[str, ...] = ()  # other names that predictions may give it
    shots_from_record: bool = False  # and so not from the data set itself


@dataclass(frozen=True)
class Scores:
    figures: dict[str, float]  # fractions, by their names in `eval --json`
    rule: str  # the tolerance and the threshold, in words
    titles: dict[str, str] = field(default_factory=dict)  # of the figures, in a table


class Task(NamedTuple):
    """A data set at one of its levels."""

    read: Callable[[Path, str], list[Item]]  # from a root and a split's name
    score: Callable[[Sequence[Item], Predictions], Scores]
    splits: tuple[str, ...]
    train: tuple[str, ...]  # the splits to train on
    validation: str | None  # None where the set has none, and some training items are held back
    test: str  # the split that published figures are on
    expected: str  # what to download, and where to put it
    paper: Mapping[str, float] = {}  # the paper's own figures on `test`
