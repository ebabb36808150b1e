"""Cues for scenes: how alike the shots on the two sides of each cut are, and how long.

Similarity is measured against the film's own range, so the cues mean the same whichever encoder made the features.
Row t describes the cut just before shot t.
"""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

REACHES = (1, 2, 3, 5, 8, 13)  # shots on each side of the cut
REACH = max(REACHES)
HUES = 180  # OpenCV's range
GRADUAL_FRAMES = 3  # a transition this long is a dissolve or a fade, and not a blurred cut


class Shots(NamedTuple):
    features: Tensor  # [shots, any width], from an image encoder
    hues: Tensor | None  # [shots, HUES]: pixels of each hue
    seconds: Tensor  # [shots]
    gradual: Tensor  # [shots]: whether a gradual transition leads into the shot


def shot_cues(shots: Shots) -> Tensor:
    """[shots, 90]. Without hues, the features stand in for them."""
    colours = shots.features if shots.hues is None else shots.hues.sqrt()
    gradual = shots.gradual.float()
    # A fade says less in a film that is full of them.
    edits = torch.stack([gradual, gradual * gradual.mean()], 1)
    return torch.cat(
        [_similarity_cues(shots.features), _similarity_cues(colours), _length_cues(shots.seconds), edits], 1
    )


def _similarity_cues(features: Tensor) -> Tensor:
    count = len(features)
    unit = F.normalize(features.float())
    unit = F.normalize(unit - unit.mean(0), eps=1e-3)
    # Each shot's mean and deviation of similarity to the others: a bland shot resembles many, and that must count less.
    # Three imagined shots of the usual spread steady the figures in a short film.
    own = unit.square().sum(1)
    mean = (unit @ unit.sum(0) - own) / (count + 2)
    power = (((unit @ (unit.T @ unit)) * unit).sum(1) - own.square() + 3 * 0.25**2) / (count + 2)
    deviation = (power - mean.square()).clamp(min=1e-4).sqrt()

    rows = []
    for cuts in torch.arange(count).split(256):
        near = cuts[:, None] + torch.arange(-REACH, REACH)  # [cuts, 2 * REACH]
        real, near = (near >= 0) & (near < count), near.clamp(0, count - 1)
        similarity = (unit[near] @ unit[near].mT - mean[near, None]) / deviation[near, None]
        pairs = real[:, :, None] & real[:, None] & ~torch.eye(2 * REACH, dtype=torch.bool)
        rows.append(_summarise(((similarity + similarity.mT) / 2).masked_fill(~pairs, torch.nan)))
    return torch.cat(rows)


def _summarise(similarity: Tensor) -> Tensor:
    """Reduce [cuts, 2 * REACH, 2 * REACH], NaN where there is no pair, to links across the cut and on each side."""

    def best(block: Tensor) -> Tensor:
        return block.nan_to_num(-1.0).flatten(1).amax(1)

    def usual(block: Tensor) -> Tensor:
        return block.flatten(1).nanmean(1).nan_to_num(0.0)

    columns = [similarity[:, REACH - 1, REACH].nan_to_num(0.0)]
    for reach in REACHES[1:]:
        before, after = slice(REACH - reach, REACH), slice(REACH, REACH + reach)
        columns += [best(similarity[:, before, after]), usual(similarity[:, before, after])]
        columns.append(usual(similarity[:, before, before]) + usual(similarity[:, after, after]))
        # Which side do the two shots at the cut belong with?
        columns += [best(similarity[:, shot, side]) for shot in (REACH - 1, REACH) for side in (before, after)]
    columns += [
        usual(similarity[:, shot, side])
        for shot, side in ((REACH - 1, slice(REACH, REACH + 4)), (REACH, slice(REACH - 4, REACH)))
    ]
    return torch.stack(columns, 1)


def _length_cues(seconds: Tensor) -> Tensor:
    """The lengths of the shots around the cut, the film's pace, and how near its ends are."""
    length = (seconds.float() + 0.2).log()
    around = F.pad(length - length.median(), (4, 3)).unfold(0, 8, 1)
    elapsed = seconds.float().cumsum(0) - seconds.float()
    ends = [(span + 1).clamp(max=40).log() for span in (elapsed, seconds.sum() - elapsed)]
    whole = [length.median(), torch.tensor(min(len(seconds), 60)).log()]
    return torch.cat([around, torch.stack([*ends, *(value.expand(len(seconds)) for value in whole)], 1)], 1)
