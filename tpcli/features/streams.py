"""Turning frames, as they are decoded, into the rows that a model takes. Training and `segment` share these."""

from array import array
from collections.abc import Iterable
from functools import partial
from typing import Protocol

import numpy as np
import torch
from torch import Tensor

from tpcli.features import frame_cues
from tpcli.features.blocks import Blocks
from tpcli.features.encoder import ImageEncoder
from tpcli.features.keyframes import Describe, Keyframes, describe_pictures
from tpcli.features.sample_cues import SampleCues
from tpcli.features.shot_similarity import HUES, Shots, shot_cues
from tpcli.model.detector import Detector
from tpcli.model.devices import Batches, batch_size, upload
from tpcli.model.presets import KEYFRAMES_A_SHOT
from tpcli.model.resnet import PictureEncoder
from tpcli.video.frames import Frame


class Stream(Protocol):
    def push(self, frames: list[Frame]) -> list[Tensor]:
        """Return the rows that these frames complete. No frames means that the video has ended."""

    def places(self, frames: int) -> np.ndarray:
        """For each row of a video this long, the first frame of the segment that would start there."""


class FrameStream:
    def __init__(self, device: torch.device) -> None:
        self.device, self._batches = device, Batches(batch_size(256, device))
        self._thumbnails = Blocks(self._batches.size, frame_cues.CONTEXT)

    def push(self, frames: list[Frame]) -> list[Tensor]:
        new = [upload([frame.thumbnail for frame in frames], self.device)] if frames else []
        blocks = self._thumbnails.push(*new, last=not frames)
        return [cues for b in blocks for cues in self._batches.map(partial(frame_cues.frame_cues, b.rows), b.own)]

    def places(self, frames: int) -> np.ndarray:
        return np.arange(frames)


class SampleStream:
    def __init__(self, encoder: ImageEncoder) -> None:
        self._cues, self._sampled = SampleCues(encoder), array("q")

    def push(self, frames: list[Frame]) -> list[Tensor]:
        self._sampled.extend(frame.number for frame in frames if frame.picture is not None)
        return self._cues.push([frame.picture for frame in frames if frame.picture is not None], last=not frames)

    def places(self, frames: int) -> np.ndarray:
        sampled = np.asarray(self._sampled)
        return np.append(0, (sampled[:-1] + sampled[1:] + 1) / 2)


class PictureStream:
    """Every tau-th frame through ResNet-50, as in the paper."""

    def __init__(self, describe: Describe, stride: int) -> None:
        self.describe, self.stride = describe, stride

    def push(self, frames: list[Frame]) -> list[Tensor]:
        squares = [frame.square for frame in frames if frame.number % self.stride == 0 and frame.square is not None]
        return [self.describe(np.stack(squares))] if squares else []

    def places(self, frames: int) -> np.ndarray:
        return np.arange(0, frames, self.stride)


def open_stream(detector: Detector, encoder: ImageEncoder | None, raw: bool = False) -> Stream:
    """The stream of a shot or an event model. `encoder` is for event cues. `raw` leaves pictures as they are."""
    if detector.encoder:
        return PictureStream(_seeing(detector.encoder, raw), detector.preset.stride)
    return SampleStream(encoder) if encoder and detector.preset.level == "event" else FrameStream(detector.device)


class SceneStream:
    """Rows for a scene model: one of cues for each shot or, as in the paper, one for each of three keyframes."""

    def __init__(self, detector: Detector, encoder: ImageEncoder | None, raw: bool = False) -> None:
        self.pictures = detector.encoder is not None
        if detector.encoder:
            self.describe = _seeing(detector.encoder, raw)
        else:
            assert encoder
            self.describe = partial(describe_pictures, encoder)
        self.keyframes = Keyframes(self.describe, fewest=KEYFRAMES_A_SHOT if self.pictures else 1)

    def push(self, frames: list[Frame], cuts: list[int], settled: int) -> None:
        sampled = (frame for frame in frames if frame.picture is not None)
        views = ((frame.number, frame.square if self.pictures else frame.picture) for frame in sampled)
        self.keyframes.add([(number, view) for number, view in views if view is not None])
        self.keyframes.advance(cuts, settled)

    def rows(self, shots: Iterable[Tensor], seconds: Tensor, gradual: Tensor) -> Tensor:
        """`shots` gives each shot's described keyframes."""
        if self.pictures:
            return torch.cat([shot[torch.arange(KEYFRAMES_A_SHOT) * len(shot) // KEYFRAMES_A_SHOT] for shot in shots])
        means = torch.stack([shot.mean(0) for shot in shots])
        return shot_cues(Shots(means[:, :-HUES], means[:, -HUES:], seconds, gradual))


def _seeing(encoder: PictureEncoder, raw: bool) -> Describe:
    return torch.from_numpy if raw else lambda squares: encoder.describe(torch.from_numpy(squares)).cpu()
