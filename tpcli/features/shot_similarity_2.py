"""`shot-similarity/2`, for scenes: version 1's cues, and those of returning set-ups, pixels, audio and grouping.

Row t describes the cut just before shot t. Where pixels or audio are lacking, their columns are zero.
"""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.audio_cues import Spectrogram, audio_cues, pause_evidence
from tpcli.features.content import flatness
from tpcli.features.extractors import SMALL_PICTURES
from tpcli.features.grouping_cues import grouping_cues, heard_grouping_cues
from tpcli.features.keyframes import EndKeyframes
from tpcli.features.shot_similarity import HUES, Pixels, Shots, centred, describe_pictures, shot_cues
from tpcli.features.streams import Setup, ShotList, ShotStream, Span
from tpcli.video.frames import Frame

LONGEST_HALF_TRANSITION = 120  # frames before its middle at which a transition may have begun
PLAIN = 10  # grey levels within which a pixel is of the picture's usual colour
REACH = 32  # shots on each side of the cut
LAST, FIRST = REACH - 1, REACH  # among the shots around a cut, the two that it parts
SAME_SET_UP = 0.55  # the cosine, about the film's mean, at which two shots are as likely as not of one set-up
UNRELATED = 0.8  # the usual cosine between ResNet-18's features of two unrelated pictures
PIXEL_COLUMNS = 27


class SceneCues(ShotStream):
    keyframes: EndKeyframes
    inner_keyframes = 1  # of a short shot, between its first and its last
    pictures_a_second = SMALL_PICTURES.per_second

    def __init__(self, setup: Setup) -> None:
        assert setup.encoder
        self.encoder, self.spectrogram = setup.encoder, Spectrogram()
        self.keyframes = EndKeyframes(self.describe, self.inner_keyframes, self.pictures_a_second)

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
        return Shots(features, hues, seconds, listed.gradual, pixels, self.spectrogram.decibels(), listed.speech)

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


class Around:
    """The similarity of each pair of shots near each cut: [shots, 2 * REACH, 2 * REACH], NaN where there is no pair."""

    def __init__(self, unit: Tensor) -> None:
        count, span = len(unit), 2 * REACH
        padded = F.pad(unit, (0, 0, REACH, REACH + span), value=torch.nan)
        apart = torch.stack(
            [(padded[: count + span] * padded[lag : lag + count + span]).sum(1) for lag in range(span)], 1
        )
        apart[:, 0] = torch.nan
        self._apart, self._cuts = apart, torch.arange(count)[:, None, None]

    def between(self, rows: range, columns: range) -> Tensor:
        """[shots, pairs]."""
        one, other = torch.tensor(rows)[:, None], torch.tensor(columns)
        return self._apart[self._cuts + torch.minimum(one, other), (one - other).abs()].flatten(1)

    def best(self, rows: range, columns: range, otherwise: float) -> Tensor:
        best = self.between(rows, columns).nan_to_num(-2.0).amax(1)
        return best.where(best > -2, otherwise)


def before(shots: int) -> range:
    return range(FIRST - shots, FIRST)


def after(shots: int) -> range:
    return range(FIRST, FIRST + shots)


def return_cues(shots: Shots) -> Tensor:
    """Whether a set-up before the cut comes back after it, and how the seconds on the two sides compare."""
    unit = centred(shots.features)
    around, cues = Around(unit), {}
    for reach in (3, 8, REACH):
        same = ((around.between(before(reach), after(reach)) - SAME_SET_UP) * 12).sigmoid().nan_to_num(0.0)
        cues[f"returns within {reach}"] = (same.sum(1) + 0.1).log()
        cues[f"closest return within {reach}"] = around.best(before(reach), after(reach), 0)
    cues["last returns"] = around.best(before(1), after(REACH), 0)
    cues["first is a return"] = around.best(after(1), before(REACH), 0)
    recurs = around.best(after(1), range(FIRST - 5, FIRST + 6), 0)
    cues["how much this film returns"] = recurs.mean().expand(len(unit))
    for seconds in (8, 25, 70):
        cues[f"{seconds} s against {seconds} s"] = _across(unit, shots.seconds.float(), seconds)
    return torch.stack(list(cues.values()), 1)


def pixel_cues(shots: Shots) -> Tensor:
    """Distances that mean the same in every film, since the encoder is known; then blank shots, titles and fades."""
    if shots.pixels is None or shots.hues is None:
        return torch.zeros(len(shots.seconds), PIXEL_COLUMNS)
    pixels, around = shots.pixels, Around(F.normalize(shots.features))
    last, first = F.normalize(pixels.last).roll(1, 0), F.normalize(pixels.first)
    hues = F.normalize(shots.hues.sqrt())
    cosines = {
        "last picture to first": (last * first).sum(1),
        "hues": (hues.roll(1, 0) * hues).sum(1),
        "change within the last shot": (first.roll(1, 0) * last).sum(1),
        "change within the first shot": (first * last.roll(-1, 0)).sum(1),
    }
    neighbours = around.best(before(1), after(1), UNRELATED)
    for reach in (1, 2, 4, 8, REACH):
        cosines[f"best across {reach}"] = around.best(before(reach), after(reach), UNRELATED)
    cosines["mean across 3"] = around.between(before(3), after(3)).nanmean(1).nan_to_num(UNRELATED)
    cosines["best before"] = around.best(before(5), before(5), UNRELATED)
    cosines["best after"] = around.best(after(5), after(5), UNRELATED)
    cosines["last to its own side"] = around.best(before(1), before(8), UNRELATED)
    cosines["first to its own side"] = around.best(after(1), after(8), UNRELATED)
    cosines["the film's neighbours"] = neighbours.median().expand_as(neighbours)
    cosines["the film's returns"] = (
        around.best(after(1), range(FIRST - 5, FIRST + 6), UNRELATED).median().expand_as(neighbours)
    )
    cues = {name: ((1.004 - cosine) / (1 - UNRELATED)).log() + 1 for name, cosine in cosines.items()}
    cues["has pixels"] = torch.ones_like(neighbours)
    cues["length before"], cues["length after"] = (
        (shots.seconds.roll(n) / 4 + 0.05).log().clamp(max=3) for n in (1, 0)
    )
    for name, values in (("plain", pixels.plain), ("blank", pixels.blank)):
        cues[f"{name} before"], cues[f"{name} after"] = values.roll(1), values
        cues[f"{name} in the film"] = values.mean().expand_as(values)
    cues["fade"], cues["fade among fades"] = pixels.fade, pixels.fade * pixels.fade.mean()
    return torch.stack(list(cues.values()), 1)


def _across(unit: Tensor, seconds: Tensor, reach: float) -> Tensor:
    """The cosine between the mean picture of `reach` seconds before each cut, and that of as long after it."""
    edges = F.pad(seconds.double().cumsum(0), (1, 0))
    sums = F.pad((unit * seconds[:, None]).cumsum(0), (0, 0, 1, 0))

    def total_until(times: Tensor) -> Tensor:
        times = times.clamp(0, float(edges[-1]))
        shot = (torch.searchsorted(edges, times, right=True) - 1).clamp(max=len(unit) - 1)
        return sums[shot] + unit[shot] * (times - edges[shot]).float()[:, None]

    earlier, later = sums[:-1] - total_until(edges[:-1] - reach), total_until(edges[:-1] + reach) - sums[:-1]
    return F.cosine_similarity(earlier, later, eps=1e-3)
