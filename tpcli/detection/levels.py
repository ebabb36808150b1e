"""Running each level's detector along one stream of frames, and nesting what they find."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch

from tpcli.core.record import Boundary
from tpcli.detection.windows import Detection, Proposal, detect, distinct, span
from tpcli.features.encoder import ImageEncoder
from tpcli.features.extractors import open_stream
from tpcli.features.shot_similarity import GRADUAL_FRAMES
from tpcli.features.streams import FrameStream, ShotList, ShotStream
from tpcli.model.detector import Detector
from tpcli.video.frames import Frame
from tpcli.video.timeline import Timeline

SAME_EVENT = 0.5  # seconds within which two event boundaries, or one and a transition, are the same change


class Finder:
    """A detector on the stream of its rows."""

    def __init__(self, detector: Detector, threshold: float, encoder: ImageEncoder | None) -> None:
        self.detector, self.threshold = detector, threshold
        self.stream: FrameStream = open_stream(detector, encoder)
        self.detection = Detection(detector)
        self._found: list[Proposal] = []

    def push(self, frames: list[Frame]) -> list[Proposal]:
        """Return the proposals newly found. No frames means that the video has ended."""
        new = [p for p in self.detection.push(*self.stream.push(frames), last=not frames) if p.score >= self.threshold]
        self._found += new
        return new


class ShotFinder(Finder):
    def boundaries(self, timeline: Timeline) -> Iterator[Boundary]:
        kinds = self.detector.preset.kinds or ("cut",)
        for proposal in distinct(self._found, len(timeline)):
            start, end = span(proposal)
            frame = (start + end) // 2
            overhang = max(0, -start, end - len(timeline))  # trimmed from both ends, so that `frame` stays the middle
            extent = (start + overhang, max(end - overhang, frame))
            yield Boundary(frame, timeline.time(frame), round(proposal.score, 4), kinds[proposal.kind], extent)


class EventFinder(Finder):
    def boundaries(self, timeline: Timeline, shots: list[Boundary]) -> list[Boundary]:
        """Every shot boundary, and the changes found inside shots."""
        kept, places = list(shots), self.stream.places(len(timeline))
        positions = np.arange(len(places))
        for proposal in sorted(self._found, key=lambda p: -p.score):
            if not 1 <= proposal.position < len(places) - 0.5:
                continue
            frame = int(np.interp(proposal.position, positions, places) + 0.5)
            time, place = timeline.time(frame), bisect(kept, frame, key=lambda b: b.frame)
            spans = [[timeline.time(edge) for edge in near.span] for near in kept[max(place - 1, 0) : place + 1]]
            if not any(start - SAME_EVENT < time < end + SAME_EVENT for start, end in spans):
                kept.insert(place, Boundary(frame, time, round(proposal.score, 4), "change", (frame, frame)))
        return kept


class SceneFinder:
    def __init__(self, detector: Detector, threshold: float, encoder: ImageEncoder | None) -> None:
        self.detector, self.threshold = detector, threshold
        self.stream: ShotStream = open_stream(detector, encoder)

    def push(self, frames: list[Frame], shots: list[Proposal], settled: int) -> None:
        """`shots` are the shot boundaries newly found. No other will come before frame `settled`."""
        self.stream.push(frames, [span(proposal) for proposal in shots], settled)

    def boundaries(self, timeline: Timeline, shots: list[Boundary]) -> list[Boundary]:
        """The shot boundaries that also start a scene, with the scene model's scores."""
        edges = [0, *(boundary.frame for boundary in shots), len(timeline)]
        gradual = [False, *(boundary.span[1] - boundary.span[0] >= GRADUAL_FRAMES for boundary in shots)]
        rows = self.stream.rows(ShotList(edges, [timeline.time(edge) for edge in edges], torch.tensor(gradual)))
        found = [p for p in detect(self.detector, rows) if p.score >= self.threshold]
        by_shot = distinct([p._replace(position=p.position * len(gradual) / len(rows)) for p in found], len(gradual))
        return [replace(shots[round(p.position) - 1], score=round(p.score, 4)) for p in by_shot]
