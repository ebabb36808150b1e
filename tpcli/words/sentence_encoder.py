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
        by_length = np.argsort([len(sentence) for sentence in sentences])  # so that little is padding
        size = batch_size(16, device)
        for rows in np.split(by_length, range(size, len(sentences), size)):
            texts = [sentences[row] for row in rows]  # a batch at a time, as the tokenizer takes 25 kB for each
            batch = self._tokenizer(texts, truncation=True, max_length=MOST_TOKENS, padding=True, return_tensors="pt")
            batch = batch.to(device)
            states = self._model(**batch).last_hidden_state * batch["attention_mask"][..., None]
            embeddings[rows] = F.normalize(states.sum(1)).cpu().numpy()
        return embeddings


@cache
def load_sentence_encoder(device: torch.device) -> SentenceEncoder:
    return SentenceEncoder(device)
