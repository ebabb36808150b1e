"""`shot-similarity/2`, for scenes: version 1's cues, and those of returning set-ups, pixels, audio and grouping.

Row t describes the cut just before shot t. Where pixels or audio are lacking, their columns are zero.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from torch import Tensor

from tpcli.features.audio_cues import audio_cues, pause_evidence
from tpcli.features.content import flatness
from tpcli.features.extractors import SMALL_PICTURES
from tpcli.features.grouping_cues import grouping_cues, heard_grouping_cues
from tpcli.features.keyframes import EndKeyframes
from tpcli.features.picture_cues import pixel_cues, return_cues
from tpcli.features.shot_similarity import HUES, Pixels, Shots, describe_pictures, shot_cues
from tpcli.features.spectrogram import Spectrogram
from tpcli.features.streams import Setup, ShotList, ShotStream, Span
from tpcli.video.frames import Frame

LONGEST_HALF_TRANSITION = 120  # frames before its middle at which a transition may have begun
PLAIN = 10  # grey levels within which a pixel is of the picture's usual colour


class SceneCues(ShotStream):
    keyframes: EndKeyframes

    def __init__(self, setup: Setup) -> None:
        assert setup.encoder
        self.encoder, self.keyframes, self.spectrogram = setup.encoder, EndKeyframes(self.describe), Spectrogram()

    @staticmethod
    def cues(shots: Shots) -> Tensor:
        return torch.cat(list(cue_groups(shots).values()), 1)

    def push(self, frames: list[Frame], transitions: list[Span], settled: int) -> None:
        self.spectrogram.push(frames)
        self.keyframes.leave_out(transitions)
        super().push(frames, transitions, settled - LONGEST_HALF_TRANSITION)

    def describe(self, pictures: np.ndarray) -> Tensor:
        """Version 1's features at half the size, hues, how plain the picture is, and whether it is blank."""
        pictures = np.stack([cv2.resize(one, SMALL_PICTURES.size, interpolation=cv2.INTER_AREA) for one in pictures])
        strips = pictures.reshape(len(pictures), -1, 4, pictures.shape[2] // 4, 4, 3).sum(2, np.uint16)
        coarse = strips.sum(3, np.float32) / 16
        _, blank = flatness(coarse.transpose(0, 3, 1, 2))
        pixels = pictures[:, ::2, ::2].transpose(0, 3, 1, 2).astype(np.float32, order="C").reshape(len(pictures), 3, -1)
        plain = (np.abs(pixels - np.median(pixels, 2, keepdims=True)).max(1) < PLAIN).mean(1)
        looks = torch.from_numpy(np.stack([plain, blank], 1)).float()
        return torch.cat([describe_pictures(self.encoder, pictures), looks], 1)

    def shots(self, described: Sequence[Tensor], listed: ShotList) -> Shots:
        width = described[0].shape[1] - HUES - 2
        features, hues, plain, blank = torch.stack([rows.mean(0) for rows in described]).split([width, HUES, 1, 1], 1)
        first, last = (torch.stack([rows[end, :width] for rows in described]) for end in (0, -1))
        fades = torch.zeros(len(described)) if listed.fades is None else listed.fades.float()
        seconds = torch.from_numpy(np.diff(listed.times)).float()
        pixels = Pixels(first, last, plain[:, 0], blank[:, 0], fades)
        return Shots(features, hues, seconds, listed.gradual, pixels, self.spectrogram.decibels())

    def rows_from(self, described: Sequence[Tensor], shots: ShotList) -> Tensor:
        return self.cues(self.shots(described, shots))


def cue_groups(shots: Shots) -> dict[str, Tensor]:
    audio = audio_cues(shots.audio, shots.seconds)
    return {
        "version 1": shot_cues(shots),
        "returns": return_cues(shots),
        "pixels": pixel_cues(shots),
        "audio": audio,
        "grouping": grouping_cues(shots),
        "heard grouping": heard_grouping_cues(shots, pause_evidence(audio)),
    }
