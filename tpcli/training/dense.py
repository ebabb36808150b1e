"""Stage one (section III-B): the backbone learns from a label at every position."""

from random import Random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from tpcli.datasets.example import Example, Mark
from tpcli.model.backbones import Dense
from tpcli.model.detector import Detector

CENTRE, INSIDE, LOG_WIDTH, OFFSET, KIND, REAL = range(6)  # the columns of dense labels


def dense_labels(marks: list[Mark], length: int, spread: float) -> Tensor:
    """[length, 6]. CENTRE is a Gaussian on each mark, wider for a longer transition; the rest describe its span."""
    labels = np.zeros((length, 6), np.float32)
    labels[:, REAL] = 1
    for mark in marks:
        deviation = max(spread, mark.width / 10, 0.45 if mark.width else 0.1)
        near = np.arange(
            max(0, int(mark.position - 5 * deviation - 1)), min(length, int(mark.position + 5 * deviation + 2))
        )
        offset = near - mark.position
        bell = np.exp(-0.5 * (offset**2 - (mark.position - round(mark.position)) ** 2) / deviation**2)
        labels[near, CENTRE] = np.maximum(labels[near, CENTRE], bell)
        inside = np.abs(offset) <= mark.width / 2
        labels[near[inside], INSIDE:REAL] = 1, np.log1p(mark.width), 0, mark.kind
        labels[near[inside], OFFSET] = offset[inside] / (1 + mark.width / 2)
    return torch.from_numpy(labels)


def dense_loss(dense: Dense, labels: Tensor) -> Tensor:
    real = labels[..., REAL]
    loss = F.binary_cross_entropy_with_logits(dense.coherence, labels[..., CENTRE], reduction="none")
    if dense.transition.shape[-1]:
        inside, extent, kinds = dense.transition[..., 0], dense.transition[..., 1:3], dense.transition[..., 3:]
        described = (extent - labels[..., LOG_WIDTH:KIND]).abs().sum(-1)
        described = described + F.cross_entropy(kinds.mT, labels[..., KIND].long(), reduction="none")
        # A long transition has many positions, and must not count for as many times more than a cut.
        share = torch.exp(-0.6 * labels[..., LOG_WIDTH])
        loss = loss * share + 0.15 * share * labels[..., INSIDE] * described
        loss = loss + 0.15 * F.binary_cross_entropy_with_logits(inside, labels[..., INSIDE], reduction="none")
    return (loss * real).sum() / real.sum()


class BackboneStage:
    name = "backbone"

    def __init__(self, detector: Detector, examples: list[Example]) -> None:
        preset = detector.preset
        self.detector, self.module, self.schedule = detector, detector.backbone, preset.backbone_schedule
        self.cues = [example.cues for example in examples]
        self.lengths = [len(cues) for cues in self.cues]
        self.labels = [[dense_labels(marks, len(e.cues), preset.label_spread) for marks in e.raters] for e in examples]

    def loss(self, random: Random) -> Tensor:
        """Draw a batch of crops and return its loss."""
        crop, cues, labels = self.detector.preset.crop, [], []
        for film in random.choices(range(len(self.cues)), self.lengths, k=self.schedule.batch):
            start = random.randint(0, max(0, self.lengths[film] - crop))
            cues.append(self.cues[film][start : start + crop])
            labels.append(random.choice(self.labels[film])[start : start + crop])
        inputs, wanted = (
            torch.nn.utils.rnn.pad_sequence(rows, batch_first=True).to(self.detector.device, torch.float32)
            for rows in (cues, labels)
        )
        return dense_loss(self.module(inputs, wanted[..., REAL]), wanted)
