"""Finding chapters: the chapter model runs along the sentences, once the shots are known."""

import math
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
from torch import Tensor

from tpcli.core.record import SHORTEST_CHAPTER, Boundary, Coherence, Level, Record
from tpcli.core.times import Ruler
from tpcli.detection.windows import LOWEST_SCORE, Detection, Proposal
from tpcli.editing.selection import Picker
from tpcli.features.extractors import open_stream
from tpcli.features.sentence_cues import PictureAndSound
from tpcli.model.detector import Detector
from tpcli.video.audio import SAMPLE_RATE
from tpcli.words.sentences import Sentence

SNAP, LONGEST_PAUSE = 3.0, 10.0  # seconds from a sentence's start to a cut that it moves to; the same across a pause
SHORTEST_SLIDE, TITLE_CARD = 3.0, (1.0, 10.0)  # seconds
SHORTEST_SILENCE, QUIET = 0.5, 0.05  # seconds; of the amplitude of loud speech
LOUDNESS_STEP = SAMPLE_RATE // 20


def usual_count(seconds: float) -> int:
    """About as many chapters as publishers give a video of this length: 6 for ten minutes, and 14 for an hour."""
    return max(3, round(1.8 * math.sqrt(seconds / 60)))


def pick_chapters(times: Sequence[float], scores: Sequence[float], part: tuple[float, float], count: int) -> list[int]:
    """Which of these ascending times divide the seconds of `part` into `count` chapters, as `--count` would."""
    edges = [part[0], *times, part[1]]
    ends = np.maximum(np.searchsorted(edges, np.add(edges, SHORTEST_CHAPTER)), np.arange(len(edges)) + 1)
    picker = Picker(list(range(len(edges))), edges, [0, *scores, 0], ends.tolist(), "chapter")
    return [place - 1 for place in picker.pick([(0, len(edges) - 1)], count)]


def sentence_scores(proposals: Iterable[Proposal], coherence: Sequence[float]) -> list[float]:
    """A sentence with no proposal ranks below all that have one."""
    proposed = {round(proposal.position): proposal.score for proposal in proposals}
    return [round(proposed.get(number, LOWEST_SCORE * own), 4) for number, own in enumerate(coherence)]


def chapter_rows(
    detector: Detector, record: Record, ruler: Ruler, sentences: Sequence[Sentence], sound: Iterable[np.ndarray]
) -> Tensor:
    """`record` has the shots and the content, unless it is of an audio file."""
    cuts, content = [cut.time for cut in _cuts(record)], record.content
    stills, blanks = (
        [(ruler.time(start), ruler.time(end)) for start, end in runs if start]
        for runs in ((content.static, content.blank) if content else ((), ()))
    )
    starts = [sentence.start for sentence in sentences]

    def is_silent(start: float, end: float) -> bool:
        near = sentences[max(0, bisect_right(starts, start) - 1) : bisect_left(starts, end)]
        return sum(max(0, min(end, s.end) - max(start, s.start)) for s in near) < (end - start) / 2

    cards = [(start, end) for start, end in stills if TITLE_CARD[0] <= end - start <= TITLE_CARD[1]]
    seen = PictureAndSound(
        cuts,
        slides=[start for start, end in stills if end - start >= SHORTEST_SLIDE],
        title_cards=sorted(end for start, end in (*cards, *blanks) if is_silent(start, end)),
        silences=_silences(sound),
    )
    return open_stream(detector, None).rows(sentences, seen)


def find_chapters(
    detector: Detector,
    threshold: float | None,
    record: Record,
    ruler: Ruler,
    part: tuple[float, float],
    sentences: Sequence[Sentence],
    sound: Iterable[np.ndarray],
) -> Level:
    """Every sentence's start is a candidate. Without a threshold, the length of `part` decides how many are kept."""
    detection, cuts = Detection(detector), _cuts(record)
    scores = sentence_scores(
        detection.run(chapter_rows(detector, record, ruler, sentences, sound)), detection.coherence
    )
    frames = [min(ruler.within(0, float(sentence.start)), ruler.video.frames - 1) for sentence in sentences]
    by_frame: dict[int, Boundary] = {}
    for number in sorted(range(1, len(sentences)), key=scores.__getitem__):  # so that the stronger takes a cut
        frame, cut = frames[number], _nearby_cut(cuts, sentences[number - 1].end, sentences[number].start)
        boundary = cut or Boundary(frame, round(ruler.time(frame), 6), 0, "change", (frame, frame))
        if part[0] < boundary.time < part[1]:
            by_frame[boundary.frame] = replace(boundary, score=scores[number])
    found = [boundary for _, boundary in sorted(by_frame.items())]
    if threshold is None:
        count = usual_count(part[1] - part[0])
        kept = [found[place] for place in pick_chapters([b.time for b in found], [b.score for b in found], part, count)]
        threshold = min((boundary.score for boundary in kept), default=detector.preset.threshold)
    else:
        kept = [boundary for boundary in found if boundary.score >= threshold]
    coherence = Coherence(array("q", frames), array("d", map(ruler.time, frames)), detection.coherence)
    candidates = tuple(boundary for boundary in found if boundary not in kept)
    return Level(detector.name, threshold, tuple(kept), candidates=candidates, coherence=coherence)


def _cuts(record: Record) -> tuple[Boundary, ...]:
    return record.levels["shot"].boundaries if "shot" in record.levels else ()


def _nearby_cut(cuts: Sequence[Boundary], pause: float, start: float) -> Boundary | None:
    """The first cut in the pause before a sentence, so that a title card opens its chapter, or else the nearest."""
    first = bisect_left(cuts, start - LONGEST_PAUSE, key=lambda cut: cut.time)
    near = cuts[first : bisect_right(cuts, start + SNAP, key=lambda cut: cut.time)]
    if in_pause := [cut for cut in near if pause - 0.25 <= cut.time <= start]:
        return in_pause[0]
    return min((cut for cut in near if cut.time >= start - SNAP), key=lambda cut: abs(cut.time - start), default=None)


def _silences(sound: Iterable[np.ndarray]) -> list[tuple[float, float]]:
    loudness, rest = array("f"), np.zeros(0, np.float32)
    for piece in sound:
        samples = np.concatenate([rest, piece])
        whole, rest = np.split(samples, [len(samples) - len(samples) % LOUDNESS_STEP])
        loudness.extend(whole.reshape(-1, LOUDNESS_STEP).std(1).tolist())
    if not loudness:
        return []
    is_quiet = np.asarray(loudness) < QUIET * np.percentile(loudness, 90)
    edges = np.flatnonzero(np.diff(is_quiet, prepend=False, append=False)) * LOUDNESS_STEP / SAMPLE_RATE
    return [(start, end) for start, end in edges.reshape(-1, 2).tolist() if end - start >= SHORTEST_SILENCE]
