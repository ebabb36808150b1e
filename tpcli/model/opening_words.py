"""The chapter model's backbone, which also weighs the very words of a sentence, as in "Let's move on"."""

from collections.abc import Iterable
from dataclasses import replace

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from tpcli.model.backbones import Backbone, Dense
from tpcli.model.presets import Preset

PHRASE_BUCKETS = 2**16
PHRASE_COLUMNS = 60  # a row's first: the numbers of its phrases
EMBEDDING_COLUMNS = 384  # its next
WORD_COLUMNS = PHRASE_COLUMNS + EMBEDDING_COLUMNS
PHRASE_SHARE, EMBEDDING_SHARE = 0.6, 0.5  # of their logits in the coherence score


class OpeningWords(nn.Module):
    """Two logistic regressions, on a sentence's phrases and on its embedding, each with those of the sentence before.

    They have far more weights than there are chapters to learn from, so they are fitted apart from the network, under
    a penalty (training/opening_words.py). In one loss, the network would come to rely on what they know by heart.
    """

    phrases: Tensor
    embedding: Tensor

    def __init__(self) -> None:
        super().__init__()
        self.register_buffer("phrases", torch.zeros(PHRASE_BUCKETS, 2))  # in this sentence, and in the one before
        self.register_buffer("embedding", torch.zeros(EMBEDDING_COLUMNS, 2))

    def forward(self, words: Tensor) -> Tensor:
        """From [B, T, WORD_COLUMNS] to what they add to the coherence logit, [B, T]."""
        phrases = self.phrases[words[..., :PHRASE_COLUMNS].long()].sum(-2)
        logits = PHRASE_SHARE * phrases + EMBEDDING_SHARE * words[..., PHRASE_COLUMNS:] @ self.embedding
        return logits[..., 0] + F.pad(logits[..., 1], (1, -1))


class WordBackbone(Backbone):
    def __init__(self, preset: Preset) -> None:
        super().__init__(replace(preset, cue_width=preset.cue_width - WORD_COLUMNS))
        self.opening_words = OpeningWords()

    def standardise_on(self, sample: Iterable[Tensor]) -> None:
        super().standardise_on(cues[:, WORD_COLUMNS:] for cues in sample)

    def forward(self, cues: Tensor, real: Tensor | None = None) -> Dense:
        dense = super().forward(cues[..., WORD_COLUMNS:], real)
        if self.training:
            return dense
        return dense._replace(coherence=dense.coherence + self.opening_words(cues[..., :WORD_COLUMNS]))
