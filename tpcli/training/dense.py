"""Stage one (section III-B): the backbone learns from a label at every position."""

from itertools import accumulate
from random import Random

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tpcli.datasets.example import Example, Mark
from tpcli.features.rows import Rows, in_pieces
from tpcli.model.backbones import Dense
from tpcli.model.detector import Detector
from tpcli.model.presets import Preset
from tpcli.model.two_paces import SampleScale, sample_flags
from tpcli.training.batches import Draw, Samples

CENTRE, INSIDE, LOG_WIDTH, OFFSET, KIND, REAL = range(6)  # the columns of dense labels
REACH = 32  # positions past its span at which a mark no longer shows in them

# The height of a mark's Gaussian, from one width to another. Each pace leaves to the other what it sees badly.
Heights = tuple[tuple[float, float], tuple[float, float]]
EVERY_WIDTH: Heights = (0, 1), (1, 1)
FAST_WIDTHS: Heights = (36, 72), (1, 0)  # frames
SLOW_WIDTHS: Heights = (0.7, 2.5), (0, 1)  # samples


def dense_labels(marks: list[Mark], length: int, spread: float, heights: Heights = EVERY_WIDTH) -> Tensor:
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
        labels[near, CENTRE] = np.maximum(labels[near, CENTRE], bell * np.interp(mark.width, *heights))
        inside = np.abs(offset) <= mark.width / 2
        labels[near[inside], INSIDE:REAL] = 1, np.log1p(mark.width), 0, mark.kind
        labels[near[inside], OFFSET] = offset[inside] / (1 + mark.width / 2)
    return torch.from_numpy(labels)


def two_pace_labels(marks: list[Mark], cues: Tensor) -> Tensor:
    """[frames, 12]: the labels of each frame, then those of each sample, in the row of its frame."""
    scale, sampled = SampleScale(sample_flags(cues)), []
    for mark in marks:
        start, end = scale.in_samples(mark.position + np.array([-0.5, 0.5]) * mark.width).tolist()
        sampled.append(Mark((start + end) / 2, end - start, mark.kind))
    fast = dense_labels(marks, len(cues), 0, FAST_WIDTHS)
    slow = torch.zeros_like(fast)
    slow[scale.firsts] = dense_labels(sampled, len(scale.firsts), 0, SLOW_WIDTHS)
    return torch.cat([fast, slow], 1)


def dense_loss(dense: Dense, labels: Tensor) -> Tensor:
    if dense.slow:
        fast, slow = labels.chunk(2, -1)
        return dense_loss(dense._replace(slow=None), fast) + dense_loss(dense.slow, slow)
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


class Crops(Samples):
    """Runs of a film's rows, with their dense labels."""

    def __init__(self, examples: list[Example], preset: Preset) -> None:
        self.examples, self.preset = examples, preset

    def __getitem__(self, draw: Draw) -> tuple[Tensor, Tensor]:
        crop = self.examples[draw.film].cues[draw.start : draw.start + self.preset.crop]
        if self.preset.backbone.slow_cues:
            return crop, two_pace_labels(draw.marks, crop)
        return crop, dense_labels(draw.marks, len(crop), self.preset.label_spread)

    def collate(self, samples: list[tuple[Tensor, Tensor]]) -> list[Tensor]:
        return [nn.utils.rnn.pad_sequence(list(rows), batch_first=True) for rows in zip(*samples, strict=True)]


class BackboneStage:
    name = "backbone"
    sample_values = 2**26  # by which to standardise

    def __init__(self, detector: Detector, examples: list[Example]) -> None:
        self.detector, self.examples, self.preset = detector, examples, detector.preset
        self.module: nn.Module = detector.backbone
        self.schedule = self.preset.backbone_schedule
        self.ends = list(accumulate(len(example.cues) * example.weight for example in examples))
        self.samples = Crops(examples, self.preset)
        self.cover = sum(len(example.cues) for example in examples) / self.preset.crop

    def standardise(self) -> None:
        """Show the backbone the middles of up to 400 films."""
        films = [example.cues for example in self.examples[:: 1 + len(self.examples) // 400]]
        half = self.sample_values // (2 * len(films) * self.preset.cue_width) + 1
        middles = (cues[max(0, len(cues) // 2 - half) : len(cues) // 2 + half + 1] for cues in films)
        self.detector.backbone.standardise_on(self.features(middle)[:] for middle in middles)

    def features(self, cues: Rows) -> Rows:
        """What the backbone takes for a film's rows, outside training."""
        return cues

    def draw(self, random: Random, batch: int) -> list[Draw]:
        draws, crop = [], self.preset.crop
        for film in random.choices(range(len(self.examples)), cum_weights=self.ends, k=batch):
            example = self.examples[film]
            start = random.randint(0, max(0, len(example.cues) - crop))
            marks = [mark._replace(position=mark.position - start) for mark in random.choice(example.raters)]
            near = [mark for mark in marks if -(REACH + mark.width) < mark.position < crop + REACH + mark.width]
            draws.append(Draw(film, start, near))
        return draws

    def loss(self, module: nn.Module, batch: list[Tensor]) -> Tensor:
        crops, labels = (part.to(self.detector.device, non_blocking=True).float() for part in batch)
        return dense_loss(module(crops, labels[..., REAL]), labels)


class EncoderAndBackbone(nn.ModuleList):
    def forward(self, pictures: Tensor, real: Tensor) -> Dense:
        encoder, backbone = self
        features = encoder(pictures.flatten(0, 1)).unflatten(0, real.shape)
        return backbone(features.float(), real)


class EncoderStage(BackboneStage):
    """The same lesson from pictures, so that ResNet-50 learns with the layers above it."""

    name = "encoder"
    sample_values = 2**21

    def __init__(self, detector: Detector, examples: list[Example]) -> None:
        super().__init__(detector, examples)
        assert detector.encoder
        self.encoder, self.schedule = detector.encoder, self.preset.encoder_schedule
        self.module = EncoderAndBackbone([detector.encoder, detector.backbone])

    def features(self, cues: Rows) -> Rows:
        return torch.cat([self.encoder.describe(pictures).cpu() for pictures, _ in in_pieces(cues, 256)])
