"""`sentence-cues/1`: a row for each sentence, of how the talk changes there and of the words that it opens with."""

import re
import zlib
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from scipy import sparse
from torch import Tensor

from tpcli.features.streams import Setup
from tpcli.model.opening_words import PHRASE_BUCKETS, PHRASE_COLUMNS
from tpcli.words.sentence_encoder import load_sentence_encoder
from tpcli.words.sentences import Sentence

TERM = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]{1,2}|\w+(?:'\w+)?")  # pairs of characters, in scripts with no spaces
PHRASE_WORD = re.compile(r"[\u3040-\u9fff]|\w+(?:'\w+)?|\?")
STEM = 6  # letters
OPENING = 20  # words
BEFORE, AFTER = 4.0, 2.5  # seconds around a sentence's start in which a change of picture belongs to it
USUAL = 15  # sentences on each side, against which a change of picture counts as rare


class PictureAndSound(NamedTuple):
    """When things happen, in seconds and in order. All are empty for a transcript alone."""

    cuts: Sequence[float] = ()
    slides: Sequence[float] = ()  # a picture appears that then stands still
    title_cards: Sequence[float] = ()  # the same, or a blank screen, while nobody speaks
    silences: Sequence[tuple[float, float]] = ()


class SentenceCues:
    def __init__(self, setup: Setup) -> None:
        self._device = setup.detector.device

    def rows(self, sentences: Sequence[Sentence], seen: PictureAndSound) -> Tensor:
        return _rows(sentences, seen, load_sentence_encoder(self._device)([sentence.text for sentence in sentences]))


def _rows(sentences: Sequence[Sentence], seen: PictureAndSound, embeddings: np.ndarray) -> Tensor:
    """[sentences, columns]: the phrases and the embedding for `OpeningWords`, then the cues for the network."""
    texts = [sentence.text.lower().replace("\u2019", "'") for sentence in sentences]
    embeddings = embeddings - embeddings.mean(0)  # what the whole video is about tells no part from another
    terms, starts = _weighted_terms(texts), np.array([sentence.start for sentence in sentences])
    views, remaining = [_unit_rows(terms), _unit_rows(embeddings)], sentences[-1].end - starts
    relative = [
        *(likeness for view in views for reach in (2, 8, 24) for likeness in _likeness(view, reach)),
        *(novelty for reach in (12, 40) for novelty in _terms_begun_and_ended(terms, reach)),
        *(_change(view, reach) for view in views for reach in (2, 32)),
        np.log1p(terms.getnnz(1)),
    ]
    cues = [
        *map(_standardised, relative),
        *(np.exp(-(starts - starts[0]) / scale) for scale in (20, 120)),
        *(np.exp(-remaining / scale) for scale in (15, 90)),
        np.array(["?" in text for text in texts]),
        # From here on, the cues also go to the backbone's linear model.
        *(_standardised(_change(view, reach)) for view in views for reach in (4, 8, 16)),
        np.log1p(_pauses(sentences, seen.silences)),
        *(_surprise(starts, times) for times in (seen.cuts, seen.slides, seen.title_cards)),
    ]
    phrases = np.array([_phrase_numbers(text) for text in texts])
    return torch.from_numpy(np.column_stack([phrases, embeddings, *cues]).astype(np.float32))


def _phrase_numbers(text: str) -> list[int]:
    """The runs of one to three of its first words, each hashed to a number above 0, and padded with 0."""
    words = ["^", *PHRASE_WORD.findall(text)[:OPENING]]
    phrases = {" ".join(words[at : at + size]) for size in (1, 2, 3) for at in range(len(words) - size + 1)}
    numbers = sorted({1 + zlib.crc32(phrase.encode(errors="replace")) % (PHRASE_BUCKETS - 1) for phrase in phrases})
    return numbers + [0] * (PHRASE_COLUMNS - len(numbers))


def _weighted_terms(texts: Sequence[str]) -> sparse.csr_matrix:
    """[sentences, terms]: where a sentence has a term, its inverse document frequency among these sentences."""
    columns: dict[str, int] = {}
    pairs = [(row, term[:STEM]) for row, text in enumerate(texts) for term in TERM.findall(text)]
    places = np.array([(row, columns.setdefault(term, len(columns))) for row, term in dict.fromkeys(pairs)], int)
    rows, terms = places.reshape(-1, 2).T
    weights = np.log(len(texts) / np.bincount(terms)[terms])
    return sparse.csr_matrix((weights, (rows, terms)), shape=(len(texts), len(columns) + 1))


def _summed(rows: Any, offsets: range) -> Any:
    """For each row, the sum of those at these offsets from it. Rows are an array or a sparse matrix, here and below."""
    count = rows.shape[0]
    inside = [offset for offset in offsets if abs(offset) < count]
    return sparse.diags([1.0] * len(inside), inside, (count, count), "csr") @ rows if inside else rows * 0


def _dot(a: Any, b: Any) -> np.ndarray:
    return np.asarray((a.multiply(b) if sparse.issparse(a) else a * b).sum(1)).ravel()


def _unit_rows(rows: Any) -> Any:
    return sparse.diags(1 / (np.sqrt(_dot(rows, rows)) + 1e-9)) @ rows


def _change(rows: Any, reach: int) -> np.ndarray:
    """The cosine distance between so many sentences before each start and as many after it."""
    change = 1 - _dot(*(_unit_rows(_summed(rows, side)) for side in (range(-reach, 0), range(reach))))
    change[0] = np.median(change)
    return change


def _likeness(rows: Any, reach: int) -> Iterator[np.ndarray]:
    """Of each sentence to those before it, and to those after it."""
    for side in (range(-reach, 0), range(1, reach + 1)):
        yield _dot(rows, _summed(rows, side)) / _summed(np.ones(rows.shape[0]), side).clip(1)


def _terms_begun_and_ended(terms: sparse.csr_matrix, reach: int) -> Iterator[np.ndarray]:
    """How many of a sentence's terms recur only after it, and how many only before it."""
    before, after = (_summed(terms.sign(), side) for side in (range(-reach, 0), range(1, reach + 1)))
    for lacking, recurring in ((before, after), (after, before)):
        yield np.sqrt(_dot(terms - terms.multiply(lacking.sign()), recurring.log1p()))


def _standardised(cue: np.ndarray) -> np.ndarray:
    return (cue - cue.mean()) / (cue.std() + 1e-6)


def _pauses(sentences: Sequence[Sentence], silences: Sequence[tuple[float, float]]) -> np.ndarray:
    """The seconds before each sentence, up to 10, by its captions or by a silence that ends near its start."""
    starts, ends = np.array([sentence[:2] for sentence in sentences]).T
    pauses = np.append(0, starts[1:] - ends[:-1])
    for start, end in silences:
        nearest = np.abs(starts - end).argmin()
        if nearest and abs(starts[nearest] - end) <= AFTER:
            pauses[nearest] = max(pauses[nearest], end - start)
    return pauses.clip(0, 10)


def _surprise(starts: np.ndarray, times: Sequence[float]) -> np.ndarray:
    """Where one of these times lies at a sentence's start: how rare that is nearby. One cut among many says little."""
    found = np.searchsorted(times, starts + AFTER) > np.searchsorted(times, starts - BEFORE)
    nearby = range(-USUAL, USUAL + 1)
    share = _summed(found * 1.0, nearby) / _summed(np.ones(len(starts)), nearby)
    return -np.log(np.where(found, share, 1))
