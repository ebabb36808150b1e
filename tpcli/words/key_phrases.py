"""Titling each part of a talk with a phrase or two that is said in it.

Each word gets the odds that a publisher would put it in the title. The title is then the well-formed phrase, or pair
of phrases, that is expected to share the most words with such a title.
"""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations
from typing import NamedTuple

from tpcli.words.vocabulary import Vocabulary, Word, language_of

STEM = 5  # letters
LONGEST_PHRASE, LONGEST_TITLE = 4, 60  # words; characters
USUAL_TITLE = 3  # topic words
PAIR_SHARE = 0.8  # of its expected overlap that a pair of phrases counts for, as one phrase reads better
LINKS = frozenset({"of", "and", "de", "du", "des", "del", "di", "da", "von", "und", "et", "y", "の", "的"})
BEFORE_NOUNS = frozenset({"the", "a", "an", "of", "about", "for", "with", "on", "in", "your", "our", "my", "called"})
BEFORE_VERBS = frozenset({"to", "i", "you", "we", "they", "he", "she", "it", "can", "will", "would", "don't", "just"})
AFTER_VERBS = frozenset({"the", "a", "an", "your", "our", "my", "its", "them", "us", "me"})
ANNOUNCING = frozenset({"about", "called", "discuss", "next", "topic", "what", "what's", "über", "thema", "sobre"})
CONJUNCTIONS = {
    "en": " and ",
    "de": " und ",
    "fr": " et ",
    "es": " y ",
    "it": " e ",
    "pt": " e ",
    "ja": "と",
    "zh": "与",
}


class Evidence(NamedTuple):
    """What speaks for a word in one part. The same fields hold the weights of a logistic regression."""

    bias: float
    frequency: float  # the logarithm of its uses in the part
    earliness: float  # of its first use
    opening: float  # its uses near the part's start
    length: float
    capitalised: float  # the share of its uses within sentences
    noun: float  # the share of its uses after a word such as "the"
    verb: float  # and after one such as "we"
    common: float
    announced: float  # whether it follows a word such as "about", near the start


WEIGHTS = Evidence(-3.98, 1.0, 0.78, 1.08, 0.36, 0.82, 0.28, -1.07, -0.49, 0.76)  # from benchmarks/title_weights.py

Stems = tuple[str, ...]


class Phrase(NamedTuple):
    text: str
    odds: dict[str, float]  # of its topic words, by their stems
    quality: float  # from 0 to 1: how surely it stands on its own


def key_phrase_titles(parts: Sequence[Sequence[str]], wanted: Iterable[int], taken: Iterable[str]) -> dict[int, str]:
    """A title for each wanted part's sentences, unlike the others and those `taken`, if it has words for one."""
    talk, titles = Talk(parts), {}
    used = {frozenset(talk.topic_stems(title)) for title in taken}
    for number in wanted:
        options = sorted(_options(talk.phrases(number), talk.conjunction), reverse=True)
        if title := next((text for _, text in options if frozenset(talk.topic_stems(text)) not in used), None):
            used.add(frozenset(talk.topic_stems(title)))
            titles[number] = title[0].upper() + title[1:] if title.split()[0].islower() else title  # "iPhone" stays
    return titles


def _options(phrases: list[Phrase], conjunction: str | None) -> Iterator[tuple[float, str]]:
    def worth(*chosen: Phrase) -> float:
        odds = [odds for phrase in chosen for odds in phrase.odds.values()]
        return sum(sum(p.odds.values()) * p.quality for p in chosen) / (len(odds) + USUAL_TITLE)

    yield from ((worth(phrase), phrase.text) for phrase in phrases)
    if conjunction is None:
        return
    strongest = sorted(phrases, key=worth, reverse=True)[:12]
    for first, second in combinations(strongest, 2):
        text = first.text + conjunction + second.text
        if not first.odds.keys() & second.odds.keys() and len(text) <= LONGEST_TITLE and text.count(conjunction) == 1:
            yield PAIR_SHARE * worth(first, second), text


def _stem(word: Word) -> str:
    return word.text.lower().removesuffix("s")[:STEM]


