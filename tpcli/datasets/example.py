"""The one shape in which every data set reaches training."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from tpcli.datasets.published.item import Scores
from tpcli.detection.windows import Proposal
from tpcli.features.rows import Rows


class Mark(NamedTuple):
    """A labelled boundary, in positions: frames, samples or shots. Position n is the first of the new segment."""

    position: float
    width: float = 0  # positions that belong to neither segment
    kind: int = 0  # index into the preset's kinds


@dataclass(frozen=True)
class Example:
    """One film. Training draws one of `raters` for each window; scoring uses the first."""

    name: str
    cues: Rows  # [positions, channels]
    raters: list[list[Mark]]
    weight: float = 1  # how often each of its positions is drawn, beside other films'

    @property
    def marks(self) -> list[Mark]:
        return self.raters[0]


@dataclass(frozen=True)
class Split:
    train: list[Example]
    validation: list[Example] = field(default_factory=list)
    judge: Callable[[list[list[Proposal]]], Scores] | None = None  # a benchmark's own rule, for the validation films
