"""The scene model's backbone: several networks whose outputs are averaged, and a weight on what the words say."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor, nn

from tpcli.model.backbones import Backbone, Dense, DilatedLayers, Layers
from tpcli.model.presets import Preset


class Ensemble(Layers):
    """Networks that each have their own random start. Their features are averaged, and so their scores are too.

    In training each sequence goes to one of them alone, so that they do not come to share their errors.
    """

    def __init__(self, members: list[DilatedLayers]) -> None:
        super().__init__()
        self.members, self.context = nn.ModuleList(members), members[0].context

    def forward(self, x: Tensor, real: Tensor) -> Tensor:
        if not self.training:
            return torch.stack([member(x, real) for member in self.members]).mean(0)
        count = len(self.members)
        shares = zip(self.members, x.tensor_split(count), real.tensor_split(count), strict=True)
        return torch.cat([member(own, is_real) for member, own, is_real in shares])


class EnsembleBackbone(Backbone):
    """Few labelled films have words, too few for a network. So those cues, a row's first, only add to its logit.

    Their weights are fitted last (training/word_weights.py). A film with no words has zeros there.
    """

    word_weights: Tensor

    def __init__(self, preset: Preset) -> None:
        shape, channels = preset.backbone, preset.cue_width - preset.backbone.word_cues
        super().__init__(replace(preset, cue_width=channels))
        self.layers = Ensemble([DilatedLayers(channels, shape) for _ in range(shape.members)])
        self.register_buffer("word_weights", torch.zeros(shape.word_cues))

    def standardise_on(self, sample: Iterable[Tensor]) -> None:
        super().standardise_on(cues[:, len(self.word_weights) :] for cues in sample)

    def forward(self, cues: Tensor, real: Tensor | None = None) -> Dense:
        words, others = cues.tensor_split([len(self.word_weights)], -1)
        dense = super().forward(others, real)
        return dense._replace(coherence=dense.coherence + words @ self.word_weights)