class Talk:
    """How each word and phrase is used in the whole talk."""

    def __init__(self, parts: Sequence[Sequence[str]]) -> None:
        self._vocabulary = Vocabulary(language_of([sentence for part in parts for sentence in part]))
        self.conjunction = CONJUNCTIONS.get(self._vocabulary.language)
        self._parts = [[clause for sentence in part for clause in self._clauses(sentence)] for part in parts]
        self._uses: dict[str, Counter[str]] = defaultdict(Counter)  # by word, or by phrase
        for _, words in (clause for part in self._parts for clause in part):
            for first, last in _spans(words):
                uses, word = self._uses[_key(words[first:last])], words[first]
                before = words[first - 1].text.lower() if first else ""
                is_whole = (not first or words[first - 1].small) and (last == len(words) or words[last].small)
                uses.update(all=1, whole=is_whole, noun=before in BEFORE_NOUNS, verb=before in BEFORE_VERBS)
                uses.update(transitive=last < len(words) and words[last].text in AFTER_VERBS)
                uses.update(inner=first > 0, capitalised=first > 0 and not word.text.islower())

    def topic_stems(self, text: str) -> list[str]:
        return [_stem(word) for word in self._vocabulary.words(text) if not word.small]

    def evidence(self, number: int) -> dict[str, Evidence]:
        """For each topic word of a part, by its stem."""
        words = [word for _, clause in self._parts[number] for word in clause]
        places = defaultdict(list)
        for place, word in enumerate(words):
            if not word.small:
                places[_stem(word)].append(place)
        evidence = {}
        for stem, own in places.items():
            word = words[own[0]]
            uses = self._uses[_key([word])]
            leading = (other.text.lower() for at in own if at < 80 for other in words[max(0, at - 3) : at])
            evidence[stem] = Evidence(
                bias=1,
                frequency=math.log(len(own)),
                earliness=-math.log(1 + own[0] / 20),
                opening=math.log1p(sum(math.exp(-place / 80) for place in own)),
                length=min(len(word.text), 10) / 10,
                capitalised=uses["capitalised"] / (uses["inner"] + 0.5),
                noun=uses["noun"] / (uses["all"] + 1),
                verb=uses["verb"] / (uses["all"] + 1),
                common=word.common,
                announced=not ANNOUNCING.isdisjoint(leading),
            )
        return evidence

    def phrases(self, number: int) -> list[Phrase]:
        odds = {
            stem: 1 / (1 + math.exp(-sum(weight * value for weight, value in zip(WEIGHTS, evidence, strict=True))))
            for stem, evidence in self.evidence(number).items()
        }
        phrases: dict[str, Phrase] = {}
        for sentence, words in self._parts[number]:
            for first, last in _spans(words):
                own, key = words[first:last], _key(words[first:last])
                text = sentence[own[0].start : own[-1].start + len(own[-1].text)].removesuffix("'s")
                stems = [_stem(word) for word in own if not word.small]
                if (first or key not in phrases) and len(set(stems)) == len(stems) and len(text) <= LONGEST_TITLE:
                    text = text if first or self._is_name(own[0]) else text[0].lower() + text[1:]
                    phrases[key] = Phrase(text, {stem: odds[stem] for stem in stems}, self._quality(own))
        return list(phrases.values())

    def _is_name(self, word: Word) -> bool:
        return (
            self._uses[_key([word])]["capitalised"] > 0
            or not word.text[1:].islower()
            or self._vocabulary.language == "de"
        )

    def _quality(self, words: Sequence[Word]) -> float:
        """A phrase stands on its own if it recurs, between small words, and as nouns do."""
        uses, ends = self._uses[_key(words)], [self._uses[_key([word])] for word in (words[0], words[-1])]
        quality = ((uses["whole"] + 0.2) / (uses["all"] + 0.4)) ** 0.25
        if len(words) == 1:
            quality *= 0.7 if words[0].common else 0.85  # one word says little
        elif uses["all"] == 1:
            quality *= 0.85 ** (len(words) - 1)
        if self._vocabulary.language in ("en", "de") and not (uses["noun"] or ends[1]["capitalised"]):
            quality *= 0.75
        for end in ends:
            quality *= 1 - 0.5 * max(end["verb"], end["transitive"]) / (end["all"] + 0.5)
        return quality * (0.6 if words[-1].text.endswith("ed") else 1)

    def _clauses(self, sentence: str) -> Iterator[tuple[str, list[Word]]]:
        """The runs of words between punctuation, each with its sentence."""
        run: list[Word] = []
        for word in self._vocabulary.words(sentence):
            if run and sentence[run[-1].start + len(run[-1].text) : word.start].strip():
                yield sentence, run
                run = []
            run.append(word)
        yield sentence, run


def _spans(words: Sequence[Word]) -> Iterator[tuple[int, int]]:
    """Runs that start and end with a topic word, and hold no small word but a link such as "of"."""
    for first in (place for place, word in enumerate(words) if not word.small):
        for last, word in enumerate(words[first : first + LONGEST_PHRASE], first + 1):
            if not word.small:
                yield first, last
            elif word.text not in LINKS:
                break


def _key(words: Sequence[Word]) -> str:
    return " ".join(word.text.lower().removesuffix("s") for word in words)
