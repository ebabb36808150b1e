"""`shot-similarity/1`, for scenes: how alike the shots on the two sides of each cut are, and how long.

Similarity is measured against the film's own range, so the cues mean the same whichever encoder made the features.
Row t describes the cut just before shot t.
"""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.features.encoder import ImageEncoder
from tpcli.features.keyframes import Keyframes
from tpcli.features.streams import Setup, ShotList, ShotStream
from tpcli.features.word_cues import Speech
from tpcli.model.devices import upload

REACHES = (2, 3, 5, 8, 13)  # shots on each side of the cut
REACH = max(REACHES)
LAST, FIRST = REACH - 1, REACH  # among the 2 * REACH shots around a cut, the two that it parts
HUES = 180  # OpenCV's range
GRADUAL_FRAMES = 3  # a transition this long is a dissolve or a fade, and not a blurred cut
PRIOR_SHOTS, PRIOR_SPREAD = 3, 0.25  # imagined shots of the usual spread, which steady the figures in a short film


class Pixels(NamedTuple):
    """What is known of shots only where their pictures are at hand."""

    first: Tensor  # [shots, width]: the features of its first picture
    last: Tensor
    plain: Tensor  # [shots]: the share of its picture that is one colour, as behind a title
    blank: Tensor  # [shots]
    fade: Tensor  # [shots]: whether a fade leads into it


class Shots(NamedTuple):
    features: Tensor  # [shots, any width], from an image encoder
    hues: Tensor | None  # [shots, HUES]: pixels of each hue
    seconds: Tensor  # [shots]
    gradual: Tensor  # [shots]: whether a gradual transition leads into the shot
    pixels: Pixels | None = None  # this and the next are for version 2
    audio: Tensor | None = None  # [ticks, bands]: a spectrogram in decibels
    speech: Speech | None = None  # for version 3


class ShotSimilarity(ShotStream):
    def __init__(self, setup: Setup) -> None:
        assert setup.encoder
        self.encoder, self.keyframes = setup.encoder, Keyframes(self.describe)

    @staticmethod
    def cues(shots: Shots) -> Tensor:
        return shot_cues(shots)

    def describe(self, pictures: np.ndarray) -> Tensor:
        return describe_pictures(self.encoder, pictures)

    def rows_from(self, described: Sequence[Tensor], shots: ShotList) -> Tensor:
        means = torch.stack([keyframes.mean(0) for keyframes in described])
        seconds = torch.from_numpy(np.diff(shots.times)).float()
        return self.cues(Shots(means[:, :-HUES], means[:, -HUES:], seconds, shots.gradual))


def describe_pictures(encoder: ImageEncoder, pictures: np.ndarray) -> Tensor:
    """For uint8 [B, H, W, 3]: the encoder's third stage, pooled, then HUES counts.

    The fourth stage names the objects, which change from shot to shot; the third says more of the place.
    """
    _, maps = encoder(upload(pictures, encoder.device).permute(0, 3, 1, 2) / 255)
    features = F.normalize(maps.mean((2, 3))).cpu()
    hues = [cv2.cvtColor(picture, cv2.COLOR_RGB2HSV)[..., 0] for picture in pictures]
    counts = np.stack([np.bincount(hue.ravel(), minlength=HUES) for hue in hues])
    return torch.cat([features, torch.from_numpy(counts).float()], 1)


def shot_cues(shots: Shots) -> Tensor:
    """[shots, 90]. Without hues, the features stand in for them."""
    colours = shots.features if shots.hues is None else shots.hues.sqrt()
    gradual = shots.gradual.float()
    columns = [
        _similarity_cues(shots.features),  # 38
        _similarity_cues(colours),  # 38
        _length_cues(shots.seconds),  # 12
        gradual[:, None],
        gradual[:, None] * gradual.mean(),  # a fade says less in a film that is full of them
    ]
    return torch.cat(columns, 1)


