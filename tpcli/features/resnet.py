"""The paper's inputs: pictures through the model's own ResNet-50."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from tpcli.features.keyframes import Keyframes
from tpcli.features.streams import Setup, ShotList, ShotStream
from tpcli.model.devices import upload
from tpcli.model.presets import KEYFRAMES_A_SHOT
from tpcli.video.frames import Frame, Picture


class ResNetFrames:
    """`resnet-frames/1`: every tau-th frame."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.stride = setup, setup.detector.preset.stride

    def push(self, frames: list[Frame]) -> list[Tensor]:
        squares = [frame.square for frame in frames if frame.number % self.stride == 0 and frame.square is not None]
        return [_describe(self.setup, upload(squares, self.setup.detector.device))] if squares else []

    def places(self, frames: int) -> np.ndarray:
        return np.arange(0, frames, self.stride)


class ResNetKeyframes(ShotStream):
    """`resnet-keyframes/1`: three keyframes of each shot."""

    def __init__(self, setup: Setup) -> None:
        self.setup, self.keyframes = setup, Keyframes(self.describe, fewest=KEYFRAMES_A_SHOT)

    def view(self, frame: Frame) -> "Picture | None":
        return None if frame.picture is None else frame.square

    def describe(self, pictures: np.ndarray) -> Tensor:
        return _describe(self.setup, torch.from_numpy(pictures))

    def rows_from(self, described: Sequence[Tensor], shots: ShotList) -> Tensor:
        return torch.cat([shot[torch.arange(KEYFRAMES_A_SHOT) * len(shot) // KEYFRAMES_A_SHOT] for shot in described])


def _describe(setup: Setup, pictures: Tensor) -> Tensor:
    assert setup.detector.encoder
    return pictures.cpu() if setup.raw else setup.detector.encoder.describe(pictures).cpu()
