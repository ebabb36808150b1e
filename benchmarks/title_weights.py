"""Fit the weights in tpcli/words/key_phrases.py: the odds that a word of a chapter is in its publisher's title.

    python benchmarks/title_weights.py ../shared/data/chapters/{bitcoin-podcasts,lex-fridman}.jsonl

Neither of these channels is ever scored. Starts are moved by a few seconds at random, as found ones are off by that.
"""

import json
import sys
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path

import numpy as np
from scipy.optimize import minimize

from tpcli.core.transcript import Caption
from tpcli.words.key_phrases import Evidence, Talk
from tpcli.words.sentences import split_sentences

JITTER = 4  # seconds


def labelled_words(video: dict, random: np.random.Generator) -> Iterator[tuple[Evidence, bool]]:
    lines = pairwise([*video["lines"], [video["seconds"]]])
    sentences = split_sentences([Caption(start, end or after[0], text) for (start, end, text), after in lines])
    times, chapters = np.array([sentence.start for sentence in sentences]), video["chapters"][1:]
    edges = [0, *(np.abs(times - random.normal(start, JITTER)).argmin() for start, _ in chapters), len(times)]
    talk = Talk([[sentence.text for sentence in sentences[first:last]] for first, last in pairwise(edges)])
    for number, (_, title) in enumerate(chapters, 1):
        stems = talk.topic_stems(title)
        yield from ((evidence, stem in stems) for stem, evidence in talk.evidence(number).items())


def main(files: list[Path]) -> None:
    random = np.random.default_rng(0)
    videos = (json.loads(line) for file in files for line in file.read_bytes().splitlines())
    pairs = [pair for video in videos for pair in labelled_words(video, random)]
    rows, labels = (np.array(column, float) for column in zip(*pairs, strict=True))

    def loss(weights: np.ndarray) -> float:
        return (np.logaddexp(0, logits := rows @ weights) - labels * logits).sum() + weights[1:] @ weights[1:] / 2

    print(Evidence(*minimize(loss, np.zeros(rows.shape[1]), method="L-BFGS-B").x.round(2).tolist()))


if __name__ == "__main__":
    main([Path(name) for name in sys.argv[1:]])