def _similarity_cues(features: Tensor) -> Tensor:
    count, unit = len(features), centred(features)
    mean, deviation = usual_similarity(unit)
    others = ~torch.eye(2 * REACH, dtype=torch.bool)
    rows = []
    for cuts in torch.arange(count).split(256):
        near = cuts[:, None] + torch.arange(-REACH, REACH)  # [cuts, 2 * REACH]
        in_film = (near >= 0) & (near < count)
        near = near.clamp(0, count - 1)
        cosines = unit[near] @ unit[near].mT
        standardised = (cosines - mean[near, None]) / deviation[near, None]
        symmetric = (standardised + standardised.mT) / 2
        is_pair = in_film[:, :, None] & in_film[:, None] & others
        rows.append(_links(symmetric.masked_fill(~is_pair, torch.nan)))
    return torch.cat(rows)


def centred(features: Tensor) -> Tensor:
    """Unit vectors from the film's mean picture to each shot's."""
    unit = F.normalize(features.float())
    return F.normalize(unit - unit.mean(0), eps=1e-3)


def usual_similarity(unit: Tensor) -> tuple[Tensor, Tensor]:
    """Each shot's mean and deviation of similarity to the others: a bland shot resembles many, and must count less."""
    others = len(unit) - 1 + PRIOR_SHOTS
    to_itself = unit.square().sum(1)
    total = unit @ unit.sum(0) - to_itself
    squares = ((unit @ (unit.T @ unit)) * unit).sum(1) - to_itself.square() + PRIOR_SHOTS * PRIOR_SPREAD**2
    mean = total / others
    variance = squares / others - mean.square()
    return mean, variance.clamp(min=1e-4).sqrt()


def _links(similarity: Tensor) -> Tensor:
    """Reduce [cuts, 2 * REACH, 2 * REACH], NaN where there is no pair, to links across the cut and on each side."""

    def best(rows: slice | int, columns: slice) -> Tensor:
        return similarity[:, rows, columns].nan_to_num(-1.0).flatten(1).amax(1)

    def mean(rows: slice | int, columns: slice) -> Tensor:
        return similarity[:, rows, columns].flatten(1).nanmean(1).nan_to_num(0.0)

    cues = {"last to first": similarity[:, LAST, FIRST].nan_to_num(0.0)}
    for reach in REACHES:
        before, after = slice(FIRST - reach, FIRST), slice(FIRST, FIRST + reach)
        cues[f"best across {reach}"] = best(before, after)
        cues[f"mean across {reach}"] = mean(before, after)
        cues[f"mean within {reach}"] = mean(before, before) + mean(after, after)
        # Which side do the two shots at the cut belong with?
        cues[f"last to {reach} before"] = best(LAST, before)
        cues[f"last to {reach} after"] = best(LAST, after)
        cues[f"first to {reach} before"] = best(FIRST, before)
        cues[f"first to {reach} after"] = best(FIRST, after)
    cues["last to the mean of 4 after"] = mean(LAST, slice(FIRST, FIRST + 4))
    cues["first to the mean of 4 before"] = mean(FIRST, slice(FIRST - 4, FIRST))
    return torch.stack(list(cues.values()), 1)


def _length_cues(seconds: Tensor) -> Tensor:
    """The lengths of the four shots on each side of the cut, how near the film's ends are, its pace and its size."""
    count, seconds = len(seconds), seconds.float()
    length = (seconds + 0.2).log()
    pace = length.median()
    around = F.pad(length - pace, (4, 3)).unfold(0, 8, 1)
    elapsed = seconds.cumsum(0) - seconds
    since_start = (elapsed + 1).clamp(max=40).log()
    until_end = (seconds.sum() - elapsed + 1).clamp(max=40).log()
    size = torch.tensor(min(count, 60)).log()
    return torch.cat([around, torch.stack([since_start, until_end, pace.expand(count), size.expand(count)], 1)], 1)
