"""Running each level's detector along one stream of frames, and nesting what they find."""

from array import array
from bisect import bisect
from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np
import torch

from tpcli.core.errors import ModelError
from tpcli.core.record import SAME_EVENT, WEAKEST_CANDIDATE, Boundary, Coherence, Level
from tpcli.core.transcript import Caption
from tpcli.detection.suppression import suppress
from tpcli.detection.windows import LOWEST_SCORE, Detection, Proposal, distinct, span
from tpcli.features.encoder import ImageEncoder
from tpcli.features.extractors import extractor_of, open_stream
from tpcli.features.shot_similarity import GRADUAL_FRAMES
from tpcli.features.streams import FrameStream, ShotList, ShotStream
from tpcli.features.word_cues import score_speech
from tpcli.model.detector import Detector
from tpcli.video.frames import Frame
from tpcli.video.timeline import Timeline


class Finder:
    """A detector on the stream of its rows."""

    def __init__(self, detector: Detector, threshold: float, encoder: ImageEncoder | None) -> None:
        self.detector, self.threshold = detector, threshold
        self.stream: FrameStream = open_stream(detector, encoder)
        self.detection = Detection(detector)
        self._found: list[Proposal] = []

    def push(self, frames: list[Frame]) -> list[Proposal]:
        """Return the new proposals that reach the threshold. No frames means that the video has ended."""
        new = self.detection.push(*self.stream.push(frames), last=not frames)
        self._found += [p for p in new if p.score >= min(self.threshold, WEAKEST_CANDIDATE)]
        return [p for p in new if p.score >= self.threshold]

    def _level(self, kept: Sequence[Boundary], candidates: Sequence[Boundary], timeline: Timeline) -> Level:
        frames = (self.stream.places(len(timeline)) + 0.5).astype(int).tolist()
        coherence = _coherence(frames, self.detection.coherence, timeline)
        return Level(self.detector.name, self.threshold, tuple(kept), candidates=tuple(candidates), coherence=coherence)


class ShotFinder(Finder):
    def level(self, timeline: Timeline) -> Level:
        proposals = distinct(self._found, len(timeline))
        kept = [self._boundary(p, timeline) for p in proposals if p.score >= self.threshold]
        candidates = [self._boundary(p, timeline) for p in proposals if p.score < self.threshold]
        return self._level(kept, candidates, timeline)

    def _boundary(self, proposal: Proposal, timeline: Timeline) -> Boundary:
        start, end = span(proposal)
        frame, kinds = (start + end) // 2, self.detector.preset.kinds or ("cut",)
        overhang = max(0, -start, end - len(timeline))  # trimmed from both ends, so that `frame` stays the middle
        extent = (start + overhang, max(end - overhang, frame))
        return Boundary(frame, timeline.time(frame), round(proposal.score, 4), kinds[proposal.kind], extent)


class EventFinder(Finder):
    def level(self, timeline: Timeline, shots: Sequence[Boundary]) -> Level:
        """Every shot boundary, and the changes found inside shots."""
        found, places = list(shots), self.stream.places(len(timeline))
        positions, weak = np.arange(len(places)), set()
        for proposal in sorted(self._found, key=lambda p: -p.score):
            if not 1 <= proposal.position < len(places) - 0.5:
                continue
            frame = int(np.interp(proposal.position, positions, places) + 0.5)
            time, place = timeline.time(frame), bisect(found, frame, key=lambda b: b.frame)
            spans = [[timeline.time(edge) for edge in near.span] for near in found[max(place - 1, 0) : place + 1]]
            if not any(start - SAME_EVENT < time < end + SAME_EVENT for start, end in spans):
                found.insert(place, Boundary(frame, time, round(proposal.score, 4), "change", (frame, frame)))
                if proposal.score < self.threshold:
                    weak.add(frame)
        return self._level([b for b in found if b.frame not in weak], [b for b in found if b.frame in weak], timeline)


class SceneFinder:
    def __init__(
        self, detector: Detector, threshold: float, encoder: ImageEncoder | None, captions: Sequence[Caption] = ()
    ) -> None:
        """The captions' times count from the first frame that will be pushed."""
        self.detector, self.threshold = detector, threshold
        self.stream: ShotStream = open_stream(detector, encoder)
        try:
            follows_words = captions and extractor_of(detector.preset).words
            self.speech = score_speech(captions, detector.device) if follows_words else None
        except ModelError as error:
            raise ModelError(f"{error}; or give --subtitles none, to find scenes without the words") from error

    def push(self, frames: list[Frame], shots: list[Proposal], settled: int) -> None:
        """`shots` are the shot boundaries newly found. No other will come before frame `settled`."""
        self.stream.push(frames, [span(proposal) for proposal in shots], settled)

    def shot_list(self, timeline: Timeline, shots: Sequence[Boundary]) -> ShotList:
        edges = [0, *(boundary.frame for boundary in shots), len(timeline)]
        gradual = [False, *(boundary.span[1] - boundary.span[0] >= GRADUAL_FRAMES for boundary in shots)]
        fades = [False, *(boundary.kind == "fade" for boundary in shots)]
        times = [timeline.time(edge) for edge in edges]
        return ShotList(edges, times, torch.tensor(gradual), torch.tensor(fades), self.speech)

    def level(self, timeline: Timeline, shots: Sequence[Boundary]) -> Level:
        """The shot boundaries that also start a scene, with the scene model's scores."""
        listed = self.shot_list(timeline, shots)
        rows = self.stream.rows(listed)
        detection, count = Detection(self.detector), len(shots) + 1
        by_shot = distinct([p._replace(position=p.position * count / len(rows)) for p in detection.run(rows)], count)
        found, recordings = {round(p.position): p.score for p in by_shot}, self.stream.separate_recordings(rows)
        proposed = suppress(found, listed.times, self.detector.preset, recordings)
        coherence = detection.coherence[:: len(rows) // count]
        kept, candidates = list[Boundary](), list[Boundary]()
        for number, boundary in enumerate(shots, 1):
            # A cut with no proposal ranks below all that have one.
            score = proposed.get(number, LOWEST_SCORE * coherence[number])
            reaches = number in proposed and score >= self.threshold
            (kept if reaches else candidates).append(replace(boundary, score=round(score, 4)))
        scores = _coherence(listed.edges[:-1], coherence, timeline)
        return Level(self.detector.name, self.threshold, tuple(kept), candidates=tuple(candidates), coherence=scores)


def _coherence(frames: Sequence[int], scores: Iterable[float], timeline: Timeline) -> Coherence:
    return Coherence(array("q", frames), array("d", map(timeline.time, frames)), array("f", scores))
