"""The scene model's backbone: a network on the picture and the audio, and a weight on what the words say."""

from collections.abc import Iterable
from dataclasses import replace

import torch
from torch import Tensor

from tpcli.model.backbones import Backbone, Dense
from tpcli.model.presets import Preset


class WordWeightBackbone(Backbone):
    """Few labelled films have words, too few for a network. So those cues, a row's first, only add to its logit.

    Their weights are fitted last (training/word_weights.py). A film with no words has zeros there.
    """

    word_weights: Tensor

    def __init__(self, preset: Preset) -> None:
        super().__init__(replace(preset, cue_width=preset.cue_width - preset.backbone.word_cues))
        self.register_buffer("word_weights", torch.zeros(preset.backbone.word_cues))

    def standardise_on(self, sample: Iterable[Tensor]) -> None:
        super().standardise_on(cues[:, len(self.word_weights) :] for cues in sample)

    def forward(self, cues: Tensor, real: Tensor | None = None) -> Dense:
        words, others = cues.tensor_split([len(self.word_weights)], -1)
        dense = super().forward(others, real)
        return dense._replace(coherence=dense.coherence + words @ self.word_weights)
