"""The pretrained sentence encoder, which gives texts of like meaning like vectors. It learned from English."""

from collections.abc import Sequence
from functools import cache

import numpy as np
import torch
import torch.nn.functional as F

from tpcli.model.devices import batch_size
from tpcli.model.pretrained import MINILM, load_pretrained

WIDTH = 384
MOST_TOKENS = 64  # of one sentence


class SentenceEncoder:
    def __init__(self, device: torch.device) -> None:
        from transformers import BertModel, BertTokenizerFast

        self._tokenizer, self._model = load_pretrained(MINILM, BertTokenizerFast, BertModel)
        self._model.to(device)

    @torch.inference_mode()
    def __call__(self, sentences: Sequence[str]) -> np.ndarray:
        """float32 [sentences, WIDTH], with rows of unit length. For a longer text, add up those of its sentences."""
        embeddings, device = np.zeros((len(sentences), WIDTH), np.float32), self._model.device
        if not sentences:
            return embeddings
        tokens = self._tokenizer(list(sentences), truncation=True, max_length=MOST_TOKENS)["input_ids"]
        by_length, size = np.argsort([len(row) for row in tokens]), batch_size(16, device)  # so that little is padding
        for rows in np.split(by_length, range(size, len(tokens), size)):
            batch = self._tokenizer.pad({"input_ids": [tokens[row] for row in rows]}, return_tensors="pt").to(device)
            states = self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            embeddings[rows] = F.normalize(states.sum(1)).cpu().numpy()
        return embeddings


@cache
def load_sentence_encoder(device: torch.device) -> SentenceEncoder:
    return SentenceEncoder(device)
