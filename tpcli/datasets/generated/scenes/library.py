"""Real shots to assemble films from: labelled programmes and raw footage, as the scene model's extractor sees them."""

from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch

from tpcli.core.errors import DatasetError
from tpcli.core.progress import Progress
from tpcli.datasets.programme_labels import Programme, read_labels
from tpcli.datasets.shot_features import Film
from tpcli.datasets.source import Source
from tpcli.features.encoder import load_encoder
from tpcli.features.extractors import needs_of, open_stream
from tpcli.features.shot_similarity import GRADUAL_FRAMES, Shots
from tpcli.features.streams import ShotList
from tpcli.model.detector import Detector
from tpcli.model.presets import Preset
from tpcli.model.pretrained import find_encoder
from tpcli.video.file import VideoFile
from tpcli.video.source import decoding
from tpcli.video.timeline import Timeline

Transition = tuple[int, int, str]  # a span and its kind


class Library(NamedTuple):
    programmes: list[Film]
    clips: list[Shots]  # of raw footage, each from another recording


class Describer:
    def __init__(self, preset: Preset, encoder: Path | None) -> None:
        self.detector = Detector(preset, preset.name)
        self.encoder = load_encoder(find_encoder(encoder), torch.device("cpu"))

    def shots(self, video: Path, transitions: list[Transition]) -> tuple[Shots, list[int]]:
        """A video's shots, and their edges in frames."""
        stream, timeline = open_stream(self.detector, self.encoder), Timeline()
        spans = [(start, end) for start, end, _ in transitions]
        with decoding(VideoFile(video), needs_of([self.detector.preset])) as batches:
            for frames in chain(batches, [[]]):
                before = len(timeline)
                if frames:
                    timeline.extend(frames)
                stream.push(frames, [span for span in spans if before <= sum(span) // 2 < len(timeline)], len(timeline))
        inside = [(start, end, kind) for start, end, kind in transitions if 0 < (start + end) // 2 < len(timeline)]
        edges = [0, *((start + end) // 2 for start, end, _ in inside), len(timeline)]
        gradual = torch.tensor([False, *(end - start >= GRADUAL_FRAMES for start, end, _ in inside)])
        fades = torch.tensor([False, *(kind == "fade" for _, _, kind in inside)])
        listed = ShotList(edges, [timeline.time(edge) for edge in edges], gradual, fades)
        return stream.shots(stream.keyframes.by_shot(edges), listed), edges

    def programme(self, video: Path, labels: Programme) -> Film:
        """Its second rater also takes the starts on which viewers could differ."""
        shots, edges = self.shots(video, labels.transitions)
        if edges[-1] != labels.frames:
            raise DatasetError(f"{video}: it has {edges[-1]} frames, and its labels are for {labels.frames}")
        starts, sure = np.zeros((2, len(edges) - 1), bool), labels.scene_starts or []
        for rater, frames in enumerate([sure, sure + labels.maybe]):
            starts[rater, [np.abs(np.subtract(edges[:-1], frame)).argmin() for frame in frames]] = True
        return Film(video.name, shots, starts)


def read_library(videos: list[Path], source: Source, preset: Preset, progress: Progress) -> Library:
    breaks, programmes = read_labels([path for path in source.labels if path.suffix.lower() == ".json"])
    describer, library = Describer(preset, source.encoder), Library([], [])
    for done, video in enumerate(videos, 1):
        if video.name not in programmes:
            cuts = [(start, end, "cut") for start, end in breaks.get(video.name, [])]
            library.clips.append(describer.shots(video, cuts)[0]._replace(audio=None))
        elif programmes[video.name].scene_starts is not None:
            library.programmes.append(describer.programme(video, programmes[video.name]))
        progress("Describing videos", done, len(videos))
    return library
