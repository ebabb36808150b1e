"""Dividing captions into sentences, so that it matters little where a subtitler broke the lines."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tpcli.core.transcript import Caption

SHORTEST = 4.0  # seconds; a shorter sentence, such as "Okay.", is joined to the next
LONGEST = 20.0  # seconds; a longer one, as in captions with no punctuation, is divided
PIECE = 8.0  # seconds in each of its pieces
BREAK = 2.0  # seconds between captions that end a sentence, whatever its punctuation
SLOWEST = 0.25  # seconds for a character; a caption that stands longer is followed by silence

# A full stop after a lone capital or a short title, as in "J. S. Bach" and "Dr. Who", ends nothing.
SENTENCE_END = re.compile(r"""(?:(?<!\b[A-Z])(?<!\b[DMS][rst])(?<!\bMrs)\.|[!?…؟।])["'”»)]*\s+|[。！？]\s*""")  # noqa: RUF001
SOUND = re.compile(r"\[[^\]]*\]|^\([^)]*\)$|[♪♫]|>>")  # "[Music]", "(applause)", and the mark of a new speaker
WORD_START = re.compile(r"(?<=\s)\S|[\u0e00-\u0eff\u3040-\u9fff]")  # Thai, Lao, Japanese and Chinese have no spaces


class Sentence(NamedTuple):
    start: float
    end: float
    text: str


def split_sentences(captions: Sequence[Caption]) -> list[Sentence]:
    """A caption's time is shared evenly among its characters. Notes of sounds are left out."""
    captions = [c._replace(text=text) for c in captions if (text := " ".join(SOUND.sub("", c.text).split()))]
    if not captions:
        return []
    text = " ".join(caption.text for caption in captions)
    times = np.concatenate([_character_times(caption) for caption in captions])[: len(text)]
    times = np.maximum.accumulate(times)  # captions may overlap
    ends = {match.end() for match in SENTENCE_END.finditer(text)} | set(np.flatnonzero(np.diff(times) > BREAK) + 1)
    edges = [0, *sorted(int(end) for end in ends if 0 < end < len(text)), len(text)]
    starts = [0]
    for first, last in pairwise(edges):
        for start in _pieces(text, times, first, last):
            if times[start] - times[starts[-1]] >= SHORTEST:
                starts.append(start)
    return [
        Sentence(float(times[first]), float(times[last - 1]), text[first:last].strip())
        for first, last in pairwise([*starts, len(text)])
    ]


def _character_times(caption: Caption) -> np.ndarray:
    """The last is that of the space after the caption."""
    end = min(caption.end, caption.start + 1 + SLOWEST * len(caption.text))
    return np.linspace(caption.start, end, len(caption.text) + 1)


def _pieces(text: str, times: np.ndarray, first: int, last: int) -> Iterator[int]:
    yield first
    seconds = times[last - 1] - times[first]
    words = np.array([match.start() for match in WORD_START.finditer(text, first, last)], int)
    if seconds > LONGEST and len(words):
        for time in np.linspace(times[first], times[last - 1], round(seconds / PIECE) + 1)[1:-1]:
            yield int(words[np.abs(times[words] - time).argmin()])
