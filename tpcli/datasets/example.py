"""The one shape in which every data set reaches training."""

from dataclasses import dataclass, field
from typing import NamedTuple

from torch import Tensor


class Mark(NamedTuple):
    """A labelled boundary, in positions: frames, samples or shots. Position n is the first of the new segment."""

    position: float
    width: float = 0  # positions that belong to neither segment
    kind: int = 0  # index into the preset's kinds


@dataclass(frozen=True)
class Example:
    """One film. Training draws one of `raters` for each window; scoring uses the first."""

    name: str
    cues: Tensor  # [positions, channels]
    raters: list[list[Mark]]

    @property
    def marks(self) -> list[Mark]:
        return self.raters[0]


@dataclass(frozen=True)
class Split:
    train: list[Example]
    validation: list[Example] = field(default_factory=list)
