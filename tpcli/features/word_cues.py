"""What the words say of each cut: how likely the talk is to turn to a new subject there."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from tpcli.core.transcript import Caption
from tpcli.features.extractors import open_stream
from tpcli.model.zoo import find_model, load_model
from tpcli.words.sentences import split_sentences

CHAPTER_MODEL = "chapter-v1"  # the scene model's weights depend on this one's scores
WORD_COLUMNS = 1
FEWEST_SENTENCES = 3
NEAR, LONGEST_PAUSE = 4.0, 10.0  # seconds from a sentence's start to the cut that stands for it; of a pause before it


class Speech(NamedTuple):
    openings: np.ndarray  # [sentences, 2]: the start of the pause before each, and its own, in seconds
    chapter_scores: np.ndarray  # [sentences], in deviations from the film's mean


@torch.no_grad()
def score_speech(captions: Sequence[Caption], device: torch.device) -> Speech | None:
    """The chapter model is shown the words alone, since the scene model has the picture and the sound already."""
    # Late, so that a film with no words does not wait for scipy.
    from tpcli.features.sentence_cues import PictureAndSound

    if len(sentences := split_sentences(captions)) < FEWEST_SENTENCES:
        return None
    detector = load_model(find_model(CHAPTER_MODEL)).to(device)
    logits = detector.backbone.encode(open_stream(detector, None).rows(sentences, PictureAndSound())).coherence.cpu()
    starts, ends = np.array([(sentence.start, sentence.end) for sentence in sentences]).T
    openings = np.column_stack([np.append(0, ends[:-1]).clip(starts - LONGEST_PAUSE, starts), starts])
    return Speech(openings, ((logits - logits.mean()) / (logits.std() + 1e-6)).numpy())


def word_cues(speech: Speech | None, seconds: Tensor) -> Tensor:
    """[shots, WORD_COLUMNS] from the shots' lengths: the best chapter score of the sentences whose nearest cut this is.

    The film's mean is taken off, so that words move its scenes and do not add to them. With no words, all are zero.
    """
    if speech is None or len(seconds) < 2:
        return torch.zeros(len(seconds), WORD_COLUMNS)
    cuts, scores = (seconds.double().cumsum(0) - seconds).numpy(), np.full(len(seconds), np.nan)
    for (pause, start), score in zip(speech.openings, speech.chapter_scores, strict=True):
        distances = np.maximum(pause - cuts, cuts - start).clip(0)
        if distances[nearest := distances.argmin()] < NEAR:
            scores[nearest] = np.fmax(scores[nearest], score)
    scores = np.nan_to_num(scores)
    return torch.from_numpy(scores - scores[1:].mean()).float()[:, None]
