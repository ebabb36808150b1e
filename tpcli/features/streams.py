"""The two forms of extractor, which turn frames into rows as they are decoded: along the frames, or shot by shot."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from torch import Tensor

from tpcli.features.encoder import ImageEncoder
from tpcli.features.keyframes import Keyframes
from tpcli.features.word_cues import Speech
from tpcli.model.detector import Detector
from tpcli.video.frames import Frame, Picture

Span = tuple[int, int]  # a transition's frames, which belong to neither shot; a cut before frame n is (n, n)


class Setup(NamedTuple):
    detector: Detector
    encoder: ImageEncoder | None
    raw: bool = False


class FrameStream(Protocol):
    def push(self, frames: list[Frame]) -> list[Tensor]:
        """Return the rows that these frames complete. No frames means that the video has ended."""

    def places(self, frames: int) -> np.ndarray:
        """For each row of a video this long, the first frame of the segment that would start there."""


class ShotList(NamedTuple):
    edges: list[int]  # each shot's first frame, then the end
    times: list[float]  # of the edges, in seconds from the first frame
    gradual: Tensor  # [shots]: whether a gradual transition leads into the shot
    fades: Tensor | None = None  # [shots]: whether a fade does, if that is known
    speech: Speech | None = None


class ShotStream(ABC):
    """It describes a few keyframes of each shot on the way, and makes its rows once all shots are known."""

    keyframes: Keyframes

    @abstractmethod
    def describe(self, pictures: np.ndarray) -> Tensor:
        """From uint8 [B, H, W, RGB] to a row for each picture."""

    @abstractmethod
    def rows_from(self, described: Sequence[Tensor], shots: ShotList) -> Tensor:
        """The rows of a film, from each shot's described keyframes."""

    def view(self, frame: Frame) -> "Picture | None":
        """The picture by which a frame may become a keyframe."""
        return frame.picture

    @staticmethod
    def separate_recordings(rows: Tensor) -> set[int]:
        """The shots that are each a recording of their own, as on a tape, where the rows tell."""
        return set()

    def push(self, frames: list[Frame], transitions: list[Span], settled: int) -> None:
        """`transitions` are those newly found. No other will come before frame `settled`."""
        self.keyframes.add([(frame.number, view) for frame in frames if (view := self.view(frame)) is not None])
        self.keyframes.advance([sum(span) // 2 for span in transitions], settled)

    def rows(self, shots: ShotList) -> Tensor:
        return self.rows_from(self.keyframes.by_shot(shots.edges), shots)
