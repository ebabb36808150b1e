"""Running each level's detector along one stream of frames, and nesting what they find."""

from bisect import bisect
from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import torch

from tpcli.blocks import Blocks
from tpcli.cues import frames as frame_cues
from tpcli.cues.encoder import ImageEncoder
from tpcli.cues.keyframes import Keyframes
from tpcli.cues.samples import SampleCues
from tpcli.cues.shots import GRADUAL_FRAMES, Shots, shot_cues
from tpcli.model.detector import Detector
from tpcli.record import Boundary
from tpcli.segmentation.windows import Detection, Proposal, detect, distinct, span
from tpcli.video.frames import Frame
from tpcli.video.timeline import Timeline

SAME_EVENT = 0.5  # seconds within which two event boundaries, or one and a transition, are the same change


class ShotFinder:
    def __init__(self, detector: Detector, threshold: float) -> None:
        self.detector, self.threshold = detector, threshold
        self.detection = Detection(detector)
        self._thumbnails = Blocks(256, frame_cues.CONTEXT)
        self._found: list[Proposal] = []

    def push(self, frames: list[Frame]) -> list[int]:
        """Return the cuts newly found. No frames means that the video has ended."""
        thumbnails = (
            [torch.from_numpy(np.stack([f.thumbnail for f in frames])).to(self.detector.device)] if frames else []
        )
        cues = [frame_cues.frame_cues(b.rows, b.own) for b in self._thumbnails.push(*thumbnails, last=not frames)]
        new = [p for p in self.detection.push(*cues, last=not frames) if p.score >= self.threshold]
        self._found += new
        return [sum(span(proposal)) // 2 for proposal in new]

    def boundaries(self, timeline: Timeline) -> Iterator[Boundary]:
        kinds = self.detector.preset.kinds or ("cut",)
        for proposal in distinct(self._found, len(timeline)):
            start, end = span(proposal)
            frame = (start + end) // 2
            overhang = max(0, -start, end - len(timeline))  # trimmed from both ends, so that `frame` stays the middle
            extent = (start + overhang, max(end - overhang, frame))
            yield Boundary(frame, timeline.time(frame), round(proposal.score, 4), kinds[proposal.kind], extent)


class EventFinder:
    def __init__(self, detector: Detector, threshold: float, encoder: ImageEncoder) -> None:
        self.threshold = threshold
        self._cues, self._detection = SampleCues(encoder), Detection(detector)
        self._found: list[Proposal] = []

    def push(self, frames: list[Frame]) -> None:
        cues = self._cues.push([frame.picture for frame in frames if frame.picture is not None], last=not frames)
        self._found += [p for p in self._detection.push(*cues, last=not frames) if p.score >= self.threshold]

    def boundaries(self, timeline: Timeline, shots: list[Boundary]) -> list[Boundary]:
        """Every shot boundary, and the changes found inside shots."""
        kept = list(shots)
        for proposal in sorted(self._found, key=lambda p: -p.score):
            frame = timeline.frame_at_sample(proposal.position)
            if not 1 <= proposal.position < timeline.pictures - 0.5:
                continue
            time, place = timeline.time(frame), bisect(kept, frame, key=lambda b: b.frame)
            spans = [[timeline.time(edge) for edge in near.span] for near in kept[max(place - 1, 0) : place + 1]]
            if not any(start - SAME_EVENT < time < end + SAME_EVENT for start, end in spans):
                kept.insert(place, Boundary(frame, time, round(proposal.score, 4), "change", (frame, frame)))
        return kept


class SceneFinder:
    def __init__(self, detector: Detector, threshold: float, encoder: ImageEncoder) -> None:
        self.detector, self.threshold = detector, threshold
        self._keyframes = Keyframes(encoder)

    def push(self, frames: list[Frame], cuts: list[int], settled: int) -> None:
        self._keyframes.add([(frame.number, frame.picture) for frame in frames if frame.picture is not None])
        self._keyframes.advance(cuts, settled)

    def describe(self, timeline: Timeline, shots: list[Boundary]) -> Shots:
        edges = [0, *(boundary.frame for boundary in shots), len(timeline)]
        seconds = [timeline.time(end) - timeline.time(start) for start, end in pairwise(edges)]
        gradual = [False, *(boundary.span[1] - boundary.span[0] >= GRADUAL_FRAMES for boundary in shots)]
        return Shots(*self._keyframes.describe(edges), torch.tensor(seconds), torch.tensor(gradual))

    def boundaries(self, timeline: Timeline, shots: list[Boundary]) -> list[Boundary]:
        """The shot boundaries that also start a scene, with the scene model's scores."""
        found = detect(self.detector, shot_cues(self.describe(timeline, shots)))
        return [
            replace(shots[round(p.position) - 1], score=round(p.score, 4)) for p in found if p.score >= self.threshold
        ]
