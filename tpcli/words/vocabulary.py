"""Telling a transcript's language, and its topic words from its small ones."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import stopwordsiso

# Japanese is divided where its script changes. Elsewhere a word may hold marks, as "C++", "node.js" and "don't" do.
TOKEN = re.compile(
    r"[\u3040-\u309f]+|[\u30a1-\u30fa\u30fc]+|[\u4e00-\u9fff々]+"
    r"|(?:[^\W\u3040-\u9fff]|[\u0300-\u036f\u0900-\u0963\u0980-\u0eff]|(?<=\w)['\u2019.-](?=[^\W\u3040-\u9fff]))+(?:\+\+|#)?"
)
HIRAGANA = re.compile(r"[\u3040-\u309f]")
HAN = re.compile(r"[\u4e00-\u9fff]")

# The published English list holds words such as "test", "system" and "value", which name topics. These never do.
ENGLISH_SMALL_WORDS = """
a able about above absolutely across actually after again against ago ah all almost along already alright also although
always am amazing among an and another any anybody anymore anyone anything anyway are around as ask asked at away
awesome back based basically be became because become becomes been before behind being believe below best better between
big bit both bunch but by call called came can cannot certain come comes coming cool could couple course cuz did
different discuss do does doing done down during each either else enough especially etc even ever every everybody
everyone everything excited explain far feel feels few find first five folks for found four from further gave get gets
getting give given gives giving go goes going gone gonna good got gotta great guess guy guys had happen happened
happening happens has have having he hello her here hey hi him his hmm how however huge i if important in inside instead
interested interesting into is it its itself just keep kind kinda kinds knew know knows last later least less let lets
like likely little look looked looking looks lot lots made make makes making many may maybe me mean means mention
mentioned might mm mm-hmm more most move moving much must my myself need needed needs never next nice no none nor not
nothing now of off often oh ok okay on once one ones only onto or other others our ourselves out over own particular
people per perhaps please pretty put quite rather really remember right said same saw say saying says second see seem
seems seen several shall she should show showed shows since so some somebody somehow someone something sometimes
somewhere soon sorry sort sorts start started still stuff such super sure take taken takes taking talk talked talking
tell than thank thanks that the their them themselves then there these they thing things think thinking thinks this
those though thought three through thus to today together told too took toward towards tried try trying turn turns two
uh uh-huh um under understand unless until up upon us use used uses using very via wanna want wanted wants was way ways
we welcome well went were what whatever when whenever where whether which while who whole whom whose why will with
within without wonder would wow yeah yep yes yet you your yourself
"""
ENGLISH_CONTRACTION = re.compile(r".*(?:n't|'re|'ve|'ll|'d|'m)|.{4,}(?<!mi|pp|mb|po)ly")  # and adverbs


class Word(NamedTuple):
    text: str
    start: int  # in its sentence
    small: bool  # such as "the" and "okay", with which no title starts or ends
    common: bool  # on its language's list of stop words


def language_of(texts: Sequence[str]) -> str:
    """An ISO 639-1 code: that of the language whose stop words make up the most of the texts."""
    text = " ".join(texts).lower()
    if len(HAN.findall(text)) + (kana := len(HIRAGANA.findall(text))) > len(text) / 10:
        return "ja" if kana > len(text) / 20 else "zh"
    counts = Counter(TOKEN.findall(text)).most_common(200)

    def share(language: str) -> int:
        listed = stopwordsiso.stopwords(language)
        return sum(count for word, count in counts if word in listed)

    return max(["en", *sorted(stopwordsiso.langs())], key=share)


class Vocabulary:
    def __init__(self, language: str) -> None:
        self.language, self._common = language, stopwordsiso.stopwords(language)
        self._small = set(ENGLISH_SMALL_WORDS.split()) | (set() if language == "en" else self._common)
        self._token = TOKEN
        if language == "zh":  # which is divided at its stop words
            listed = "|".join(sorted(filter(HAN.match, self._common), key=lambda word: (-len(word), word)))
            self._token = re.compile(rf"{listed}|(?:(?!{listed}){HAN.pattern})+|{TOKEN.pattern}")

    def words(self, sentence: str) -> list[Word]:
        return [self._word(match[0], match.start()) for match in self._token.finditer(sentence)]

    def _word(self, text: str, start: int) -> Word:
        plain = text.lower().replace("\u2019", "'").removesuffix("'s")
        is_small = plain in self._small or len(plain) == 1 or not any(map(str.isalpha, plain)) or HIRAGANA.match(plain)
        is_contraction = self.language == "en" and ENGLISH_CONTRACTION.fullmatch(plain)
        return Word(text, start, bool(is_small or is_contraction), plain in self._common)
