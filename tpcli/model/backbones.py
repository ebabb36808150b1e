"""Backbones (section III-B): from one vector per position to features F and coherence scores S."""

from collections.abc import Iterable
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tpcli.model.presets import BackboneShape, Preset

LENGTH_STEP = 64  # kernels are compiled for each new length, which on a short video takes longer than running them
NO_BOUNDARY = -12.0  # the coherence logit of padding, which therefore ranks last
UNSEEN = 1e4  # a deviation that silences a channel
LINEAR_SHARE = 0.6  # of the coherence score, where there is a linear model


class Dense(NamedTuple):
    features: Tensor  # [B, T, width]
    coherence: Tensor  # [B, T]: the logit that a position is a boundary
    transition: Tensor  # [B, T, ...]: side tasks that put a transition's kind and extent into the features
    slow: "Dense | None" = None  # the same at the slow pace, where there is one


class Encoded(NamedTuple):
    positions: Tensor  # what the perceiver ranks: a row of features for each, and last its coherence logit
    coherence: Tensor  # the logit for each row of cues


class Layers(nn.Module):
    """From cues [B, T, channels] to features [B, T, width]."""

    context: int  # positions on each side that one position's features depend on


class SnippetLayers(Layers):
    """Figure 3: a temporal convolution within each snippet of k positions, then max pooling over the snippet."""

    def __init__(self, channels: int, shape: BackboneShape) -> None:
        super().__init__()
        self.convolution = nn.Conv1d(channels, shape.width, 3)
        self.snippet = shape.snippet
        self.context = shape.snippet // 2

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        # Snippets overlap, so one pass along the film does the work of a pass over each.
        x = F.pad(x * real, (0, 0, self.snippet // 2, (self.snippet - 1) // 2))
        return F.max_pool1d(self.convolution(x.mT).relu(), self.snippet - 2, stride=1).mT


class DilatedLayers(Layers):
    """Residual temporal convolutions. Their snippet reaches as far to each side as the dilations add up to."""

    def __init__(self, channels: int, shape: BackboneShape) -> None:
        super().__init__()
        width = shape.width
        self.entry = nn.Sequential(nn.Linear(channels, 2 * width), nn.GELU(), nn.Linear(2 * width, width))
        self.norms = nn.ModuleList(nn.LayerNorm(width) for _ in shape.dilations)
        self.convolutions = nn.ModuleList(
            nn.Conv2d(width, width, (1, 3), padding=(0, d), dilation=d) for d in shape.dilations
        )
        self.mixers = nn.ModuleList(nn.Linear(width, width) for _ in shape.dilations)
        self.exit = nn.LayerNorm(width)
        self.dropout = nn.Dropout(shape.dropout)
        self.context = sum(shape.dilations)

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        return self.convolve(self.entry(x), real)

    def convolve(self, x: Tensor, real: Tensor) -> Tensor:
        for norm, convolution, mixer in zip(self.norms, self.convolutions, self.mixers, strict=True):
            # As a one-row image [B, width, 1, T], the sequence is convolved where it lies, with no copy.
            around = convolution((norm(x) * real)[:, None].permute(0, 3, 1, 2)).permute(0, 2, 3, 1)[:, 0]
            x = x + mixer(self.dropout(F.gelu(around)))
        return self.exit(x)


class LinearCueModel(nn.Module):
    """A linear model of a few cues, which cannot overfit as the network does. Their logits are averaged.

    In training each sequence goes to one of the two alone, or the network would learn to cancel the other.
    """

    def __init__(self, channels: int) -> None:
        super().__init__()
        self.weight = nn.Parameter(torch.zeros(channels))
        self.bias = nn.Parameter(torch.tensor(-2.5))

    def forward(self, cues: Tensor, coherence: Tensor) -> Tensor:
        own = cues[..., -len(self.weight) :] @ self.weight + self.bias
        if self.training:
            return own.where(torch.rand(len(own), 1, device=own.device) < LINEAR_SHARE, coherence)
        return LINEAR_SHARE * own + (1 - LINEAR_SHARE) * coherence


class Backbone(nn.Module):
    mean: Tensor
    deviation: Tensor
    layers: Layers

    def __init__(self, preset: Preset) -> None:
        super().__init__()
        shape, self.sparse_channels = preset.backbone, preset.sees != "cues"
        self.register_buffer("mean", torch.zeros(preset.cue_width))
        self.register_buffer("deviation", torch.ones(preset.cue_width))
        self.dropout = nn.Dropout(shape.dropout)
        layers = SnippetLayers if shape.kind == "snippet" else DilatedLayers
        self.layers = layers(preset.cue_width - shape.slow_cues, shape)
        self.head = nn.Linear(shape.width, 1 + (3 + len(preset.kinds) if preset.kinds else 0))
        nn.init.constant_(self.head.bias[:1], -3)  # boundaries are rare
        # Stored weights fix this attribute's name.
        self.second_opinion = LinearCueModel(shape.linear_cues) if shape.linear_cues else None

    @property
    def context(self) -> int:
        """Positions on each side that one position's output depends on."""
        return self.layers.context

    def standardise_on(self, sample: Iterable[Tensor]) -> None:
        """Learn the range of each channel whose range earlier training has not."""
        new = (self.mean == 0) & (self.deviation == 1)
        if not new.any():
            return
        cues = torch.cat(list(sample)).float().to(self.mean.device)
        # An image encoder has channels that are nearly always silent, and must not be magnified.
        deviation = cues.std(0) + 1e-3 + (cues.std(0).mean() if self.sparse_channels else 0)
        # Nothing is learned of a cue that never varies, such as audio in silent data, so it must count for nothing.
        deviation[cues.amin(0) == cues.amax(0)] = UNSEEN
        self.mean[new], self.deviation[new] = cues.mean(0)[new], deviation[new]

    def forward(self, cues: Tensor, real: Tensor | None = None) -> Dense:
        """`cues` is [B, T, channels]; `real` [B, T] is 0 on padding, which then acts as the film's end does."""
        real = torch.ones_like(cues[..., :1]) if real is None else real[..., None]
        standardised = (cues - self.mean) / self.deviation
        features = self.layers(self.dropout(standardised), real)
        outputs = self.head(features)
        coherence = self.second_opinion(standardised, outputs[..., 0]) if self.second_opinion else outputs[..., 0]
        return Dense(features, coherence, outputs[..., 1:])

    def run(self, cues: Tensor) -> Dense:
        """`forward` on one film's [T, channels]. The result is a batch of one, with padding at its end."""
        padded = F.pad(cues.to(self.mean.device, torch.float32), (0, 0, 0, -len(cues) % LENGTH_STEP))
        real = torch.arange(len(padded), device=padded.device) < len(cues)
        return self(padded[None], real[None].float())

    def encode(self, cues: Tensor, own: slice = slice(None), start: int = 0) -> Encoded:
        """The result for the rows in `own`, the first of which is row `start` of the film. The rest are context."""
        dense = self.run(cues)
        positions = torch.cat([dense.features[0], dense.coherence[0, :, None]], 1)[: len(cues)][own]
        return Encoded(positions, positions[:, -1])
